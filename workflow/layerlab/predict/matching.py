"""Find a model's columns among those of a new file or data frame."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from layerlab.config.table import Reading
from layerlab.data.reader.cells import Cells, cell_blocks, cells_of
from layerlab.data.reader.records import SAMPLE_LINES
from layerlab.data.reader.spelling import folded, looks_like_data
from layerlab.errors import LayerlabError, suggest
from layerlab.predict.description import Description

BLOCK_CELLS = 500_000


def with_index(model: Description, frame: pd.DataFrame) -> pd.DataFrame:
    """An index that holds one of the model's inputs counts as a column."""
    names = {folded(column.name) for column in model.features.values()}
    if any(folded(str(name)) in names and name not in frame for name in frame.index.names):
        return frame.reset_index(allow_duplicates=True)
    return frame


def from_frame(model: Description, frame: pd.DataFrame) -> Cells:
    """Numbers that the model takes as they are skip the way through text."""
    spelt = {
        folded(name)
        for column in model.features.values()
        if column.type != "number" or column.unit == "%"
        for name in (column.name, model.renamed.get(column.name, ""))
    }
    names, columns, direct = [*map(str, frame.columns)], [], set()
    named = model.header or not spelt  # or else columns go by position
    known = {*map(folded, [*model.renamed.values(), *(column.name for column in model.columns)])}
    for position, (_, column) in enumerate(frame.items()):
        if model.header and not model.legacy and folded(names[position]) not in known:
            columns.append(pa.nulls(len(frame), pa.string()))
        elif named and column.dtype.kind in "iuf" and folded(names[position]) not in spelt:
            direct.add(position)
            columns.append(pa.array(column.to_numpy(float, na_value=np.nan), from_pandas=True))
        else:
            columns.append(_from_series(column))
    return cells_of(pa.table(columns, names=names), direct=direct)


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


def from_file(model: Description, path: Path, reading: Reading) -> Iterator[Cells]:
    names = _header_names(model)
    if not model.header and reading.header is None:
        # In a few rows of names alone, only the model can tell the first from a header.
        bare = reading.model_copy(update={"header": False})
        top = next(cell_blocks(path, bare, names, BLOCK_CELLS, SAMPLE_LINES))
        first = {folded(column[0].as_py()) for column in top.columns}
        known = {folded(level) for column in model.columns for level in column.levels}
        if not {*map(folded, names)} <= first and not all(map(looks_like_data, first & known)):
            reading = bare
    return cell_blocks(path, reading, names, BLOCK_CELLS, fill_merged=not model.legacy)


def id_place(model: Description, cells: Cells) -> int | None:
    """The position of the model's id column, which new rows need not have."""
    for position, column in enumerate(model.columns):
        if column.is_id and _is_bare(model, cells):
            return _by_position(model, cells, position).get(position)
        if column.is_id:
            names = folded(column.name), folded(model.renamed.get(column.name, column.name))
            return next((i for i, name in enumerate(cells.names) if folded(name) in names), None)
    return None


def _is_bare(model: Description, cells: Cells) -> bool:
    numbered = cells.names == [str(i) for i in range(len(cells.names))]
    unnamed = not cells.layout.header and cells.names[0] == "column 0"
    return unnamed or (numbered and not model.header)


def matched(model: Description, cells: Cells) -> dict[int, int]:
    """For each feature that the new table has values for, its position there."""
    if _is_bare(model, cells):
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


def _by_position(model: Description, cells: Cells, *further: int) -> dict[int, int]:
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
    readings = [{i: one[i] for i in (*model.features, *further) if i in one} for one in readings]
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
