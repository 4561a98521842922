"""Predict from an exported model."""

import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab.config.loading import validate
from layerlab.config.schema import Reading
from layerlab.errors import LayerlabError
from layerlab.model.matching import new_rows
from layerlab.model.stored import NETWORK_FILE, Description

BLOCK = 20_000  # rows
PathLike = str | os.PathLike[str]


def predict(model: PathLike, table: PathLike | pd.DataFrame, **reading: Any) -> pd.DataFrame:
    """One line per row of `table`, in order: `predicted`, and each class's probability.

    `reading` takes the config's keys for reading a file, such as `encoding="cp1252"`. The
    result's `attrs["notes"]` names lines that were passed over, and what training never saw.
    """
    if not isinstance(table, str | os.PathLike | pd.DataFrame):
        raise LayerlabError(f"give a path or a pandas DataFrame, not a {type(table).__name__}.")
    folder, source = Path(model), table if isinstance(table, pd.DataFrame) else Path(table)
    description = Description.load(folder)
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
    if classes := description.classes:
        frame = pd.DataFrame(outputs, index, [f"probability_{label}" for label in classes])
        frame.insert(0, "predicted", np.array(classes, object)[outputs.argmax(axis=1)])
    else:
        numbers = description.target_centre + description.target_spread * outputs.astype(float)
        frame = pd.DataFrame(numbers, index, ["predicted"])
    frame.attrs["notes"] = rows.notes
    return frame
