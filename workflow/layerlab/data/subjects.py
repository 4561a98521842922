"""Tell a subject, whose rows must stay together, from a category that new rows will share.

Mostly only a name says which of the two a column is. The rows say whether it matters.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from layerlab.data.explaining import explained, group_means, outcomes, standardised
from layerlab.data.naming import Name, read_name
from layerlab.data.table import Column, Table

Kind = Literal["subject", "shared", "unclear"]
FEWEST = 3  # subjects: one each to train, validate and test on
MANY = 20
TARGET_SHARE = 0.2  # of its variation, from which a subject flatters a score
# Shares of a measurement's variation that lie between subjects.
RECOGNISABLE, ALIKE, NEARLY_SAME, CONSTANT = 0.3, 0.6, 0.9, 0.9999
MOST_MEASURES = 30


@dataclass(frozen=True)
class Entity:
    """A column whose values recur."""

    position: int
    name: Name
    count: int
    effect: float  # the share of the target's variation that it explains
    kind: Kind
    why: str

    @property
    def matters(self) -> bool:
        return self.effect >= TARGET_SHARE


def entities(table: Table) -> Iterator[Entity]:
    target = outcomes(table)
    numbers = [i for i in table.positions("feature") if table.columns[i].type == "number"]
    for position, column in enumerate(table.columns):
        values = table.values[:, position]
        if column.role not in ("feature", "dropped") or column.type == "date" or column.unit:
            continue
        known = np.flatnonzero(~np.isnan(values))
        if np.any(values[known] != np.floor(values[known])):
            continue
        _, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
        name, recurring = read_name(column.name), known[counts[codes] > 1]
        if len(counts) < (FEWEST if name.thing else MANY // 2) or len(recurring) < MANY // 2:
            continue
        others = [i for i in numbers[:MOST_MEASURES] if i != position]
        rows = _Recurring(table, position, recurring, target, others)
        if found := _kind(column, name, len(counts), rows):
            yield Entity(position, name, len(counts), rows.effect, *found)


def _kind(column: Column, name: Name, count: int, rows: "_Recurring") -> tuple[Kind, str] | None:
    crowded = count <= len(rows.table.rows) / 2  # or few recur, perhaps as reused labels
    if name.thing == "shared":
        coded = name.coded or column.type != "number" or (name.only_codes and count >= MANY // 2)
        unused = column.type != "category" or column.role == "dropped"
        enough = count >= 5 and len(rows.rows) > len(rows.table.rows) / 2
        return ("shared", "") if coded and unused and enough else None

    matters = rows.effect >= TARGET_SHARE
    patterned = len({re.sub(r"\d+", "0", level) for level in column.levels} - {"0"}) == 1
    if name.thing and (name.identifies or (patterned and count >= MANY // 2)):
        return ("subject", "by its name") if matters or (crowded and count >= 5) else None
    if not matters or (column.type == "number" and not name.identifies and rows.are_smooth):
        return None

    alike = float(np.median(rows.alike))
    varying = rows.alike[rows.alike < CONSTANT]
    if name.thing and (count >= MANY or alike >= (RECOGNISABLE if count >= 5 else ALIKE)):
        return "subject", "by its name and its rows"
    if count >= MANY and len(varying) > 1 and np.median(varying) >= NEARLY_SAME:
        return "subject", "as the rows of each are nearly the same"
    telling = alike >= RECOGNISABLE or (rows.alike >= CONSTANT).sum() > 1 or rows.effect > 0.995
    if alike >= NEARLY_SAME or (count >= MANY and (telling or name.identifies)):
        return "unclear", "and the rows of each have similar targets"
    return None


@dataclass(frozen=True)
class _Recurring:
    """The rows whose value in a column is also another's."""

    table: Table
    position: int
    rows: np.ndarray
    target: np.ndarray  # for all rows
    others: list[int]  # the positions of measurements

    @cached_property
    def _codes(self) -> np.ndarray:
        return np.unique(self.table.values[self.rows, self.position], return_inverse=True)[1]

    @cached_property
    def _measures(self) -> np.ndarray:
        return standardised(self.table.values[:, self.others][self.rows])

    @cached_property
    def effect(self) -> float:
        target = self.target[self.rows]
        return float(explained(self._codes, target - target.mean(axis=0)).mean())

    @cached_property
    def alike(self) -> np.ndarray:
        return explained(self._codes, self._measures)

    @property
    def are_smooth(self) -> bool:
        """Whether neighbouring values go with like rows, as those of a quantity do."""
        columns = np.column_stack([self.target[self.rows], self._measures])
        means = group_means(self._codes, columns)
        told = np.array([explained(self._codes, one[:, None])[0] > 0.1 for one in columns.T])
        steps = (np.diff(means[:, told], axis=0) ** 2).mean(axis=0) / means[:, told].var(axis=0)
        return bool(np.median(steps) < 1.2)  # 2 where the order means nothing
