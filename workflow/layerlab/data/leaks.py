"""Columns that reproduce the target, and so will not be known when it is to be predicted."""

import warnings
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from layerlab.data.explaining import explained, outcomes, standardised
from layerlab.data.preparation import Preparation
from layerlab.data.splits import identical_rows
from layerlab.data.table import Table

SAMPLE = 10_000
FEWEST_ROWS = 20
FEWEST_SUBJECTS = 12
CLASSES_GIVEN = 0.995  # share of their variation
NUMBER_GIVEN = 0.999
SLIPS = 0.005  # share of the rows that a sum may miss
LEFT_OVER = 0.01  # of a sum: its mean miss, as a share of the target's mean deviation
MOST_TERMS = 500
FEW_VALUES = 20  # a number with no more counts as a category


def leak(table: Table, kept: Collection[int]) -> list[int]:
    """The positions of one column, or of several whose weighted sum is the target, or of none.
    Those that are `kept` are not held against the table."""
    sample = _independent_rows(table)
    fewest = FEWEST_SUBJECTS if table.positions("group") else FEWEST_ROWS
    if len(sample.values) < fewest or np.ptp(sample.y) == 0:
        return []
    features = [i for i, column in enumerate(table.columns) if column.role == "feature"]
    target, y = outcomes(sample), sample.y
    for position in features:
        values, named = sample.values[:, position], table.columns[position].type == "category"
        if position not in kept and _gives_away(values, named, y, target, len(features)):
            return [position]
    terms = _terms(sample)
    return [] if set(terms) <= set(kept) else terms


def _independent_rows(table: Table) -> Table:
    """Copies of a row, and a subject's rows with one target, would vouch for each other."""
    rows = np.sort(np.random.default_rng(0).permutation(len(table.rows))[:SAMPLE])
    telling = table.positions("group") or table.positions("feature")
    copies = identical_rows(table.values[rows][:, telling + table.positions("target")])
    if table.positions("group") or copies.max() >= 5 * FEWEST_ROWS:
        rows = rows[np.unique(copies, return_index=True)[1]]
    return replace(table, values=np.asfortranarray(table.values[rows]))


def _gives_away(
    values: np.ndarray, named: bool, y: np.ndarray, target: np.ndarray, tries: int
) -> bool:
    classes, known = y.dtype.kind == "i", ~np.isnan(values)
    if FEWEST_ROWS + len(y) / 2 < known.sum() < len(y) and np.ptp(y[known]):
        # Its gaps may tell the target too, or only hide that the rest does.
        rest = target[known] - target[known].mean(axis=0)
        if _gives_away(values[known], named, y[known], rest, tries):
            return True
    if named or len(np.unique(values)) <= FEW_VALUES:
        return bool(
            explained(values, target).mean() >= (CLASSES_GIVEN if classes else NUMBER_GIVEN)
        )
    order = np.lexsort((np.arange(len(y)) * 7919 % len(y), values))  # ties lose the file's order
    if classes:
        return _cut_into_classes(values[order], y[order], tries)
    ranks = np.searchsorted(np.sort(y), y[order])
    return bool((np.diff(ranks) ** 2.0).mean() / 2 < (1 - NUMBER_GIVEN) * ranks.var())


def _cut_into_classes(values: np.ndarray, y: np.ndarray, tries: int) -> bool:
    """For rows in order of `values`. Classes that merely lie far apart are honest: they thin out
    towards each other, where a rule cuts through the thick of the values."""
    cuts, by_chance = np.flatnonzero(np.diff(y)) + 1, len(y) - (np.bincount(y) ** 2).sum() / len(y)
    if by_chance < 10 + np.log2(tries) or len(cuts) - len(np.unique(y)) + 1 > by_chance / 100:
        return False
    known = ~np.isnan(values)
    if any(len(np.unique(values[y == label])) == 1 < np.sum(y == label) for label in np.unique(y)):
        return True  # such as a refund, which is 0 or missing for all who stayed
    if explained(y[known], standardised(values[known, None]))[0] >= CLASSES_GIVEN:
        return True
    ends = values[np.clip(cuts[:, None] + [-15, -5, 5, 15], 0, known.sum() - 1)]
    below, across, above = np.diff(ends).T
    return bool(np.median(across <= 2 * np.maximum(below, above)) > 0.5)


def _terms(table: Table) -> list[int]:
    preparation = Preparation.fit(table, np.arange(len(table.values)), "none")
    preparation = replace(preparation, means=[])
    sources, y = np.array(preparation.sources), table.y - np.median(table.y)
    if not len(sources):
        return []
    x = standardised(np.array([*preparation.each_input(table.values)], float).T)
    if not np.isfinite(x).all():
        return []
    if x.shape[1] > min(MOST_TERMS, len(x) / 2 - 5):
        from sklearn.linear_model import orthogonal_mp

        most = min(x.shape[1], len(x) // 6, 50)
        with warnings.catch_warnings(action="ignore"):  # it stops early on an exact fit
            chosen = orthogonal_mp(x, y - y.mean(), n_nonzero_coefs=most).ravel() != 0
        x, sources = x[:, chosen], sources[chosen]

    spread = np.minimum(np.abs(y), np.quantile(np.abs(y), 1 - SLIPS, method="lower")).mean()
    for share in (1, 0.75):  # the rows that fit best show the terms, if others have gaps
        weights, _ = _trimmed_fit(x, y, share)
        used = np.abs(weights) > LEFT_OVER * spread
        terms = list(dict.fromkeys(sources[used].tolist()))
        whole = ~np.isnan(table.values[:, terms]).any(axis=1)
        if terms and whole.sum() >= max(len(y) / 2, 2 * used.sum() + 10) and np.ptp(y[whole]):
            weights, miss = _trimmed_fit(x[whole][:, used], y[whole], 1 - SLIPS)
            if miss < LEFT_OVER * spread:
                needed = sources[used][np.abs(weights) > LEFT_OVER * spread]
                return list(dict.fromkeys(needed.tolist()))
    return []


def _trimmed_fit(x: np.ndarray, y: np.ndarray, share: float) -> tuple[np.ndarray, float]:
    """The weights of least squares on the share of rows that fit best, and their mean miss."""
    x, fitting = np.column_stack([x, np.ones(len(x))]), np.ones(len(x), bool)
    for _ in range(1 if share == 1 else 5):
        weights = np.linalg.lstsq(x[fitting].T @ x[fitting], x[fitting].T @ y[fitting], 1e-14)[0]
        misses = np.abs(y - x @ weights)
        fitting = misses <= np.quantile(misses, share, method="higher")
    return weights[:-1], float(misses[fitting].mean())
