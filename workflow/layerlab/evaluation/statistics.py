"""Intervals and tests for scores from overlapping training sets (Nadeau and Bengio, 2003)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from layerlab.data.splits import Replicate
from layerlab.evaluation.findings import Gap
from layerlab.models.metrics import HIGHER_IS_BETTER, SHARES

ALPHA = 0.05


@dataclass(frozen=True)
class Design:
    split: np.ndarray  # per replicate
    test_ratio: float  # test rows over the other rows
    by_time: bool = False

    @classmethod
    def of(cls, replicates: Sequence[Replicate], by_time: bool = False) -> Self:
        tested = sum(len(replicate.test) for replicate in replicates)
        seen = sum(len(replicate.seen) for replicate in replicates)
        return cls(np.array([replicate.split for replicate in replicates]), tested / seen, by_time)

    def per_split(self, scores: np.ndarray) -> np.ndarray:
        """Average replicates (the last axis) that share their rows: they are one observation.
        A model that ran only the first replicates has NaN for the splits that it lacks."""
        own = self.split[: scores.shape[-1]]
        splits = [scores[..., own == split] for split in np.unique(self.split)]
        with np.errstate(invalid="ignore"):
            return np.stack([one.sum(axis=-1) / one.shape[-1] for one in splits], axis=-1)

    def standard_error(self, scores: np.ndarray) -> np.ndarray:
        """Of the mean over splits, which are the last axis."""
        splits = scores.shape[-1]
        if splits < 2:
            return np.full(scores.shape[:-1], np.nan)
        return np.asarray(np.sqrt((1 / splits + self.test_ratio) * scores.var(axis=-1, ddof=1)))

    def interval(self, scores: np.ndarray) -> Gap:
        """For one score, or one paired difference, per split. The p-value is against zero."""
        scores = scores[~np.isnan(scores)]
        mean = float(scores.mean()) if len(scores) else np.nan
        error, freedom = float(self.standard_error(scores)), len(scores) - 1
        if np.isnan(error):
            return Gap(mean=mean, low=np.nan, high=np.nan, p=np.nan)
        if error <= 1e-12 * abs(mean):
            # Without spread there is no t statistic; all that is known is that the signs agree.
            return Gap(mean=mean, low=mean, high=mean, p=0.5**freedom if mean else 1.0)
        reach = float(special.stdtrit(freedom, 1 - ALPHA / 2)) * error
        p = float(2 * special.stdtr(freedom, -abs(mean) / error))
        return Gap(mean=mean, low=mean - reach, high=mean + reach, p=p)

    def gap(self, first: np.ndarray, second: np.ndarray) -> Gap:
        """The first errors minus the second, on the splits that both have."""
        plain = self.interval(first - second)
        if not self.by_time or np.isnan(plain.p):
            return plain
        # Periods are tested once each, by models that saw only earlier ones, so nothing overlaps
        # (Giacomini and White, 2006). But their errors differ in size, so shares are compared.
        level = (first + second) / 2
        shares = np.divide(first - second, level, out=level * 0, where=level > 0)
        scaled = replace(self, test_ratio=0).interval(shares * np.nanmean(level))
        return Gap(
            mean=plain.mean,
            low=min(scaled.low, plain.mean),
            high=max(scaled.high, plain.mean),
            p=scaled.p if scaled.mean * plain.mean > 0 else 1.0,
        )


def hochberg(p_values: Sequence[float]) -> np.ndarray:
    """Unlike Holm's method, it charges nothing for trying many networks if all of them win."""
    p = np.asarray(p_values, float)
    order = np.argsort(-np.nan_to_num(p, nan=1))
    adjusted = np.empty(len(p))
    adjusted[order] = np.fmin.accumulate(p[order] * np.arange(1, len(p) + 1))
    return np.where(np.isnan(p), p, np.minimum(adjusted, 1))


def adjusted(family: Sequence[Gap]) -> list[Gap]:
    p_values = hochberg([gap.p for gap in family]).tolist()
    return [gap.model_copy(update={"p": p}) for gap, p in zip(family, p_values, strict=True)]


def possible(metric: str, mean: float, low: float, high: float, rows: int) -> tuple[float, float]:
    """An interval within what the metric allows. A share's is at least Wilson's for this many
    independent rows, as folds that all score 1 do not show that new rows will."""
    if metric in SHARES:
        z = special.ndtri(1 - ALPHA / 2)
        reach = z * np.sqrt(max(mean * (1 - mean), 0) / rows + z**2 / 4 / rows**2)
        ends = (mean + z**2 / 2 / rows + np.array([-reach, reach])) / (1 + z**2 / rows)
        low, high = np.minimum(low, ends[0]), np.maximum(high, ends[1])
    bounds = -np.inf if metric == "r2" else 0, 1 if metric in HIGHER_IS_BETTER else np.inf
    return float(np.clip(low, *bounds)), float(np.clip(high, *bounds))
