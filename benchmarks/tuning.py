"""`learning_rate: auto` beside the best of four fixed rates in hindsight, and its final model.

Networks of width 64 and depths 1, 2, 4 and 8 are trained on five folds, each in a new process and
without a compile cache. With --refit, a third of each table is held back instead, and scores both
the folds' models and the one trained on all other rows.
"""

import argparse
import itertools
import multiprocessing
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab import environment
from layerlab.config.loading import read_yaml
from layerlab.config.networks import expand
from layerlab.config.schema import Split, Study
from layerlab.data.dimensions import Dimensions
from layerlab.data.reading import read_table
from layerlab.data.source import local_path
from layerlab.data.splits import make_splits
from layerlab.data.table import Table
from layerlab.models import metrics
from tables import data_sections

os.environ.update(environment.variables(), TF_NUM_INTRAOP_THREADS="1", CUDA_VISIBLE_DEVICES="")
from layerlab.export import network as final
from layerlab.models.architecture import resolve
from layerlab.models.training.members import PreparedReplicate
from layerlab.models.training.network import train_network

FIXED = (0.0005, 0.0015, 0.005, 0.015)
DEPTHS = (1, 2, 4, 8)
MOST_ROWS = 5_000
DEVELOPMENT_ROWS = 1_500


def part(table: Table, rows: np.ndarray) -> Table:
    return replace(table, values=np.asfortranarray(table.values[rows]), rows=table.rows[rows])


def measure(name: str, table: Table, depth: int, rate: float | str, refit: bool) -> dict[str, Any]:
    options = {"learning_rate": rate, "target_scale": "linear"}
    keys = {"networks": [{"layers": [64] * depth}], "training": options}
    study = Study.model_validate({"data": {"source": name, "target": 0}, **keys})
    [network], folds = expand(name, study), Split(repeats=1)
    replicates = make_splits(table, folds, 0).replicates
    if refit:
        [outer] = make_splits(
            table, Split(method="holdout", test=1 / 3, validation=0), 0
        ).replicates
        replicates = [
            replace(
                r, train=outer.train[r.train], validation=outer.train[r.validation], test=outer.test
            )
            for r in make_splits(part(table, outer.train), folds, 0).replicates
        ]
    start = time.process_time()
    runs = train_network(network, table, Dimensions.of(table), replicates)
    line = {"table": name, "depth": depth, "rate": rate, "seconds": time.process_time() - start}
    actual = table.y[np.concatenate([replicate.test for replicate in replicates])]
    line["loss"] = metrics.score("loss", actual, runs.predicted)
    line["wasted"] = 1 - runs.outcomes["kept_epoch"].sum() / runs.outcomes["epochs"].sum()
    if refit:
        architecture, training = resolve(network, Dimensions.of(table))
        prepared = PreparedReplicate.on(
            seen := part(table, outer.train), final.all_rows(seen), training
        )
        architecture = replace(architecture, inputs=prepared.preparation.width)
        weights, _ = final.refit(
            seen,
            Dimensions.of(seen),
            prepared,
            architecture,
            training,
            final.typical_schedule(runs)[:2],
            1,
        )
        inputs = prepared.preparation.apply(table.values[outer.test])
        predicted = prepared.predictions(final.keras_model(architecture, weights)(inputs).numpy())
        line["refit"] = metrics.score("loss", table.y[outer.test], predicted) / line["loss"]
    return line


def tables_in(folder: Path, development: bool) -> dict[str, Table]:
    sections = {
        name: {
            "source": str(folder / f"tabarena/{name}.csv.gz"),
            "target": facts["target"],
            "categorical": facts["categorical"],
        }
        for name, facts in read_yaml(folder / "tabarena/tables.yaml").items()
        if facts["rows"] < MOST_ROWS
    }
    tables = {}
    for name, keys in (data_sections(folder) if development else sections).items():
        data = Study.model_validate({"data": keys}).data
        table = read_table(data, {}, local_path(data))
        rows = np.random.default_rng(0).permutation(len(table.rows))
        tables[name] = part(table, np.sort(rows[: DEVELOPMENT_ROWS if development else None]))
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public tables")
    parser.add_argument("--refit", action="store_true", help="measure the final model")
    parser.add_argument("--development", action="store_true", help="on the tables it was tuned on")
    parser.add_argument("--depths", type=int, nargs="+", default=DEPTHS)
    parser.add_argument("--processes", type=int)
    arguments = parser.parse_args()
    tables = tables_in(arguments.folder, arguments.development)
    rates = ["auto", *([0.005] if arguments.refit else FIXED)]
    jobs = [
        (name, tables[name], depth, rate, arguments.refit)
        for name, depth, rate in itertools.product(tables, arguments.depths, rates)
    ]
    with multiprocessing.get_context("fork").Pool(arguments.processes, maxtasksperchild=1) as pool:
        lines = pd.DataFrame(pool.starmap(measure, jobs, chunksize=1))
    found = lines.pivot(index=["table", "depth"], columns="rate")
    if arguments.refit:
        shown = found.refit
    else:
        best = found.loss[list(FIXED)].min(axis=1)
        shown = pd.DataFrame(
            {
                "auto / best": found.loss["auto"] / best,
                "0.005 / best": found.loss[0.005] / best,
                "time / 0.005's": found.seconds["auto"] / found.seconds[0.005],
                "auto's epochs after the kept": found.wasted["auto"],
                "0.005's": found.wasted[0.005],
            }
        )
    print(shown.round(3).to_string(), shown.describe().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
