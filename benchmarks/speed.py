"""layerlab beside Keras, scikit-learn and JAX, as whole commands on the same work."""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab.config.loading import read_yaml
from layerlab.data.splits import Splits
from layerlab.data.table import Table
from timing import timed, timed_run

ARTICLE = read_yaml(Path(__file__).parents[1] / "config.yaml")["studies"]["iris_article"]
# Table, networks, repeats, epochs, batch, and the replicates that each peer is timed on.
WORKLOADS: dict[str, Any] = {
    "small": (
        "iris",
        [entry["layers"] for entry in ARTICLE["networks"]],
        10,
        100,
        4,
        {"keras": 1, "sklearn": 10, "jax": 50},
    ),
    "large": (
        "california_housing",
        [[width] * depth for depth in (1, 2, 4) for width in (16, 64, 256)],
        2,
        20,
        128,
        {"keras": 2, "sklearn": 10, "jax": 10},
    ),
}
TOLERANCE = 1.1  # layerlab's test loss over a peer's, as the median over the networks


def compare(name: str, peers: list[str], folder: Path) -> bool:
    table, networks, repeats, epochs, batch, shares = WORKLOADS[name]
    training = {"optimizer": "adam", "learning_rate": 0.001, "activation": "relu", "patience": None}
    study = {
        "data": {"source": f"sklearn:{table}", "target": "target"},
        "split": {"folds": 5, "repeats": repeats, "validation": 0},
        "training": {**training, "epochs": epochs, "batch_size": batch},
        "networks": [{"layers": layers} for layers in networks],
        "baselines": [],
    }
    config, results = {"studies": {"s": study}}, folder / "results/s"
    cold = timed_run(config, folder, "results/s/runs.csv")
    shutil.rmtree(results)
    warm = timed_run(config, folder, "results/s/runs.csv")
    shutil.rmtree(results)
    whole = timed_run(config, folder)
    print(f"\n{name}: {len(networks)} networks × {5 * repeats} replicates")
    for label, timing in (
        ("empty cache", cold),
        ("warm cache", warm),
        ("warm, to the report", whole),
    ):
        print(
            f"  layerlab, {label:20} {timing.seconds:7.1f} s {timing.megabytes:6.0f} MB", flush=True
        )

    _share_rows(results, folder / "rows.npz")
    ours = pd.read_csv(results / "runs.csv", dtype={"model": str}).groupby("model").test_loss
    as_good = True
    for peer in peers:
        script = str(Path(__file__).with_name("peers.py").resolve())
        timing = timed(
            [sys.executable, script, peer, "config.yaml", "rows.npz", str(shares[peer])], folder
        )
        reply = json.loads(timing.output.splitlines()[-1])
        seconds = timing.seconds + reply["training_seconds"] * (5 * repeats / shares[peer] - 1)
        ratio = np.median(
            [ours.get_group(n)[: len(v)].mean() / np.mean(v) for n, v in reply["losses"].items()]
        )
        as_good &= ratio <= TOLERANCE
        print(
            f"  {f'{peer}, from {shares[peer]} replicates':30} {seconds:7.1f} s "
            f"{timing.megabytes:6.0f} MB  {seconds / cold.seconds:6.2f}× empty "
            f"{seconds / warm.seconds:6.2f}× warm  our loss over theirs {ratio:.2f}",
            flush=True,
        )
    return as_good


def _share_rows(results: Path, output: Path) -> None:
    """The peers get the table and folds ready-made, which is in their favour."""
    table = Table.load(next(results.glob("work/table-*.npz")))
    replicates = Splits.load(next(results.glob("work/splits-*.npz"))).replicates
    rows = {f"{p}{i}": getattr(r, p) for i, r in enumerate(replicates) for p in ("train", "test")}
    np.savez(output, x=table.values[:, table.positions("feature")], y=table.y, **rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--peers", nargs="*", default=["keras", "sklearn", "jax"])
    arguments = parser.parse_args()
    as_good = True
    for name in arguments.workloads:
        with tempfile.TemporaryDirectory() as folder:
            as_good &= compare(name, arguments.peers, Path(folder))
    sys.exit(0 if as_good else "layerlab's test loss is worse than a peer's.")


if __name__ == "__main__":
    main()
