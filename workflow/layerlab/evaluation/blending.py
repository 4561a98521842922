"""Weigh models by their predictions for rows that they did not train on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from layerlab.data.task import blended
from layerlab.models import metrics

LEAST_WEIGHT = 0.1  # a lighter member does not repay its training and its time to predict
SHRINKAGE = 4.0  # towards equal weights and unchanged probabilities, in rows' worth of loss
LEAST_GAIN = 0.001  # share of the best member's loss
LEAST_CERTAINTY = 0.25  # standard errors of that gain


@dataclass(frozen=True)
class Blend:
    weights: dict[str, float]  # the heaviest first
    sharpness: float = 1.0

    def of(self, predicted: Mapping[str, np.ndarray]) -> np.ndarray:
        parts = [predicted[name] for name in self.weights]
        return blended(parts, list(self.weights.values()), self.sharpness)


@dataclass(frozen=True)
class Judge:
    """The predictions to learn from, which can be several for a row."""

    actual: np.ndarray
    units: np.ndarray  # the row or group that each is for
    shares: np.ndarray  # of the loss
    metric: str

    def losses(self, predicted: np.ndarray) -> np.ndarray:
        smooth = self.metric if self.metric in ("mae", "rmsle") else "loss"
        return self.shares * metrics.per_row(smooth, self.actual, predicted)

    def loss(self, predicted: np.ndarray) -> float:
        """What weights are fitted to, as it changes smoothly with them."""
        return float(self.losses(predicted).sum())

    def error(self, predicted: np.ndarray) -> tuple[float, float]:
        """By the ranking metric, where these rows define it; ties go by the loss."""
        score = np.array(metrics.score(self.metric, self.actual, predicted))
        return float(np.nan_to_num(metrics.as_error(self.metric, score))), self.loss(predicted)


def blend(predicted: Mapping[str, np.ndarray], judge: Judge, calibrate: bool) -> Blend:
    """The best single model, unless a weighted mean gains on it."""
    single = min(predicted, key=lambda name: judge.error(predicted[name]))
    least, pull = judge.loss(predicted[single]), SHRINKAGE / len(np.unique(judge.units))
    if not least > 0:
        return Blend({single: 1.0})
    weights = _weights(predicted, judge, least, pull)
    mean = Blend(weights).of(predicted)
    gains = judge.losses(predicted[single]) - judge.losses(mean)
    by_unit = np.bincount(np.unique(judge.units, return_inverse=True)[1], gains)
    noise = by_unit.std() * np.sqrt(len(by_unit))
    slight = gains.sum() <= max(LEAST_GAIN * least, LEAST_CERTAINTY * noise)
    if slight or judge.error(mean) > judge.error(predicted[single]):
        weights = {single: 1.0}
    if not calibrate:
        return Blend(weights)

    def cost(log_power: float) -> float:
        sharpened = Blend(weights, np.exp(log_power)).of(predicted)
        return judge.loss(sharpened) / least + pull * log_power**2

    found = optimize.minimize_scalar(cost, bounds=(-1, 1), options={"xatol": 1e-3})
    return Blend(weights, round(float(np.exp(found.x)), 2))


def _weights(
    predicted: Mapping[str, np.ndarray], judge: Judge, least: float, pull: float
) -> dict[str, float]:
    names = list(predicted)

    def cost(weights: np.ndarray) -> float:
        mean = blended([predicted[name] for name in names], weights.tolist())
        return judge.loss(mean) / least + pull * weights @ weights

    while len(names) > 1:
        weights = optimize.minimize(
            cost,
            np.full(len(names), 1 / len(names)),
            bounds=[(0, 1)] * len(names),
            constraints=optimize.LinearConstraint(np.ones(len(names)), 1, 1),
            options={"ftol": 1e-8},
        ).x
        if weights.min() >= LEAST_WEIGHT:
            order = np.argsort(-weights, kind="stable")
            hundredths = np.diff(np.round(100 * np.cumsum(weights[order])), prepend=0)
            return {names[i]: float(n / 100) for i, n in zip(order, hundredths, strict=True)}
        names.pop(weights.argmin())
    return {names[0]: 1.0}
