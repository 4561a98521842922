"""winner/, from a table to predictions."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import layerlab
from layerlab.errors import LayerlabError
from layerlab.evaluation.findings import Winner
from layerlab.export.folder import install_mixture
from layerlab.predict.description import Mixture
from studies import BIN, ROOT, Project, frame_of, run, small_project

STORED = ROOT / "tests/models/format-4"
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
        assert files == {"model.json", "model.keras", "model.cbm"}

    def test_an_edited_estimator_runs_again_and_a_new_winner_replaces_the_old(
        self, project, tmp_path
    ):
        twin = project.copy(tmp_path)
        (twin.folder / "factors.py").write_text("TIMES = 9.0")
        (twin.results / "s/winner/notes.txt").write_text("mine")
        twin.study["baselines"].remove("boosting")
        assert twin.run().trained == []
        assert twin.runs("s").loc["<mine>"].test_mae.mean() > 7
        assert not [*twin.results.glob("s/winner/*/*.cbm")]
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


@pytest.mark.parametrize("name", ["model.cbm", "model.npy", "model.keras"])
def test_a_damaged_or_missing_member_is_named(tmp_path, name):
    [file] = shutil.copytree(STORED, tmp_path / "copy").glob(f"*/{name}")
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(LayerlabError, match=f"{name} is not the model"):
        layerlab.predict(tmp_path / "copy", STORED / "rows.csv")
    file.unlink()
    with pytest.raises(LayerlabError, match=f"{name} cannot be loaded"):
        layerlab.predict(tmp_path / "copy", STORED / "rows.csv")


def test_a_failed_member_is_left_out_and_never_replaces_a_working_winner(tmp_path):
    network, trees, _ = (STORED / one.folder for one in Mixture.load(STORED).members)
    failed = json.loads((network / "model.json").read_text())
    failed["network"]["status"] = "collapsed"
    (tmp_path / "failed.json").write_text(json.dumps(failed))
    files = [network / "model.keras", trees / "model.cbm"]
    descriptions, folder = [tmp_path / "failed.json", trees / "model.json"], tmp_path / "winner"

    def installed(**members):
        winner, count = Winner.model_construct(members=members, sharpness=1), len(members)
        return install_mixture(winner, files[:count], descriptions[:count], folder)

    assert "goes without it" in installed(net=0.7, trees=0.3)
    assert "keeps the winner of an earlier run" in installed(net=1)
    assert [(one.name, one.weight) for one in Mixture.load(folder).members] == [("trees", 1)]
