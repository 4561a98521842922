"""What each training option buys over a base recipe, on validation rows of many tables.

A fifth of each table is set aside and never used. The rest is cross-validated, and each variant's
loss is given as a ratio to the base's, for a wide network and a deep one.
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab import environment
from layerlab.config.networks import expand
from layerlab.config.schema import Split, Study
from layerlab.data.dimensions import Dimensions
from layerlab.data.reading import read_table
from layerlab.data.source import local_path
from layerlab.data.splits import make_splits
from layerlab.models import metrics
from tables import data_sections

NETWORKS = {"2 × 64": [64, 64], "8 × 16": [16] * 8}
BASE = {"optimizer": "adam", "activation": "relu", "learning_rate": 0.003}
VARIANTS: list[dict[str, Any]] = [
    {},
    {"learning_rate": 0.001, "schedule": "constant"},
    {"schedule": "constant"},
    {"schedule": "cosine", "epochs": 100},
    {"learning_rate": 0.01},
    {"activation": "silu"},
    {"activation": "leaky_relu"},
    {"initializer": "he_normal"},
    {"weight_decay": 0.1},
    {"dropout": 0.1},
    {"clip_norm": 1.0},
    {"residual": True},
    {"scaling": "robust"},
    {"scaling": "quantile"},
    {"embedding": 16},
    {"ensemble": 4},
    {"activation": "silu", "learning_rate": 0.005, "weight_decay": 0.1},
    {"activation": "leaky_relu", "learning_rate": 0.005, "weight_decay": 0.1},
    {"activation": "relu", "learning_rate": 0.005, "weight_decay": 0.1},
]


def measure(name: str, data: dict[str, Any], variants: list[dict[str, Any]]) -> list[list[Any]]:
    from layerlab.models.training.network import train_network

    study = Study.model_validate({"data": data})
    table = read_table(study.data, {}, local_path(study.data))
    kept = np.sort(make_splits(table, Split(), seed=1).replicates[0].seen)
    table = replace(table, values=table.values[kept], rows=table.rows[kept])
    split = Split(folds=3, repeats=1) if len(kept) > 2000 else Split(folds=5, repeats=3)
    replicates = make_splits(table, split, seed=2).replicates
    actual = table.y[np.concatenate([replicate.test for replicate in replicates])]
    rows = []
    for variant in variants:
        for label, layers in NETWORKS.items():
            keys = {"data": data, "training": BASE | variant, "networks": [{"layers": layers}]}
            [network] = expand(name, Study.model_validate(keys))
            runs = train_network(network, table, Dimensions.of(table), replicates)
            loss = metrics.score("loss", actual, runs.predicted)
            rows.append([name, json.dumps(variant), label, loss])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public tables")
    parser.add_argument("--variants", type=json.loads, default=VARIANTS, help="a JSON list")
    parser.add_argument("--csv", type=Path, help="also save every loss here")
    arguments = parser.parse_args()
    os.environ.update(
        environment.variables(), TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1"
    )

    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        jobs = [
            pool.submit(measure, name, data, arguments.variants)
            for name, data in reversed(data_sections(arguments.folder).items())
        ]
        rows = [row for job in jobs for row in job.result()]
    losses = pd.DataFrame(rows, columns=["table", "variant", "network", "loss"])
    if arguments.csv:
        losses.to_csv(arguments.csv, index=False)
    losses["ratio"] = losses.loss / losses.groupby(["table", "network"]).loss.transform("first")
    summary = losses.groupby(["variant", "network"], sort=False).ratio.agg(
        median="median", best="min", worst="max", wins=lambda ratios: (ratios < 1).sum()
    )
    print(summary.unstack(sort=False).round(2).to_string())


if __name__ == "__main__":
    main()
