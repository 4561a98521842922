"""Counts and averages that the figures draw."""

import warnings
from dataclasses import dataclass

import numpy as np

from layerlab.data.table import Table

CURVE_POINTS = 120


def confusion(actual: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """True × predicted classes."""
    size = probabilities.shape[1]
    pairs = actual * size + probabilities.argmax(axis=1)
    return np.bincount(pairs, minlength=size**2).reshape(size, size)


def calibration(actual: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """For each tenth of sureness that occurs: its mean, the share right, and the share of rows."""
    sureness, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == actual
    bins = np.unique(np.minimum((sureness * 10).astype(int), 9), return_inverse=True)[1]
    counts = np.bincount(bins)
    means = [np.bincount(bins, values) / counts for values in (sureness, right)]
    return np.column_stack([*means, counts / len(actual)])


@dataclass(frozen=True)
class Curve:
    """Over the replicates still training at each epoch, for as long as half of them are."""

    epochs: np.ndarray  # from 1
    mean: np.ndarray
    deviation: np.ndarray
    least: np.ndarray


def curve(values: np.ndarray, points: int = CURVE_POINTS) -> Curve:
    """From replicates × epochs."""
    last = max(np.flatnonzero((~np.isnan(values)).mean(axis=0) >= 0.5), default=0)
    epochs = np.unique(np.linspace(0, last, points).astype(int))
    shown = np.where(np.abs(values[:, epochs]) < 1e30, values[:, epochs], np.nan)
    with warnings.catch_warnings(action="ignore"):  # epochs at which none is finite
        return Curve(epochs + 1, *(f(shown, axis=0) for f in (np.nanmean, np.nanstd, np.nanmin)))


def parts_of(history: dict[str, np.ndarray], kind: str) -> dict[str, np.ndarray]:
    """A network's losses or accuracies, by the rows that they are for."""
    parts = {"train": "training", "validation": "validation", "test": "test"}
    return {
        name: history[key] for part, name in parts.items() if (key := f"{part}_{kind}") in history
    }


def closest_numbers(table: Table, rows: np.ndarray) -> list[int]:
    """The positions of the numeric features, first those that follow the target most closely."""
    numbers = [i for i in table.positions("feature") if table.columns[i].type == "number"]
    y = table.y[rows]
    return sorted(numbers, key=lambda i: -_association(table.values[rows, i], y))


def _association(values: np.ndarray, y: np.ndarray) -> float:
    known = ~np.isnan(values)
    if known.sum() < 3 or not values[known].std() or not y[known].std():
        return 0.0
    values, y = values[known], y[known]
    if y.dtype.kind == "i":
        y = (np.bincount(y, values) / np.maximum(np.bincount(y), 1))[y]
    return float(np.nan_to_num(abs(np.corrcoef(values, y)[0, 1])))
