"""What a network or baseline leaves behind: its test predictions and how it trained."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from layerlab.files import read_arrays, read_facts, write_arrays

DEAD_LAYER = 0.95  # share of rows on which a whole layer outputs zero


@dataclass(frozen=True)
class Runs:
    """One model on every replicate of a study."""

    facts: dict[str, Any]  # kind and, for a network, layers, parameters and settings
    predicted: np.ndarray  # the replicates' test rows, end to end; × classes for probabilities
    outcomes: dict[str, np.ndarray]  # per replicate: status, epochs, losses
    history: dict[str, np.ndarray]  # replicates × epochs, NaN after a replicate has stopped
    evidence: dict[str, np.ndarray]  # replicates × layers

    def save(self, path: Path) -> None:
        arrays = {
            f"{part}.{name}": values
            for part in ("outcomes", "history", "evidence")
            for name, values in getattr(self, part).items()
        }
        write_arrays(path, self.facts, {"predicted": self.predicted, **arrays})

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = read_arrays(path)
        predicted = arrays.pop("predicted")
        parts: dict[str, dict[str, np.ndarray]] = {"outcomes": {}, "history": {}, "evidence": {}}
        for key, values in arrays.items():
            part, _, name = key.partition(".")
            parts[part][name] = values
        return cls(read_facts(path), predicted, **parts)


def constant_prediction(seen: np.ndarray, classes: int, rows: int) -> np.ndarray:
    """The mean, or the class shares, of the `seen` targets. An unseen class counts half a row."""
    if not classes:
        return np.full(rows, seen.mean())
    counts = np.maximum(np.bincount(seen, minlength=classes), 0.5)
    return np.tile((counts / counts.sum()).astype(np.float32), (rows, 1))
