"""The error that a report promises, beside the error on later months and on unseen subjects.

Each table loses its last fifth, or every fourth subject. The rest goes from `init` to a model.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from layerlab.config.table import Data
from layerlab.data.reading import read_table
from layerlab.files import read_json
from timing import LAYERLAB, timed

TABLES = {
    "hour.csv": ("cnt", None),
    "AirQualityUCI.csv": ("C6H6(GT)", None),
    "parkinsons_updrs.data": ("total_UPDRS", "subject#"),
}


def measure(path: Path, target: str, subject: str | None, folder: Path) -> str:
    table = read_table(
        Data(source=path.name, target=target), {"group": subject} if subject else {}, path
    )
    if subject:
        unseen = table.values[:, table.positions("group")[0]] % 4 == 0
    else:
        unseen = np.arange(len(table.rows)) >= 0.8 * len(table.rows)
    lines = np.array(path.read_text().splitlines())
    for name, rows in {"seen.csv": ~unseen, "unseen.csv": unseen}.items():
        (folder / name).write_text("\n".join([lines[0], *lines[table.lines[rows] - 1]]))
    for command in (
        ["init", "seen.csv", "--target", target],
        ["run"],
        ["predict", "results/seen/model", "unseen.csv"],
    ):
        timed([LAYERLAB, *command], folder)
    verdict = read_json(folder / "results/seen/verdict.json")
    misses = pd.read_csv(folder / "predictions.csv").predicted - table.y[unseen]
    low, high = verdict["estimate_interval"]["test_rmse"]
    return (
        f"{path.name:22} promised RMSE {verdict['estimate']['test_rmse']:.3g} "
        f"({low:.3g} to {high:.3g}), unseen {np.sqrt((misses**2).mean()):.3g}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public tables")
    tables = parser.parse_args().folder
    for name, (target, subject) in TABLES.items():
        with tempfile.TemporaryDirectory() as folder:
            print(measure(tables / name, target, subject, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
