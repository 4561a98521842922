"""The parts of a table in which errors gather."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from layerlab.data.table import Column, Table
from layerlab.evaluation.misses import Slice
from layerlab.evaluation.statistics import ALPHA

MOST_SLICES, MOST_COLUMNS, MOST_ROWS = 6, 500, 50_000
RANGES, FEW_VALUES = 5, 12
FEWEST_ROWS = 15
LEAST_RATIO = 1.25  # of the error inside to that outside


def slices(table: Table, hardness: np.ndarray) -> list[Slice]:
    """A column's most telling slice, if it stands out by more than the luckiest of all those tried
    would. `hardness` is NaN for rows that were never tested."""
    rows = np.flatnonzero(~np.isnan(hardness))
    sample = np.random.default_rng(0).permutation(rows)[:MOST_ROWS]
    errors, found, tried = hardness[sample], [], 0
    for position in table.positions("feature")[:MOST_COLUMNS]:
        values, scored = table.values[sample, position], []
        for ends in _ranges(table.columns[position], values):
            inside = _within(values, *ends)
            if min(count := int(inside.sum()), len(sample) - count) >= FEWEST_ROWS:
                here, there = errors[inside], errors[~inside]
                noise = np.sqrt(max(here.var(), errors.var()) / count + there.var() / len(there))
                tried += 1
                if here.mean() > LEAST_RATIO * there.mean():
                    scored.append(((here.mean() - there.mean()) / noise, position, ends))
        found += [max(scored)] if scored else []
    needed = special.ndtri(1 - ALPHA / max(tried, 1))

    def described(position: int, ends: tuple[float, float]) -> Slice:
        column, inside = table.columns[position], _within(table.values[rows, position], *ends)
        low, high = (None if np.isnan(end) else column.text(end) for end in ends)
        here, there = (float(hardness[rows[own]].mean()) for own in (inside, ~inside))
        return Slice(
            column=column.name, low=low, high=high, rows=inside.sum(), inside=here, outside=there
        )

    leading = sorted(found, reverse=True)[:MOST_SLICES]
    return [described(position, ends) for z, position, ends in leading if z > needed]


def _within(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.isnan(values) if np.isnan(low) else (low <= values) & (values <= high)


def _ranges(column: Column, values: np.ndarray) -> Iterator[tuple[float, float]]:
    yield np.nan, np.nan
    known = np.sort(values[~np.isnan(values)])
    distinct, counts = np.unique(known, return_counts=True)
    if column.type == "category" or len(distinct) <= FEW_VALUES:
        yield from ((value, value) for value in distinct[np.argsort(-counts)[:50]])
    else:
        yield from ((part[0], part[-1]) for part in np.array_split(known, RANGES))
