"""Read new rows block by block, lay them out as a model's table was, and note what is odd."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab.config.table import Reading
from layerlab.data.reader.cells import Cells
from layerlab.data.reader.values import ColumnReader
from layerlab.errors import LayerlabError
from layerlab.predict import matching
from layerlab.predict.description import Description

FAR = 0.5  # of the training range, beyond either end of it
NOTED_COLUMNS = 3  # in a row's note
NOTED_LINES = 10


@dataclass(frozen=True)
class NewRows:
    values: np.ndarray  # rows × the training table's columns
    row_notes: np.ndarray  # empty for an ordinary row
    ids: Any  # an array, if the model and the rows have an id column

    def in_parts(self, size: int) -> Iterator["NewRows"]:
        for own in (slice(start, start + size) for start in range(0, len(self.values), size)):
            ids = None if self.ids is None else self.ids[own]
            yield NewRows(self.values[own], self.row_notes[own], ids)


class RowReader:
    def __init__(self, model: Description, table: Path | pd.DataFrame, reading: Reading) -> None:
        self.model, self.table, self.reading = model, table, reading
        self.rows, self.source_lines, self.has_ids = 0, 0, False
        self._far, self._gaps, self._unseen = 0, Counter[int](), Counter[int]()
        self.unseen_examples: dict[int, str] = {}
        self._passed_over: list[int] = []

    def __iter__(self) -> Iterator[NewRows]:
        try:
            yield from self._blocks()
        except LayerlabError as error:
            where = self.table if isinstance(self.table, Path) else "The data frame"
            raise LayerlabError(f"{where}: {error}") from None

    def _blocks(self) -> Iterator[NewRows]:
        model, table = self.model, self.table
        if isinstance(table, Path):
            blocks = matching.from_file(model, table, self.reading)
        else:
            table = matching.with_index(model, table)
            blocks = iter([matching.from_frame(model, table)])
        first_lines = first_values = np.zeros(0)
        for cells in blocks:
            places = matching.matched(model, cells)
            values, own = self._values(cells, places), slice(cells.repeated, None)
            if cells.repeated:
                earlier = first_values[np.isin(first_lines, cells.lines[: cells.repeated])]
                self._refuse_two_readings(earlier, values[: cells.repeated], cells)
            else:
                first_lines, first_values = cells.lines, values
            ids, place = None, matching.id_place(model, cells)
            if place is not None:
                self.has_ids = True
                given = table.iloc[:, place] if isinstance(table, pd.DataFrame) else None
                ids = (cells.columns[place][own].to_pandas() if given is None else given).array
            row_notes = _far_outside(model, values[own])
            self._count(cells, places, values, row_notes)
            yield NewRows(values[own], row_notes, ids)

    def _values(self, cells: Cells, places: dict[int, int]) -> np.ndarray:
        """Unless `reading` gives a decimal mark, the model's holds for files of the same kind."""
        model, reading = self.model, self.reading
        alike = model.separator is None or cells.layout.separator in (None, model.separator)
        if alike and not reading.decimal:
            reading = reading.model_copy(update={"decimal": model.reading["decimal"]})
        reader = ColumnReader(cells, reading, alike)
        values = np.full((len(cells.lines), len(model.columns)), np.nan, order="F")
        for position, place in places.items():
            values[:, position] = reader.as_trained(place, model.columns[position])
        return values

    def _refuse_two_readings(self, earlier: np.ndarray, later: np.ndarray, cells: Cells) -> None:
        """Later rows can show that the first were written otherwise than they were read."""
        same = (earlier == later) | (np.isnan(earlier) & np.isnan(later))
        for position in np.flatnonzero(~same.all(axis=0)):
            raise LayerlabError(
                f"column {self.model.columns[position].name!r} reads in one way in the first rows, "
                f"and in another from line {cells.lines[cells.repeated]:,} on. Say how it is "
                "written, with `dates`, `decimal`, `units` or `columns`."
            )

    def _count(
        self, cells: Cells, places: dict[int, int], values: np.ndarray, row_notes: np.ndarray
    ) -> None:
        self.rows, self.source_lines = self.rows + len(row_notes), cells.source_lines
        self._far += int(np.count_nonzero(row_notes))
        skipped = (*cells.layout.empty_lines, *cells.layout.ignored_lines)
        self._passed_over = sorted(line for line in skipped if line > cells.lines[0])
        gaps = np.isnan(values[cells.repeated :]).sum(axis=0)
        for position, place in places.items():
            column, own = self.model.columns[position], values[cells.repeated :, position]
            if column.levels and len(unseen := np.flatnonzero(own == len(column.levels))):
                self._unseen[position] += len(unseen)
                example = cells.columns[place][cells.repeated + int(unseen[0])].as_py()
                self.unseen_examples.setdefault(position, example)
            if gaps[position] and not column.missing:
                self._gaps[position] += gaps[position]

    @property
    def notes(self) -> list[str]:
        """Of the rows read so far. Lines without a prediction would shift the rest, if the
        predictions were pasted beside the file."""
        columns, said = self.model.columns, []
        if lines := self._passed_over:
            shown = ", ".join(map(str, lines[:NOTED_LINES])) + ", ..." * (len(lines) > NOTED_LINES)
            said.append(f"These lines hold no row of data, and get no prediction: {shown}.")
        for position, count in self._unseen.items():
            levels = columns[position].levels
            known = ", ".join(levels[:5]) + ", ..." * (len(levels) > 5)
            said.append(
                f"{columns[position].name!r} has values that training never saw, such as "
                f"{self.unseen_examples[position]!r}, in {count:,} of {self.rows:,} rows. "
                f"They count as rare ones. The model knows: {known}."
            )
        said += [
            f"{columns[position].name!r} is missing in {count:,} of {self.rows:,} rows, unlike in "
            "training."
            for position, count in self._gaps.items()
        ]
        if self._far:
            said.append(
                f"`note` marks {self._far:,} of {self.rows:,} rows as far outside the training "
                "range."
            )
        return said


def _far_outside(model: Description, values: np.ndarray) -> np.ndarray:
    notes, named = np.full(len(values), "", object), np.zeros(len(values), int)
    for position, column in model.features.items():
        low, high = column.span or (0, 0)
        if low == high:
            continue
        numbers, margin = values[:, position], FAR * (high - low)
        far = (numbers < low - margin) | (numbers > high + margin)
        for row in np.flatnonzero(far & (named < NOTED_COLUMNS)):
            notes[row] += "; " if named[row] else "far outside the training range: "
            notes[row] += (
                f"{column.name} is {numbers[row]:.7g} (trained on {low:.7g} to {high:.7g})"
            )
            named[row] += 1
    return notes
