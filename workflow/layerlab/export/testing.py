"""`data.test`: read a second table as new rows are read, and score finished models on it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from layerlab.config.table import Data, Reading
from layerlab.data.preparation import Preparation
from layerlab.data.splits import identical_rows
from layerlab.data.table import Table
from layerlab.data.task import UNSCALED, decided
from layerlab.errors import LayerlabError
from layerlab.export.describing import described
from layerlab.models import metrics
from layerlab.predict.model import Model
from layerlab.predict.rows import RowReader

OWN_TO_A_FILE = {"skip", "sheet", "decimal"}  # a model keeps its decimal mark for files alike


def read_values(table: Table, data: Data, path: Path) -> np.ndarray:
    """The rows that have a target, laid out as the table's."""
    [target] = table.positions("target")
    columns = [
        *table.columns[:target],
        replace(table.target, kept=True),
        *table.columns[target + 1 :],
    ]
    layout = replace(described({}, table, data, Preparation([], []), UNSCALED), columns=columns)
    keys = data.model_dump(include=Reading.model_fields.keys() - OWN_TO_A_FILE)
    try:
        reader = RowReader(layout, path, Reading(**keys))
        values = np.concatenate([rows.values for rows in reader])
    except LayerlabError as error:
        raise LayerlabError(f"data.test: {error}") from None
    if table.classes and target in reader.unseen_examples:
        raise LayerlabError(
            f"data.test: {path} has the class {reader.unseen_examples[target]!r}, and the source "
            f"has only {table.classes[:10]}. Spell it as the source does, or remove its rows."
        )
    if np.isnan(values[:, target]).all():
        raise LayerlabError(
            f"data.test: {path} has no value under {table.target.name!r}, so nothing can be "
            "scored. For its predictions, use `layerlab predict`."
        )
    return values[~np.isnan(values[:, target])]


def copies(table: Table, values: np.ndarray) -> int:
    """The test rows that the table has too."""
    used = table.positions("feature") + table.positions("target")
    numbers = identical_rows(np.concatenate([table.values[:, used], values[:, used]]))
    return int(np.sum(numbers[len(table.rows) :] <= numbers[: len(table.rows)].max()))


def scores(model: Model, table: Table, values: np.ndarray) -> dict[str, float]:
    actual = table.task.targets(values[:, table.positions("target")[0]])
    predicted, usage = model.outputs(values), model.usage
    found = {
        f"test_{metric}": metrics.Scorer(metric, actual, predicted, usage.positive)(slice(None))
        for metric in table.task.metrics
    }
    if usage.costs:
        missed = decided(predicted, usage.costs) != actual
        found["cost"] = float(np.mean(missed * np.array(usage.costs)[actual]))
    if usage.interval:
        low, high = usage.interval.ends(values, predicted).values()
        found["coverage"] = float(np.mean((low <= actual) & (actual <= high)))
    return found
