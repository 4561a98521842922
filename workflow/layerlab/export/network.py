"""Train the recommended network on all rows, and save it for plain Keras."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace

import keras
import numpy as np

from layerlab.config.networks import Network
from layerlab.config.schema import Training
from layerlab.config.table import Reading
from layerlab.data.dimensions import Dimensions
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.export.facts import FinalNetwork
from layerlab.export.importance import importance
from layerlab.models.architecture import Architecture, resolve
from layerlab.models.runs import ModelRuns
from layerlab.models.training.compile_cache import compiling
from layerlab.models.training.inspection import diagnose
from layerlab.models.training.members import PreparedReplicate
from layerlab.models.training.stacks import Stack, train_stacks
from layerlab.models.tuning import Setting
from layerlab.predict.description import Description

ATTEMPTS = 5  # initial weights tried, while the network fails


def final_model(
    network: Network,
    reading: Reading,
    table: Table,
    units: np.ndarray,
    runs: ModelRuns,
    threads: int,
) -> tuple[keras.Model, Description, FinalNetwork]:
    """The description lacks the network's name, so that a new one trains nothing."""
    dimensions, (setting, rates) = Dimensions.of(table), typical_schedule(runs)
    architecture, training = resolve(network, dimensions)
    with compiling(threads, network.program, asdict(dimensions), "all rows"):
        prepared = PreparedReplicate.on(table, all_rows(table, units), training)
        weights, status = refit(table, prepared, architecture, training, (setting, rates), threads)
        model = keras_model(architecture, weights)
        inputs, diagram = importance(table, prepared, architecture, weights[0], model)

    assert runs.network
    trained = {"epochs": len(rates), "status": status}
    trained |= {"learning_rate": float(setting.rate), "weight_decay": float(setting.decay)}
    description = Description(
        network={**runs.network.model_dump(), **trained},
        task=table.task.name,
        classes=table.classes,
        target_centre=prepared.scaling.centre,
        target_spread=prepared.scaling.spread,
        target_floor=prepared.scaling.floor,
        header=bool(table.layout.header),
        reading=reading.for_new_files,
        columns=table.columns,
        preparation=prepared.preparation,
        separator=table.layout.separator or "",
        renamed=table.layout.renamed,
    )
    facts = FinalNetwork.model_validate({**trained, "inputs": inputs, "diagram": diagram})
    return model, description, facts


def all_rows(table: Table, units: np.ndarray | None = None) -> Replicate:
    rows = np.arange(len(table.rows))
    return Replicate(rows, rows[:0], rows[:0], split=0, stream=0, units=units)


def typical_schedule(runs: ModelRuns) -> tuple[Setting, np.ndarray]:
    """No rows are left to tune or stop on. So take the setting that most working replicates chose,
    and follow their median rates and length."""
    worked = runs.outcomes["status"] == "ok"
    worked |= not worked.any()
    setting, chosen = max(runs.chosen, key=lambda choice: (choice[1] & worked).sum())
    epochs = max(1, int(np.median(runs.outcomes["kept_epoch"][chosen & worked])))
    return setting, np.nanmedian(runs.history["learning_rate"][chosen & worked, :epochs], axis=0)


def refit(
    table: Table,
    prepared: PreparedReplicate,
    architecture: Architecture,
    training: Training,
    schedule: tuple[Setting, np.ndarray],
    threads: int,
) -> tuple[np.ndarray, str]:
    """Ensemble members × parameters, and their status."""

    def finish(stack: Stack) -> list[tuple[np.ndarray, str]]:
        return [(f.weights, d.status) for f, d in zip(stack.fits, diagnose(stack), strict=True)]

    for stream in range(ATTEMPTS):
        attempt = replace(prepared, replicate=replace(prepared.replicate, stream=stream))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            members = train_stacks(
                table, [attempt], architecture, training, finish, threads, schedule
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
        parts = architecture.unflatten(weights)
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
