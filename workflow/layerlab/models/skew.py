"""`target_scale`: whether to train on a target's logarithm, and how to come back from it."""

from dataclasses import replace

import numpy as np

from layerlab.config.schema import Training
from layerlab.data.preparation import Preparation
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.data.task import Logarithm, Scaling
from layerlab.errors import LayerlabError
from layerlab.models.pairing import target_scaling

SKEWED = 1.0  # the least skewness
HEADROOM = 1.1  # predictions may reach so many times the largest training target
PILOT_ROWS, PILOT_INPUTS, PILOT_UNITS = 3_000, 200, 200
PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1)


def _logarithm(y: np.ndarray) -> Logarithm:
    shift = 0.0 if y.min() > 0 else float(np.quantile(y[y > 0], 0.05)) if y.any() else 1.0
    return Logarithm(shift, float(np.log(HEADROOM * (y.max() + shift))))


def log_scaling(training: Training, y: np.ndarray) -> Scaling:
    if y.min() < 0:
        raise LayerlabError("`target_scale: log` needs a target that is never negative. Remove it.")
    log = _logarithm(y)
    return replace(target_scaling(training, log.of(y)), floor=0.0, log=log)


def unbiased(scaling: Scaling, training: Training, outputs: np.ndarray, y: np.ndarray) -> Scaling:
    """The mean of logarithms goes back to less than the mean. So the predictions for these rows
    are made to add up to their targets, unless the loss asks for a median."""
    if not scaling.log or training.loss == "mean_absolute_error":
        return scaling
    logarithms = scaling.centre + scaling.spread * outputs[:, 0].astype(float)
    return replace(scaling, centre=scaling.centre + _lift(scaling.log, logarithms, y))


def _lift(log: Logarithm, logarithms: np.ndarray, y: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        lift = np.log((y + log.shift).sum() / (log.back(logarithms) + log.shift).sum())
    return float(lift) if np.isfinite(lift) else 0.0


def favours_log(table: Table, replicate: Replicate, preparation: Preparation) -> bool:
    """Training both ways would double the work. So a pilot does, which is one layer of random
    units under a ridge regression. Validation rows score it, in the target's own units."""
    random, y = np.random.default_rng(0), table.y
    train, held = (
        random.permutation(r)[:PILOT_ROWS] for r in (replicate.train, replicate.validation)
    )
    own = y[replicate.train]
    if not len(held) or y[replicate.seen].min() < 0 or not np.ptp(y[train]):
        return False
    if (((own - own.mean()) / own.std()) ** 3).mean() < SKEWED or (own.min() > 0 >= y[held].min()):
        return False

    log, count = _logarithm(own), len(train)
    x = preparation.apply(table.values[np.concatenate([train, held])]).astype(float)
    x = (x - x[:count].mean(axis=0)) / np.maximum(x[:count].std(axis=0), 0.1)
    x = x[:, np.argsort(-np.abs(y[train].argsort().argsort() @ x[:count]))[:PILOT_INPUTS]]
    weights = random.normal(0, x.shape[1] ** -0.5, (x.shape[1], PILOT_UNITS))
    x = np.column_stack([x, np.maximum(x @ weights + random.normal(0, 0.5, PILOT_UNITS), 0)])
    x -= x[:count].mean(axis=0)
    targets = np.column_stack([y[train], log.of(y[train])])
    sizes, axes = np.linalg.eigh(x[:count].T @ x[:count] / count)
    moments = axes.T @ (x[:count].T @ targets) / count
    errors = []
    for penalty in PENALTIES:
        plain, logs = (x @ (axes @ (moments / (sizes + penalty)[:, None])) + targets.mean(axis=0)).T
        back = log.back(logs[count:] + _lift(log, logs[:count], y[train]))
        errors.append([((np.maximum(p, 0) - y[held]) ** 2).mean() for p in (plain[count:], back)])
    linear, logarithmic = np.min(errors, axis=0)
    return bool(logarithmic < linear)
