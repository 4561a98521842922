"""Test metrics, each for many weightings of the rows at once, as the bootstrap needs.

`weights` is draws × rows; `predicted` is rows × classes of probabilities, or rows of numbers.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from layerlab.data.task import Task, positive_class
from layerlab.errors import LayerlabError

SMALLEST_PROBABILITY = float(np.finfo(np.float32).eps)  # where scikit-learn clips float32
SHARES = ("accuracy", "balanced_accuracy", "f1", "auc", "average_precision")
HIGHER_IS_BETTER = (*SHARES, "r2")
METRIC_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f1": "macro F1",
    "auc": "ROC AUC",
    "average_precision": "average precision",
    "rmse": "RMSE",
    "rmsle": "RMSLE",
    "mae": "MAE",
    "r2": "R²",
}


def metric_name(metric: str, task: Task) -> str:
    return METRIC_NAMES.get(metric, task.loss_name)


def error_name(metric: str, task: Task) -> str:
    if metric == "accuracy":
        return "error rate"
    return "1 − " * (metric in HIGHER_IS_BETTER) + metric_name(metric, task)


def check(metric: str, task: Task, defined: bool = True) -> None:
    if metric not in task.metrics or not defined:
        others = ", ".join(name for name in task.metrics if name != metric)
        raise LayerlabError(
            f"verdict.metric: {metric!r} is not defined for this {task.name} study's test rows. "
            f"Choose from: {others}."
        )


def score(metric: str, actual: np.ndarray, predicted: np.ndarray) -> float:
    return Scorer(metric, actual, predicted)(slice(None))


def weighted(
    metric: str,
    actual: np.ndarray,
    predicted: np.ndarray,
    weights: np.ndarray,
    absent: Callable[[], np.ndarray] | None = None,
) -> np.ndarray:
    """One score per draw; NaN where the drawn rows do not define it. `absent` gives each class's
    score, for draws that lack the class."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        scores = METRICS[metric](actual, predicted, weights)
        if scores.ndim == 1:
            return scores
        if absent and np.isnan(scores).any():
            scores = np.where(np.isnan(scores), absent(), scores)
        return np.nansum(scores, axis=1) / np.isfinite(scores).sum(axis=1)


class Scorer:
    """Scores parts of a model's predictions. A class that a part lacks counts with its score over
    them all, as leaving it out would reward the part for lacking it."""

    def __init__(
        self, metric: str, actual: np.ndarray, predicted: np.ndarray, positive: int | None = None
    ) -> None:
        two = metric == "average_precision" and predicted.shape[1] == 2
        if two and (positive_class(actual) if positive is None else positive) == 0:
            actual, predicted = 1 - actual, predicted[:, ::-1]
        if metric == "rmsle" and actual.min() < 0:  # then no part has a score
            actual = actual * np.nan
        self.metric, self.actual, self.predicted = metric, actual, predicted
        everywhere = partial(METRICS[metric], actual, predicted, np.ones((1, len(actual))))
        self._per_class = cache(everywhere)

    def weighted(self, lines: slice, weights: np.ndarray) -> np.ndarray:
        part = self.actual[lines], self.predicted[lines]
        return weighted(self.metric, *part, weights, self._per_class)

    def __call__(self, lines: slice) -> float:
        return float(self.weighted(lines, np.ones((1, len(self.actual[lines]))))[0])


def as_error(metric: str, scores: np.ndarray) -> np.ndarray:
    """Scores turned so that 0 is perfect and lower is better; or errors turned back."""
    return 1 - scores if metric in HIGHER_IS_BETTER else scores


def _mean(per_row: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights @ per_row / weights.sum(axis=1))


def losses(actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    if predicted.ndim == 1:
        return (actual - predicted) ** 2
    of_truth = predicted[np.arange(len(actual)), actual].astype(float)
    return -np.log(np.maximum(of_truth, SMALLEST_PROBABILITY))


def per_row(metric: str, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray | None:
    """Each row's part in the error, if the metric follows from a mean of those."""
    if metric in ("loss", "rmse", "r2"):
        return losses(actual, predicted)
    if metric == "accuracy":
        return predicted.argmax(axis=1) != actual
    if metric == "rmsle":
        return _squared_log_errors(actual, predicted)
    return np.abs(actual - predicted) if metric == "mae" else None


def _squared_log_errors(actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    known = np.where(actual < 0, np.nan, actual)
    return (np.log1p(known) - np.log1p(np.maximum(predicted, 0))) ** 2


def _loss(actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _mean(losses(actual, predicted), weights)


def _r2(actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centred = actual - actual[:1]
    variance = _mean(centred**2, weights) - _mean(centred, weights) ** 2
    return np.where(variance > 0, 1 - _loss(actual, predicted, weights) / variance, np.nan)


def _class_counts(
    actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draws × classes of hits, of true rows, and of rows predicted as the class."""
    one_hot = np.eye(predicted.shape[1])
    true, chosen = one_hot[actual], one_hot[predicted.argmax(axis=1)]
    return weights @ (true * chosen), weights @ true, weights @ chosen


def _balanced_accuracy(
    actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    hits, true, _ = _class_counts(actual, predicted, weights)
    return hits / true


def _f1(actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    hits, true, chosen = _class_counts(actual, predicted, weights)
    return 2 * hits / (true + chosen)


def _auc(actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each class against the rest."""
    classes = predicted.shape[1]
    areas = []
    for label in range(classes) if classes > 2 else [1]:
        scores, positive = predicted[:, label], actual == label
        others = np.flatnonzero(~positive)
        others = others[np.argsort(scores[others])]
        below = np.zeros((len(weights), len(others) + 1))
        np.cumsum(weights[:, others], axis=1, out=below[:, 1:])
        beaten = sum(  # a tie counts half
            below[:, np.searchsorted(scores[others], scores[positive], side)] / 2
            for side in ("left", "right")
        )
        pairs = weights[:, positive].sum(axis=1) * below[:, -1]
        areas.append((weights[:, positive] * beaten).sum(axis=1) / pairs)
    return np.stack(areas, axis=1)


def _average_precision(
    actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each class against the rest: the mean precision, at the scores of its own rows."""
    classes, means = predicted.shape[1], []
    for label in range(classes) if classes > 2 else [1]:
        order = np.argsort(-predicted[:, label])
        falling, own = -predicted[order, label], actual[order] == label
        ordered = weights[:, order]
        found, named = (
            np.cumsum(ordered[:, among], axis=1)[
                :, np.searchsorted(falling[among], falling[own], "right") - 1
            ]
            for among in (own, slice(None))
        )
        precisions = found / np.where(named > 0, named, 1)
        means.append((ordered[:, own] * precisions).sum(axis=1) / ordered[:, own].sum(axis=1))
    return np.stack(means, axis=1)


# Each gives a score per draw, or draws × classes of scores to average.
METRICS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "loss": _loss,
    "accuracy": lambda actual, predicted, w: _mean(predicted.argmax(axis=1) == actual, w),
    "balanced_accuracy": _balanced_accuracy,
    "f1": _f1,
    "auc": _auc,
    "average_precision": _average_precision,
    "rmse": lambda actual, predicted, w: np.sqrt(_loss(actual, predicted, w)),
    "mae": lambda actual, predicted, w: _mean(np.abs(actual - predicted), w),
    "rmsle": lambda actual, predicted, w: np.sqrt(_mean(_squared_log_errors(actual, predicted), w)),
    "r2": _r2,
}
