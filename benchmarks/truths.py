"""Default runs on made-up tables whose answer is known, beside their error on fresh rows."""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd

from layerlab import environment
from layerlab.evaluation.findings import Verdict
from timing import timed_run

ROWS, FRESH_ROWS, INPUTS = 1_400, 20_000, 6
# The findings that each truth calls for, and those that would be false.
CALLED_FOR = {
    "linear": {"depth": {"flat"}, "width": {"flat"}},
    "noise": {"depth": {"flat"}, "width": {"flat"}},
    "width": {"width": {"helps"}},
    "depth": {"depth": {"helps"}},
}
FALSE = {
    "linear": {"depth": {"helps", "hurts"}, "width": {"helps", "hurts"}},
    "noise": {"depth": {"helps", "hurts"}, "width": {"helps", "hurts"}},
    "width": {"width": {"flat", "hurts"}, "depth": {"helps"}},
    "depth": {"depth": {"flat", "hurts"}},
}


def planted(truth: str, seed: int, rows: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    directions = random.normal(size=(INPUTS, 24))
    directions /= np.linalg.norm(directions, axis=0)
    x = random.normal(size=(rows, INPUTS))
    if truth == "noise":
        return pd.DataFrame(x).add_prefix("x").assign(y=random.choice(["a", "b"], rows))
    signal, noise = {
        "linear": (x @ directions[:, 0], 0.5),
        # One hidden layer of 48 units computes this, and no fewer do.
        "width": (np.abs(x @ directions) @ np.resize([1, -1], 24), 0.2),
        # A function of the radius, which two layers suit and one does not (Eldan and Shamir, 2016).
        "depth": (np.cos(2 * np.linalg.norm(x[:, :4], axis=1)), 0.2),
    }[truth]
    y = signal / signal.std() + random.normal(0, noise, rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def judged(truth: str, fresh: pd.DataFrame, study: Path) -> dict[str, object]:
    import layerlab

    verdict = Verdict.load(study / "verdict.json")
    found = {effect.factor: effect.finding for effect in verdict.effects}
    predicted = layerlab.predict(study / "model", fresh)
    if truth == "noise":
        own = np.where(fresh.y == "a", predicted.probability_a, predicted.probability_b)
        loss = -np.log(own).mean()
    else:
        loss = ((predicted.predicted - fresh.y.to_numpy()) ** 2).mean()
    low, high = verdict.estimate_interval["test_loss"]
    return {
        "truth": truth,
        **found,
        "network": verdict.recommended,
        "right": all(found[factor] in right for factor, right in CALLED_FOR[truth].items()),
        "false": any(found[factor] in wrong for factor, wrong in FALSE[truth].items()),
        "covered": low <= loss <= high,
        "fresh / promised": loss / verdict.estimate["test_loss"],
        "low / fresh": low / loss,
        "high / fresh": high / loss,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(10))
    arguments = parser.parse_args()
    folder, lines = arguments.output.resolve(), {}
    folder.mkdir(parents=True, exist_ok=True)
    for seed in arguments.seeds:
        tables = {truth: planted(truth, seed, ROWS + FRESH_ROWS) for truth in CALLED_FOR}
        studies = {}
        for truth, table in tables.items():
            table[:ROWS].to_csv(folder / f"{truth}{seed}.csv", index=False)
            data = {"source": f"{truth}{seed}.csv", "target": "y"}
            studies[f"{truth}{seed}"] = {"data": data, "seed": seed, "baselines": []}
        files = ["verdict.json", "model/model.json"]
        timed_run(
            {"studies": studies}, folder, *(f"results/{s}/{f}" for s in studies for f in files)
        )
        for truth, table in tables.items():
            lines[truth, seed] = judged(truth, table[ROWS:], folder / f"results/{truth}{seed}")
    found = pd.DataFrame(lines.values(), [seed for _, seed in lines]).sort_values("truth")
    shares = found.groupby("truth")[["right", "false", "covered", "fresh / promised"]].mean()
    print(found.round(3).to_string(), shares.round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    os.environ.update(environment.variables())
    main()
