import pytest

from layerlab.config.loading import load_config
from layerlab.data.dimensions import Dimensions
from layerlab.errors import LayerlabError
from layerlab.models.architecture import resolve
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
    assert len([resolve(n, Dimensions(90, 3, 3, 3)) for n in study.networks.values()]) == 12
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
