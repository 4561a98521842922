"""Models' errors on a study's splits, and the gaps between them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from layerlab.evaluation.findings import Gap
from layerlab.evaluation.statistics import Design
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.models import metrics

Names = TypeVar("Names", bound=Sequence[str])
MOST_BUCKETS = 2_048


@dataclass(frozen=True)
class Scoreboard:
    """Several names in place of one stand for those models' mean."""

    errors: dict[str, np.ndarray]  # one per split; NaN for those that the search spared a model
    design: Design
    # Repeats × buckets of rows, where every repeat tests each row once and on other folds.
    by_row: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, study: StudyRuns, models: Iterable[tuple[str, np.ndarray]], metric: str) -> Self:
        """From each model's predictions."""
        board, repeats, rows = cls({}, study.design), study.splits.repeats, len(study.table.rows)
        fresh = len({*board.design.split}) == len(study.spans)
        buckets = study.splits.units[study.tested] % MOST_BUCKETS
        for name, predicted in models:
            scores = study.scores(predicted, metric)
            board.errors[name] = board.design.per_split(metrics.as_error(metric, scores))
            whole = fresh and repeats > 1 and len(predicted) == repeats * rows
            if whole and (each := metrics.per_row(metric, study.actual, predicted)) is not None:
                parts = zip(np.split(buckets, repeats), np.split(each, repeats), strict=True)
                board.by_row[name] = np.array([np.bincount(*part) for part in parts])
        return board

    def mean(self, *names: str) -> float:
        return self.design.interval(self.pooled(names)).mean

    def pooled(self, names: str | Sequence[str]) -> np.ndarray:
        return np.mean([self.errors[name] for name in _listed(names)], axis=0)

    def gap(self, first: str | Sequence[str], second: str | Sequence[str], less: float = 0) -> Gap:
        """The first's error minus the second's."""
        return self.design_for(first, second).gap(self.pooled(first), self.pooled(second) + less)

    def design_for(self, first: str | Sequence[str], second: str | Sequence[str]) -> Design:
        """Repeats average out the luck of initial weights and of validation rows. The overlap of
        folds inflates only the part of a difference that recurs with the same rows."""
        sides = _listed(first), _listed(second)
        if not all(name in self.by_row for side in sides for name in side):
            return self.design
        ours, theirs = (np.mean([self.by_row[name] for name in side], axis=0) for side in sides)
        repeats, buckets = ours.shape
        covariances = np.cov(ours - theirs)
        if not np.trace(covariances) > 0:
            return self.design
        recurring = (covariances.sum() / np.trace(covariances) - 1) / (repeats - 1)
        # Raised by its own standard error, and doubled: a row acts through training too.
        share = min(1, 2 * (max(recurring, 0) + buckets**-0.5))
        return replace(self.design, test_ratio=share * self.design.test_ratio)

    def fullest(self, sets: Sequence[Names]) -> list[Names]:
        """The sets of models that share the most splits."""
        shared = [np.isfinite(self.pooled(names)).sum() for names in sets]
        return [names for names, count in zip(sets, shared, strict=True) if count == max(shared)]


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
