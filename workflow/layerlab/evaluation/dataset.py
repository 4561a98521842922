"""dataset.json: how the table was read, what it holds, and what could spoil a study of it."""

from pathlib import Path
from typing import Any

import numpy as np

from layerlab.config.schema import Split
from layerlab.evaluation.hazards import hazards
from layerlab.files import write_json
from layerlab.splits import Splits
from layerlab.table.store import Column, Table


def write_dataset(table_path: Path, splits_path: Path, split: Split, output: Path) -> None:
    table, splits = Table.load(table_path), Splits.load(splits_path)
    first = splits.replicates[0]
    write_json(
        output,
        {
            "rows": table.source["rows"],
            "rows_used": len(table.rows),
            "rows_without_target": table.source["rows"] - len(table.rows),
            "task": table.task,
            "target": table.target.name,
            "classes": dict(zip(table.classes, np.bincount(table.y), strict=True))
            if table.classes
            else None,
            "source": table.source,
            "columns": [
                _described(column, table.values[:, i]) for i, column in enumerate(table.columns)
            ],
            "warnings": hazards(table, split),
            "split": {
                "independent_units": splits.units.max() + 1,
                "train": len(first.train),
                "validation": len(first.validation),
                "test": len(first.test),
            },
        },
    )


def _described(column: Column, values: np.ndarray) -> dict[str, Any]:
    facts = {key: getattr(column, key) for key in ("name", "role", "type", "missing", "reason")}
    known = values[~np.isnan(values)]
    if len(known) and column.type == "number":
        quantiles = np.quantile(known, [0, 0.25, 0.5, 0.75, 1])
        facts |= {"mean": known.mean(), "sd": known.std(ddof=min(1, len(known) - 1))}
        facts |= dict(zip(("min", "q1", "median", "q3", "max"), quantiles, strict=True))
    elif len(known) and column.type == "date":
        facts |= {"first": column.text(known.min()), "last": column.text(known.max())}
    elif column.levels:
        counts = np.bincount(known.astype(int), minlength=len(column.levels))
        commonest = np.argsort(-counts, kind="stable")[:5]
        facts["commonest"] = {column.levels[code]: counts[code] for code in commonest}
    return facts
