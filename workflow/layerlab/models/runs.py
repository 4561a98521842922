"""What a network or baseline leaves behind: its test predictions and how it trained."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import field_serializer

from layerlab.config.schema import Training
from layerlab.facts import Facts
from layerlab.files import read_arrays, read_facts, write_arrays
from layerlab.models.tuning import Setting

DEAD_LAYER = 0.95  # share of rows on which a whole layer outputs zero
PARTS = ("outcomes", "history", "evidence")


class NetworkFacts(Facts):
    """A network as it met its table."""

    layers: tuple[int, ...]
    activations: tuple[str, ...]
    parameters: int  # of all ensemble members
    settings: Training  # with a value for every `auto`

    @property
    def width(self) -> int:
        return max(self.layers)

    @property
    def has_equal_neighbours(self) -> bool:
        """Only between such layers can a residual connection go."""
        return any(a == b for a, b in pairwise(self.layers))

    @field_serializer("settings")
    def _in_full(self, settings: Training) -> dict[str, Any]:
        return settings.model_dump(exclude={"recipe"})


@dataclass(frozen=True)
class ModelRuns:
    """One model on every replicate of a study."""

    network: NetworkFacts | None  # None for a baseline
    predicted: np.ndarray  # the replicates' test rows, end to end; × classes for probabilities
    outcomes: dict[str, np.ndarray]  # per replicate: status, epochs, losses
    history: dict[str, np.ndarray]  # replicates × epochs, NaN after a replicate has stopped
    evidence: dict[str, np.ndarray]  # replicates × layers

    @property
    def chosen(self) -> list[tuple[Setting, np.ndarray]]:
        """A network's settings, the commonest first, each with the replicates that took it."""
        taken = [*map(Setting, self.outcomes["learning_rate"], self.outcomes["weight_decay"])]
        return [
            (one, np.array([t == one for t in taken])) for one, _ in Counter(taken).most_common()
        ]

    def followed_by(self, later: Self) -> Self:
        """The same model on further replicates."""

        def joined(part: str) -> dict[str, np.ndarray]:
            ours, theirs = getattr(self, part), getattr(later, part)
            join = padded if part == "history" else np.array
            return {name: join([*ours[name], *theirs[name]]) for name in ours}

        predicted = np.concatenate([self.predicted, later.predicted])
        return type(self)(self.network, predicted, *map(joined, PARTS))

    def save(self, path: Path) -> None:
        arrays = {
            f"{part}.{name}": values
            for part in PARTS
            for name, values in getattr(self, part).items()
        }
        facts = self.network.model_dump() if self.network else None
        write_arrays(path, facts, {"predicted": self.predicted, **arrays})

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = read_arrays(path)
        predicted = arrays.pop("predicted")
        parts: dict[str, dict[str, np.ndarray]] = {part: {} for part in PARTS}
        for key, values in arrays.items():
            part, _, name = key.partition(".")
            parts[part][name] = values
        facts = read_facts(path)
        return cls(facts and NetworkFacts(**facts), predicted, **parts)


def padded(curves: Sequence[np.ndarray]) -> np.ndarray:
    """Curves of different lengths as the rows of one array, with NaN after each one's end."""
    rows = np.full((len(curves), max(map(len, curves))), np.nan)
    for row, curve in zip(rows, curves, strict=True):
        row[: len(curve)] = curve
    return rows


def replicates_in(path: Path) -> int:
    with np.load(path) as stored:
        return len(stored["outcomes.status"])
