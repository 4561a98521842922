"""Whether a target is classes or a number, and all that follows from that alone."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from layerlab.config.table import TaskName
from layerlab.data.reader.spelling import folded
from layerlab.errors import LayerlabError, suggest


@dataclass(frozen=True)
class Logarithm:
    shift: float  # added first, where the target can be zero
    most: float  # of the logarithms, as going back would blow a stray output up

    def of(self, numbers: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(numbers + self.shift, np.finfo(float).tiny))

    def back(self, logarithms: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(logarithms, self.most)) - self.shift


@dataclass(frozen=True)
class Scaling:
    """A number, or its logarithm, is centre + spread × a model's output. It is never below the
    floor."""

    centre: float = 0.0
    spread: float = 1.0
    floor: float | None = None
    log: Logarithm | None = None


UNSCALED = Scaling()
RARE = 0.4  # share of the rows


def floor_of(targets: np.ndarray) -> float | None:
    return 0.0 if targets.min() >= 0 else None


@dataclass(frozen=True)
class Task(ABC):
    """Targets are class codes or numbers. Predictions are rows × classes, or numbers."""

    labels: tuple[str, ...] = ()
    name: ClassVar[TaskName]
    metrics: ClassVar[tuple[str, ...]]
    curves: ClassVar[tuple[str, ...]]  # what training records at each epoch
    loss_name: ClassVar[str]

    @staticmethod
    def of(labels: Sequence[str]) -> "Task":
        return Classification(tuple(labels)) if labels else Regression()

    @property
    def outputs(self) -> int:
        return len(self.labels) or 1

    @abstractmethod
    def targets(self, column: np.ndarray) -> np.ndarray:
        """From the table's stored values."""

    @abstractmethod
    def encode(self, targets: np.ndarray, scaling: Scaling = UNSCALED) -> np.ndarray:
        """Rows × outputs that a network should give."""

    @abstractmethod
    def decode(self, outputs: np.ndarray, scaling: Scaling) -> np.ndarray:
        """A network's outputs as predictions."""

    @abstractmethod
    def constant(self, seen: np.ndarray, rows: int) -> np.ndarray:
        """Predictions that know the `seen` targets and nothing else."""

    @abstractmethod
    def miss(self, targets: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Per row, whether the class is wrong, or how far off the number is."""

    @abstractmethod
    def shown(self, targets: np.ndarray) -> np.ndarray:
        """Targets as users know them."""

    @abstractmethod
    def columns(self, predicted: np.ndarray, costs: Sequence[float] = ()) -> dict[str, np.ndarray]:
        """Predictions as the columns of a result table. `costs` are of missing each class."""


class Classification(Task):
    name = "classification"
    metrics = ("loss", "accuracy", "balanced_accuracy", "f1", "auc", "average_precision")
    curves = ("loss", "accuracy")
    loss_name = "log loss"

    def targets(self, column: np.ndarray) -> np.ndarray:
        return column.astype(np.int64)

    def encode(self, targets: np.ndarray, scaling: Scaling = UNSCALED) -> np.ndarray:
        return np.eye(self.outputs, dtype=np.float32)[targets]

    def decode(self, outputs: np.ndarray, scaling: Scaling) -> np.ndarray:
        positive = np.maximum(outputs, np.float32(1e-30))  # sigmoids can all be zero
        return positive / positive.sum(axis=1, keepdims=True)

    def constant(self, seen: np.ndarray, rows: int) -> np.ndarray:
        counts = np.maximum(np.bincount(seen, minlength=self.outputs), 0.5)  # none is impossible
        return np.tile((counts / counts.sum()).astype(np.float32), (rows, 1))

    def miss(self, targets: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return predicted.argmax(axis=1) != targets

    def shown(self, targets: np.ndarray) -> np.ndarray:
        return np.array(self.labels, object)[targets]

    def columns(self, predicted: np.ndarray, costs: Sequence[float] = ()) -> dict[str, np.ndarray]:
        each = {f"probability_{label}": predicted[:, i] for i, label in enumerate(self.labels)}
        return {"predicted": self.shown(decided(predicted, costs)), **each}


class Regression(Task):
    name = "regression"
    metrics = ("loss", "rmse", "mae", "rmsle", "r2")
    curves = ("loss",)
    loss_name = "mean squared error"

    def targets(self, column: np.ndarray) -> np.ndarray:
        return column

    def encode(self, targets: np.ndarray, scaling: Scaling = UNSCALED) -> np.ndarray:
        targets = scaling.log.of(targets) if scaling.log else targets
        return ((targets - scaling.centre) / scaling.spread)[:, None]

    def decode(self, outputs: np.ndarray, scaling: Scaling) -> np.ndarray:
        numbers = scaling.centre + scaling.spread * outputs[:, 0].astype(float)
        numbers = scaling.log.back(numbers) if scaling.log else numbers
        return numbers if scaling.floor is None else np.maximum(numbers, scaling.floor)

    def constant(self, seen: np.ndarray, rows: int) -> np.ndarray:
        return np.full(rows, seen.mean())

    def miss(self, targets: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return np.abs(targets - predicted)

    def shown(self, targets: np.ndarray) -> np.ndarray:
        return targets

    def columns(self, predicted: np.ndarray, costs: Sequence[float] = ()) -> dict[str, np.ndarray]:
        return {"predicted": predicted}


def class_costs(costs: Mapping[str, float], classes: Sequence[str]) -> list[float]:
    """`verdict.costs` in the order of the classes; empty if it is."""
    if costs and not classes:
        raise LayerlabError("verdict.costs: this study predicts a number. Remove the costs.")
    found: dict[int, float] = {}
    for name, cost in costs.items():
        alike = [i for i, label in enumerate(classes) if label == name]
        alike = alike or [i for i, label in enumerate(classes) if folded(label) == folded(name)]
        if len(alike) != 1:
            raise LayerlabError(f"verdict.costs: no class is {name!r}. {suggest(name, classes)}")
        if alike[0] in found:
            raise LayerlabError(f"verdict.costs: {classes[alike[0]]!r} has two costs. Keep one.")
        found[alike[0]] = cost
    return [found.get(code, 1.0) for code in range(len(classes))] if costs else []


def decided(probabilities: np.ndarray, costs: Sequence[float] = ()) -> np.ndarray:
    """The class whose miss would cost the most. Without costs, that is the likeliest."""
    return (probabilities * costs if costs else probabilities).argmax(axis=1)


def positive_class(targets: np.ndarray) -> int:
    """Of two classes, the one that is looked for: the second, unless the first is the rare one."""
    return int(np.mean(targets == 0) >= RARE)


def blended(
    parts: Sequence[np.ndarray], weights: Sequence[float], sharpness: float = 1
) -> np.ndarray:
    """The weighted mean of predictions. Probabilities are then raised to the power `sharpness`."""
    mean = np.sum([w * part.astype(float) for w, part in zip(weights, parts, strict=True)], axis=0)
    if sharpness == 1:
        return mean
    return mean**sharpness / (mean**sharpness).sum(axis=1, keepdims=True)
