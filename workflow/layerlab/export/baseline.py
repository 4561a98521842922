"""Fit a baseline on all rows."""

from dataclasses import replace

import numpy as np

from layerlab.config.schema import BuiltIn
from layerlab.config.table import Reading
from layerlab.data.table import Table
from layerlab.export.describing import all_rows, described
from layerlab.export.graphs import linear_graph
from layerlab.export.tree_graph import tree_graph
from layerlab.fitted import TreeModel
from layerlab.models.baselines import class_factors, on_all_rows
from layerlab.models.runs import ModelRuns
from layerlab.predict.description import Description


def final_baseline(
    name: BuiltIn, reading: Reading, table: Table, units: np.ndarray, runs: ModelRuns
) -> tuple[bytes, Description]:
    """Its graph, and all around it."""
    model, scaling = on_all_rows(name, table, all_rows(table, units), runs)
    facts = {"kind": "trees" if isinstance(model, TreeModel) else "linear", "status": "ok"}
    description = described(facts, table, reading, model.preparation, scaling)
    if runs.evidence["balanced"].mean() > 0.5:
        factors = class_factors(table, np.arange(len(table.rows)))
        description = replace(description, class_factors=factors.tolist())
    graph = (
        tree_graph(model, table.columns) if isinstance(model, TreeModel) else linear_graph(model)
    )
    return graph, description
