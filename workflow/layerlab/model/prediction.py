"""Predict from an exported model."""

import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from layerlab.config.loading import validate
from layerlab.config.schema import Reading
from layerlab.errors import LayerlabError, suggest
from layerlab.model.stored import NETWORK_FILE, Description
from layerlab.table.cells import Cells, cells_of, read_cells
from layerlab.table.spelling import folded
from layerlab.table.values import ColumnReader

BLOCK = 20_000  # rows
PathLike = str | os.PathLike[str]


def predict(model: PathLike, table: PathLike | pd.DataFrame, **reading: Any) -> pd.DataFrame:
    """One line per row of `table`, in order: `predicted`, and each class's probability.

    `reading` takes the config's keys for reading a file, such as `encoding="cp1252"`.
    """
    folder = Path(model)
    description = Description.load(folder)
    values = _values(description, table, validate(Reading, {**description.reading, **reading}))

    import keras  # only now, so that a bad file is refused at once

    try:
        network = keras.saving.load_model(folder / NETWORK_FILE, compile=False)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise LayerlabError(f"{folder / NETWORK_FILE} cannot be loaded: {error}") from None
    outputs = np.concatenate(
        [
            keras.ops.convert_to_numpy(network(description.preparation.apply(block)))
            for block in np.array_split(values, len(values) // BLOCK + 1)
        ]
    )
    index = table.index if isinstance(table, pd.DataFrame) else None
    if not (classes := description.classes):
        numbers = description.target_centre + description.target_spread * outputs.astype(float)
        return pd.DataFrame(numbers, index, ["predicted"])
    frame = pd.DataFrame(outputs, index, [f"probability_{label}" for label in classes])
    frame.insert(0, "predicted", np.array(classes, object)[outputs.argmax(axis=1)])
    return frame


def _values(model: Description, table: PathLike | pd.DataFrame, reading: Reading) -> np.ndarray:
    """The table laid out as the training table was."""
    features = {i: column for i, column in enumerate(model.columns) if column.role == "feature"}
    is_frame = isinstance(table, pd.DataFrame)
    try:
        if isinstance(table, pd.DataFrame):
            text = {str(name): table[name].astype("string") for name in table}
            cells = cells_of(pa.table(text))
        else:
            cells = read_cells(Path(table), reading, [c.name for c in features.values()])
        reader = ColumnReader(cells, reading)
        values = np.full((len(cells.lines), len(model.columns)), np.nan, order="F")
        for position, found in _matched(model, cells, is_frame).items():
            values[:, position] = reader.as_trained(found, features[position])
    except LayerlabError as error:
        raise LayerlabError(f"{'The data frame' if is_frame else table}: {error}") from None
    return values


def _matched(model: Description, cells: Cells, is_frame: bool) -> dict[int, int]:
    """For each feature, its position in the new table."""
    features = {i: c.name for i, c in enumerate(model.columns) if c.role == "feature"}
    numbered = cells.names == [str(i) for i in range(len(cells.names))]
    unnamed = not cells.layout["header"] and cells.names[0].startswith("column ")
    if not model.header and (unnamed or (numbered and is_frame)):
        everything = list(range(len(model.columns)))
        layouts = [everything, [i for i in everything if model.columns[i].role != "target"]]
        for layout in layouts:
            if len(layout) == len(cells.names):
                return {position: layout.index(position) for position in features}
        raise LayerlabError(
            f"without a header it must have the training file's {len(everything)} columns, or "
            f"all but the target; it has {len(cells.names)}."
        )
    present = {*map(folded, cells.names)}
    if absent := [name for name in features.values() if folded(name) not in present]:
        spare = [name for name in cells.names if name not in features.values()]
        hint = "Add a header line." if unnamed else suggest(absent[0], spare) if spare else ""
        raise LayerlabError(f"the model needs the missing columns {absent}. {hint}")
    return {position: cells.find(name, "header") for position, name in features.items()}
