"""The models that a network has to beat, on the same replicates."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from layerlab.config.schema import Baseline, BuiltIn
from layerlab.data.preparation import Preparation
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.data.task import UNSCALED, Scaling, floor_of
from layerlab.fitted import LinearModel, TreeModel
from layerlab.models import estimators, linear, metrics, trees
from layerlab.models.runs import ModelRuns

Learner = Callable[..., tuple[LinearModel | TreeModel, list[float]]]
LEARNERS: dict[str, Learner] = {"linear": linear.fit, "boosting": trees.fit}
FEWEST_BALANCED = 20  # rows; the probability of a rarer class is mostly noise, not to be blown up
CHOICES = 2  # the most numbers that a learner chooses


@dataclass(frozen=True)
class Outcome:
    predicted: np.ndarray
    choice: list[float]  # empty if nothing was chosen
    balanced: bool = False


def baseline_runs(
    model: Baseline,
    balance_for: str | None,
    table: Table,
    replicates: list[Replicate],
    threads: int,
) -> ModelRuns:
    keys = [(replicate.split, len(replicate.train)) for replicate in replicates]
    distinct = dict(zip(keys, replicates, strict=True))
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(threads) as pool:
        results = pool.map(lambda one: run(model, table, one, balance_for), distinct.values())
        outcomes = [*map(dict(zip(distinct, results, strict=True)).__getitem__, keys)]
    return ModelRuns(
        None,
        np.concatenate([one.predicted for one in outcomes]),
        {"status": np.full(len(replicates), "ok")},
        history={},
        evidence={
            "choice": np.array([[*one.choice, *[np.nan] * CHOICES][:CHOICES] for one in outcomes]),
            "balanced": np.array([one.balanced for one in outcomes]),
        },
    )


def run(model: Baseline, table: Table, rows: Replicate, balance_for: str | None = None) -> Outcome:
    """With `balance_for`, classes count equally if that improves this metric on validation rows."""
    y, train, tuning = table.y, rows.train, rows.validation
    if not len(tuning):
        tuning, train = np.split(np.random.default_rng(0).permutation(train), [len(train) // 5])
    if table.classes:
        tuning = tuning[np.isin(y[tuning], y[train])]
    if model == "constant" or not len(tuning) or not _learnable(table, train):
        return Outcome(table.task.constant(y[rows.seen], len(rows.test)), [])

    wanted = np.concatenate([tuning, rows.test]) if balance_for else rows.test
    own, present = replace(rows, train=train, validation=tuning), np.unique(y[train])
    scaling = _scaling(table, train)
    if not isinstance(model, str):  # such as a Poisson model, it may need the target as it is
        scaling = replace(UNSCALED, floor=scaling.floor)
    # Classes are numbered without gaps; one that is absent keeps its constant share.
    targets = np.searchsorted(present, y) if table.classes else table.task.encode(y, scaling)[:, 0]
    if isinstance(model, str):
        fitted, choice = LEARNERS[model](table, targets, own, None)
        outputs = fitted.outputs(table.values[wanted])
    else:
        outputs, choice = estimators.outputs(model, table, targets, own, wanted), []
    if not table.classes:
        return Outcome(table.task.decode(outputs, scaling), choice)

    plain = table.task.constant(y[rows.seen], len(wanted))
    plain[:, present] = outputs
    if not balance_for:
        return Outcome(table.task.decode(plain, scaling), choice)
    both = [table.task.decode(plain * one, scaling) for one in (1, class_factors(table, rows.seen))]
    scores = [metrics.score(balance_for, y[tuning], one[: len(tuning)]) for one in both]
    before, after = metrics.as_error(balance_for, np.array(scores))
    return Outcome(both[int(after < before)][len(tuning) :], choice, bool(after < before))


def class_factors(table: Table, rows: np.ndarray) -> np.ndarray:
    """Dividing by the classes' shares gives what training with balanced weights aims at."""
    counts = np.bincount(table.y[rows], minlength=len(table.classes))
    return (len(rows) / np.maximum(counts, FEWEST_BALANCED)).astype(np.float32)


def on_all_rows(
    name: BuiltIn, table: Table, rows: Replicate, runs: ModelRuns
) -> tuple[LinearModel | TreeModel, Scaling]:
    """With the choices that the folds made."""
    scaling, chosen = _scaling(table, rows.train), runs.evidence["choice"]
    if not len(chosen := chosen[~np.isnan(chosen[:, 0])]):
        biases = np.log(table.task.constant(table.y, 1)) if table.classes else np.zeros((1, 1))
        return LinearModel(Preparation([], []), np.vstack([0 * biases, biases])), scaling
    targets = table.y if table.classes else table.task.encode(table.y, scaling)[:, 0]
    with warnings.catch_warnings(action="ignore"):
        return LEARNERS[name](table, targets, rows, chosen)[0], scaling


def _learnable(table: Table, train: np.ndarray) -> bool:
    def varies(position: int) -> bool:
        return len(np.unique(table.values[train, position])) > 1

    return all(any(map(varies, table.positions(role))) for role in ("target", "feature"))


def _scaling(table: Table, train: np.ndarray) -> Scaling:
    y = table.y[train]
    return UNSCALED if table.classes else Scaling(float(y.mean()), float(y.std()), floor_of(y))
