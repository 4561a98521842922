"""layerlab beside AutoGluon, CatBoost and RealMLP, on a third of each table that none has seen.

Each peer is installed into an environment of its own under OUTPUT. A finished fit is kept there;
delete its folder to repeat it. Errors are TabArena's: 1 − AUC, log loss or RMSE. Ratios of errors
and of speeds are geometric means.
"""

import argparse
import itertools
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

from layerlab.config.loading import read_yaml
from layerlab.files import read_json
from timing import LAYERLAB, timed, timed_run

TORCH = "torch==2.13.0"
PEERS = {
    "autogluon": [TORCH, "autogluon.tabular[lightgbm,catboost,xgboost,fastai]~=1.6"],
    "catboost": ["catboost", "scikit-learn"],
    "realmlp": [TORCH, "pytabkit"],
}
STUDIES: dict[str, dict[str, Any]] = {
    "layerlab": {},
    "quick": {"effort": "quick"},
    "networks": {"baselines": []},
}


def python_of(peer: str, output: Path) -> str:
    folder = output / "environments" / peer
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *PEERS[peer]], check=True)
        (folder / "ready").touch()
    return str(folder / "bin/python")


def fit(tool: str, facts: dict[str, Any], folder: Path, output: Path) -> float:
    """From seen.csv to predictions.csv for unseen.csv. Returns the seconds."""
    if tool in PEERS:
        (folder / "facts.json").write_text(json.dumps(facts))
        script = str(Path(__file__).with_name("rivals.py").resolve())
        return timed([python_of(tool, output), script, tool], folder).seconds
    data = {"source": "seen.csv", "target": facts["target"], "categorical": facts["categorical"]}
    run = timed_run({"studies": {"s": {"data": data, **STUDIES[tool]}}}, folder)
    return run.seconds + timed([LAYERLAB, "predict", "results/s", "unseen.csv"], folder).seconds


def error(task: str, actual: pd.Series, predictions: pd.DataFrame) -> float:
    if task == "regression":
        return root_mean_squared_error(actual, predictions.predicted)
    classes, codes = np.unique(actual, return_inverse=True)
    by_name = predictions.rename(columns=str.lower)
    shares = by_name[[f"probability_{label}".lower() for label in classes]].to_numpy()
    if task == "binary":
        return 1 - roc_auc_score(codes, shares[:, 1])
    return log_loss(codes, shares / shares.sum(axis=1, keepdims=True))


def coverage(actual: np.ndarray, predictions: pd.DataFrame) -> dict[str, float]:
    """The share of rows within their interval, where the prediction is cheap and where dear."""
    within = (predictions.low <= actual) & (actual <= predictions.high)
    dear = predictions.predicted > predictions.predicted.median()
    return {"cheap": within[~dear].mean(), "dear": within[dear].mean()}


def measure(tool: str, path: Path, facts: dict[str, Any], output: Path) -> dict[str, float]:
    rows, target = pd.read_csv(path), facts["target"]
    strata = None if facts["task"] == "regression" else rows[target]
    seen, unseen = train_test_split(rows, test_size=1 / 3, random_state=0, stratify=strata)
    folder = output / tool / path.name.partition(".")[0]
    if not (folder / "seconds").exists():
        folder.mkdir(parents=True, exist_ok=True)
        seen.to_csv(folder / "seen.csv", index=False)
        unseen.drop(columns=target).to_csv(folder / "unseen.csv", index=False)
        (folder / "seconds").write_text(str(fit(tool, facts, folder, output)))
    predictions = pd.read_csv(folder / "predictions.csv")
    found = {
        "error": error(facts["task"], unseen[target], predictions),
        "seconds": float((folder / "seconds").read_text()),
    }
    if tool == "layerlab":
        winner = read_json(folder / "results/s/verdict.json")["winner"]
        key = {"binary": "test_auc", "multiclass": "test_loss"}.get(facts["task"], "test_rmse")
        promised = np.array([winner["estimate"][key], *winner["estimate_interval"][key]])
        mean, *ends = 1 - promised if key == "test_auc" else promised
        found |= {"promised": mean, "low": min(ends), "high": max(ends)}
        found |= coverage(unseen[target].to_numpy(), predictions) if "low" in predictions else {}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public tables")
    parser.add_argument("output", type=Path)
    parser.add_argument("--tools", nargs="+", default=[*STUDIES, *PEERS])
    arguments = parser.parse_args()
    tables, output = arguments.folder / "tabarena", arguments.output.resolve()
    listed = sorted(read_yaml(tables / "tables.yaml").items(), key=lambda table: table[1]["rows"])
    lines = {
        (name, tool): measure(tool, tables / f"{name}.csv.gz", facts, output)
        for tool in arguments.tools
        for name, facts in listed
    }
    found = pd.DataFrame(lines).T.unstack().dropna(axis=1, how="all")
    print(found.round(4).to_string())
    for ours, peer in itertools.product(STUDIES, PEERS):
        if {ours, peer} <= {*arguments.tools}:
            ratios = found.error[ours] / found.error[peer]
            print(
                f"{ours} over {peer}: error {gmean(ratios):.3f}, worst {ratios.max():.3f}, "
                f"won {(ratios < 1).sum()} of {len(ratios)}, "
                f"speed {gmean(found.seconds[peer] / found.seconds[ours]):.2f}"
            )


if __name__ == "__main__":
    main()
