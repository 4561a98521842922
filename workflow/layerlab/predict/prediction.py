"""Predict from an exported model."""

import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab.config.loading import validate
from layerlab.config.table import Reading
from layerlab.data.task import Task
from layerlab.errors import LayerlabError
from layerlab.predict.description import NETWORK_FILE, Description
from layerlab.predict.matching import new_rows

BLOCK = 20_000  # rows
PathLike = str | os.PathLike[str]


def predictions(
    model: PathLike, table: PathLike | pd.DataFrame, reading: dict[str, Any]
) -> pd.DataFrame:
    if not isinstance(table, str | os.PathLike | pd.DataFrame):
        raise LayerlabError(f"give a path or a pandas DataFrame, not a {type(table).__name__}.")
    folder, source = Path(model), table if isinstance(table, pd.DataFrame) else Path(table)
    description = Description.load(folder)
    if (status := description.network["status"]) == "diverged":
        raise LayerlabError(
            f"the network in {folder} diverged in training, so its predictions mean nothing. "
            "Lower `training.learning_rate`, and run the study again."
        )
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
    outputs = np.concatenate(
        [
            keras.ops.convert_to_numpy(network(description.preparation.apply(block)))
            for block in np.array_split(rows.values, len(rows.values) // BLOCK + 1)
        ]
    )
    index = table.index if isinstance(table, pd.DataFrame) else None
    task = Task.of(description.classes)
    predicted = task.decode(outputs, description.target_centre, description.target_spread)
    frame = pd.DataFrame(task.columns(predicted), index)
    frame.attrs["notes"] = rows.notes
    if status == "collapsed":
        frame.attrs["notes"].append("This network collapsed in training, and predicts a constant.")
    return frame
