"""Predict from an exported model."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab.config.loading import validate
from layerlab.config.table import Reading
from layerlab.data.reader.spelling import tidied
from layerlab.data.task import Task, blended
from layerlab.errors import LayerlabError
from layerlab.predict import members
from layerlab.predict.description import DESCRIPTION_FILE, Mixture
from layerlab.predict.matching import new_rows

PathLike = str | os.PathLike[str]


def predictions(
    model: PathLike, table: PathLike | pd.DataFrame, reading: dict[str, Any], typed: bool = True
) -> pd.DataFrame:
    """Without `typed`, classes stay text, as the training file spelt them."""
    if not isinstance(table, str | os.PathLike | pd.DataFrame):
        raise LayerlabError(f"give a path or a pandas DataFrame, not a {type(table).__name__}.")
    folder, source = Path(model), table if isinstance(table, pd.DataFrame) else Path(table)
    if not (folder / DESCRIPTION_FILE).exists() and (folder / "winner").is_dir():
        folder /= "winner"
    mixture = Mixture.load(folder)
    own = [(members.checked(folder / one.folder), folder / one.folder) for one in mixture.members]
    description = own[0][0]  # all were trained on one table
    keys = validate(Reading, {**description.reading, "decimal": None, **reading})
    try:
        rows = new_rows(description, source, keys)
    except LayerlabError as error:
        where = table if isinstance(source, Path) else "The data frame"
        raise LayerlabError(f"{where}: {error}") from None

    parts = [members.predicted(*one, rows.values) for one in own]
    predicted = blended(parts, [one.weight for one in mixture.members], mixture.sharpness)
    kind = np.float32 if description.classes else float
    index = table.index if isinstance(table, pd.DataFrame) else None
    frame = pd.DataFrame(Task.of(description.classes).columns(predicted.astype(kind)), index)
    if not description.legacy:
        frame["note"] = rows.row_notes
        if typed and (labels := _typed_labels(description.classes)):
            frame["predicted"] = frame["predicted"].map(labels)
    said = (note for one, _ in own for note in members.notes(one))
    frame.attrs["notes"] = [*rows.notes, *dict.fromkeys(said)]
    return frame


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
