import numpy as np
import pandas as pd
import pytest

from layerlab.config.loading import load_config
from layerlab.data.reading import study_table
from layerlab.errors import LayerlabError
from layerlab.starter.command import init
from studies import BIN, blobs, frame_of, plans_of, run

OLD = """
mlflow: {{experiment_name: {name}, run_name: default}}
dataset: {{eval_size: 0.25, test_size: 0.25, train_size: 0.75, shuffle: True}}
dnn:
  n_layers: 3
  n_units_list: [8, 4, {outputs}]
  activation_function_list: [relu, {second}, {last}]
  seed: {seed}
dnn_train: {{epochs: 30, batch_size: 4, patience: 5}}
"""


def test_init_describes_the_table_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame_of(*blobs()).rename(columns={"y": "a: #b"}).assign(Id=range(90)).to_csv(
        "1 x.csv", index=False
    )
    command = [BIN / "layerlab", "init", "1 x.csv", "--target", "a: #b", "--drop", "x0"]
    assert "a row counter" in run(command, tmp_path)
    [study] = plans_of(load_config([tmp_path / "config.yaml"])).values()
    assert (study.study.data.target, study.study.data.drop) == ("a: #b", ["x0"])
    assert study.searches
    (tmp_path / "config.yaml").write_text("mine")
    assert "exists already" in run(command, tmp_path, succeed=False)
    assert (tmp_path / "config.yaml").read_text() == "mine"


def converted(tmp_path, **fields):
    (tmp_path / "old.yaml").write_text(OLD.format(**fields))
    init(None, None, tmp_path / "old.yaml", {}, tmp_path / "new.yaml")
    [study] = plans_of(load_config([tmp_path / "new.yaml"])).values()
    return study.study, study.networks["8-4"]


def test_the_iris_repositorys_config_converts(tmp_path):
    study, network = converted(
        tmp_path, name="iris", outputs=3, second="relu", last="softmax", seed=57
    )
    assert (study.data.source, study.seed, study.replay) == ("sklearn:iris", 57, True)
    assert (study.split.test, study.split.validation, study.split.replicates) == (0.25, 0.25, 1)
    expected = {
        "epochs": 30,
        "batch_size": 4,
        "patience": 5,
        "restore_best": False,
        "scaling": "none",
        "optimizer": "adam",
        "learning_rate": 0.001,
        "schedule": "constant",
    }
    assert network.training.model_dump(include=set(expected)) == expected


def test_no_seed_and_mixed_activations_convert(tmp_path):
    fields = {"name": "california", "outputs": 1, "second": "tanh", "last": "linear"}
    study, network = converted(tmp_path, seed="None", **fields)
    assert (study.data.source, study.data.task) == ("sklearn:california_housing", "regression")
    assert network.activations == ("relu", "tanh")
    assert "drawn at random" in (tmp_path / "new.yaml").read_text()


def test_an_unknown_table_is_asked_for(tmp_path):
    with pytest.raises(LayerlabError, match="which table"):
        converted(tmp_path, name="mine", outputs=1, second="relu", last="linear", seed=1)


def test_init_answers_cautiously_and_says_so(tmp_path):
    random = np.random.default_rng(0)
    batch, (part, rest) = np.repeat(np.arange(30), 8), random.random((2, 240)).round(3)
    part += 3 * random.random(30).round(3)[batch]
    frame = pd.DataFrame({"batch_id": batch, "part": part, "rest": rest, "x": random.random(240)})
    frame.assign(y=part + rest).to_csv(tmp_path / "t.csv", index=False)
    told = init(str(tmp_path / "t.csv"), "y", None, {}, tmp_path / "c.yaml")
    assert '`drop: ["part", "rest"]`' in told and '`group: "batch_id"`' in told
    study = load_config([tmp_path / "c.yaml"]).studies["t"]
    table = study_table(study.data, study.split, tmp_path / "t.csv")
    assert [column.role for column in table.columns[:4]] == [
        "group",
        "dropped",
        "dropped",
        "feature",
    ]


def test_init_writes_a_time_split_for_rows_that_drift(tmp_path):
    y = np.random.default_rng(0).normal(np.arange(200) / 40)
    frame = pd.DataFrame({"day": pd.date_range("2024", periods=200), "y": y})
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert "drifts" in init(str(tmp_path / "t.csv"), "y", None, {}, tmp_path / "c.yaml")
    split = load_config([tmp_path / "c.yaml"]).studies["t"].split
    assert (split.method, split.time, split.sized(90).repeats) == ("time", "day", 1)
