"""What `predict` gives back, and where the command puts it."""

import os
import signal
import sys

import keras
import numpy as np
import pandas as pd
import pytest

import layerlab
from layerlab import cli
from layerlab.config.table import Reading
from layerlab.data.preparation import Preparation
from layerlab.errors import LayerlabError
from layerlab.export.folder import install
from layerlab.predict.description import Description
from studies import read


def export(folder, labels):
    """A model that gives the first class below the mean of `x`, and the second above it."""
    frame = pd.DataFrame({"x": [1.5, 8.5] * 3, "y": labels * 3})
    frame.to_csv(folder / "t.csv", index=False)
    table = read(folder / "t.csv")
    network = keras.Sequential([keras.Input((1,)), keras.layers.Dense(2, "softmax")])
    network.set_weights([np.array([[-5.0, 5.0]]), np.zeros(2)])
    network.save(folder / "weights.keras")
    facts = {"status": "ok", "settings": {"class_weight": "none"}}
    preparation = Preparation.fit(table, table.rows, "standard")
    reading = Reading(encoding="cp1252").for_new_files
    model = Description(facts, "", table.classes, 0, 1, True, reading, table.columns, preparation)
    model.save(folder / "described.json")
    files = (folder / "model" / name for name in ("model.keras", "model.json"))
    install(folder / "weights.keras", folder / "described.json", "n", *files)
    return folder / "model"


@pytest.mark.parametrize("labels", [[0, 2], [False, True], [0.5, 1.5], ["007", "008"], ["1", "b"]])
def test_labels_come_back_as_they_went_in(tmp_path, labels):
    found = layerlab.predict(export(tmp_path, labels), tmp_path / "t.csv")
    assert [(type(x), x) for x in found.predicted.tolist()[:2]] == [(type(x), x) for x in labels]
    assert list(found) == ["predicted", *(f"probability_{label}" for label in labels), "note"]
    assert set(found.note) == {""}


def test_a_model_keeps_no_encoding(tmp_path):
    assert "encoding" not in Description.load(export(tmp_path, [0, 1])).reading


def test_a_network_from_another_run_is_noticed(tmp_path):
    folder = export(tmp_path, [0, 1])
    keras.Sequential([keras.Input((1,)), keras.layers.Dense(2)]).save(folder / "model.keras")
    with pytest.raises(LayerlabError, match="another run"):
        layerlab.predict(folder, tmp_path / "t.csv")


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
