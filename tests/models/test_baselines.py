"""Trees, the strong recipe and users' own estimators, beside independent answers."""

from dataclasses import replace

import numpy as np
import pytest
from catboost import CatBoostClassifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from layerlab.config.schema import Estimator, Split
from layerlab.data.preparation import Preparation
from layerlab.data.splits import make_splits
from layerlab.errors import LayerlabError
from layerlab.models import baselines, estimators, metrics
from studies import blobs, table_of

RANDOM = np.random.default_rng(0)


def holdout(table):
    return make_splits(table, Split(method="holdout"), 0).replicates[0]


def test_the_trees_read_categories_and_gaps_as_well_as_catboosts_defaults():
    x = np.column_stack([RANDOM.integers(60, size=2_000), RANDOM.normal(size=(2_000, 2))])
    gap = RANDOM.random(2_000) < 0.3
    odds = RANDOM.normal(size=60)[x[:, 0].astype(int)] + x[:, 1] + 2 * gap
    x[gap, 2] = np.nan
    table = table_of(x, (RANDOM.logistic(size=2_000) < 2 * odds - 1) * 1)
    table.columns[0] = replace(table.columns[0], type="category", levels=[*map(str, range(60))])
    rows, cells = holdout(table), [[str(a), b, c] for a, b, c in x]
    cells, y = np.array(cells, object), table.y
    theirs = CatBoostClassifier(cat_features=[0], verbose=0, allow_writing_files=False)
    theirs.fit(
        cells[rows.train], y[rows.train], eval_set=(cells[rows.validation], y[rows.validation])
    )
    ours = baselines.run("boosting", table, rows).predicted
    losses = [
        metrics.score("loss", y[rows.test], p)
        for p in (ours, theirs.predict_proba(cells[rows.test]))
    ]
    assert losses[0] < 1.03 * losses[1]


@pytest.mark.parametrize("name", ["linear", "boosting"])
def test_test_rows_have_no_say_in_a_baseline(name):
    x, y = blobs(200, distance=1)
    rows, changed = holdout(table_of(x, y)), y.copy()
    changed[rows.test] = 0
    one, other = (baselines.run(name, table_of(x, own), rows, "f1") for own in (y, changed))
    np.testing.assert_array_equal(one.predicted, other.predicted)


def test_a_common_value_leaves_bins_for_the_others():
    gains = np.where(RANDOM.random(5_000) < 0.95, 0, RANDOM.lognormal(size=5_000))
    [scale] = Preparation.fit(
        table_of(gains[:, None], gains), np.arange(5_000), "standard", 32
    ).scales
    assert len(scale.knots) > 20


def test_an_estimator_predicts_as_it_would_in_scikit_learn():
    x = RANDOM.normal(size=(100, 3))
    table = table_of(x, x @ [1, 2, 3] + 50)
    own = Estimator(name="mine", estimator="sklearn.linear_model.Ridge", options={"alpha": 30})
    rows = holdout(table)
    theirs = make_pipeline(StandardScaler(), Ridge(30)).fit(x[rows.seen], table.y[rows.seen])
    ours = baselines.run(own, table, rows).predicted
    np.testing.assert_allclose(ours, theirs.predict(x[rows.test]), rtol=1e-5)


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        ("sklern.svm.SVR", {}, "cannot be imported"),
        ("sklearn.ensemble.RandomForrestRegressor", {}, "RandomForestRegressor"),
        ("pathlib.Path", {}, "needs `fit` and `predict`"),
        ("sklearn.svm.SVR", {"kernal": "rbf"}, "no option 'kernal'.*'kernel'"),
        ("sklearn.svm.SVR", {"C": -1}, "'C' parameter"),
        ("sklearn.svm.LinearSVC", {}, "no probabilities"),
        ("sklearn.cluster.KMeans", {}, "is a clusterer"),
        ("catboost.CatBoostRegressor", {"random_seed": 1}, "is for regression"),
    ],
)
def test_a_bad_estimator_is_refused(estimator, options, message):
    with pytest.raises(LayerlabError, match=f"^here: .*{message}"):
        own = Estimator(name="mine", estimator=estimator, options=options)
        estimators.checked(own, "here").require("classification", "here: it")


def test_a_class_of_one_row_does_not_take_over_when_classes_are_balanced():
    y = np.repeat([0, 1, 2], [300, 100, 1])
    factors = baselines.class_factors(table_of(np.zeros((401, 1)), y), np.arange(401))
    assert factors / factors[0] == pytest.approx([1, 3, 15])
