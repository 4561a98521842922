"""`target_scale`, on targets whose right scale is known."""

from dataclasses import replace

import numpy as np
import pytest

from layerlab.config.schema import Split
from layerlab.data.splits import make_splits
from layerlab.errors import LayerlabError
from studies import blobs, score, table_of, train

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.normal(size=(1_500, 6)), RANDOM.normal(size=1_500)
PRICES = 1_000 * np.exp(X @ np.linspace(0.1, 0.4, 6) + 0.2 * NOISE)
ONCE = {"repeats": 1}


def test_a_product_is_learnt_better_as_its_logarithm():
    table = table_of(X, PRICES)
    auto, replicates = train(table, split=ONCE)
    linear, _ = train(table, split=ONCE, target_scale="linear")
    assert {*auto.outcomes["target_scale"]} == {"log"}
    assert score("mae", table, auto, replicates) < 0.97 * score("mae", table, linear, replicates)


@pytest.mark.parametrize(
    "y", [np.exp(X[:, :2]).sum(axis=1), PRICES - 1_000, 10 + X[:, 0]], ids=["sum", "signed", "even"]
)
def test_other_targets_stay_linear(y):
    runs, _ = train(table_of(np.column_stack([np.exp(X[:, :2]), X]), y), split=ONCE, epochs=1)
    assert {*runs.outcomes["target_scale"]} == {"linear"}


def test_going_back_is_unbiased():
    y = np.exp(0.5 * X[:, 0] + NOISE)  # whose median is 0.61 of its mean
    runs, _ = train(table_of(X, y), split=ONCE, target_scale="log")
    assert runs.predicted.mean() == pytest.approx(y.mean(), rel=0.04)


@pytest.mark.parametrize("recipe", ["plain", "strong"])
def test_test_rows_have_no_say(recipe):
    [replicate] = make_splits(table_of(X, PRICES), Split(method="holdout"), 0).replicates
    replicate, changed = replace(replicate, units=None), PRICES.copy()
    changed[replicate.test] = -1e6 * NOISE[replicate.test] ** 2
    one, other = (
        train(table_of(X, y), replicates=[replicate], epochs=8, recipe=recipe)[0]
        for y in (PRICES, changed)
    )
    np.testing.assert_array_equal(one.predicted, other.predicted)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (table_of(X, NOISE), {}, "never negative"),
        (table_of(*blobs()), {}, "does not suit classification"),
        (table_of(X, PRICES), {"loss": "poisson"}, "needs a linear output"),
    ],
)
def test_a_logarithm_that_cannot_be_taken_is_refused(table, options, message):
    with pytest.raises(LayerlabError, match=message):
        train(table, target_scale="log", **options)
