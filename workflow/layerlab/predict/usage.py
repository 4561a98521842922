"""What turns a model's outputs into decisions: costs, intervals, and values to explain a row by."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from layerlab.data.preparation import Preparation


@dataclass(frozen=True)
class Interval:
    """An end is the prediction plus the row's spread times a factor. The spread's logarithm is
    linear in the `terms`, and the factors follow the prediction."""

    preparation: Preparation  # of the leading columns, as ranks
    levels: list[float]  # quantiles of the predictions
    weights: list[float]  # the last is the intercept
    reach: list[float]  # the least and most logarithm
    places: list[float]  # predictions
    low: list[float]  # factors at those places
    high: list[float]
    floor: float | None

    def terms(self, values: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Squares let both ends of a column be less sure than its middle."""
        levels = self.levels
        rank = np.interp(predicted, levels, np.linspace(-1.7, 1.7, len(levels)))
        size = np.log(np.maximum(predicted, levels[0])) if levels[0] > 0 else 0 * rank
        ranks = np.column_stack([rank, self.preparation.apply(values)])
        return np.column_stack([size, ranks, ranks[:, : 1 + len(self.preparation.scales)] ** 2])

    def ends(self, values: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
        logarithms = self.terms(values, predicted) @ self.weights[:-1] + self.weights[-1]
        spread = np.exp(np.clip(logarithms, self.reach[0], self.reach[1]))
        low, high = (
            predicted + spread * np.interp(predicted, self.places, factors)
            for factors in (self.low, self.high)
        )
        return {"low": low if self.floor is None else np.maximum(low, self.floor), "high": high}


@dataclass(frozen=True)
class Typical:
    """A few of a column's values, which stand for all of its rows."""

    column: int
    values: list[float | None]
    shares: list[float]


@dataclass(frozen=True)
class Usage:
    costs: list[float] = field(default_factory=list)  # of missing each class
    positive: int | None = None  # of two classes, the one that is looked for
    interval: Interval | None = None
    typical: list[Typical] = field(default_factory=list)  # of the leading columns

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        if interval := stored["interval"]:
            preparation = Preparation.from_json(interval["preparation"])
            interval = Interval(**{**interval, "preparation": preparation})
        typical = [Typical(**one) for one in stored["typical"]]
        return cls(stored["costs"], stored["positive"], interval, typical)
