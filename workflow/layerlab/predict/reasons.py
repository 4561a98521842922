"""Each row's main reasons: the columns whose values move its prediction the most."""

from collections.abc import Callable

import numpy as np

from layerlab.data.table import Column
from layerlab.data.task import decided
from layerlab.predict.usage import Usage

REASONS = 3


def reasons(
    predict: Callable[[np.ndarray], np.ndarray],
    values: np.ndarray,
    predicted: np.ndarray,
    columns: list[Column],
    usage: Usage,
) -> dict[str, np.ndarray]:
    """A column's effect is the prediction less its mean, had the row the column's typical values.
    For classes, that is the probability of the positive one of two, or else of the decided one."""
    rows = np.arange(len(values))
    label: int | np.ndarray | None = usage.positive
    if predicted.ndim > 1 and label is None:
        label = decided(predicted, usage.costs)

    def explained(outputs: np.ndarray) -> np.ndarray:
        return outputs if label is None else outputs[..., rows, label]

    effects = np.zeros((len(usage.typical), len(values)))
    for effect, typical in zip(effects, usage.typical, strict=True):
        changed = np.tile(values, (len(typical.values), 1))
        changed[:, typical.column] = np.repeat(np.array(typical.values, float), len(values))
        others = predict(changed).reshape(len(typical.values), *predicted.shape)
        effect[:] = typical.shares @ (explained(predicted) - explained(others))

    found = {}
    for rank, leading in enumerate(np.argsort(-np.abs(effects), axis=0)[:REASONS], 1):
        positions = [usage.typical[place].column for place in leading]
        texts = [
            _stated(columns[i], value)
            for i, value in zip(positions, values[rows, positions], strict=True)
        ]
        found[f"reason_{rank}"] = np.array(texts, object)
        found[f"effect_{rank}"] = effects[leading, rows].astype(np.float32)
    return found


def _stated(column: Column, value: float) -> str:
    if np.isnan(value):
        return f"{column.name} is missing"
    if column.type == "category" and value == len(column.levels):
        return f"{column.name} is new to the model"
    return f"{column.name} = {column.text(value)}"
