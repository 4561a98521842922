"""The winner, from predictions whose best use is known."""

import numpy as np
import pytest
from scipy import special
from sklearn.calibration import calibration_curve

from imagined import Imagined
from layerlab.config.schema import Split
from layerlab.data.splits import make_splits
from layerlab.evaluation.blending import Judge, blend
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.evaluation.winner import choose_and_score, winner
from layerlab.models.runs import ModelRuns
from studies import table_of

RANDOM = np.random.default_rng(0)
Y, NOISE = RANDOM.normal(size=20_000), RANDOM.normal(size=(3, 20_000))


def judge_of(actual, metric="loss"):
    return Judge(actual, np.arange(len(actual)), np.ones(len(actual)), metric)


def test_the_winner_is_no_worse_than_a_member_on_the_ranking_metric():
    y = (Y + 0.5 * NOISE[0] > 0) * 1
    odds = {"timid": 0.1 * Y, "rough": Y + NOISE[1]}
    predicted = {name: special.expit(np.column_stack([-o, o])) for name, o in odds.items()}
    assert blend(predicted, judge_of(y, "auc"), calibrate=True).weights == {"timid": 1}
    assert "rough" in blend(predicted, judge_of(y), calibrate=True).weights


def test_independent_errors_are_weighed_by_their_precision():
    predicted = {"a": Y + NOISE[0], "b": Y + 2**0.5 * NOISE[1], "hopeless": Y + 9 * NOISE[2]}
    weights = blend(predicted, judge_of(Y), calibrate=False).weights
    assert weights == pytest.approx({"a": 2 / 3, "b": 1 / 3}, abs=0.02)
    assert sum(weights.values()) == pytest.approx(1)


def test_a_single_model_wins_where_a_blend_adds_nothing():
    predicted = {"noisier": Y + NOISE[0] + 0.2 * NOISE[1], "best": Y + NOISE[0]}
    assert blend(predicted, judge_of(Y), calibrate=False).weights == {"best": 1}


def test_overconfident_probabilities_are_calibrated():
    y = (np.random.default_rng(1).random(len(Y)) < special.expit(2 * Y)) * 1
    predicted = {"bold": special.expit(np.column_stack([-4 * Y, 4 * Y]))}
    found = blend(predicted, judge_of(y), calibrate=True)
    assert found.sharpness == pytest.approx(0.5, abs=0.03)
    np.testing.assert_allclose(*calibration_curve(y, found.of(predicted)[:, 1]), atol=0.03)


@pytest.mark.parametrize("classes", [0, 3])
def test_a_rows_target_has_no_say_in_the_winner_that_scores_it(tmp_path, classes):
    random = np.random.default_rng(0)
    y = random.integers(3, size=60) if classes else random.normal(size=60)
    splits = make_splits(table_of(y[:, None] * 0 + np.arange(60.0)[:, None], y), Split(), 0)
    splits.save(tmp_path / "splits.npz")
    files = {name: tmp_path / f"{name}.npz" for name in "abcd"}
    for file in files.values():
        guesses = random.dirichlet([3] * 3, 120) if classes else random.normal(size=120)
        ModelRuns(None, guesses, {"status": np.full(10, "ok")}, {}, {}).save(file)

    def scored(targets):
        table_of(np.zeros((60, 1)), targets).save(tmp_path / "table.npz")
        study = StudyRuns(tmp_path / "table.npz", tmp_path / "splits.npz", files)
        return choose_and_score(study, [["a", "b"], ["c"], ["d"]], "loss")[1], study.tested

    changed = y.copy()
    changed[7] = (y[7] + 1) % 3 if classes else 50
    (before, tested), (after, _) = scored(y), scored(changed)
    np.testing.assert_array_equal(before[tested == 7], after[tested == 7])
    assert not np.array_equal(before, after)


def test_the_promise_is_the_blends_true_error_and_an_estimator_stays_out(tmp_path):
    study = Imagined(tmp_path, rows=4_000, networks=[{"grid": {"depths": 1, "widths": [4, 8]}}])
    verdict = study.verdict(lambda network: 14 - 1.5 * network.layers[0], linear=2, mine=1.1)
    found = winner(study.results, verdict, unstorable=["mine"])
    assert found.members == pytest.approx({"8": 0.5, "linear": 0.5}, abs=0.04)
    low, high = found.estimate_interval["test_loss"]
    assert low < 1.5 < high < 1.7
