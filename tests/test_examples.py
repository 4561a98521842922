"""A shortened form of every example."""

import pandas as pd
import pytest

from layerlab.config.loading import read_yaml
from studies import ROOT, Project

pytestmark = pytest.mark.slow


def shortened(name, folder, epochs=3):
    config = read_yaml(ROOT / f"examples/{name}.yaml")
    for key, study in config["studies"].items():
        networks = [dict(network) for network in study["networks"][:2]]
        for network in networks:
            network["training"] = {**network.get("training", {}), "epochs": epochs}
        split = study.get("split", {})
        config["studies"][key] = {
            **study,
            "split": {**split, "repeats": min(2, split.get("repeats", 1))},
            "networks": networks,
            "baselines": ["constant"],
            "references": study.get("references", [])[:2],
        }
    return Project(folder, config)


def test_iris_depth(tmp_path):
    project = shortened("iris-depth", tmp_path)
    studies = project.config["studies"]
    project.config["studies"] = {"iris_article": studies["iris_article"]}
    assert "Published figures" in project.run().report
    project.config["studies"] = studies
    project.run(*(f"results/{name}/runs.csv" for name in studies))
    first = {name: project.runs(name).loc["4"].test_loss for name in project.config["studies"]}
    assert [losses[0] for losses in first.values()] == pytest.approx([first["iris_article"][0]] * 4)
    assert len({round(first[name][1], 4) for name in list(first)[1:]}) == 3


def test_california_depth(public_tables, tmp_path):
    project = shortened("california-depth", tmp_path, epochs=1)
    project.config["studies"]["california_article"]["networks"][1]["layers"] = [16, 8, 4]
    project.config["studies"]["california_article"]["references"].pop()
    history = pd.read_parquet(project.run().results / "california_article/history.parquet")
    first = history[history.replicate == 0].set_index("model").validation_loss
    assert dict(first) == pytest.approx({"8-4": 1.2167, "16-8-4": 1.2931}, abs=0.001)  # Sato's logs
    assert "It looks capped" in project.report and "first test rows" in project.report


def test_california_best(public_tables, tmp_path):
    project = shortened("california-best", tmp_path, epochs=2)
    project.config["studies"]["california"]["split"]["folds"] = 2
    project.run("results/california/verdict.json")
    assert project.json("california/verdict.json")["estimate"]["test_loss"] < 0.4


@pytest.mark.parametrize("name", ["sigmoid-sgd", "kfold"])
def test_held_out_accuracy_is_watched(name, tmp_path):
    project = shortened(name, tmp_path, epochs=20)
    [study] = project.config["studies"]
    project.run(f"results/{study}/history.parquet", f"results/{study}/runs.csv")
    history = pd.read_parquet(project.results / study / "history.parquet")
    last = history[history.epoch == 20].set_index(["model", "replicate"]).test_accuracy
    assert dict(last) == pytest.approx(dict(project.runs(study).test_accuracy[last.index]))
    assert len(last) >= 4


def test_first_principles(tmp_path):
    project = shortened("first-principles", tmp_path, epochs=50)
    project.config["studies"]["first_principles"]["gradients"]["iterations"] = 20
    [path] = project.run().results.glob("first_principles/work/gradients-*.json")
    methods = project.json(path)["methods"].values()
    assert len(methods) == 3 and all(method["disagreement"] < 1e-5 for method in methods)
    for words in ("Three gradients", "each class by epoch", "node importance for virginica"):
        assert words in project.report
