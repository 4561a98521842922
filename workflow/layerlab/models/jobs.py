"""The jobs of workflow/rules/train.smk. Each imports its own code, so that a Snakefile is quick."""

import time
from pathlib import Path

import numpy as np

from layerlab.config.networks import Network
from layerlab.config.schema import Baseline
from layerlab.data.dimensions import Dimensions
from layerlab.data.splits import Batch, Splits
from layerlab.data.table import Table
from layerlab.models.runs import ModelRuns


def train(
    table: Path,
    dimensions: Path,
    splits: Path,
    earlier: list[Path],
    network: Network,
    batch: Batch,
    fewer: bool,
    runs: Path,
    threads: int,
) -> str:
    """Returns a line of progress."""
    from layerlab.models.training.compile_cache import set_up
    from layerlab.models.training.network import train_network

    start = time.perf_counter()
    size, replicates = Dimensions.load(dimensions), Splits.load(splits).batch(batch, fewer)
    set_up(threads)
    trained = train_network(network, Table.load(table), size, replicates, threads)
    _save(trained, earlier, runs)
    failed = np.count_nonzero(trained.outcomes["status"] != "ok")
    epochs = np.median(trained.outcomes["epochs"])
    count = f"{len(replicates)}{' more' * len(earlier)} replicate{'s' * (len(replicates) != 1)}"
    return (
        f"{count}, median {epochs:g} epochs, {failed} failed ({time.perf_counter() - start:.1f} s)"
    )


def baseline(
    table: Path,
    splits: Path,
    earlier: list[Path],
    model: Baseline,
    batch: Batch,
    fewer: bool,
    balance_for: str | None,
    runs: Path,
    threads: int,
) -> None:
    from layerlab.models.baselines import baseline_runs

    replicates = Splits.load(splits).batch(batch, fewer)
    _save(baseline_runs(model, balance_for, Table.load(table), replicates, threads), earlier, runs)


def _save(runs: ModelRuns, earlier: list[Path], path: Path) -> None:
    """`earlier` holds the model's runs on the first repeat, if these are the rest."""
    (ModelRuns.load(earlier[0]).followed_by(runs) if earlier else runs).save(path)


def compare_gradients(
    table: Path, splits: Path, network: Network, iterations: int, comparison: Path
) -> None:
    from layerlab.models.gradients.comparison import compare
    from layerlab.models.training.compile_cache import kept, set_up

    set_up(1)
    first = Splits.load(splits).replicates[0]
    with kept(comparison.name):
        compare(network, iterations, Table.load(table), first).save(comparison)
