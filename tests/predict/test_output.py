"""What `predict` gives back, and where the command puts it."""

import json
import os
import pickle
import shutil
import signal
import sys

import numpy as np
import pandas as pd
import pytest

import layerlab
from layerlab import cli
from layerlab.config.table import Reading
from layerlab.data.preparation import Preparation
from layerlab.data.task import UNSCALED
from layerlab.errors import LayerlabError
from layerlab.export.describing import described
from layerlab.export.graphs import linear_graph
from layerlab.export.product import Trained
from layerlab.fitted import LinearModel
from layerlab.predict import matching
from layerlab.predict.description import Description
from studies import read


def export(folder, labels, **columns):
    """A model that gives the first class below the mean of `x`, and the second above it."""
    frame = pd.DataFrame({**columns, "x": [1.5, 8.5] * 12, "y": labels * 12})
    frame.to_csv(folder / "t.csv", index=False)
    table, reading = read(folder / "t.csv"), Reading(encoding="cp1252")
    preparation = Preparation.fit(table, table.rows, "standard")
    graph = linear_graph(LinearModel(preparation, np.array([[-5.0, 5.0], [0, 0]])))
    (folder / "graph").write_bytes(graph)
    described({"status": "ok"}, table, reading, preparation, UNSCALED).save(folder / "facts")
    Trained(folder / "graph", folder / "facts").write("n", folder / "model")
    return folder / "model"


@pytest.mark.parametrize("labels", [[0, 2], [False, True], [0.5, 1.5], ["007", "008"], ["1", "b"]])
def test_labels_come_back_as_they_went_in(tmp_path, labels):
    found = layerlab.predict(export(tmp_path, labels), tmp_path / "t.csv")
    assert [(type(x), x) for x in found.predicted.tolist()[:2]] == [(type(x), x) for x in labels]
    assert list(found) == ["predicted", *(f"probability_{label}" for label in labels), "note"]
    assert set(found.note) == {""}


def test_a_model_keeps_no_encoding(tmp_path):
    assert "encoding" not in Description.load(export(tmp_path, [0, 1])).reading


@pytest.mark.parametrize(
    ("name", "ids", "heading"),
    [
        ("customer_id", [f"{n:04}" for n in range(24)], "customer_id"),
        ("Id", [10**17 + 1001 * n for n in range(24)], "Id"),
        ("note", [f"n{n}" for n in range(24)], "note (id)"),
    ],
)
def test_ids_come_back_as_they_went_in(tmp_path, name, ids, heading):
    model = layerlab.load(export(tmp_path, [0, 1], **{name: ids}))
    rows = pd.DataFrame({"x": 1.0, name: ids}, index=range(5, 29))
    for found in (model.predict(tmp_path / "t.csv"), model.predict(rows)):
        assert found.columns[0] == heading and found[heading].tolist() == ids
    assert model.predict(rows[["x"]]).columns[0] == "predicted"


def test_a_model_is_read_once_and_crosses_to_another_process(tmp_path):
    model, rows = layerlab.load(export(tmp_path, [0, 1])), pd.DataFrame({"x": [0, 9]})
    twin = pickle.loads(pickle.dumps(model))
    shutil.rmtree(tmp_path / "model")
    assert model.predict(rows).predicted.tolist() == twin.predict(rows).predicted.tolist() == [0, 1]


def test_an_edited_description_is_noticed(tmp_path):
    file = export(tmp_path, ["a", "b"]) / "model.json"
    stored = json.loads(file.read_text())
    file.write_text(json.dumps(stored, indent=4, sort_keys=True))
    layerlab.load(file.parent)
    file.write_text(json.dumps(stored | {"classes": ["b", "a"]}))
    with pytest.raises(LayerlabError, match="edited or damaged"):
        layerlab.load(file.parent)


@pytest.fixture
def command(tmp_path, monkeypatch):
    export(tmp_path, ["FALSE", "TRUE"])
    (tmp_path / "new.csv").write_text("x\n900\n")
    monkeypatch.chdir(tmp_path)
    # The command hides libraries and sets a signal, which must not outlast the test.
    monkeypatch.setattr(cli, "UNUSED_BY_KERAS", ())
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def predict(output):
        monkeypatch.setattr(sys, "argv", ["layerlab", "predict", "model", "new.csv", "-o", output])
        cli.main()

    return predict


def test_a_dash_is_standard_output(command, tmp_path, capfd):
    command("-")
    out, err = capfd.readouterr()
    assert [line.split(",")[0] for line in out.splitlines()] == ["predicted", "TRUE"]
    assert "far outside" in err and not (tmp_path / "-").exists()


def test_a_late_mistake_leaves_the_output_as_it_was(command, tmp_path, monkeypatch):
    monkeypatch.setattr(matching, "BLOCK_CELLS", 1)
    (tmp_path / "new.csv").write_text("x\n" + "1\n" * 1200)
    command("out.csv")
    (tmp_path / "new.csv").write_text("x\n" + "9\n" * 1200 + "nine\n")
    with pytest.raises(SystemExit, match="line 1202"):
        command("out.csv")
    assert pd.read_csv(tmp_path / "out.csv").predicted.tolist() == [False] * 1200


def test_a_link_and_a_pipe_are_written_through(command, tmp_path):
    (tmp_path / "link.csv").symlink_to("real.csv")
    command("link.csv")
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        command("pipe")
        assert pipe.read() == (tmp_path / "real.csv").read_text() != ""


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_file_is_left_alone(command, tmp_path):
    (tmp_path / "kept.csv").touch(0o444)
    with pytest.raises(SystemExit, match="read-only"):
        command("kept.csv")
    assert not (tmp_path / "kept.csv").read_text()


@pytest.mark.parametrize(
    ("key", "option"),
    [
        ("`skip: [2, 3]`", "`--skip 2 --skip 3`"),
        ("`not_missing: [-500]`", "`--not-missing=-500`"),
        ('`drop: ["a, $(b)"]`', "`--drop 'a, $(b)'`"),
        ('`units: {"kg": 1, "lb": FACTOR}`', "`--units kg=1 --units lb=FACTOR`"),
        ('`data.task` or `decimal: ","`', '`--task` or `--decimal ","`'),
    ],
)
def test_a_key_in_a_message_becomes_an_option(key, option):
    assert cli._as_options(key) == option
