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
        plain = entity.name.thing and entity.name.identifies
        answered = entity.position in listed.categorical and not plain
        if (entity.kind == "shared" or answered) and entity.position not in settled:
            columns[entity.position], codes = _as_category(table, entity)
            table.values[:, entity.position] = codes
    table = replace(table, columns=columns)

    # A plain identifier can be listed as a category just to keep its spelling.
    candidates = [
        entity
        for entity in found
        if split.finds_group and entity.kind != "shared"
        if entity.position not in listed.keep | listed.numeric
        if entity.position not in listed.categorical
        or (entity.name.thing and entity.name.identifies)
    ]
    subject = _main_subject(table, candidates)
    time = drifting_date(table) if split.finds_time else None
    if time is not None and not (subject and _outweighs_time(table, subject, time)):
        reason = "rows are split by it, as the target drifts in time (`split.method` overrules)"
        if gaps := columns[time].missing:
            reason += f"; its {gaps:,} rows without a date count as the earliest"
        columns[time] = as_time(columns[time], reason, time not in listed.drop, time in listed.drop)
    elif subject:
        columns[subject.position] = _as_group(columns[subject.position], subject, listed)
    return table


def as_time(column: Column, why: str, kept: bool, dropped: bool) -> Column:
    """A date has a season, weekday and hour to learn from. A number only orders the rows."""
    used = kept or (column.type == "date" and not dropped)
    use = "an input too" if used else "no input"
    return replace(column, role="time", reason=f"{why}, and {use}; {column.reason}", kept=used)


def _main_subject(table: Table, candidates: list[Entity]) -> Entity | None:
    """The one that tells most of the target, or a larger one that holds it, as a patient holds
    sessions."""
    if not candidates:
        return None
    main = max(
        candidates, key=lambda entity: (entity.matters, entity.kind == "subject", entity.effect)
    )
    for other in sorted(candidates, key=lambda entity: entity.count):
        pairs = table.values[:, [main.position, other.position]]
        if (
            other.kind == "subject"
            and other.matters
            and len(np.unique(pairs, axis=0)) == main.count
        ):
            return other
    return main


def _outweighs_time(table: Table, subject: Entity, time: int) -> bool:
    """The same devices or customers, through most of the period, are a panel to forecast."""
    if not subject.matters or subject.name.thing == "studied":
        return subject.matters
    codes = np.unique(table.values[:, subject.position], return_inverse=True)[1]
    times = table.values[:, time]
    first, last = np.full((2, codes.max() + 1), np.nan)
    np.fmin.at(first, codes, times)
    np.fmax.at(last, codes, times)
    return bool(np.nanmedian(last - first) <= 0.75 * (np.nanmax(times) - np.nanmin(times)))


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
