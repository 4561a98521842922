"""Whether a table's target drifts in time, so that shuffled folds would flatter a forecast."""

import re

import numpy as np

from layerlab.data.explaining import group_means, outcomes, standardised
from layerlab.data.naming import words_of
from layerlab.data.preparation import Preparation
from layerlab.data.table import Table

# Words for dates of the thing that a row describes, rather than of the row.
OF_BIRTH = re.compile(r".*birth.*|geburt.*|born|dob|built|founded|constructed|manufactur.*")
OF_THE_THING = re.compile(r"(hire|join|sign|regist|enrol|expir|releas).*|since|first|last|due")
YEARS = (["year"], ["yr"], ["fiscal", "year"], ["jahr"])
FEWEST_TIMES = 12
MOST_GAPS = 0.3  # share of the rows
MOST_PERIODS = 30
SHARE = 0.03  # of the target's variation, that lies between periods
IN_ORDER, SHUFFLED = 1e-3, 1e-6  # p-values; a file in order of a date needs less proof
MOST_ROWS = 20_000
MOST_INPUTS = 200


def drifting_date(table: Table) -> int | None:
    """The position of the date that the target follows: one that orders the file, if any does."""
    found = []
    for position, column in enumerate(table.columns):
        times = table.values[:, position]
        words = words_of(column.name) if column.type in ("date", "number") else []
        years = column.type == "number" and words in YEARS
        if not (years or "day" in column.date_parts) or column.role not in ("feature", "dropped"):
            continue
        steps = np.sign(np.diff(times[~np.isnan(times)]))
        ordered = abs(steps.sum()) > 0.8 * np.count_nonzero(steps)
        doubtful = years or (any(map(OF_THE_THING.fullmatch, words)) and "updated" not in words)
        if any(map(OF_BIRTH.fullmatch, words)) or (doubtful and not ordered):
            continue
        level = IN_ORDER if ordered else SHUFFLED
        if np.isnan(times).mean() <= MOST_GAPS and _drifts(table, position, level):
            found.append((years, not ordered, position))
    return min(found)[-1] if found else None


def _drifts(table: Table, position: int, level: float) -> bool:
    times = table.values[:, position]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(times)))[:MOST_ROWS]
    distinct, moments = np.unique(times[rows], return_inverse=True)
    if len(distinct) < FEWEST_TIMES:
        return False
    target = outcomes(table)[rows]
    # A rare class can double its rate, and still move little of the variation.
    least = min(SHARE, np.bincount(table.y).min() / len(table.y) / 10) if table.classes else SHARE
    if _periods_differ(moments, target, level, least):
        return True
    # The levels of a panel's members can hide the drift that they share.
    preparation = Preparation.fit(table, rows, "none")
    undated = [
        i
        for i, c in enumerate(preparation.sources)
        if table.columns[c].type != "date" and c != position
    ]
    x = standardised(preparation.inputs(table, rows)[rows][:, undated[:MOST_INPUTS]].astype(float))
    if not 0 < x.shape[1] < len(x) / 3:
        return False
    left = target - x @ np.linalg.lstsq(x.T @ x, x.T @ target, rcond=1e-10)[0]
    if left.var() <= 1e-6 * target.var():
        return False
    slopes = x * left[:, :1]  # which differ between periods where an input's effect changes
    return _periods_differ(moments, left, level) or _periods_differ(moments, slopes, SHUFFLED)


def _periods_differ(
    moments: np.ndarray, values: np.ndarray, level: float, least: float = SHARE
) -> bool:
    """An F test on each moment's mean, as rows of one moment may share what is no drift."""
    from scipy.special import fdtrc

    means = group_means(moments, values)
    count = min(MOST_PERIODS, len(means) // 3, max(6, len(means) // 10))
    periods = np.arange(len(means)) * count // len(means)
    levels = group_means(periods, means)[periods]
    between = ((levels - means.mean(axis=0)) ** 2).sum() / (count - 1)
    within = ((means - levels) ** 2).sum() / (len(means) - count)
    share = (between - within) * (count - 1) / len(means) / values.var(axis=0).sum()
    return bool(
        share >= least
        and fdtrc(count - 1, len(means) - count, between / max(within, 1e-300)) < level
    )
