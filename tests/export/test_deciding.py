"""Costs, intervals, reasons and a test table, through `layerlab.compare`."""

import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement
from scipy import stats
from sklearn import metrics as sk

import layerlab
from layerlab import comparing
from layerlab.config.loading import read_yaml
from layerlab.data.task import class_costs
from layerlab.evaluation.decisions import decisions
from layerlab.export.intervals import fit_interval
from layerlab.models import metrics
from layerlab.report import tables
from studies import BIN, ROOT, run, table_of


def planted(rows, seed):
    """`up` raises the odds, and `down` and the plan `safe` lower them."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=["up", "down", "idle"])
    frame["plan"] = random.choice(["safe", "risky"], rows)
    odds = 2 * frame.up - 1.5 * frame.down - 2.5 * (frame.plan == "safe") - 1
    frame["left"] = random.random(rows) < 1 / (1 + np.exp(-odds))
    return frame.set_axis(pd.Index([f"u{seed}-{n}" for n in range(rows)], name="user_id"))


KEYS = {
    "networks": [{"layers": [8], "name": "=Mine/1"}],
    "split": {"repeats": 1},
    "verdict": {"costs": {True: 4}, "metric": "average_precision"},
    "export": ["boosting", "=Mine/1"],
    "cores": 2,
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deciding") / "my study"
    return layerlab.compare(planted(800, 0), "left", folder, test=planted(2000, 1), **KEYS)


@pytest.mark.slow
@pytest.mark.xdist_group("deciding")
class TestAStudy:
    def test_reasons_name_the_right_columns_with_the_right_signs(self, study):
        rows = pd.DataFrame(
            [[2, 0, 2, "safe"], [-2, 0, 2, "risky"], [1, 2.5, 2, "risky"], [0.5, -2.5, 0, "safe"]],
            columns=["up", "down", "idle", "plan"],
        )
        for model in (study.winner, study.model):
            found = model.predict(rows, explain=True)
            assert [*found.reason_1] == ["up = 2", "up = -2", "down = 2.5", "down = -2.5"]
            assert [*np.sign(found.effect_1)] == [1, -1, -1, 1]
            assert found.reason_2[0] == "plan = safe" and found.effect_2[0] < 0

    def test_the_cheapest_decision_and_the_test_scores_are_those_of_predict(self, study):
        fresh = planted(2000, 1)
        for name, scores in study.verdict["test"].items():
            if name in ("model", "winner"):
                found = layerlab.predict(study.folder / name, fresh)
                chance = found.filter(regex="(?i)_true$").iloc[:, 0]
                cost, likeliest = (
                    (fresh.left != said) @ np.where(fresh.left, 4, 1) / 2000
                    for said in (found.predicted, chance > 0.5)
                )
                assert scores["cost"] == pytest.approx(cost) and cost < 0.85 * likeliest
                expected = sk.average_precision_score(fresh.left, chance)
                assert scores["test_average_precision"] == pytest.approx(expected, abs=1e-6)

    def test_results_join_back_by_id(self, study):
        table = planted(800, 0)
        for lines in (study.predictions, study.hard_rows):
            assert [*table.index[lines.row]] == [*lines.user_id] != []

    def test_named_models_are_exported(self, study):
        named, trees = sorted(study.folder.glob("models/*"))
        assert layerlab.load(trees).description.kind == "trees" and (named / "model.keras").exists()
        fresh = planted(50, 2)
        pd.testing.assert_frame_equal(layerlab.predict(named, fresh), study.model.predict(fresh))

    def test_files_for_a_paper_and_a_notebook(self, study):
        assert (
            "=Mine/1" in set(study.summary.model)
            and "=Mine/1" in (study.folder / "summary.tex").read_text()
        )
        drawn = [*study.folder.glob("figures/**/*.svg")]
        assert {"roc", "lift", "effect-1"} < {path.stem for path in drawn}
        assert all(path.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for path in drawn)
        assert study.report.exists() and "&lt;h3&gt;What shape?" in study._repr_html_()

    def test_a_server_needs_only_the_listed_libraries(self, study, tmp_path):
        lines = (ROOT / "envs/predict.txt").read_text().splitlines()[1:]
        wanted, site = [*map(Requirement, lines)], Path(sysconfig.get_path("purelib"))
        while wanted:
            own = metadata.distribution(wanted.pop().name)
            needs = map(Requirement, own.requires or [])
            wanted += [one for one in needs if not one.marker or one.marker.evaluate({"extra": ""})]
            for top in {file.parts[0] for file in own.files} - {
                "..",
                *(p.name for p in tmp_path.iterdir()),
            }:
                (tmp_path / top).symlink_to(site / top)
        planted(5, 2).to_csv(tmp_path / "new.csv")
        command = [sys.executable, "-S", BIN / "layerlab"]
        bare = {"env": {"PYTHONPATH": f"{tmp_path}:{ROOT / 'workflow'}"}}
        for folder in (study.folder, study.folder / "models/boosting"):
            said = run(
                [*command, "predict", folder, "new.csv", "--explain", "-o", "-"], tmp_path, **bare
            )
            assert "u2-4," in said
        assert "can only predict" in run([*command, "run"], tmp_path, False, **bare)
        old = ROOT / "tests/models/format-2"
        assert "needs keras" in run(
            [*command, "predict", old, old / "rows.csv"], tmp_path, False, **bare
        )

    def test_another_test_table_changes_only_its_scores(self, study, capsys):
        def made():
            files = [*study.folder.glob("work/[nbemr]*-*.*"), *study.folder.glob("work/product-*")]
            return {path: path.stat().st_mtime for path in files}

        before, flipped = made(), planted(300, 1).assign(left=lambda frame: ~frame.left)
        again = layerlab.compare(
            planted(800, 0), "left", study.folder.parents[1], test=flipped, **KEYS
        )
        assert again.verdict["test"]["winner"]["test_auc"] < 0.2 and made() == before
        assert again.verdict | {"test": None} == study.verdict | {"test": None}
        assert "Report: " in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"efort": "quick"}, "Did you mean 'effort'"),
        (
            {"export": ["bosting"]},
            "^studies.*export: no model is named 'bosting'. Did you mean 'boosting'.$",
        ),
        ({"verdict": {"costs": {"maybe": 2}}}, "^verdict.costs: no class is 'maybe'"),
        ({"drop": ["dwon😀"]}, r"no column 'dwon😀'. Did you mean 'down'\?$"),
    ],
)
def test_a_mistake_raises_the_commands_message(tmp_path, keys, message):
    with pytest.raises(layerlab.LayerlabError, match=message):
        layerlab.compare(planted(60, 0), "left", tmp_path, **keys)
    assert not [*tmp_path.glob("results/*/work/network-*")]


def test_a_frames_columns_keep_their_positions_and_numpys_values_are_plain(tmp_path, monkeypatch):
    def stop(*_):
        raise InterruptedError

    monkeypatch.setattr(comparing, "_run", stop)
    frame = planted(60, 0).rename_axis("key")
    with pytest.raises(InterruptedError):
        layerlab.compare(frame, np.int64(1), tmp_path, verdict={"costs": {np.int64(1): 5}})
    [study] = read_yaml(tmp_path / "compare.yaml")["studies"].values()
    assert study["verdict"] == {"costs": {"1": 5}} and study["data"]["target"] == 1
    assert [*pd.read_parquet(tmp_path / study["data"]["source"])] == [*frame, "key"]
    with pytest.raises(layerlab.LayerlabError, match="name, not a Series"):
        layerlab.compare(frame, frame.left, tmp_path)


def test_hard_rows_keep_ids_and_codes_as_text(tmp_path):
    pd.DataFrame({"id": ["007", "123"]}).to_parquet(tmp_path / "predictions.parquet")
    (tmp_path / "hard_rows.csv").write_text("id,zip,size\n123,02139,0.5\n")
    rows = comparing.Comparison(tmp_path, {}, None).hard_rows
    assert rows.to_numpy().tolist() == [["123", "02139", 0.5]]


def test_an_interval_follows_noise_that_hangs_on_a_column_and_on_the_level():
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, (24_000, 2))
    mean = np.exp(3 * x[:, 0])
    spread = mean * np.exp(1.5 * x[:, 1]) / 40
    y, seen = mean + spread * random.normal(size=len(x)), np.arange(4_000)
    table = table_of(x, y)
    low, high = (
        fit_interval(table, seen, mean[seen], [0, 1], None).ends(table.values, mean).values()
    )
    for half in (*(x < 0.5).T, *(x > 0.5).T):
        assert 0.88 < ((low <= y) & (y <= high))[half].mean() < 0.92
    exact = 2 * stats.norm.ppf(0.95) * spread
    assert np.abs(np.log((high - low) / exact)).mean() < 0.1


@pytest.mark.parametrize(
    ("shares", "positive"), [([0.45, 0.55], 1), ([0.2, 0.8], 0), ([0.3] * 3, None)]
)
def test_average_precision_and_thresholds_agree_with_scikit_learn(shares, positive):
    random = np.random.default_rng(0)
    actual = random.choice(len(shares), 400, p=np.divide(shares, sum(shares)))
    onehot = np.eye(len(shares))[actual]
    odds = np.exp((random.normal(size=onehot.shape) + onehot).round(1))  # with ties
    chances, weights = odds / odds.sum(axis=1, keepdims=True), random.poisson(1, 400) * 1.0
    own = slice(None) if positive is None else positive
    expected = sk.average_precision_score(onehot[:, own], chances[:, own], sample_weight=weights)
    scorer = metrics.Scorer("average_precision", actual, chances)
    assert scorer.weighted(slice(None), weights[None])[0] == pytest.approx(expected)
    found = decisions(actual, chances, [3, 1, 1][: len(shares)])
    assert found.positive == positive
    for one in found.thresholds[2:-1]:
        sought, flagged = actual == positive, chances[:, positive] >= one.at
        assert (one.precision, one.recall) == pytest.approx(
            (sk.precision_score(sought, flagged), sk.recall_score(sought, flagged))
        )
        assert one.at != found.used or one.cost == pytest.approx(found.cost)


def test_rmsle_agrees_with_scikit_learn_and_needs_no_negative_target():
    actual, predicted = np.random.default_rng(0).lognormal(size=(2, 50))
    expected = sk.root_mean_squared_log_error(actual, predicted)
    assert metrics.score("rmsle", actual, predicted) == pytest.approx(expected)
    assert np.isnan(metrics.Scorer("rmsle", np.r_[actual[1:], -0.5], predicted)(slice(9)))


def test_costs_go_by_name_in_any_case():
    assert class_costs({"YES": 5}, ["no", "yes"]) == [1, 5]
    assert class_costs({"A": 5}, ["A", "a"]) == [5, 1]


def test_users_text_is_escaped_for_a_paper():
    rows = [["a", "b"], [r"\input{x} 5%_", "<b>|[x](y)"]]
    assert r"\textbackslash{}input\{x\} 5\%\_ & \textless{}b" in tables.latex(rows)
    assert r"| \\input{x} 5%\_ | \<b\>\|\[x\](y) |" in tables.markdown(rows)
