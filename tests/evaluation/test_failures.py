"""Make each failure, see it named, and cure it with the remedy that the report gives."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest

from layerlab.evaluation.failures import REMEDIES, Standing, causes, diagnosis, standings
from layerlab.evaluation.statistics import Design
from studies import blobs, bundled, score, table_of, train

FAILURES = {
    "dead layer": ("iris", [8, 6, 6, 4, 4, 4, 4, 4], {"activation": "relu", "scaling": "none"}),
    "vanishing gradients": ("iris", [8] * 10, {"activation": "sigmoid", "optimizer": "sgd"}),
    "divergence": (
        "diabetes",
        [16, 16],
        {"optimizer": "sgd", "learning_rate": 5, "scaling": "none"},
    ),
}


def standing(runs, test_loss, best_loss):
    train_loss = runs.outcomes["train_error"].mean()
    return Standing(test_loss, train_loss, best_loss, best_loss, behind=True)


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
    assert diagnosis(runs, standing(runs, 1.1, 0.1)).cause == "vanishing gradients"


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
    behind = standing(runs, score("loss", table, runs, replicates), 3000)
    assert diagnosis(runs, behind).flags == flags
    assert diagnosis(runs, replace(behind, behind=False)).flags == flags[1:]
    # Where the best network fits its training rows more closely still, a close fit is no fault.
    assert "overfitting" not in diagnosis(runs, replace(behind, best_train_loss=1)).flags


def test_a_loss_that_creeps_towards_zero_needs_no_more_epochs():
    runs, _ = train(table_of(*blobs(150, distance=12)), [32], epochs=200)
    assert np.median(runs.outcomes["epochs"]) == 200
    assert diagnosis(runs, standing(runs, 0.001, 0.001)).flags == []


def test_a_network_is_behind_only_by_more_than_the_noise_between_splits():
    noise = np.array([0.3, -0.3, 0.2, -0.2, 0])
    losses = {"linear": 1 + 0 * noise, "noisy": 1.1 + noise, "steady": 1.2 + noise / 100}
    runs = pd.concat(
        pd.DataFrame({"model": name, "test_loss": loss, "train_error": loss / 2, "epochs": epochs})
        for (name, loss), epochs in zip(losses.items(), (np.nan, 9, 9), strict=True)
    )
    found = standings(runs, Design(np.arange(5), 0.25))
    assert {name: one.behind for name, one in found.items()} == {"noisy": False, "steady": True}
    assert astuple(found["steady"])[:4] == pytest.approx((1.2, 0.6, 1, 0.55))
