"""The typed table that all later stages read. Needs only NumPy."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from layerlab.config.schema import Task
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
    unit: str = ""  # that follows each number, in lower case
    date_order: str | None = None
    date_parts: list[str] = field(default_factory=list)  # "day", "clock" or both
    kept: bool = False  # a time column that is an input too

    @property
    def is_input(self) -> bool:
        return self.role == "feature" or self.kept

    def text(self, value: float) -> str:
        """A stored value as people write it."""
        if self.type == "category":
            return self.levels[int(value)]
        if self.type != "date":
            return f"{value:.6g}"
        day, _, clock = str(np.datetime64(round(value * 86400), "s")).partition("T")
        return " ".join({"day": day, "clock": clock}[part] for part in self.date_parts)


@dataclass(frozen=True)
class Table:
    """The source's rows that have a target."""

    columns: list[Column]
    task: Task
    source: dict[str, Any]  # its name, checksum, row count and layout
    values: np.ndarray  # rows × columns: numbers, category codes or days since 1970; NaN if missing
    rows: np.ndarray  # 0-based positions among the source's data rows
    lines: np.ndarray  # 1-based lines of the source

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
    def y(self) -> np.ndarray:
        """Class codes, or numbers."""
        target = self.values[:, self.positions("target")[0]]
        return target.astype(np.int64) if self.classes else target

    def save(self, path: Path, **further_facts: object) -> None:
        columns = [asdict(column) for column in self.columns]
        write_arrays(
            path,
            {"columns": columns, "task": self.task, "source": self.source, **further_facts},
            {"values": self.values, "rows": self.rows, "lines": self.lines},
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        facts = read_facts(path)
        columns = [Column(**column) for column in facts["columns"]]
        return cls(columns, facts["task"], facts["source"], **read_arrays(path))
