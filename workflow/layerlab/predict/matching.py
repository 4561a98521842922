"""Read new rows, and lay them out as a model's training table was."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from layerlab.config.table import Reading
from layerlab.data.reader.cells import Cells, cells_of, read_cells
from layerlab.data.reader.records import SAMPLE_LINES
from layerlab.data.reader.spelling import folded, looks_like_data
from layerlab.data.reader.values import ColumnReader
from layerlab.data.table import Column
from layerlab.errors import LayerlabError, suggest
from layerlab.predict.description import Description

FAR = 0.5  # of the training range, beyond either end of it
NOTED_COLUMNS = 3  # in a row's note


@dataclass(frozen=True)
class NewRows:
    values: np.ndarray  # rows × the training table's columns
    notes: list[str]  # on lines passed over, and on what training never saw
    row_notes: np.ndarray  # empty for an ordinary row


def new_rows(model: Description, table: Path | pd.DataFrame, reading: Reading) -> NewRows:
    """Unless `reading` gives a decimal mark, the model's holds for files of the same kind."""
    cells = (
        _from_file(model, table, reading) if isinstance(table, Path) else _from_frame(model, table)
    )
    alike = model.separator is None or cells.layout.separator in (None, model.separator)
    if alike and not reading.decimal:
        reading = reading.model_copy(update={"decimal": model.reading["decimal"]})
    reader, notes = ColumnReader(cells, reading, alike), _passed_over(cells)
    values = np.full((len(cells.lines), len(model.columns)), np.nan, order="F")
    for position, found in _matched(model, cells).items():
        column = model.columns[position]
        values[:, position] = reader.as_trained(found, column)
        notes += _novelties(column, values[:, position], cells.columns[found])
    row_notes = _far_outside(model, values)
    if far := np.count_nonzero(row_notes):
        notes.append(
            f"`note` marks {far:,} of {len(values):,} rows as far outside the training range."
        )
    return NewRows(values, notes, row_notes)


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


def _novelties(column: Column, values: np.ndarray, cells: pa.Array) -> Iterator[str]:
    if column.levels and len(unseen := np.flatnonzero(values == len(column.levels))):
        known = ", ".join(column.levels[:5]) + (", ..." if len(column.levels) > 5 else "")
        yield (
            f"{column.name!r} has values that training never saw, such as "
            f"{cells[int(unseen[0])].as_py()!r}, in {len(unseen):,} of {len(values):,} rows. "
            f"They count as rare ones. The model knows: {known}."
        )
    if not column.missing and (gaps := np.isnan(values).sum()):
        yield f"{column.name!r} is missing in {gaps:,} of {len(values):,} rows, unlike in training."


def _from_frame(model: Description, frame: pd.DataFrame) -> Cells:
    names = {folded(column.name) for column in model.features.values()}
    if any(folded(str(name)) in names and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_from_series(column) for _, column in frame.items()]
    return cells_of(pa.table(columns, names=list(map(str, frame.columns))))


def _from_series(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "f":
        numbers = column.to_numpy(float, na_value=np.nan)
        # Only fractions could be misread as text, and whole numbers may be codes.
        if np.any(numbers > np.floor(numbers)):
            return pa.array(numbers, from_pandas=True)
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype(object)
    return pa.array(column.astype("string"))


def _header_names(model: Description) -> list[str]:
    """The features' names in the training file, before `data.columns` changed them."""
    return [model.renamed.get(column.name, column.name) for column in model.features.values()]


def _from_file(model: Description, path: Path, reading: Reading) -> Cells:
    names = _header_names(model)
    if not model.header and reading.header is None:
        # In a few rows of names alone, only the model can tell the first from a header.
        bare = reading.model_copy(update={"header": False})
        first = {folded(c[0].as_py()) for c in read_cells(path, bare, names, SAMPLE_LINES).columns}
        known = {folded(level) for column in model.columns for level in column.levels}
        if not {*map(folded, names)} <= first and not all(map(looks_like_data, first & known)):
            reading = bare
    return read_cells(path, reading, names, fill_merged=not model.legacy)


def _passed_over(cells: Cells) -> list[str]:
    """Lines without a prediction would shift the rest, if pasted beside the file."""
    empty, ignored = cells.layout.empty_lines, cells.layout.ignored_lines
    lines = sorted(line for line in (*empty, *ignored) if line > cells.lines[0])
    shown = ", ".join(map(str, lines[:10])) + (", ..." if len(lines) > 10 else "")
    return [f"These lines hold no row of data, and get no prediction: {shown}."] if lines else []


def _matched(model: Description, cells: Cells) -> dict[int, int]:
    """For each feature that the new table has values for, its position there."""
    numbered = cells.names == [str(i) for i in range(len(cells.names))]
    unnamed = not cells.layout.header and cells.names[0] == "column 0"
    if unnamed or (numbered and not model.header):
        if model.header:
            raise LayerlabError(
                "no header was found, and the model matches columns by name: "
                f"{[column.name for column in model.features.values()]}. Add a header line."
            )
        return _by_position(model, cells)

    alike = {folded(name): position for position, name in reversed([*enumerate(cells.names)])}
    as_in_training = all(folded(name) in alike for name in _header_names(model))
    exact = {name: position for position, name in enumerate(cells.names)}
    trained = {column.name for column in model.columns}
    shared = Counter(model.renamed.values())
    twinned = set(cells.twins.values())
    found, absent = {}, []
    for position, column in model.features.items():
        name = model.renamed.get(column.name, column.name) if as_in_training else column.name
        if folded(name) not in alike:
            absent.append(column.name)
            continue
        found[position] = place = exact.get(name, alike[folded(name)])
        if model.legacy:
            unclear = place in twinned and f"{column.name} (2)" not in trained
        else:
            first = cells.twins.get(place, place)
            unclear = first in twinned and bool(cells.rivals(first))
            unclear |= as_in_training and name != column.name and shared[name] > 1
        if unclear:
            raise LayerlabError(
                f"two columns are named {name!r}, so names cannot tell which is the model's "
                f"{column.name!r}. Rename them in the header."
            )
    if absent:
        known = {folded(column.name) for column in model.columns}
        spare = [name for name in cells.names if folded(name) not in known]
        hint = suggest(absent[0], spare) if spare else ""
        raise LayerlabError(f"the model needs the missing columns {absent[:30]}. {hint}")
    return found


def _by_position(model: Description, cells: Cells) -> dict[int, int]:
    """The file may lack the target, and an empty column may be a feature's or a stray one."""
    everything = list(range(len(model.columns)))
    layouts = [everything, [i for i in everything if model.columns[i].role != "target"]]
    filled: list[int | None] = list(range(len(cells.names)))
    with_empty = filled.copy()
    for position in cells.layout.empty_columns:
        with_empty.insert(position, None)
    readings = [
        {i: place for i, place in zip(layout, places, strict=True) if place is not None}
        for layout in layouts
        for places in (with_empty, filled)
        if len(layout) == len(places)
    ]
    readings = [{i: one[i] for i in model.features if i in one} for one in readings]
    if not readings:
        raise LayerlabError(
            f"without a header it must have the training file's {len(everything)} columns, or "
            f"all but the target; it has {len(cells.names)}."
        )
    if any(one != readings[0] for one in readings):
        raise LayerlabError(
            "it has no header and an empty column, so its columns can be matched in two ways. "
            "Remove that column or, if it is one of the model's, fill it with `?`."
        )
    return readings[0]
