import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as reference
from sklearn.linear_model import LogisticRegression

from layerlab.config import schema
from layerlab.config.schema import Split, Training
from layerlab.data.splits import make_splits
from layerlab.data.task import Classification
from layerlab.evaluation.effects import effects, grid_edges
from layerlab.evaluation.scoreboard import Scoreboard
from layerlab.evaluation.selection import Candidates, choose, corrected_estimate
from layerlab.evaluation.statistics import Design, hochberg, possible
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.evaluation.tables import scores
from layerlab.evaluation.verdict import make_verdict
from layerlab.models import baselines, metrics
from layerlab.models.runs import ModelRuns, NetworkFacts
from layerlab.spreadsheet import as_text
from studies import blobs, table_of

TEN_FOLDS = Design(np.arange(10), 0.25)


@pytest.mark.parametrize("classes", [2, 4])
def test_weighted_classification_metrics_agree_with_scikit_learn(classes):
    random = np.random.default_rng(0)
    y, w = random.integers(classes, size=80), random.integers(1, 4, size=80)
    p = random.integers(1, 5, (80, classes)) + 2.0 * np.eye(classes)[y]  # with ties
    p /= p.sum(axis=1, keepdims=True)
    areas = [reference.roc_auc_score(y == c, p[:, c], sample_weight=w) for c in range(classes)]
    expected = {
        "loss": reference.log_loss(y, p, sample_weight=w),
        "accuracy": reference.accuracy_score(y, p.argmax(1), sample_weight=w),
        "balanced_accuracy": reference.balanced_accuracy_score(y, p.argmax(1), sample_weight=w),
        "f1": reference.f1_score(y, p.argmax(1), average="macro", sample_weight=w),
        "auc": np.mean(areas),
        "average_precision": reference.average_precision_score(
            y, p[:, 1] if classes == 2 else p, sample_weight=w
        ),
    }
    ours = {name: metrics.weighted(name, y, p, w[None])[0] for name in Classification.metrics}
    assert ours == pytest.approx(expected)


def test_weighted_regression_metrics_agree_with_scikit_learn():
    y, p, w = np.random.default_rng(0).random((3, 50)) + np.c_[[1e9, 1e9, 0]]
    expected = {
        "loss": reference.mean_squared_error(y, p, sample_weight=w),
        "rmse": reference.root_mean_squared_error(y, p, sample_weight=w),
        "mae": reference.mean_absolute_error(y, p, sample_weight=w),
        "r2": reference.r2_score(y, p, sample_weight=w),
    }
    assert {n: metrics.weighted(n, y, p, w[None])[0] for n in expected} == pytest.approx(expected)


def test_the_corrected_interval_is_scipys_with_a_wider_error():
    gaps = np.random.default_rng(0).normal(0.5, 1, 10)
    widening = np.sqrt((1 / 10 + 0.25) * 10)
    interval = TEN_FOLDS.interval(gaps)
    expected = stats.t.interval(0.95, 9, gaps.mean(), stats.sem(gaps) * widening)
    assert (interval.low, interval.high) == pytest.approx(expected)
    assert interval.p == pytest.approx(2 * stats.t.sf(stats.ttest_1samp(gaps, 0)[0] / widening, 9))


def test_no_spread_and_one_split():
    assert TEN_FOLDS.interval(np.zeros(10)).p == 1
    assert TEN_FOLDS.interval(np.full(5, 0.1)).p == pytest.approx(stats.binomtest(5, 5).pvalue)
    one_split = Design(np.zeros(10), 0.25)
    assert np.isnan(one_split.interval(one_split.per_split(np.arange(10.0))).p)


def test_hochberg():
    assert hochberg([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.08, 0.04, 0.08, 0.5])
    assert hochberg([0.04, 0.03, 0.045]) == pytest.approx([0.045] * 3)


def choice(errors, failed=(0, 0, 0)):
    candidates = Candidates(list("abc"), np.array([10, 100, 1000]), np.array(failed))
    return choose(np.array(errors), candidates, TEN_FOLDS)


def test_the_smallest_reliable_network_near_the_best_is_chosen():
    best, wobble = np.linspace(1, 2, 10), np.resize([0.1, -0.1], 10)
    assert choice([best + 0.5, best + 0.01 + wobble, best]) == (2, 1)
    assert choice([best + 0.5, best + 0.01 + wobble, best], failed=(0, 0.1, 0)) == (2, 2)
    assert choice([best + 50 * (best == 2), best + 1, best]) == (2, 2)
    assert choice([best * np.nan, np.where(best == 2, np.nan, 0), best]) == (2, 2)
    assert choice([best + 2, best + 1, best], failed=(0, 0, 0.3)) == (2, 1)


def test_the_corrected_estimate_of_guesswork_is_chance(tmp_path):
    naive, corrected = [], []
    for seed in range(12):
        table, random = table_of(*blobs(60, 2, seed=seed)), np.random.default_rng(seed)
        table.save(tmp_path / "table.npz")
        make_splits(table, Split(), seed).save(tmp_path / "splits.npz")
        models = {str(i): tmp_path / f"{i}.npz" for i in range(20)}
        results = StudyRuns(tmp_path / "table.npz", tmp_path / "splits.npz", models)
        tested = replace(results, models={}).tested
        for path in models.values():  # each guesses the same for a row in every repeat
            guesses = np.eye(2)[random.integers(2, size=60)][tested]
            ModelRuns(None, guesses, {"status": np.full(10, "ok")}, {}, {}).save(path)
        naive.append(
            max(metrics.score("accuracy", results.actual, r.predicted) for _, r in results)
        )
        candidates = Candidates(list(models), np.ones(20), np.zeros(20))
        draws = corrected_estimate(results, candidates, "accuracy", results.predicted)
        corrected.append(draws["accuracy"].mean())
    assert np.mean(naive) > 0.59 and np.mean(corrected) == pytest.approx(0.5, abs=0.03)


def network(layers, parameters, **settings):
    settings = Training(activation="relu", **settings)
    return NetworkFacts(
        layers=layers, parameters=parameters, activations=["relu"], settings=settings
    )


def test_effects_compare_like_with_like():
    networks = {
        "narrow": network([8], 67),
        "wide": network([32], 259),
        "deep": network([8, 8, 7, 7], 255),
        "dropped": network([32], 259, dropout=0.1),
        "both": network([32], 259, residual=True, ensemble=2),
    }
    noise = np.random.default_rng(0).normal(0, 0.01, (5, 10))
    errors = dict(zip(networks, noise + np.c_[[2, 1, 1.5, 1, 0.5]], strict=True))
    found = {
        e.factor: (e.pairs, e.finding) for e in effects(networks, Scoreboard(errors, TEN_FOLDS))
    }
    assert found == {
        "dropout": ([("wide", "dropped")], "unclear"),
        "residual, ensemble": ([("wide", "both")], "helps"),
    }
    assert dict(grid_edges(networks, "wide")) == {"edges": ["widest"], "layers": [[64]]}


def test_only_formulas_are_escaped_for_spreadsheets():
    cells = pd.Series(["=1+1", "@x", "-1+2", "+cmd", "-1", "-", "16-9", "<=50K"]).map(as_text)
    assert list(cells) == ["'=1+1", "'@x", "'-1+2", "'+cmd", "-1", "-", "16-9", "<=50K"]


def test_a_trend_between_folds_does_not_flatter_the_estimate(tmp_path):
    random, time = np.random.default_rng(0), np.arange(1200.0)
    signal = time / 100 + random.normal(size=1200)
    table = table_of(np.column_stack([time, signal]), signal + random.normal(size=1200))
    table.columns[0] = replace(table.columns[0], role="time")
    table.save(tmp_path / "table.npz")
    splits = make_splits(table, Split(method="time", time=0), 0)
    splits.save(tmp_path / "splits.npz")
    results = StudyRuns(tmp_path / "table.npz", tmp_path / "splits.npz", {"a": tmp_path / "a.npz"})
    tested = replace(results, models={}).tested
    ModelRuns(None, signal[tested], {"status": np.full(5, "ok")}, {}, {}).save(tmp_path / "a.npz")
    candidates = Candidates(["a"], np.ones(1), np.zeros(1))
    draws = corrected_estimate(results, candidates, "loss", results.predicted)["r2"]
    by_fold = [reference.r2_score(table.y[r.test], signal[r.test]) for r in splits.replicates]
    assert draws.mean() == pytest.approx(np.mean(by_fold), abs=0.01) and draws.mean() < 0.7


def test_a_baseline_may_weight_classes_as_scikit_learn_would():
    random = np.random.default_rng(0)
    y = (random.random(4000) < 0.05).astype(int)
    x = random.normal(size=(4000, 3)) + 0.7 * y[:, None]
    table = table_of(x, y)
    [replicate] = make_splits(table, Split(method="holdout"), 0).replicates
    seen, test = replicate.seen, replicate.test
    weighted = LogisticRegression(class_weight="balanced").fit(x[seen], y[seen])
    plain, for_loss, balanced = (
        baselines.run("linear", table, replicate, metric).predicted
        for metric in (None, "loss", "balanced_accuracy")
    )
    np.testing.assert_array_equal(plain, for_loss)
    assert metrics.score("balanced_accuracy", y[test], plain) < 0.55
    assert metrics.score("balanced_accuracy", y[test], balanced) == pytest.approx(
        reference.balanced_accuracy_score(y[test], weighted.predict(x[test])), abs=0.03
    )


def test_a_fold_that_lacks_a_class_gains_nothing_by_it():
    y = np.r_[2, 2, np.arange(298) % 2]
    predicted = np.eye(3)[np.where(y == 2, 0, y)]
    folds = [slice(start, start + 100) for start in (0, 100, 200)]
    areas = [reference.roc_auc_score(y == c, predicted[:, c]) for c in range(3)]
    for metric, pooled in {
        "balanced_accuracy": reference.balanced_accuracy_score(y, predicted.argmax(1)),
        "f1": reference.f1_score(y, predicted.argmax(1), average="macro"),
        "auc": np.mean(areas),
    }.items():
        each = [*map(metrics.Scorer(metric, y, predicted), folds)]
        assert each == pytest.approx([pooled] * 3, abs=0.01), metric


def test_intervals_are_possible_and_never_certain():
    wilson = stats.binomtest(150, 150).proportion_ci(method="wilson")
    assert possible("accuracy", 1.0, 1.0, 1.0, 150) == pytest.approx(wilson)
    assert possible("accuracy", 0.9, 0.7, 1.1, 150) == (0.7, 1)
    assert possible("loss", 0.05, -0.02, 0.12, 150) == (0, 0.12)
    assert possible("r2", 0.4, -0.3, 1.1, 150) == (-0.3, 1)
    assert np.isnan(possible("accuracy", 1.0, np.nan, np.nan, 150)).all()


def test_a_network_is_needed_only_if_the_recommended_one_beats_the_baselines(tmp_path):
    table = table_of(np.zeros((100, 1)) + np.arange(100)[:, None], np.zeros(100))
    table.save(tmp_path / "table.npz")
    make_splits(table, Split(), 0).save(tmp_path / "splits.npz")
    level, wobble = np.linspace(1, 2, 10), np.resize([0.2, -0.2], 10)
    losses = {"big": level, "small": level + 0.05 + wobble, "linear": level + 0.1 + wobble / 100}
    files = {name: tmp_path / f"{name}.npz" for name in losses}
    for name, size in {"big": 99, "small": 9, "linear": None}.items():
        outcomes = {"status": np.full(10, "ok")}
        if size:
            numbers = [
                "epochs",
                "kept_epoch",
                "train_loss",
                "validation_loss",
                "train_error",
                "learning_rate",
                "weight_decay",
            ]
            outcomes |= dict.fromkeys(numbers, np.ones(10, int))
        layers = dict.fromkeys(["dead", "silent", "saturated", "gradient"], np.zeros((10, 1)))
        predicted, history = np.repeat(np.sqrt(losses[name]), 20), {"train_loss": np.ones((10, 1))}
        ModelRuns(size and network([size], size), predicted, outcomes, history, layers).save(
            files[name]
        )
    study = StudyRuns(tmp_path / "table.npz", tmp_path / "splits.npz", files)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        verdict = make_verdict(study, scores(study), schema.Verdict(), [])
    assert (verdict.best, verdict.recommended) == ("big", "small")
    assert verdict.models["linear"].gap_p < 0.001 and verdict.network_needed is False
    assert verdict.baselines["linear"].splits_led == 5


@pytest.mark.parametrize("name", ["linear", "boosting"])
def test_a_baseline_never_predicts_below_a_target_that_never_is(name):
    x = np.random.default_rng(0).uniform(0, 5, (300, 1))
    [replicate] = make_splits(table_of(x, x[:, 0]), Split(method="holdout"), 0).replicates
    prices = np.exp(1.5 * x[:, 0]) * (x[:, 0] > 2)
    assert baselines.run(name, table_of(x, prices), replicate).predicted.min() >= 0
    assert baselines.run(name, table_of(x, prices - 50), replicate).predicted.min() < 0


def test_boosting_finds_the_few_inputs_that_matter_among_thousands():
    x, y = blobs(100, 2, columns=3000, distance=4)
    [replicate] = make_splits(table_of(x, y), Split(method="holdout"), 0).replicates
    predicted = baselines.run("boosting", table_of(x, y), replicate).predicted
    assert metrics.score("accuracy", y[replicate.test], predicted) > 0.85
