"""Choose a network, and estimate its error allowing for the choice (Tsamardinos et al., 2018)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from layerlab.config.schema import Verdict
from layerlab.evaluation.findings import Promise
from layerlab.evaluation.statistics import ALPHA, Design, possible
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.models import metrics

TOLERATED_FAILURES = 0.05  # share of replicates
DEFAULT_MARGIN = 0.05  # of the best network's error
DRAWS = (40, 500)  # fewest and most; large tables need few
DRAWN_VALUES = 4_000_000  # draws × predictions at once


@dataclass(frozen=True)
class Candidates:
    names: list[str]
    parameters: np.ndarray
    failed: np.ndarray  # share of replicates


def margin_of(settings: Verdict, best_errors: np.ndarray) -> float:
    return settings.margin or DEFAULT_MARGIN * float(np.nanmean(best_errors))


def choose(errors: np.ndarray, candidates: Candidates, design: Design) -> tuple[int, int]:
    """The best network and the recommended one, from networks × splits of errors."""
    errors = errors[:, ~np.isnan(errors).all(axis=0)]  # splits that do not define the metric
    with np.errstate(invalid="ignore"):
        means = errors.sum(axis=1) / errors.shape[1]
    means[np.isnan(means)] = np.inf
    failed = np.where(np.isfinite(means), candidates.failed, np.inf)

    def lowest(among: np.ndarray) -> int:
        return int(np.lexsort((candidates.parameters, means, ~among))[0])

    def close_to(leader: int) -> np.ndarray:
        # The error of the paired difference alone would let in a network whose one bad fold
        # inflates it, so the leader's own error caps it.
        with np.errstate(invalid="ignore"):
            paired = design.standard_error(errors - errors[leader])
            reach = np.minimum(paired, design.standard_error(errors[leader]))
        return np.asarray(means <= means[leader] + np.nan_to_num(reach))

    reliable = failed <= max(TOLERATED_FAILURES, failed.min())
    best = lowest(reliable | (failed < 1))
    eligible = reliable & close_to(best)
    if not eligible.any():
        eligible = reliable & close_to(lowest(reliable))
    return best, int(np.lexsort((means, candidates.parameters, ~eligible))[0])


def corrected_estimate(
    study: StudyRuns, candidates: Candidates, metric: str, predictions: Callable[[str], np.ndarray]
) -> dict[str, np.ndarray]:
    """Per draw, each metric on the rows left out, of the model that the drawn rows choose."""
    design = study.design
    units = np.unique(study.splits.units[study.tested], return_inverse=True)[1]
    count, actual = units.max() + 1, study.actual
    draws = int(np.clip(DRAWN_VALUES // len(units), *DRAWS))
    random = np.random.default_rng(0)
    # A row or group is drawn with all its repeats, or one repeat would vouch for another.
    drawn = np.empty((draws, count), np.uint8)
    for times in drawn:
        times[:] = np.bincount(random.integers(count, size=count), minlength=count)

    def scores(scorer: metrics.Scorer, lines: slice, weights: np.ndarray) -> np.ndarray:
        step = max(1, DRAWN_VALUES // len(units[lines]))
        blocks = (weights[i : i + step].take(units[lines], 1) for i in range(0, len(weights), step))
        return np.concatenate([scorer.weighted(lines, block.astype(float)) for block in blocks])

    errors = np.empty((draws, len(candidates.names), len(study.spans)))
    for network, name in enumerate(candidates.names):
        scorer = metrics.Scorer(metric, actual, predictions(name))
        for replicate, span in enumerate(study.spans):
            errors[:, network, replicate] = scores(scorer, span, drawn)
    errors = design.per_split(metrics.as_error(metric, errors))
    chosen = np.array([choose(one, candidates, design)[1] for one in errors])

    estimates = {name: np.empty(draws) for name in study.table.task.metrics}
    for network in np.unique(chosen):
        predicted = predictions(candidates.names[network])
        left_out = drawn[chosen == network] == 0
        for name, values in estimates.items():
            scorer = metrics.Scorer(name, actual, predicted)
            pooled = metrics.as_error(name, scores(scorer, slice(None), left_out))
            error = pooled * _per_fold_over_pooled(study, scorer)
            values[chosen == network] = metrics.as_error(name, error)
    return estimates


def promise(study: StudyRuns, draws: dict[str, np.ndarray], predicted: np.ndarray) -> Promise:
    """From the `corrected_estimate`, and the predictions of the model that was chosen."""
    estimate, intervals, design = {}, {}, study.design
    for metric, drawn in draws.items():
        drawn = drawn[~np.isnan(drawn)] if np.isfinite(drawn).any() else drawn
        mean, (low, high) = drawn.mean(), np.quantile(drawn, [ALPHA / 2, 1 - ALPHA / 2])
        if design.by_time:  # periods differ by more than drawing rows shows
            periods = design.interval(design.per_split(study.scores(predicted, metric)))
            reach = periods.high - periods.mean
            low, high = np.fmin(low, mean - reach), np.fmax(high, mean + reach)
        estimate[f"test_{metric}"] = mean
        intervals[f"test_{metric}"] = possible(
            metric, mean, low, high, study.independent_rows(metric)
        )
    return Promise(estimate=estimate, estimate_interval=intervals)


def _per_fold_over_pooled(study: StudyRuns, scorer: metrics.Scorer) -> float:
    """A draw leaves too few rows in a fold to score it alone, so they are pooled. But runs.csv
    scores each fold, and a trend between folds would flatter a pooled R²."""
    scores = np.array([*map(scorer, (slice(None), *study.spans))])
    pooled, *folds = metrics.as_error(scorer.metric, scores)
    return float(np.nanmean(folds) / pooled) if pooled > 0 and np.isfinite(folds).any() else 1.0
