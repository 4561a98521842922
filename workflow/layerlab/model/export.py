"""Train the recommended network on all rows, and save it for plain Keras."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import keras
import numpy as np

from layerlab.architecture import Architecture, Dimensions, resolve
from layerlab.config.networks import Network
from layerlab.config.schema import Reading, Training
from layerlab.files import read_arrays, read_facts, replacing, write_arrays, write_json
from layerlab.model.importance import importance
from layerlab.model.stored import NETWORK_FILE, Description
from layerlab.runs import Runs
from layerlab.splits import Replicate
from layerlab.table.store import Table
from layerlab.training.compile_cache import compiling
from layerlab.training.inspection import diagnose
from layerlab.training.members import Fitted
from layerlab.training.stacks import Stack, train_stacks

ATTEMPTS = 5  # initial weights tried, while the network fails


def export(
    network: Network,
    reading: Reading,
    table_path: Path,
    runs: Path,
    final: Path,
    threads: int,
    folder: Path,
    importance_path: Path,
) -> None:
    """`final` keeps the weights, so that a new verdict with the same choice trains nothing."""
    table, dimensions = Table.load(table_path), Dimensions.stored(table_path)
    architecture, training = resolve(network, dimensions)
    with compiling(threads, network.program, asdict(dimensions), "all rows"):
        fitted = Fitted.on(table, _all_rows(table, 0), training)
        if not final.exists():
            rates = _typical_rates(Runs.load(runs))
            weights, status = _refit(table, fitted, architecture, training, rates, threads)
            write_arrays(final, {"epochs": len(rates), "status": status}, {"weights": weights})
        weights, outcome = read_arrays(final)["weights"], read_facts(final)
        model = keras_model(architecture, weights)
        found = importance(table, fitted, architecture, weights[0], model)

    with replacing(folder / NETWORK_FILE) as scratch:
        model.save(scratch)
    Description(
        network={**read_facts(runs), "name": network.name, **outcome},
        task=table.task,
        classes=table.classes,
        target_centre=fitted.centre,
        target_spread=fitted.spread,
        header=bool(table.source["header"]),
        reading=reading.model_dump(include={"missing", "separator", "decimal", "encoding"}),
        columns=table.columns,
        preparation=fitted.preparation,
        separator=table.source.get("separator", ""),
        renamed=table.source.get("renamed", {}),
    ).save(folder)
    write_json(importance_path, {**outcome, **found})


def _all_rows(table: Table, stream: int) -> Replicate:
    rows = np.arange(len(table.rows))
    return Replicate(rows, rows[:0], rows[:0], split=0, stream=stream)


def _typical_rates(runs: Runs) -> np.ndarray:
    """No rows are left to stop on, so follow the median replicate's rates and length."""
    worked = runs.outcomes["status"] == "ok"
    worked |= not worked.any()
    epochs = max(1, int(np.median(runs.outcomes["kept_epoch"][worked])))
    return np.asarray(np.nanmedian(runs.history["learning_rate"][worked, :epochs], axis=0))


def _refit(
    table: Table,
    fitted: Fitted,
    architecture: Architecture,
    training: Training,
    rates: np.ndarray,
    threads: int,
) -> tuple[np.ndarray, str]:
    """Ensemble members × parameters, and their status."""

    def finish(stack: Stack) -> list[tuple[np.ndarray, str]]:
        return [(f.weights, d.status) for f, d in zip(stack.fits, diagnose(stack), strict=True)]

    for stream in range(ATTEMPTS):
        attempt = replace(fitted, replicate=_all_rows(table, stream))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            members = train_stacks(
                table, [attempt], architecture, training, finish, threads=threads, rates=rates
            )
        status = next((status for _, status in members if status != "ok"), "ok")
        if status == "ok":
            break
    return np.array([weights for weights, _ in members]), status


def keras_model(
    architecture: Architecture, members: Sequence[np.ndarray] | np.ndarray
) -> keras.Model:
    """The engine's forward pass in Keras's own layers, so that loading needs no custom code."""
    inputs, outputs = keras.Input((architecture.inputs,), name="prepared"), []
    for weights in members:
        parts = architecture.split(weights)
        values = _embedded(architecture, parts, inputs) if architecture.embedding_shapes else inputs
        for layer, activation in enumerate(architecture.activations):
            dense = keras.layers.Dense(architecture.kernels[layer][1], activation)
            result = dense(values)
            dense.set_weights(parts[2 * layer : 2 * layer + 2])
            values = keras.layers.Add()([values, result]) if architecture.skips(layer) else result
        if architecture.outputs > 1 and architecture.activations[-1] == "sigmoid":
            positive = keras.ops.maximum(values, 1e-30)
            values = positive / keras.ops.sum(positive, axis=1, keepdims=True)
        outputs.append(values)
    return keras.Model(inputs, keras.layers.Average()(outputs) if len(outputs) > 1 else outputs[0])


def _embedded(
    architecture: Architecture, parts: list[np.ndarray], inputs: keras.KerasTensor
) -> keras.KerasTensor:
    numbers, bins = architecture.numbers, architecture.bins
    repeated = keras.layers.Reshape((numbers, bins))(keras.ops.repeat(inputs[:, :numbers], bins, 1))
    passed = keras.layers.Rescaling(1.0, [-float(start) for start in range(bins)])(repeated)
    filled = keras.layers.Rescaling(1.0, -0.5)(keras.layers.ReLU(max_value=1.0)(passed))
    layer = keras.layers.EinsumDense(
        "rnb,nbu->rnu", (numbers, architecture.embedded_units), "relu", bias_axes="nu"
    )
    embedded = keras.layers.Flatten()(layer(filled))
    layer.set_weights(parts[-2:])
    if architecture.inputs == numbers:
        return embedded
    return keras.layers.Concatenate()([embedded, inputs[:, numbers:]])
