"""The per-replicate tables: runs.csv, history.parquet and predictions.parquet."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from layerlab.evaluation.failures import causes
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.models.runs import ModelRuns

LEADING = ["model", "replicate", "status", "epochs", "train_loss", "validation_loss"]


def scores(study: StudyRuns) -> pd.DataFrame:
    """A line per model and replicate."""
    table = pd.concat([_scores(study, name, runs) for name, runs in study], ignore_index=True)
    table = table.astype({"epochs": "Int64", "kept_epoch": "Int64"})
    return table[LEADING + [name for name in table if name not in LEADING]]


def _scores(study: StudyRuns, name: str, runs: ModelRuns) -> pd.DataFrame:
    tests = {
        f"test_{metric}": study.scores(runs.predicted, metric)
        for metric in study.table.task.metrics
    }
    replicates = np.arange(len(study.spans_of(runs)))
    return pd.DataFrame(
        {"model": name, "replicate": replicates, **tests, **runs.outcomes, "cause": causes(runs)}
    )


def predictions(study: StudyRuns, costs: list[float]) -> Iterator[pa.Table]:
    """One model's at a time."""
    task = study.table.task
    shared = {
        "replicate": study.replicate,
        "row": study.table.rows[study.tested],
        "actual": pa.array(task.shown(study.actual)),
    }
    taken = {"model", *shared, *task.columns(task.constant(study.actual, 1))}
    shared |= {name: pa.array(ids) for name, ids in study.table.ids(study.tested, taken).items()}
    for name, runs in study:
        own = {key: values[: len(runs.predicted)] for key, values in shared.items()}
        model = pa.repeat(name, len(runs.predicted))
        yield pa.table({"model": model, **own, **task.columns(runs.predicted, costs)})


def history(study: StudyRuns) -> pa.Table:
    parts = [_history(study, name, runs) for name, runs in study if runs.network]
    return pa.concat_tables(parts, promote_options="default")


def _history(study: StudyRuns, name: str, runs: ModelRuns) -> pa.Table:
    ran = np.arange(runs.history["train_loss"].shape[1]) < runs.outcomes["epochs"][:, None]
    replicate, epoch = np.nonzero(ran)
    columns = {"model": pa.repeat(name, len(epoch)), "replicate": replicate, "epoch": epoch + 1}
    for kind in study.table.task.curves:
        columns |= dict.fromkeys([f"train_{kind}", f"validation_{kind}"], epoch * np.nan)
    for key, values in runs.history.items():
        curve, _, label = key.partition(":")
        columns[f"{curve}_{study.table.classes[int(label)]}" if label else curve] = values[ran]
    return pa.table(columns)
