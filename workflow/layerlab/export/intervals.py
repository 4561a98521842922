"""Fit a 90% prediction interval to a model's residuals on rows that it did not train on."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import RidgeCV

from layerlab.data.preparation import Preparation
from layerlab.data.table import Table
from layerlab.data.task import floor_of
from layerlab.predict.usage import Interval

TAIL = 0.05
MOST_LINES = 30_000
MOST_COLUMNS = 10
PARTS = 5
BAND_ROWS, MOST_BANDS = 300, 6  # each band of predictions gets its own factors
SMALL_RESIDUAL = 0.3  # of the mean; a row that was hit by luck must not pass for a sure one
STEPS, WILD = 4, 4  # a residual counts for at most so many spreads
PENALTIES = np.logspace(0, 5, 11)


def fit_interval(
    table: Table,
    tested: np.ndarray,
    predicted: np.ndarray,
    leading: list[int],
    promised: float | None,
) -> Interval:
    """`predicted` is for the rows `tested`, and `leading` are the columns that matter most. The
    folds' models knew fewer rows, so their residuals are scaled to the `promised` mean size."""
    random = np.random.default_rng(0)
    lines = random.permutation(len(tested))[:MOST_LINES]
    tested, predicted = tested[lines], predicted[lines]
    values, residuals = table.values[tested], table.y[tested] - predicted
    typical = np.abs(residuals).mean() or np.finfo(float).tiny

    whole, kept = Preparation.fit(table, np.unique(tested), "quantile"), leading[:MOST_COLUMNS]
    preparation = Preparation(
        [one for one in whole.scales if one.column in kept],
        [one for one in whole.categories if one.column in kept],
    )
    levels = np.unique(np.quantile(predicted, np.linspace(0, 1, 21))).tolist()
    interval = Interval(preparation, levels, [], [], [], [], [], floor_of(table.y))
    terms = interval.terms(values, predicted)
    once = np.unique(tested, return_index=True)[1]  # a row's repeats are alike
    sizes = np.log(np.abs(residuals) + SMALL_RESIDUAL * typical)

    def weights(among: np.ndarray) -> np.ndarray:
        if len(among) < 2 * PARTS:
            return np.r_[np.zeros(terms.shape[1]), sizes.mean()]
        ridge = RidgeCV(PENALTIES).fit(terms[among], sizes[among])
        return np.r_[ridge.coef_, ridge.intercept_]

    for _ in range(STEPS):  # of a gamma regression, which that first guess would flatten
        *slopes, intercept = weights(once)
        fitted = terms @ slopes + intercept
        sizes = fitted + np.minimum(np.abs(residuals) / np.exp(fitted), WILD) - 1

    # The factors are taken from spreads that did not see their own residual.
    parts, logarithms = random.permutation(len(table.rows))[tested] % PARTS, np.zeros(len(tested))
    for part in range(PARTS):
        own = weights(once[parts[once] != part])
        logarithms[parts == part] = terms[parts == part] @ own[:-1] + own[-1]
    reach = [logarithms.min(), logarithms.max()]
    scaled = residuals / np.exp(logarithms) * (promised / typical if promised else 1)

    count = int(np.clip(len(once) // BAND_ROWS, 1, MOST_BANDS))
    bands = np.array_split(np.argsort(predicted, kind="stable"), count)
    ends = np.array([np.quantile(scaled[b], [TAIL, 1 - TAIL]) for b in bands])
    return replace(
        interval,
        weights=weights(once).tolist(),
        reach=reach,
        places=[float(np.median(predicted[band])) for band in bands],
        low=np.minimum(ends[:, 0], 0).tolist(),
        high=np.maximum(ends[:, 1], 0).tolist(),
    )
