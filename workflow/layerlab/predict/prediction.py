"""Predict from an exported model."""

import os
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab.config.loading import validate
from layerlab.config.table import Reading
from layerlab.data.reader.spelling import tidied
from layerlab.data.task import Task
from layerlab.errors import LayerlabError
from layerlab.predict.description import DESCRIPTION_FILE, NETWORK_FILE, Description
from layerlab.predict.matching import new_rows

BLOCK = 20_000  # rows
BLOCK_CELLS = 40_000_000
PathLike = str | os.PathLike[str]


def predictions(
    model: PathLike, table: PathLike | pd.DataFrame, reading: dict[str, Any], typed: bool = True
) -> pd.DataFrame:
    """Without `typed`, classes stay text, as the training file spelt them."""
    if not isinstance(table, str | os.PathLike | pd.DataFrame):
        raise LayerlabError(f"give a path or a pandas DataFrame, not a {type(table).__name__}.")
    folder, source = Path(model), table if isinstance(table, pd.DataFrame) else Path(table)
    description = Description.load(folder)
    if (status := description.network["status"]) == "diverged":
        raise LayerlabError(
            f"the network in {folder} diverged in training, so its predictions mean nothing. "
            "Lower `training.learning_rate`, and run the study again."
        )
    if (folder / NETWORK_FILE).is_file() and not description.belongs_to(folder / NETWORK_FILE):
        raise LayerlabError(_mismatch(folder))
    keys = validate(Reading, {**description.reading, "decimal": None, **reading})
    try:
        rows = new_rows(description, source, keys)
    except LayerlabError as error:
        where = table if isinstance(source, Path) else "The data frame"
        raise LayerlabError(f"{where}: {error}") from None

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import keras  # only now, so that a bad file is refused at once

    try:
        network = keras.saving.load_model(folder / NETWORK_FILE, compile=False)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise LayerlabError(f"{folder / NETWORK_FILE} cannot be loaded: {error}") from None
    task = Task.of(description.classes)
    shapes = network.input_shape[1:], network.output_shape[1:]
    if description.legacy and shapes != ((description.preparation.width,), (task.outputs,)):
        raise LayerlabError(_mismatch(folder))
    blocks = max(len(rows.values) // BLOCK, rows.values.size // BLOCK_CELLS) + 1
    outputs = np.concatenate(
        [
            keras.ops.convert_to_numpy(network(description.preparation.apply(block)))
            for block in np.array_split(rows.values, blocks)
        ]
    )
    index = table.index if isinstance(table, pd.DataFrame) else None
    predicted = task.decode(outputs, description.scaling)
    frame = pd.DataFrame(task.columns(predicted), index)
    if not description.legacy:
        frame["note"] = rows.row_notes
        if typed and (labels := _typed_labels(description.classes)):
            frame["predicted"] = frame["predicted"].map(labels)
    frame.attrs["notes"] = rows.notes
    if status == "collapsed":
        frame.attrs["notes"].append("This network collapsed in training, and predicts a constant.")
    return frame


def _mismatch(folder: Path) -> str:
    return (
        f"{folder / NETWORK_FILE} is not the network that {DESCRIPTION_FILE} describes: it is from "
        "another run, or damaged. Copy both files from one run, or run the study again."
    )


def _typed_labels(classes: list[str]) -> dict[str, bool | float]:
    """Empty unless every class is a truth value or a number, which loses nothing as one."""
    if sorted(label.lower() for label in classes) == ["false", "true"]:
        return {label: label.lower() == "true" for label in classes}
    plain = {label: tidied(label) for label in classes}
    if all(re.fullmatch(r"0|-?[1-9][0-9]*", text) for text in plain.values()):
        return {label: int(text) for label, text in plain.items()}
    if all(re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?", text) for text in plain.values()):
        return {label: float(text) for label, text in plain.items()}
    return {}
