"""winner/, from a table to predictions."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import layerlab
from imagined import Imagined
from layerlab.config.table import Reading
from layerlab.data.preparation import Preparation
from layerlab.data.task import UNSCALED
from layerlab.errors import LayerlabError
from layerlab.evaluation.findings import Winner
from layerlab.export.describing import described
from layerlab.export.folder import install
from layerlab.export.graphs import linear_graph
from layerlab.export.product import Trained, make_product
from layerlab.fitted import LinearModel
from layerlab.predict.description import Mixture
from studies import BIN, ROOT, Project, frame_of, run, small_project

STORED = ROOT / "tests/models/format-5"
MINE = """
from factors import TIMES

class Mean:
    def __init__(self, lift):
        self.lift = lift

    def fit(self, x, y):
        self.mean = y.mean()

    def predict(self, x):
        return [self.mean + TIMES * self.lift] * len(x)
"""


def prices(rows, seed):
    """Half smooth, which suits a network, and half in steps, which suits trees."""
    random = np.random.default_rng(seed)
    x, town = random.normal(size=(rows, 4)), random.integers(5, size=rows)
    size = np.tanh(x.sum(axis=1)) + (x[:, 2] > 0.3) / 2 - (x[:, 3] % 1 > 0.5) / 3 + town / 4
    y = np.exp(size + random.normal(0, 0.2, rows))
    return frame_of(x, y).assign(town=np.array([*"abcde"])[town])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("winner")
    prices(900, 0).to_csv(folder / "t.csv", index=False)
    (folder / "mine.py").write_text(MINE)
    (folder / "factors.py").write_text("TIMES = 1")
    own = {"name": "<mine>", "estimator": "mine.Mean", "options": {"lift": 1}}
    study = {
        "data": {"source": "t.csv", "target": "y"},
        "split": {"repeats": 1},
        "networks": [{"layers": [32, 32], "training": {"recipe": "strong", "ensemble": 2}}],
        "baselines": ["linear", "boosting", own],
    }
    return Project(folder, {"studies": {"s": study}}).run()


@pytest.mark.slow
@pytest.mark.xdist_group("winner")
class TestAStudy:
    def test_the_winner_beats_the_network_and_keeps_its_promise(self, project):
        verdict, fresh = project.json("s/verdict.json"), prices(5_000, 1)
        assert verdict["winner"]["members"].keys() == {"32-32", "boosting"}
        winner, network = (
            (layerlab.predict(project.results / folder, fresh).predicted - fresh.y).abs().mean()
            for folder in ("s", "s/model")
        )
        low, high = verdict["winner"]["estimate_interval"]["test_mae"]
        assert low < winner < min(high, network)

    def test_an_estimator_is_compared_but_not_stored(self, project):
        assert "<mine>" in project.json("s/verdict.json")["baselines"]
        assert "<b>&lt;mine&gt;</b> is in every comparison, but not in the winner" in project.report
        files = {path.name for path in project.results.glob("s/winner/*/*")}
        assert files == {"model.json", "model.onnx"}

    def test_an_edited_estimator_runs_again_and_a_new_winner_replaces_the_old(
        self, project, tmp_path
    ):
        twin = project.copy(tmp_path)
        (twin.folder / "factors.py").write_text("TIMES = 9.0")
        (twin.results / "s/winner/notes.txt").write_text("mine")
        twin.study["baselines"].remove("boosting")
        assert twin.run().trained == []
        assert twin.runs("s").loc["<mine>"].test_mae.mean() > 7
        members = [one.folder for one in Mixture.load(twin.results / "s/winner").members]
        assert sorted(members) == sorted(path.name for path in twin.results.glob("s/winner/*/"))
        assert (twin.results / "s/winner/notes.txt").exists()
        run([BIN / "layerlab", "predict", "results/s", "t.csv"], twin.folder)
        assert len(pd.read_csv(twin.folder / "predictions.csv")) == 900


@pytest.mark.slow
def test_an_estimator_for_the_other_task_is_refused_before_any_job(tmp_path):
    project = small_project(tmp_path)
    project.study["baselines"] = [{"name": "mine", "estimator": "sklearn.svm.SVR"}]
    assert "'mine' is for regression" in project.run(succeed=False).output
    assert not project.results.exists()


def test_a_winner_is_the_weighted_mean_of_its_members():
    members = json.loads((STORED / "model.json").read_text())["members"]
    parts = [layerlab.predict(STORED / one["folder"], STORED / "rows.csv") for one in members]
    mean = sum(one["weight"] * part.predicted for one, part in zip(members, parts, strict=True))
    np.testing.assert_allclose(layerlab.predict(STORED, STORED / "rows.csv").predicted, mean)
    assert len(members) == 3


@pytest.mark.parametrize(
    ("version", "name"), [(4, "model.cbm"), (4, "model.npy"), (4, "model.keras"), (5, "model.onnx")]
)
def test_a_damaged_or_missing_member_is_named(tmp_path, version, name):
    folder = shutil.copytree(ROOT / f"tests/models/format-{version}", tmp_path / "copy")
    file = next(folder.glob(f"*/{name}"))
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(LayerlabError, match=f"{name} is not the model"):
        layerlab.load(folder)
    file.unlink()
    with pytest.raises(LayerlabError, match=f"{name} cannot be loaded"):
        layerlab.load(folder)


def test_a_member_in_the_place_of_another_is_noticed(tmp_path):
    first, second, _ = shutil.copytree(STORED, tmp_path / "copy").glob("*/")
    shutil.copytree(first, second, dirs_exist_ok=True)
    with pytest.raises(LayerlabError, match="another run"):
        layerlab.load(tmp_path / "copy")


def test_a_failed_member_is_left_out_and_never_replaces_a_working_winner(tmp_path):
    study, folder, members = Imagined(tmp_path, networks=[{"layers": [4]}]), tmp_path / "winner", {}
    verdict = study.verdict(lambda _: 1.1, linear=1.1)
    for name, status in {"4": "collapsed", "linear": "ok"}.items():
        model = LinearModel(Preparation([], []), np.ones((2, 1)))
        members[name] = Trained(tmp_path / f"{name}.onnx", tmp_path / f"{name}.json")
        members[name].graph.write_bytes(linear_graph(model))
        facts = described({"status": status}, study.table, Reading(), model.preparation, UNSCALED)
        facts.save(members[name].description)

    def installed(weights):
        own = verdict.model_copy(
            update={"winner": Winner.model_construct(members=weights, sharpness=1)}
        )
        chosen = {name: members[name] for name in weights}
        facts = make_product(study.results, chosen, own, "winner", {}, tmp_path / "made.tar")
        return install(tmp_path / "made.tar", facts.failed, folder)

    assert "goes without it" in installed({"4": 0.7, "linear": 0.3})
    assert "keeps the model of an earlier run" in installed({"4": 1})
    assert [(one.name, one.weight) for one in Mixture.load(folder).members] == [("linear", 1)]
