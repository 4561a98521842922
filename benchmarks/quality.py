"""The fixed recipe on each table, beside scikit-learn's standardised default MLP on its folds."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

from layerlab.data.preparation import Preparation
from layerlab.data.splits import Replicate, Splits
from layerlab.data.table import Table
from layerlab.files import read_json
from layerlab.models import metrics
from tables import data_sections
from timing import timed_run


def mlp_loss(table: Table, replicate: Replicate) -> float:
    """It trains on the validation rows too, as it does not stop early."""
    x, y = Preparation.fit(table, replicate.seen, "none").apply(table.values), table.y
    x = StandardScaler().fit(x[replicate.seen]).transform(x)
    with warnings.catch_warnings(action="ignore"):
        if table.classes:
            model = MLPClassifier(random_state=0).fit(x[replicate.seen], y[replicate.seen])
            predicted = table.task.constant(y[replicate.seen], len(replicate.test))
            predicted[:, model.classes_] = model.predict_proba(x[replicate.test])
        else:
            model = TransformedTargetRegressor(
                MLPRegressor(random_state=0), transformer=StandardScaler()
            )
            predicted = model.fit(x[replicate.seen], y[replicate.seen]).predict(x[replicate.test])
    return metrics.score("loss", y[replicate.test], predicted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public tables")
    parser.add_argument("output", type=Path, help="a folder to run in, which keeps the report")
    arguments = parser.parse_args()
    arguments.output.mkdir(exist_ok=True)
    common = {
        "split": {"method": "kfold", "group": None, "repeats": 1},
        "training": {"learning_rate": 0.005},
        "networks": [{"grid": {"depths": [1, 3], "widths": [16, 128]}}],
    }
    studies = {
        name: {"data": data, **common} for name, data in data_sections(arguments.folder).items()
    }
    timed_run({"studies": studies}, arguments.output)

    lines = {}
    for name in studies:
        folder = arguments.output / "results" / name
        verdict = read_json(folder / "verdict.json")
        table, splits = (
            max(folder.glob(f"work/{kind}-*.npz"), key=lambda p: p.stat().st_mtime)
            for kind in ("table", "splits")
        )
        jobs = (delayed(mlp_loss)(Table.load(table), r) for r in Splits.load(splits).replicates)
        losses = {model: one["test_loss"] for model, one in verdict["models"].items()}
        lines[name] = {
            "best": verdict["best"],
            "network": losses[verdict["best"]],
            "MLP": np.mean(Parallel(n_jobs=-1)(jobs)),
            "linear": losses["linear"],
            "boosting": losses["boosting"],
        }
    frame = pd.DataFrame.from_dict(lines, orient="index")
    frame.insert(3, "ratio", frame.network / frame.MLP)
    print(frame.to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
