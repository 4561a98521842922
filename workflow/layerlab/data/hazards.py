"""Signs that a table's scores will flatter or mislead. They warn, and never change training."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from layerlab.config.schema import Split
from layerlab.data.preparation import Preparation
from layerlab.data.roles import IDENTIFYING
from layerlab.data.table import Table

SAMPLE = 10_000
GIVEN_AWAY = 0.995  # share of the target's variation
EXACT = 0.9999
LIKE_THE_ROW_BEFORE = 0.2  # autocorrelation, or agreement beyond chance
SUBJECT = re.compile(
    r"(?i)(subject|patient|participant|person|user|customer|speaker)"
    r"[\W_]*(id|identifier|no|nr|nbr|num|number|code|name|label|ref|key|uuid|hash|email)?\W*$"
)


@dataclass(frozen=True)
class Hazard:
    code: str
    columns: list[str]
    message: str


def hazards(table: Table, split: Split) -> list[Hazard]:
    rows = np.sort(np.random.default_rng(0).permutation(len(table.rows))[:SAMPLE])
    sample = replace(table, values=np.asfortranarray(table.values[rows]))
    found = list(_single_leaks(sample)) or list(_combined_leak(sample))
    if split.group is None:
        found += _subjects(sample)
    if split.group is None and split.time is None:
        found += _time_order(table)
    return [*found, *_target_hazards(table, split)]


def _outcomes(table: Table) -> np.ndarray:
    """The target as centred columns: one, or one per class."""
    y = table.task.encode(table.y).astype(float)
    return np.asarray(y - y.mean(axis=0))


def _explained(groups: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Per centred column, the share of its variation that the other rows of a group predict."""
    codes = np.unique(groups, return_inverse=True)[1]
    others = np.bincount(codes)[codes] - 1
    shares = []
    for outcome in outcomes.T:
        guess = (np.bincount(codes, outcome)[codes] - outcome) / np.maximum(others, 1)
        if total := (outcome**2).sum():
            shares.append(1 - ((outcome - guess) ** 2).sum() / total)
    return np.array(shares or [0.0])


def _single_leaks(table: Table) -> Iterator[Hazard]:
    outcomes = _outcomes(table)
    for position in table.positions("feature"):
        column, values = table.columns[position], table.values[:, position]
        if column.type == "category":
            leaks = _explained(values, outcomes).mean() >= GIVEN_AWAY
        else:
            leaks = _orders_target(values, table.y, len(table.classes))
        if leaks and len(values) >= 20:
            yield Hazard(
                "leak",
                [column.name],
                f"{column.name!r} alone gives the target away. If it is not known at the time "
                "of a prediction, list it under `data.drop`.",
            )


def _orders_target(values: np.ndarray, y: np.ndarray, classes: int) -> bool:
    """Whether rows next to each other in `values` have nearly the same target."""
    shuffled = np.random.default_rng(0).permutation(len(y))  # ties must not keep the file's order
    ordered = y[shuffled[np.argsort(values[shuffled])]]
    if classes:
        by_chance = 1 - ((np.bincount(y) / len(y)) ** 2).sum()
        changes = np.count_nonzero(np.diff(ordered)) - (len(np.unique(y)) - 1)
        return bool(by_chance * len(y) >= 10 and changes <= 0.01 * by_chance * len(y))
    ranks = np.searchsorted(np.sort(ordered), ordered)
    return bool((np.diff(ranks) ** 2.0).mean() / 2 < (1 - GIVEN_AWAY) / 5 * ranks.var())


def _combined_leak(table: Table) -> Iterator[Hazard]:
    preparation = Preparation.fit(table, np.arange(len(table.values)), "none")
    x = preparation.apply(table.values).astype(float)
    if len(x) < 2 * x.shape[1] + 10 or not np.isfinite(x).all():
        return
    x = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    y = table.y - table.y.mean()
    weights = np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-12)[0]
    if ((y - x @ weights) ** 2).sum() < (1 - EXACT) * (y**2).sum():
        used = np.array(preparation.sources)[np.abs(weights) > 0.005 * y.std()]
        names = [table.columns[position].name for position in dict.fromkeys(used)]
        yield Hazard(
            "leak",
            names,
            f"The target is a linear combination of {', '.join(map(repr, names))}. If they are "
            "not known at the time of a prediction, list them under `data.drop`.",
        )


def _subjects(table: Table) -> Iterator[Hazard]:
    numbers = [i for i in table.positions("feature") if table.columns[i].type == "number"][:30]
    target, found = _outcomes(table), []
    for position, column in enumerate(table.columns):
        values = table.values[:, position]
        if column.role not in ("feature", "dropped") or column.type == "date":
            continue
        distinct = len(np.unique(values))
        if np.any(values % 1 > 0) or not 5 <= distinct <= len(values) / 2:
            continue
        named = bool(SUBJECT.search(column.name) or IDENTIFYING.search(column.name))
        if not named:
            # Rows of a subject share their target and, mostly, their other measurements.
            others = np.nan_to_num(table.values[:, [i for i in numbers if i != position]])
            if distinct < 10 or not others.size or _explained(values, target).mean() < 0.5:
                continue
            alike = _explained(values, others - others.mean(axis=0))
            if np.median(alike) < 0.9 and np.count_nonzero(alike > 0.999) < 2:
                continue
        found.append((not named, column.name, distinct))
    for _, name, distinct in sorted(found)[:1]:
        yield Hazard(
            "subject",
            [name],
            f"{name!r} looks like a subject ({distinct:,} of them, with several rows each). With "
            "a subject's rows on both sides of a split, scores are too good for new subjects. "
            f"To test on new ones, put `group: {name!r}` under `split`.",
        )


def _time_order(table: Table) -> Iterator[Hazard]:
    """A table sorted by a date, in which a row's target resembles the one before."""
    if table.classes:
        by_chance = ((np.bincount(table.y) / len(table.y)) ** 2).sum()
        likeness = (np.mean(np.diff(table.y) == 0) - by_chance) / (1 - by_chance)
    else:
        likeness = 1 - (np.diff(table.y) ** 2).mean() / 2 / table.y.var()
    if likeness < max(LIKE_THE_ROW_BEFORE, 4 / np.sqrt(len(table.y))):
        return
    for position in table.positions("feature"):
        name, steps = table.columns[position].name, np.diff(table.values[:, position])
        ordered = max(np.mean(steps >= 0), np.mean(steps <= 0)) > 0.95
        if "day" in table.columns[position].date_parts and ordered and np.count_nonzero(steps) > 20:
            yield Hazard(
                "time",
                [name],
                f"The rows are in order of {name!r}, and neighbours have similar targets. Shuffled "
                "folds fill in gaps, which is easier than forecasting. To test on later rows, put "
                f"`method: time` and `time: {name!r}` under `split`.",
            )
            return


def _target_hazards(table: Table, split: Split) -> Iterator[Hazard]:
    values, counts = np.unique(table.y, return_counts=True)
    name = table.target.name
    if table.classes:
        rare = [
            f"{c!r} ({n})" for c, n in zip(table.classes, counts, strict=True) if n < split.folds
        ]
        if rare:
            yield Hazard(
                "rare_class",
                [name],
                f"Some classes have too few rows to be in every test part: {', '.join(rare)}. "
                "Their scores say little; consider merging them.",
            )
    elif len(values) > 50 and counts[-1] >= max(10, 0.01 * counts.sum(), 3 * counts[-10:-1].max()):
        yield Hazard(
            "capped_target",
            [name],
            f"{counts[-1]:,} rows have the target's largest value, {values[-1]:g}. It looks "
            "capped, so a prediction above the cap counts as wrong even where it is right.",
        )
