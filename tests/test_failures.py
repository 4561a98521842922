"""Make each failure, see it named, and cure it with the remedy that the report gives."""

import numpy as np
import pytest

from layerlab.evaluation.failures import REMEDIES, causes, diagnosis
from studies import bundled, score, train

FAILURES = {
    "dead layer": ("iris", [8, 6, 6, 4, 4, 4, 4, 4], {"activation": "relu", "scaling": "none"}),
    "vanishing gradients": ("iris", [8] * 10, {"activation": "sigmoid", "optimizer": "sgd"}),
    "divergence": (
        "diabetes",
        [16, 16],
        {"optimizer": "sgd", "learning_rate": 5, "scaling": "none"},
    ),
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failure_is_named_and_cured(cause):
    name, layers, training = FAILURES[cause]
    table = bundled(name)
    failed, replicates = train(table, layers, **training)
    assert {*causes(failed)} - {""} == {cause}
    cured, _ = train(table, layers, **{**training, **REMEDIES[cause]})
    assert not any(causes(cured))
    assert (
        score("loss", table, cured, replicates) < score("loss", table, failed, replicates) < np.inf
    )


def test_a_deep_sigmoid_network_has_vanishing_gradients_under_adam_too():
    runs, _ = train(bundled("iris"), [8] * 12, activation="sigmoid")
    assert diagnosis(runs, 1.1, 0.1)["cause"] == "vanishing gradients"


def test_defaults_train_a_deep_narrow_network():
    table = bundled("iris")
    runs, replicates = train(table, [16] * 8, split={"repeats": 10})
    assert set(runs.outcomes["status"]) == {"ok"}
    assert score("accuracy", table, runs, replicates) > 0.92


@pytest.mark.parametrize(
    ("training", "flags"),
    [
        ({"epochs": 5, "learning_rate": 0.0001}, ["underfitting", "still improving"]),
        ({"epochs": 150, "patience": None}, ["overfitting"]),
    ],
)
def test_poor_fits_are_flagged(training, flags):
    table = bundled("diabetes")
    runs, replicates = train(table, [64, 64], split={"repeats": 1}, **training)
    assert diagnosis(runs, score("loss", table, runs, replicates), 3000)["flags"] == flags
