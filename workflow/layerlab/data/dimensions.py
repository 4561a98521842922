"""A table's size as a network sees it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from layerlab.data.preparation import Preparation
from layerlab.data.table import Table
from layerlab.data.task import Task
from layerlab.files import read_json


@dataclass(frozen=True)
class Dimensions:
    """When all rows are prepared."""

    rows: int
    inputs: int
    numbers: int  # the leading inputs, which can be embedded
    classes: int  # 0 for regression

    @classmethod
    def of(cls, table: Table) -> Self:
        preparation = Preparation.fit(table, np.arange(len(table.rows)), "none")
        return cls(len(table.rows), preparation.width, len(preparation.scales), len(table.classes))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**read_json(path))

    @property
    def task(self) -> Task:
        return Task.of([str(code) for code in range(self.classes)])
