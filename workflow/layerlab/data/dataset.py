"""dataset.json: how the table was read, what it holds, and what could spoil a study of it."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from layerlab.config.schema import Split
from layerlab.config.table import TaskName
from layerlab.data.hazards import Hazard, hazards
from layerlab.data.splits import Splits, settled
from layerlab.data.table import Column, Layout, Table
from layerlab.facts import Facts, Number


@dataclass(frozen=True, kw_only=True)
class Source(Layout):
    name: str
    checksum: str
    rows: int


class ColumnFacts(Facts):
    name: str
    role: str
    type: str
    missing: int
    reason: str
    mean: Number = np.nan  # of numbers
    sd: Number = np.nan
    min: Number = np.nan
    q1: Number = np.nan
    median: Number = np.nan
    q3: Number = np.nan
    max: Number = np.nan
    first: str = ""  # of dates
    last: str = ""
    commonest: dict[str, int] = {}  # of categories


class SplitFacts(Facts):
    """As settled on the table, with the rows of the first replicate."""

    method: str
    repeats: int
    group: str | None
    time: str | None
    independent_units: int
    train: int
    validation: int
    test: int


class Dataset(Facts):
    rows: int
    rows_used: int
    rows_without_target: int
    task: TaskName
    target: str
    classes: dict[str, int] | None
    source: Source
    columns: list[ColumnFacts]
    warnings: list[Hazard]
    split: SplitFacts


def dataset(table: Table, splits: Splits, split: Split, name: str, checksum: str) -> Dataset:
    first, counts = splits.replicates[0], np.unique(table.y, return_counts=True)[1]
    return Dataset(
        rows=table.source_rows,
        rows_used=len(table.rows),
        rows_without_target=table.source_rows - len(table.rows),
        task=table.task.name,
        target=table.target.name,
        classes=dict(zip(table.classes, counts, strict=False)) or None,
        source=Source(name=name, checksum=checksum, rows=table.source_rows, **asdict(table.layout)),
        columns=[_described(column, table.values[:, i]) for i, column in enumerate(table.columns)],
        warnings=hazards(table, split.folds),
        split=SplitFacts(
            **settled(split, table).model_dump(include={"method", "repeats", "group", "time"}),
            independent_units=splits.units.max() + 1,
            train=len(first.train),
            validation=len(first.validation),
            test=len(first.test),
        ),
    )


def _described(column: Column, values: np.ndarray) -> ColumnFacts:
    facts: dict[str, Any] = {
        key: getattr(column, key) for key in ("name", "role", "type", "missing", "reason")
    }
    known = values[~np.isnan(values)]
    if len(known) and column.type == "number":
        quantiles = np.quantile(known, [0, 0.25, 0.5, 0.75, 1])
        facts |= {"mean": known.mean(), "sd": known.std(ddof=min(1, len(known) - 1))}
        facts |= dict(zip(("min", "q1", "median", "q3", "max"), quantiles, strict=True))
    elif len(known) and column.type == "date":
        facts |= {"first": column.text(known.min()), "last": column.text(known.max())}
    elif column.levels:
        counts = np.bincount(known.astype(int), minlength=len(column.levels))
        commonest = np.argsort(-counts, kind="stable")[:5]
        facts["commonest"] = {column.levels[code]: counts[code] for code in commonest}
    return ColumnFacts(**facts)
