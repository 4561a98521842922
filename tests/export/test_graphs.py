"""The ONNX graphs give what Keras and CatBoost give."""

from dataclasses import replace
from typing import get_args

import numpy as np
import onnx
import onnxruntime
import pytest

from layerlab.config import names
from layerlab.config.schema import Split
from layerlab.data.splits import make_splits
from layerlab.export.graphs import network_graph
from layerlab.export.keras_model import keras_model
from layerlab.export.tree_graph import tree_graph
from layerlab.models import trees
from layerlab.models.architecture import Architecture
from studies import table_of


def outputs(graph, inputs):
    onnx.checker.check_model(graph, full_check=True)
    return onnxruntime.InferenceSession(graph).run(None, {"prepared": inputs})[0]


@pytest.mark.parametrize(
    "architecture",
    [
        *(Architecture(5, 0, (6,), 1, (name, "linear")) for name in get_args(names.Activation)),
        Architecture(5, 3, (6, 6), 3, ("relu", "tanh", "softmax"), 4, True, True),
        Architecture(5, 5, (6,), 3, ("relu", "sigmoid"), 32),
    ],
    ids=lambda one: " ".join(one.activations),
)
def test_a_network(architecture):
    random = np.random.default_rng(0)
    members = random.normal(0, 0.6, (2, architecture.parameters)).astype("float32")
    x = random.normal(1, 2, (60, 5)).astype("float32")
    found, expected = (
        outputs(network_graph(architecture, members), x),
        keras_model(architecture, members)(x),
    )
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize(
    "columns", [[0, 1, 2, 3, 4], [0, 1], [2, 3]], ids=["all", "numbers", "names"]
)
def test_trees_with_gaps_and_unseen_categories(classes, columns):
    random, levels = np.random.default_rng(0), {2: 4, 3: 60, 4: 45}  # one-hot, and by their targets
    x = np.column_stack(
        [random.normal(size=(900, 2)), *(random.integers(n, size=900) for n in levels.values())]
    )
    y = x[:, 0] + np.sin(x[:, 1:]).sum(axis=1) + random.normal(0, 0.3, 900)
    y = y.argsort().argsort() * classes // 900 if classes else y
    x[random.random(x.shape) < 0.05] = np.nan
    table = table_of(x[:, columns], y)
    for place, column in enumerate(columns):
        if names_of := [*map(str, range(levels.get(column, 0)))]:
            table.columns[place] = replace(table.columns[place], type="category", levels=names_of)
            table.values[:9, place] = len(names_of)
    rows = make_splits(table, Split(), 0).replicates[0]
    rows = replace(rows, train=rows.train[rows.train >= 9])
    model, _ = trees.fit(table, y, rows, np.array([[4, 20], [6, 30]]))  # seeds of two depths

    inputs = np.hstack(model.preparation.native(table.values), dtype=np.float32)
    found = outputs(tree_graph(model, table.columns), inputs)
    np.testing.assert_allclose(found, model.outputs(table.values), atol=1e-5)
    assert found.std(axis=0).min() > 0.03
