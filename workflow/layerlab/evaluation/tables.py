"""The per-replicate tables: runs.csv, history.parquet and predictions.parquet."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from layerlab import metrics
from layerlab.evaluation.failures import causes
from layerlab.evaluation.results import Results
from layerlab.files import replacing
from layerlab.runs import Runs
from layerlab.spreadsheet import write_csv

LEADING = ["model", "replicate", "status", "epochs", "train_loss", "validation_loss"]


def write_tables(results: Results, folder: Path, scores: Path) -> None:
    """`scores` gets runs.csv again in a form that keeps types and names exactly."""
    lines, histories = [], []
    with replacing(folder / "predictions.parquet") as scratch:
        writer = None
        for name, runs in results:
            lines.append(_runs(results, name, runs))
            predictions = _predictions(results, name, runs)
            writer = writer or parquet.ParquetWriter(
                scratch, predictions.schema, use_dictionary=predictions.column_names[:5]
            )
            writer.write_table(predictions)
            if runs.history:
                histories.append(_history(results, name, runs))
        if writer:
            writer.close()
    with replacing(folder / "history.parquet") as scratch:
        parquet.write_table(pa.concat_tables(histories, promote_options="default"), scratch)
    frame = pd.concat(lines, ignore_index=True).astype({"epochs": "Int64", "kept_epoch": "Int64"})
    frame = frame[LEADING + [name for name in frame if name not in LEADING]]
    with replacing(scores) as scratch:
        frame.to_parquet(scratch)
    write_csv(folder / "runs.csv", frame.drop(columns="train_error"))


def _runs(results: Results, name: str, runs: Runs) -> pd.DataFrame:
    scores = {
        f"test_{metric}": [
            metrics.score(metric, results.actual[span], runs.predicted[span])
            for span in results.spans
        ]
        for metric in metrics.names_for(results.table.task)
    }
    replicates = np.arange(len(results.spans))
    return pd.DataFrame(
        {"model": name, "replicate": replicates, **scores, **runs.outcomes, "cause": causes(runs)}
    )


def _predictions(results: Results, name: str, runs: Runs) -> pa.Table:
    columns = {
        "model": pa.repeat(name, len(results.tested)),
        "replicate": results.replicate,
        "row": results.table.rows[results.tested],
    }
    if not (classes := results.table.classes):
        return pa.table({**columns, "actual": results.actual, "predicted": runs.predicted})
    labels = pa.array(classes)
    return pa.table(
        {
            **columns,
            "actual": labels.take(results.actual),
            "predicted": labels.take(runs.predicted.argmax(axis=1)),
            **{f"probability_{label}": runs.predicted[:, i] for i, label in enumerate(classes)},
        }
    )


def _history(results: Results, name: str, runs: Runs) -> pa.Table:
    ran = np.arange(runs.history["train_loss"].shape[1]) < runs.outcomes["epochs"][:, None]
    replicate, epoch = np.nonzero(ran)
    columns = {"model": pa.repeat(name, len(epoch)), "replicate": replicate, "epoch": epoch + 1}
    kinds = ("loss", "accuracy") if results.table.classes else ("loss",)
    for curve in (f"{part}_{kind}" for kind in kinds for part in ("train", "validation")):
        columns[curve] = np.full(len(epoch), np.nan)
    for key, values in runs.history.items():
        curve, _, label = key.partition(":")
        columns[f"{curve}_{results.table.classes[int(label)]}" if label else curve] = values[ran]
    return pa.table(columns)
