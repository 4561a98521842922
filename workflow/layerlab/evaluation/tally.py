"""How networks fare on each row, and rows as the report shows them."""

from dataclasses import dataclass

import numpy as np

from layerlab.data.table import Table
from layerlab.evaluation.misses import ShownRow
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.models.runs import ModelRuns

SHOWN_COLUMNS = 100


@dataclass(frozen=True)
class Tally:
    """Per row of the table, over the replicates that worked."""

    hardness: np.ndarray  # share of predictions missed, or mean absolute residual; NaN if untested
    predicted: np.ndarray  # mean prediction
    networks: np.ndarray
    networks_missing: np.ndarray  # those that miss it in most of their replicates


def tally_of(study: StudyRuns, names: list[str]) -> Tally:
    task, rows = study.table.task, len(study.table.rows)
    files = [study.models[name] for name in names]
    any_worked = any((ModelRuns.load(file).outcomes["status"] == "ok").any() for file in files)
    error, tries, voters, missing = np.zeros((4, rows))
    predicted = np.zeros(task.constant(study.actual, rows).shape)
    for runs in map(ModelRuns.load, files):
        own_error, own_tries = np.zeros((2, rows))
        for span, status in zip(study.spans_of(runs), runs.outcomes["status"], strict=True):
            if status == "ok" or not any_worked:
                tested = study.tested[span]
                own_error[tested] += task.miss(study.actual[span], runs.predicted[span])
                own_tries[tested] += 1
                predicted[tested] += runs.predicted[span]
        error, tries = error + own_error, tries + own_tries
        voters, missing = voters + (own_tries > 0), missing + (own_error > own_tries / 2)
    with np.errstate(invalid="ignore"):
        return Tally(
            error / tries, (predicted.T / tries).T, voters.astype(int), missing.astype(int)
        )


def shown_rows(table: Table, rows: np.ndarray) -> list[ShownRow]:
    columns = [cells(table, i, rows).tolist() for i in table.positions("feature")[:SHOWN_COLUMNS]]
    ids = next(iter(table.ids(rows, ()).values()), np.full(len(rows), None))
    each = table.rows[rows], ids, table.task.shown(table.y[rows])
    return [
        ShownRow(row=row, id=name, actual=actual, values=values)
        for row, name, actual, *values in zip(*(a.tolist() for a in each), *columns, strict=True)
    ]


def cells(table: Table, position: int, rows: np.ndarray) -> np.ndarray:
    column, values = table.columns[position], table.values[rows, position]
    if column.type == "number":
        return values
    return np.array([None if np.isnan(value) else column.text(value) for value in values], object)
