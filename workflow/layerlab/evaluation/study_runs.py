"""A study's trained models, read one at a time so that memory does not grow with their number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from layerlab.data.splits import Splits
from layerlab.data.table import Table
from layerlab.evaluation.statistics import Design
from layerlab.models.metrics import Scorer
from layerlab.models.runs import ModelRuns, replicates_in


@dataclass(frozen=True)
class StudyRuns:
    """A model has the study's first replicates: all of them, unless the search dropped it."""

    table_path: Path
    splits_path: Path
    models: dict[str, Path]

    @classmethod
    def of(cls, table: Path, splits: Path, names: list[str], runs: list[Path]) -> Self:
        return cls(table, splits, dict(zip(names, runs, strict=True)))

    @cached_property
    def table(self) -> Table:
        return Table.load(self.table_path)

    @cached_property
    def splits(self) -> Splits:
        """With the replicates that any model has."""
        whole = Splits.load(self.splits_path)
        count = max(map(replicates_in, self.models.values()), default=len(whole.replicates))
        repeats = count * whole.repeats // len(whole.replicates)
        return replace(whole, replicates=whole.replicates[:count], repeats=repeats)

    @cached_property
    def design(self) -> Design:
        return Design.of(self.splits.replicates, self.splits.by_time)

    def spans_of(self, runs: ModelRuns) -> list[slice]:
        return self.spans[: len(runs.outcomes["status"])]

    def scores(self, predicted: np.ndarray, metric: str) -> np.ndarray:
        """One for each replicate that the predictions reach."""
        scorer = Scorer(metric, self.actual[: len(predicted)], predicted)
        return np.array([scorer(span) for span in self.spans if span.stop <= len(predicted)])

    def predicted(self, name: str) -> np.ndarray:
        return ModelRuns.load(self.models[name]).predicted

    def predictions(self) -> Iterator[tuple[str, np.ndarray]]:
        return ((name, runs.predicted) for name, runs in self)

    @cached_property
    def tested(self) -> np.ndarray:
        """For each line of a model's predictions, its position in the table."""
        return np.concatenate([replicate.test for replicate in self.splits.replicates])

    @cached_property
    def replicate(self) -> np.ndarray:
        """For each line of a model's predictions, its replicate."""
        sizes = [len(replicate.test) for replicate in self.splits.replicates]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def spans(self) -> list[slice]:
        """For each replicate, its lines of a model's predictions."""
        ends = np.cumsum([len(replicate.test) for replicate in self.splits.replicates]).tolist()
        return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def actual(self) -> np.ndarray:
        return np.asarray(self.table.y[self.tested])

    def independent_rows(self, metric: str) -> int:
        """The rows, copies or groups that were tested. Where each class counts the same, the
        harmonic mean of the classes' numbers stands for each."""
        units = self.splits.units[self.tested]
        if metric not in ("balanced_accuracy", "f1", "auc", "average_precision"):
            return len(np.unique(units))
        counts = np.array([len(np.unique(units[self.actual == c])) for c in np.unique(self.actual)])
        return max(1, round(len(counts) ** 2 / (1 / counts).sum()))

    def __iter__(self) -> Iterator[tuple[str, ModelRuns]]:
        return ((name, ModelRuns.load(path)) for name, path in self.models.items())
