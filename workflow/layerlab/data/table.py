"""The typed table that all later stages read. Needs only NumPy."""

import json
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, Self

import numpy as np

from layerlab.data.task import Task
from layerlab.files import read_arrays, read_facts, write_arrays


@dataclass(frozen=True)
class Column:
    """How one column of the source was read, and why."""

    name: str
    type: Literal["number", "category", "date", "text"]
    role: Literal["feature", "target", "group", "time", "dropped"] = "feature"
    missing: int = 0
    reason: str = ""
    levels: list[str] = field(default_factory=list)  # category names, in the order of their codes
    decimal: str | None = None
    unit: str = ""  # of the numbers; "%" if they are fractions that were written as percentages
    date_order: str | None = None
    date_parts: list[str] = field(default_factory=list)  # "day", "clock" or both
    kept: bool = False  # a time column that is an input too
    match_case: bool = False  # whether letter case tells its levels apart
    missing_codes: list[float] = field(default_factory=list)  # numbers found to mean "no value"
    span: list[float] = field(default_factory=list)  # a number's smallest and largest value
    date_form: str = ""  # of dates that are written as one number
    offsets: list[float] = field(default_factory=list)  # minutes from UTC, as its dates gave them
    is_id: bool = False  # whether it names a row in the outputs
    legacy: bool = False  # of a model of format 1 or 2, whose rules of reading still hold for it

    @property
    def is_input(self) -> bool:
        return self.role == "feature" or self.kept

    def text(self, value: float) -> str:
        """A stored value as people write it."""
        if self.type == "category":
            return self.levels[int(value)]
        if self.type != "date":
            return f"{value:.10g}"
        day, _, clock = str(np.datetime64(round(value * 86400), "s")).partition("T")
        return " ".join({"day": day, "clock": clock}[part] for part in self.date_parts)


Typed = tuple[Column, np.ndarray]


def id_heading(columns: list[Column], beside: Collection[str]) -> str:
    [name] = (column.name for column in columns if column.is_id)
    return f"{name} (id)" if name in beside else name


def typed_ids(texts: list[str]) -> np.ndarray:
    """Whole numbers if all are plain ones, so that they join with the table as pandas reads it."""
    whole = re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch
    return np.array(texts, np.int64 if all(map(whole, texts)) else object)


@dataclass(frozen=True)
class Layout:
    """How the table lay in its source."""

    header: int | bool | None = True  # its line; True where the format itself names the columns
    separator: str | None = None
    sheet: str | None = None
    ignored_lines: list[int] = field(default_factory=list)  # titles, notes and repeated headers
    empty_lines: list[int] = field(default_factory=list)  # among the rows
    empty_columns: list[int] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)  # by `data.columns`: the header's names


@dataclass(frozen=True)
class Table:
    """The source's rows that have a target."""

    columns: list[Column]
    layout: Layout
    source_rows: int
    values: np.ndarray  # rows × columns: numbers, category codes or days since 1970; NaN if missing
    rows: np.ndarray  # 0-based positions among the source's data rows
    lines: np.ndarray  # 1-based lines of the source
    id_text: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))  # a JSON list

    def ids(self, positions: np.ndarray, beside: Collection[str]) -> dict[str, np.ndarray]:
        """The id column for these rows, if there is one, under a name that is not `beside` it."""
        if not len(self.id_text):
            return {}
        ids = typed_ids(json.loads(self.id_text.tobytes()))
        return {id_heading(self.columns, beside): ids[positions]}

    def positions(self, role: str) -> list[int]:
        """A kept time column counts among the features too."""
        fits = (c.is_input if role == "feature" else c.role == role for c in self.columns)
        return [i for i, fit in enumerate(fits) if fit]

    @property
    def features(self) -> list[Column]:
        return [self.columns[i] for i in self.positions("feature")]

    @property
    def target(self) -> Column:
        return self.columns[self.positions("target")[0]]

    @property
    def classes(self) -> list[str]:
        """Empty for regression."""
        return self.target.levels

    @property
    def task(self) -> Task:
        return Task.of(self.classes)

    @property
    def y(self) -> np.ndarray:
        """Class codes, or numbers."""
        return self.task.targets(self.values[:, self.positions("target")[0]])

    def save(self, path: Path) -> None:
        facts = [[vars(column) for column in self.columns], asdict(self.layout), self.source_rows]
        arrays = {name: getattr(self, name) for name in ("values", "rows", "lines", "id_text")}
        write_arrays(path, facts, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        columns, layout, rows = read_facts(path)
        return cls([Column(**one) for one in columns], Layout(**layout), rows, **read_arrays(path))
