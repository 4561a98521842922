"""Exported models: plain Keras loads them, and they predict the same anywhere."""

import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import layerlab
from layerlab.export.importance import node_importance
from layerlab.export.keras_model import keras_model
from layerlab.models.architecture import Architecture
from layerlab.models.training.forward import forward
from layerlab.predict.description import FORMAT_VERSION
from studies import BIN, ROOT, Project, blobs, frame_of, run

pytestmark = pytest.mark.xdist_group("model")
X, Y = blobs(200, distance=5)
TABLE = frame_of(X, np.array(["007", "=b", "NA"])[Y]).assign(
    kind=np.array(["red", "Green", ""])[np.arange(200) % 3],
    day=pd.date_range("2024-01-01", periods=200).strftime("%d/%m/%Y"),
    id=range(200),
)


@pytest.mark.parametrize(("bins", "input_scale"), [(4, False), (4, True), (0, True)])
def test_the_keras_model_is_the_engines_network(bins, input_scale):
    activations = ("relu", "tanh", "silu", "softmax")
    architecture = Architecture(5, 3, (6, 6, 4), 3, activations, bins, True, input_scale)
    random = np.random.default_rng(0)
    members = random.normal(0, 0.4, (2, architecture.parameters)).astype("float32")
    x = random.uniform(0, 4, (9, 5)).astype("float32")
    engine = forward(architecture, architecture.unflatten(members), tf.stack([x, x])).outputs
    model = keras_model(architecture, members)
    np.testing.assert_allclose(model(x), np.mean(engine, axis=0), atol=1e-5)
    assert model.count_params() == 2 * (architecture.parameters - 5 * input_scale)


def test_a_nodes_importance_is_its_mean_value_times_its_outgoing_weight():
    architecture = Architecture(4, 4, (5,), 3, ("tanh", "sigmoid"))
    weights = np.random.default_rng(0).normal(0, 0.4, architecture.parameters).astype("float32")
    kernel, bias, outgoing, _ = architecture.unflatten(weights)
    hidden = node_importance(architecture, weights, X.astype("float32"), Y, [0, 1, 2])[1]
    expected = [np.tanh(X[c == Y] @ kernel + bias).mean(axis=0) * outgoing[:, c] for c in range(3)]
    np.testing.assert_allclose(hidden, expected, atol=1e-5)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_model_of_each_format_predicts_as_when_it_was_saved(version):
    folder = ROOT / f"tests/models/format-{version}"
    predictions = layerlab.predict(folder, folder / "rows.csv")
    expected = pd.read_csv(folder / "predicted.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(predictions, expected, check_dtype=False, atol=1e-5)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    TABLE.to_csv(folder / "named.csv", index=False)
    frame_of(X, 1e6 * X[:, 0] + 1e9).iloc[:, [4, 0, 1]].to_csv(
        folder / "bare.csv", index=False, header=False
    )
    common = {"split": {"repeats": 1}, "networks": [{"layers": [8, 8]}], "baselines": []}
    options = {"embedding": 4, "ensemble": 2, "residual": True, "dropout": 0.1, "epochs": 60}
    studies = {
        "named": {"data": {"source": "named.csv", "target": "y"}, "training": options, **common},
        "bare": {"data": {"source": "bare.csv", "target": 0, "keep": 1}, **common},
    }
    return Project(folder, {"studies": studies}).run()


@pytest.mark.slow
def test_the_command_predicts_from_anywhere(project, tmp_path):
    shutil.copytree(project.results / "named/model", tmp_path / "moved")
    # Other order, case and separator; an extra column, a gap, an unseen category, unclear dates.
    new = (
        TABLE[:9].drop(columns=["y", "id"]).iloc[:, ::-1].rename(columns=str.upper).assign(extra=1)
    )
    new.loc[8, ["X3", "KIND"]] = np.nan, "blue"
    new.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    run([BIN / "layerlab", "predict", "moved", "new.csv", "-o", "out.csv"], tmp_path)
    out = pd.read_csv(tmp_path / "out.csv", keep_default_na=False, dtype={"predicted": str})
    here = layerlab.predict(project.results / "named/model", project.folder / "named.csv")
    np.testing.assert_allclose(out.iloc[:8, 1:4], here.iloc[:8, 2:5], atol=1e-6)
    assert list(out.predicted.str.lstrip("'")) == list(TABLE.y[:9])
    assert (here.predicted == TABLE.y).mean() > 0.97
    pd.testing.assert_frame_equal(layerlab.predict(tmp_path / "moved", TABLE), here)


@pytest.mark.slow
def test_a_missing_column_is_named(project, tmp_path):
    TABLE.drop(columns="x2").to_csv(tmp_path / "new.csv", index=False)
    command = [BIN / "layerlab", "predict", project.results / "named/model", "new.csv"]
    assert "missing columns ['x2']" in run(command, tmp_path, succeed=False)


@pytest.mark.slow
@pytest.mark.parametrize("line", ["2.0,0.5", "0,2.0,0.5"])
def test_a_file_without_a_header_is_matched_by_position(project, tmp_path, line):
    (tmp_path / "new.csv").write_text(line)
    [predicted] = layerlab.predict(project.results / "bare/model", tmp_path / "new.csv").predicted
    assert predicted == pytest.approx(1e9 + 2e6, abs=2e5)


@pytest.mark.slow
def test_plain_keras_loads_the_network(project):
    code = "import keras; print(keras.saving.load_model('model.keras').count_params())"
    printed = run([sys.executable, "-I", "-c", code], project.results / "named/model")
    parameters = project.json("named/verdict.json")["models"]["8-8"]["parameters"]
    assert printed.split()[-1] == str(parameters)
