"""How much a model relies on each column, and which way the leading ones move its predictions."""

import numpy as np

from layerlab.data.table import Table
from layerlab.evaluation.patterns import closest_numbers
from layerlab.export.facts import ColumnEffect
from layerlab.models import metrics
from layerlab.predict.model import Model
from layerlab.predict.usage import Typical

SAMPLE = 1_000  # rows
SHUFFLED_ROWS, FEWEST_SHUFFLED = 20_000, 200  # over all columns, and for each
SHUFFLED_COLUMNS = 200
EXPLAINING_COLUMNS, TYPICAL_VALUES = 30, 8
DRAWN_COLUMNS, DRAWN_VALUES, DRAWN_CLASSES, DRAWN_ROWS = 6, 12, 4, 150


def _sample(table: Table) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(table.rows))[:SAMPLE]


def reliance(model: Model, table: Table) -> dict[int, float]:
    """By position, the most first: the rise in loss when a column is shuffled."""
    random, rows = np.random.default_rng(0), _sample(table)
    columns = table.positions("feature")
    if len(columns) > SHUFFLED_COLUMNS:
        others = [i for i in columns if table.columns[i].type != "number"]
        columns = [*others[: SHUFFLED_COLUMNS // 2], *closest_numbers(table, rows)]
        columns = columns[:SHUFFLED_COLUMNS]
    rows = np.resize(rows, np.clip(SHUFFLED_ROWS // len(columns), FEWEST_SHUFFLED, 3 * SAMPLE))
    values, y = table.values[rows], table.y[rows]
    intact, rises = metrics.score("loss", y, model.outputs(values)), {}
    for column in columns:
        kept = values[:, column].copy()
        values[:, column] = random.permutation(kept)
        rises[column] = metrics.score("loss", y, model.outputs(values)) - intact
        values[:, column] = kept
    return dict(sorted(rises.items(), key=lambda pair: -pair[1]))


def typical_values(table: Table, leading: list[int]) -> list[Typical]:
    """The commonest of few values, or else evenly spaced quantiles. Gaps count as a value."""
    found = []
    for column in leading[:EXPLAINING_COLUMNS]:
        own = np.sort(table.values[:, column])
        values, counts = np.unique(own, return_counts=True)
        if table.columns[column].type != "category" and len(values) > TYPICAL_VALUES:
            places = (np.arange(TYPICAL_VALUES) + 0.5) * len(own) // TYPICAL_VALUES
            values, counts = np.unique(own[places.astype(int)], return_counts=True)
        kept = np.argsort(-counts, kind="stable")[: 2 * TYPICAL_VALUES]
        shares = counts[kept] / counts[kept].sum()
        found.append(Typical(column, values[kept].tolist(), shares.tolist()))
    return found


def column_effects(
    model: Model, table: Table, leading: list[int], positive: int | None
) -> list[ColumnEffect]:
    """Partial dependence: the mean prediction, had every row this value in the column."""
    sample, found = table.values[_sample(table)[:DRAWN_ROWS]], []
    for position in leading[:DRAWN_COLUMNS]:
        column, own = table.columns[position], table.values[:, position]
        values, counts = np.unique(own := own[~np.isnan(own)], return_counts=True)
        if column.type == "category":
            values = values[np.sort(np.argsort(-counts, kind="stable")[:TYPICAL_VALUES])]
        elif len(values) > DRAWN_VALUES:
            steps = np.linspace(0.02, 0.98, DRAWN_VALUES)
            values = np.unique(np.quantile(own, steps, method="nearest"))
        if len(values) < 2:
            continue
        changed = np.tile(sample, (len(values), 1))
        changed[:, position] = np.repeat(values, len(sample))
        means = model.outputs(changed).reshape(len(values), len(sample), -1).mean(axis=1)
        shown = np.sort(np.argsort(-np.ptp(means, axis=0), kind="stable")[:DRAWN_CLASSES])
        names = table.classes or [table.target.name]
        found.append(
            ColumnEffect(
                name=column.name,
                type=column.type,
                values=values.tolist(),
                labels=[*map(column.text, values)],
                means={
                    names[i]: means[:, i].tolist()
                    for i in (shown if positive is None else [positive])
                },
            )
        )
    return found
