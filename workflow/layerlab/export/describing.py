"""The model.json of a model that was trained on all rows."""

from typing import Any

import numpy as np

from layerlab.config.table import Reading
from layerlab.data.preparation import Preparation
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.data.task import Scaling
from layerlab.predict.description import Description


def all_rows(table: Table, units: np.ndarray | None = None) -> Replicate:
    rows = np.arange(len(table.rows))
    return Replicate(rows, rows[:0], rows[:0], split=0, stream=0, units=units)


def described(
    model: dict[str, Any],
    table: Table,
    reading: Reading,
    preparation: Preparation,
    scaling: Scaling,
) -> Description:
    """It lacks the model's name, so that a new one trains nothing."""
    return Description(
        network=model,
        task=table.task.name,
        classes=table.classes,
        target_centre=scaling.centre,
        target_spread=scaling.spread,
        target_floor=scaling.floor,
        target_log=scaling.log,
        header=bool(table.layout.header),
        reading=reading.for_new_files,
        columns=table.columns,
        preparation=preparation,
        separator=table.layout.separator or "",
        renamed=table.layout.renamed,
    )
