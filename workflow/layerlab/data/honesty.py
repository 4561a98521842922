"""Settle what would flatter a table's scores: its subjects, its drift in time, and its leaks."""

import json
from dataclasses import dataclass, replace

import numpy as np

from layerlab.config.schema import Split
from layerlab.data.drift import drifting_date
from layerlab.data.leaks import leak
from layerlab.data.subjects import Entity, entities
from layerlab.data.table import Column, Table
from layerlab.errors import LayerlabError


@dataclass(frozen=True)
class Listed:
    """The positions of the columns that the config lists under these keys of `data`."""

    keep: set[int]
    drop: set[int]
    categorical: set[int]
    numeric: set[int]


class Unsettled(LayerlabError):
    """A question that only the user can answer, with the config's cautious answer to it."""

    def __init__(self, finding: str, advice: str, key: str, columns: list[str]) -> None:
        super().__init__(f"{finding} {advice}")
        self.finding, self.key, self.columns = finding, key, columns


def with_keys(table: Table, split: Split, listed: Listed) -> Table:
    """The table with a `group` or `time` column, where it has one and `split` leaves that open."""
    columns, found = list(table.columns), list(entities(table))
    settled = listed.drop | listed.numeric | listed.keep
    for entity in found:
        answered = entity.kind == "unclear" and entity.position in listed.categorical
        if (entity.kind == "shared" or answered) and entity.position not in settled:
            columns[entity.position], codes = _as_category(table, entity)
            table.values[:, entity.position] = codes
    table = replace(table, columns=columns)

    candidates = [
        entity
        for entity in found
        if split.finds_group and entity.kind != "shared" and entity.position not in listed.keep
        if entity.kind == "subject" or entity.position not in listed.categorical
    ]
    # Of nested subjects, such as patients and their sessions, the larger keeps both together.
    subject = min(candidates, key=lambda e: (e.kind != "subject", e.count), default=None)
    time = drifting_date(table) if split.finds_time else None
    if time is not None and (not subject or _is_panel(table, subject.position, time)):
        reason = "rows are split by it, as the target drifts in time (`split.method` overrules)"
        if gaps := columns[time].missing:
            reason += f"; its {gaps:,} rows without a date count as the earliest"
        columns[time] = as_time(columns[time], reason, time in listed.keep, time in listed.drop)
    elif subject:
        columns[subject.position] = _as_group(columns[subject.position], subject, listed)
    return table


def as_time(column: Column, why: str, kept: bool, dropped: bool) -> Column:
    """A date has a season, weekday and hour to learn from. A number only orders the rows."""
    used = kept or (column.type == "date" and not dropped)
    use = "an input too" if used else "no input"
    return replace(column, role="time", reason=f"{why}, and {use}; {column.reason}", kept=used)


def _is_panel(table: Table, subject: int, time: int) -> bool:
    """Whether the same subjects are followed through most of the period."""
    codes, times = (
        np.unique(table.values[:, subject], return_inverse=True)[1],
        table.values[:, time],
    )
    first, last = np.full((2, codes.max() + 1), np.nan)
    np.fmin.at(first, codes, times)
    np.fmax.at(last, codes, times)
    return bool(np.nanmedian(last - first) > 0.75 * (np.nanmax(times) - np.nanmin(times)))


def _as_group(column: Column, subject: Entity, listed: Listed) -> Column:
    if subject.kind == "unclear" and subject.position not in listed.drop:
        name = json.dumps(column.name, ensure_ascii=False)
        raise Unsettled(
            f"column {column.name!r} has {subject.count:,} values, {subject.why}.",
            f"If new rows will have others, as new patients do, set `split: {{group: {name}}}`. "
            f"If they will share these, as sales share products, set `categorical: [{name}]`.",
            "group",
            [column.name],
        )
    reason = (
        f"{subject.count:,} subjects, {subject.why}; each one's rows stay on one side of every "
        "split (`split.group` overrules)"
    )
    return replace(column, role="group", reason=reason)


def _as_category(table: Table, entity: Entity) -> tuple[Column, np.ndarray]:
    column, codes = table.columns[entity.position], table.values[:, entity.position].copy()
    if column.type == "number":
        known = ~np.isnan(codes)
        numbers, codes[known] = np.unique(codes[known], return_inverse=True)
        column = replace(column, levels=[f"{number:.0f}" for number in numbers])
    reason = f"{entity.count:,} codes of a category that new rows will share"
    return replace(column, type="category", role="feature", reason=reason, span=[]), codes


def refuse_leaks(table: Table, listed: Listed) -> None:
    if names := [table.columns[position].name for position in leak(table, listed.keep)]:
        columns, several = json.dumps(names, ensure_ascii=False), len(names) > 1
        what = f"a weighted sum of {', '.join(map(repr, names))}" if several else repr(names[0])
        raise Unsettled(
            f"{what} reproduces the target almost exactly.",
            f"If {'they are' if several else 'it is'} not known when you predict, set "
            f"`drop: {columns}`; otherwise set `keep: {columns}`.",
            "drop",
            names,
        )
