"""The engine against Keras `fit`, and against itself with other company."""

from contextlib import suppress
from dataclasses import replace
from itertools import product, repeat
from typing import get_args

import keras
import numpy as np
import pytest
import tensorflow as tf

from layerlab.config import names
from layerlab.config.networks import expand
from layerlab.config.schema import Split, Training
from layerlab.data.dimensions import Dimensions
from layerlab.data.splits import Replicate, make_splits
from layerlab.data.table import Column
from layerlab.errors import LayerlabError
from layerlab.export.network import keras_model, typical_schedule
from layerlab.models.architecture import Architecture, resolve
from layerlab.models.frames import Frame
from layerlab.models.gradients.by_hand import Problem
from layerlab.models.gradients.comparison import automatic
from layerlab.models.pairing import paired
from layerlab.models.training import optimiser
from layerlab.models.training.engine import Engine
from layerlab.models.training.forward import forward
from layerlab.models.training.members import PreparedReplicate, make_member
from layerlab.models.tuning import Setting, hopeless, settings
from studies import blobs, bundled, score, study_of, table_of, train

X, CLASSES = blobs(40, distance=1.5)
NUMBERS = np.exp(X[:, 0] / 3) + 0.5
EPOCHS, BATCH = 3, 8


def stack_of(table, sizes, layers=(5, 5), inside=None, **options):
    """An engine, and members that train on the first rows in a fixed order."""
    options = {"epochs": EPOCHS, "batch_size": BATCH, "patience": None, **options}
    [network] = expand("s", study_of(training=options, networks=[{"layers": layers}]))
    architecture, training = resolve(network, Dimensions.of(table))
    members = []
    for stream, size in enumerate(sizes):
        replicate = Replicate(np.arange(size), np.arange(30, 40), np.arange(0), 0, stream)
        fitted = PreparedReplicate.on(table, replicate, training)
        member = make_member(table, fitted, architecture, training, 0)
        members.append(replace(member, orders=repeat(replicate.train)))
    frame = Frame(architecture, len(sizes))
    if inside:
        activations = architecture.activations[:1] * len(inside) + architecture.activations[-1:]
        larger = replace(architecture, layers=inside, activations=activations, residual=False)
        frame = Frame(replace(larger, inputs=larger.inputs + 2), len(sizes) + 1, wired=True)
    return Engine(architecture, training, frame, 40, max(sizes)), members


def fit(engine, members):
    return engine.fit(members, settings(engine.architecture, engine.training, engine.rows))


def assert_agrees_with_keras(y, optimizer="sgd", keras_options=None, sizes=(27, 24), **options):
    # Four steps with a short last batch, beside three full ones.
    engine, members = stack_of(
        table_of(X, y), sizes, optimizer=optimizer, learning_rate=0.02, **options
    )
    for member, own in zip(members, fit(engine, members), strict=True):
        model = keras_model(engine.architecture, [member.weights])
        if (
            engine.architecture.activations[-1] == "sigmoid" and y is CLASSES
        ):  # train on the raw sigmoids
            model = keras.Model(model.input, model.layers[-1].output)
        settings = {"learning_rate": 0.02, **(keras_options or {})}
        settings |= {"weight_decay": 0.1} if optimizer == "adamw" else {}
        model.compile(
            type(keras.optimizers.get(optimizer))(**settings),
            engine.training.loss,
            run_eagerly=True,
        )
        arrays = member.inputs, member.targets, member.row_weights
        history = model.fit(
            member.inputs[member.train],
            member.targets[member.train],
            sample_weight=member.row_weights[member.train],
            validation_data=tuple(a[30:] for a in arrays),
            batch_size=BATCH,
            epochs=EPOCHS,
            shuffle=False,
            verbose=0,
        ).history
        parts, embedding = model.get_weights(), len(engine.architecture.embedding_shapes)
        expected = np.concatenate([w.ravel() for w in parts[embedding:] + parts[:embedding]])
        assert np.abs(expected - member.weights).max() > 5e-5
        np.testing.assert_allclose(own.weights, expected, atol=2e-5)
        np.testing.assert_allclose(own.history["train_loss"], history["loss"], rtol=1e-4)
        np.testing.assert_allclose(own.history["validation_loss"], history["val_loss"], rtol=1e-4)
        # As an array, the output no longer leads Keras back to the sums before the activation.
        scored = engine.loss(member.targets[30:], model(member.inputs[30:]).numpy())
        assert np.mean(scored * member.row_weights[30:]) == pytest.approx(
            history["val_loss"][-1], rel=1e-3
        )


@pytest.mark.parametrize("optimizer", get_args(names.Optimizer))
def test_each_optimiser_agrees_with_keras(optimizer):
    assert_agrees_with_keras(CLASSES, optimizer)


@pytest.mark.parametrize(
    "options",
    [
        {"layers": [5, 3], "activation": "sigmoid", "keras_options": {"global_clipnorm": 0.1}},
        {"layers": [5, 5], "residual": True, "embedding": 4},
    ],
)
def test_a_network_inside_a_larger_frame_agrees_with_keras(options):
    clip = {"clip_norm": 0.1} if "keras_options" in options else {}
    assert_agrees_with_keras(CLASSES, "adamw", inside=(8, 8, 8), **options, **clip)


def test_dropout_is_the_same_inside_any_frame():
    stacks = (stack_of(table_of(X, CLASSES), [24], inside=i, dropout=0.3) for i in (None, (8, 8)))
    [alone], [inside] = (fit(*stack) for stack in stacks)
    np.testing.assert_allclose(alone.weights, inside.weights, atol=1e-5)


def test_weights_that_are_updated_kernel_by_kernel_agree_with_keras(monkeypatch):
    monkeypatch.setattr(optimiser, "FLAT_WEIGHTS", 0)
    assert_agrees_with_keras(NUMBERS, "adamw", layers=[7, 2])


def allowed_pairings():
    losses = sorted({*get_args(names.Loss)} - {"auto", *names.LOSS_ALIASES})
    for y, loss, output in product(
        [CLASSES, NUMBERS], losses, get_args(names.OutputActivation)[1:]
    ):
        task = table_of(X, y).task
        with suppress(LayerlabError):
            paired(Training(loss=loss, output_activation=output), task, "")
            bounded = output in ("sigmoid", "tanh") and not task.labels
            yield pytest.param(
                y / 5 if bounded else y, loss, output, id=f"{task.name} {loss} {output}"
            )


@pytest.mark.parametrize(("y", "loss", "output"), list(allowed_pairings()))
def test_each_pairing_of_loss_and_output_agrees_with_keras(y, loss, output):
    assert_agrees_with_keras(y, "adam", sizes=[27], layers=[5], loss=loss, output_activation=output)


def test_an_output_decides_the_loss_and_a_pairing_that_keras_would_mistrain_is_refused():
    task = table_of(X, CLASSES).task
    assert paired(Training(output_activation="sigmoid"), task, "")[0] == "binary_crossentropy"
    for loss, output in ("categorical_crossentropy", "sigmoid"), ("binary_crossentropy", "softmax"):
        with pytest.raises(LayerlabError, match="cannot train"):
            paired(Training(loss=loss, output_activation=output), task, "")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loss": "mean_squared_logarithmic_error"},
        {"loss": "mean_absolute_percentage_error"},
        {"loss": "poisson"},
        {"loss": "mae", "output_activation": "softplus"},
        {"output_activation": "sigmoid"},
    ],
    ids=str,
)
def test_a_pairing_learns_prices_and_predicts_none_below_zero(options):
    x = blobs(400)[0]
    table = table_of(x, 1e5 * np.exp(x[:, 0] / 2))
    runs, replicates = train(table, [16], {"method": "holdout"}, epochs=100, **options)
    assert score("r2", table, runs, replicates) > 0.8 and runs.predicted.min() >= 0


def test_options_agree_with_keras():
    assert_agrees_with_keras(
        CLASSES,
        keras_options={"weight_decay": 0.3, "global_clipnorm": 0.2},
        weight_decay=0.3,
        clip_norm=0.2,
        class_weight="balanced",
        residual=True,
        embedding=3,
        activation="tanh",
    )


def test_every_name_is_one_of_keras():
    for activation in get_args(names.Activation):
        assert keras.activations.get(activation)(tf.ones((2, 3))).shape == (2, 3)
    for initializer in get_args(names.Initializer):
        assert (
            stack_of(table_of(X, CLASSES), [20], initializer=initializer)[1][0].weights.size == 73
        )


def test_a_replicate_trains_alone_as_in_a_stack():
    table, options = bundled("wine"), {"dropout": 0.2, "patience": 3, "learning_rate": 0.03}
    together, replicates = train(table, split={"repeats": 1}, **options)
    assert len(set(together.outcomes["epochs"])) > 1
    alone, _ = train(table, replicates=replicates[-1:], **options)
    assert alone.outcomes["epochs"][0] == together.outcomes["epochs"][-1]
    np.testing.assert_allclose(
        alone.predicted, together.predicted[-len(alone.predicted) :], atol=1e-4
    )


def test_a_diverged_replicate_harms_no_other():
    engine, members = stack_of(table_of(X, NUMBERS), [27, 24], optimizer="sgd")
    sound = fit(engine, members)
    broken = fit(engine, [replace(members[0], inputs=members[0].inputs * 1e30), members[1]])
    assert [one.finite for one in broken] == [False, True]
    np.testing.assert_array_equal(broken[1].weights, sound[1].weights)


@pytest.mark.parametrize(("epochs", "patience"), [(60, 100), (500, 4)])
def test_the_best_weights_are_restored(epochs, patience):
    table = table_of(X, np.random.default_rng(1).permutation(CLASSES))
    engine, [member] = stack_of(table, [30], epochs=epochs, patience=patience, learning_rate=0.02)
    [trained] = fit(engine, [member])
    curve = trained.history["validation_loss"]
    assert len(curve) == min(epochs, curve.argmin() + 1 + patience) > curve.argmin() + 1
    outputs = keras_model(engine.architecture, [trained.weights])(member.inputs[30:])
    loss = np.mean(keras.losses.categorical_crossentropy(member.targets[30:], outputs))
    assert loss == pytest.approx(curve.min(), rel=1e-5)


def test_cosine_rates_agree_with_keras():
    engine, members = stack_of(table_of(X, CLASSES), [30], schedule="cosine", learning_rate=0.1)
    expected = keras.optimizers.schedules.CosineDecay(0.1, EPOCHS)(np.arange(EPOCHS))
    np.testing.assert_allclose(
        fit(engine, members)[0].history["learning_rate"], expected, rtol=1e-6
    )


def test_dropout_drops_its_share_and_keeps_the_mean():
    architecture = Architecture(1, 0, (500,), 1, ("linear", "linear"))
    parts = architecture.unflatten(tf.ones((2, architecture.parameters)))
    run = forward(
        architecture, parts, tf.zeros((2, 100, 1)), None, 0.25, tf.constant([1, 2], tf.uint32)
    )
    hidden = run.passed_on[1].numpy()
    assert ((hidden == 0).mean(), hidden.mean()) == pytest.approx((0.25, 1), abs=0.01)
    assert ((hidden[0] == 0) & (hidden[1] == 0)).mean() == pytest.approx(0.25**2, abs=0.01)


def test_a_test_row_changes_nothing_that_is_fitted():
    x, _ = blobs(60)
    x[:, 3] = np.arange(60) % 3
    table = table_of(x, x[:, 0] * 2)
    table.columns[3] = Column("kind", "category", levels=list("abcd"))
    replicate = make_splits(table, Split(), 0).replicates[0]
    changed = replace(table, values=table.values.copy())
    changed.values[replicate.test[:3]] = 1e9, np.nan, -5, 3, 1e6
    first, second = (
        train(one, replicates=[replicate], epochs=30, patience=3, watch_test=True)[0]
        for one in (table, changed)
    )
    np.testing.assert_array_equal(first.predicted[3:], second.predicted[3:])
    np.testing.assert_array_equal(
        first.history["validation_loss"], second.history["validation_loss"]
    )
    assert first.history["test_loss"][0, 0] != second.history["test_loss"][0, 0]


@pytest.mark.parametrize("embedding", [0, 4])
def test_a_test_row_cannot_bring_a_constant_column_into_training(embedding):
    x, y = blobs(60)
    without = table_of(x, y)
    replicate = make_splits(without, Split(), 0).replicates[0]
    constants = np.zeros((60, 2))
    constants[replicate.test] = 1
    table = table_of(np.column_stack([constants, x]), y)
    table.columns[0] = Column("kind", "category", levels=["a", "b"])
    first, second = (
        train(one, replicates=[replicate], epochs=3, embedding=embedding)[0].predicted
        for one in (without, table)
    )
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_the_scale_of_the_target_does_not_matter():
    x = blobs(150)[0]
    y = x[:, 0] * x[:, 1]
    tables = table_of(x, y), table_of(x, y * 1e6 + 1e9)
    first, second = (score("r2", t, *train(t, [16], epochs=60)) for t in tables)
    assert first > 0.5 and second == pytest.approx(first, abs=1e-3)


def test_threads_do_not_change_results():
    table = bundled("digits")
    one, two = (train(table, [200], epochs=2, threads=n)[0].predicted for n in (1, 3))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize(
    ("activations", "loss"),
    [
        (("sigmoid", "sigmoid", "sigmoid"), "binary_crossentropy"),
        (("relu", "tanh", "softmax"), "categorical_crossentropy"),
        (("leaky_relu", "linear", "sigmoid"), "mean_squared_error"),
    ],
)
def test_three_gradients_agree(activations, loss):
    architecture = Architecture(4, 4, (5, 4), 3, activations)
    problem = Problem(architecture, loss, X, np.eye(3)[CLASSES])
    weights = np.random.default_rng(0).normal(0, 0.5, architecture.parameters)
    reference = automatic(problem)(weights)
    for gradient in (problem.finite_differences, problem.backpropagation):
        assert np.linalg.norm(gradient(weights) - reference) < 1e-7 * np.linalg.norm(reference)


def tuned_stack(sizes, **options):
    table = table_of(X, CLASSES)
    return stack_of(table, sizes, learning_rate="auto", **{"patience": 20, **options})


def test_a_tuned_trial_is_keras_adamw_with_its_weights_averaged():
    engine, [member] = tuned_stack([27], epochs=6, schedule="constant")
    [own] = engine.fit([member], [Setting(0.02, 0.7)], rates=np.full(6, 0.02))
    model, steps = keras_model(engine.architecture, [member.weights]), []
    model.compile(keras.optimizers.AdamW(0.02, weight_decay=0.7), engine.training.loss)
    record = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: steps.append(
            np.concatenate([*map(np.ravel, model.get_weights())])
        )
    )
    x, y = member.inputs[member.train], member.targets[member.train]
    model.fit(x, y, BATCH, 6, verbose=0, callbacks=[record], shuffle=False)
    average = 0
    for epoch, weights in enumerate(np.reshape(steps, (6, 4, -1))[: own.kept_epoch], 1):
        average += min(1, 4 / epoch) * (np.average(weights, 0, [8, 8, 8, 3]) - average)
    assert own.kept_epoch > 4
    np.testing.assert_allclose(own.weights, average, atol=2e-5)


def test_a_trial_trains_alone_as_among_rivals_that_drop_out():
    engine, members = tuned_stack([30, 27, 24], epochs=60, dropout=0.1)
    rivals = [Setting(0.003, 1), Setting(1e30, 0), Setting(0.03, 0.1)]
    for place, winner in enumerate(engine.fit(members, rivals)):
        alone = engine.fit(members, [winner.setting])[place]
        assert winner.finite and winner.kept_epoch == alone.kept_epoch
        np.testing.assert_allclose(winner.weights, alone.weights, atol=1e-5)


def test_the_leader_never_drops_out_of_the_race():
    standings = [np.array([[1.0, 2, 3]])] * 15 + [np.array([[1.01, 2, 3]])]
    assert hopeless(standings, steps=100).tolist() == [[False, True, True]]


def test_an_ensembles_rates_are_those_of_the_setting_that_it_reports():
    x = blobs(300)[0]
    y = np.sin(x[:, 0]) * x[:, 1] + np.random.default_rng(0).normal(0, 1, 300)
    runs, _ = train(table_of(x, y), [16], ensemble=2, epochs=30)
    np.testing.assert_allclose(
        runs.history["learning_rate"][:, 0], runs.outcomes["learning_rate"], 1e-6
    )


def test_tuning_decays_a_noisy_table_and_frees_a_clean_one():
    x = blobs(600)[0]
    clean = np.sin(x[:, 0]) * x[:, 1]
    noisy = x[:, 0] + np.random.default_rng(0).normal(0, 4, 600)
    (free, _), (decayed, _) = (train(table_of(x, y), [32], {"repeats": 1}) for y in (clean, noisy))
    assert set(free.outcomes["weight_decay"]) == {0.1} and set(
        decayed.outcomes["weight_decay"]
    ) == {1}
    assert np.median(decayed.outcomes["epochs"] - decayed.outcomes["kept_epoch"]) < 10
    setting, rates, _ = typical_schedule(free)
    assert setting == Setting(0.012, 0.1) and rates[0] == pytest.approx(0.012)
