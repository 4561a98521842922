"""Train the recommended network on all rows, and save it for plain Keras."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import keras
import numpy as np

from layerlab import limits
from layerlab.config.networks import Network
from layerlab.config.schema import Training
from layerlab.config.table import Reading
from layerlab.data.dimensions import Dimensions
from layerlab.data.table import Table
from layerlab.export.describing import all_rows, described
from layerlab.export.facts import FinalNetwork
from layerlab.export.importance import importance
from layerlab.files import replacing
from layerlab.models.architecture import EMBEDDED_GAIN, Architecture, resolve
from layerlab.models.runs import ModelRuns
from layerlab.models.training.compile_cache import compiling
from layerlab.models.training.inspection import diagnose, spread_rows
from layerlab.models.training.members import PreparedReplicate
from layerlab.models.training.network import TRAIN_SAMPLE
from layerlab.models.training.stacks import Stack, train_stacks
from layerlab.models.tuning import Setting
from layerlab.predict.description import Description

ATTEMPTS = 5  # initial weights tried, while the network fails
MORE_MEMBERS, MOST_MEMBERS = 3, 10  # times its replicates' members, and in all


@dataclass(frozen=True)
class Final:
    model: keras.Model
    description: Description
    prepared: PreparedReplicate
    architecture: Architecture
    weights: np.ndarray  # ensemble members × parameters

    def save(self, weights: Path, description: Path) -> None:
        with replacing(weights) as scratch:
            self.model.save(scratch)
        self.description.save(description)

    def facts(self, table: Table) -> FinalNetwork:
        inputs, diagram = importance(
            table, self.prepared, self.architecture, self.weights[0], self.model
        )
        trained = {
            k: v for k, v in self.description.network.items() if k in FinalNetwork.model_fields
        }
        return FinalNetwork(**trained, inputs=inputs, diagram=diagram)


def enlarged(network: Network, runs: ModelRuns) -> Network:
    """For the winner. Averaging more starts only lowers the error, and makes it dependable."""
    assert runs.network
    times = min(MORE_MEMBERS, max(1, limits.PARAMETERS // 4 // runs.network.parameters))
    own = network.training.ensemble
    members = max(own, min(times * own, MOST_MEMBERS))
    training = network.training.model_copy(update={"ensemble": members})
    return replace(network, layers=runs.network.layers, budget=None, training=training)


def final_model(
    network: Network,
    reading: Reading,
    table: Table,
    units: np.ndarray,
    runs: ModelRuns,
    threads: int,
) -> Final:
    dimensions, (setting, rates, scale) = Dimensions.of(table), typical_schedule(runs)
    architecture, training = resolve(network, dimensions)
    training = training.model_copy(update={"target_scale": scale})
    with compiling(threads, network.program, asdict(dimensions), "all rows"):
        prepared = PreparedReplicate.on(table, all_rows(table, units), training)
        weights, status = refit(table, prepared, architecture, training, (setting, rates), threads)
        model = keras_model(architecture, weights)
    if prepared.scaling.log:
        sample = spread_rows(prepared.replicate.train, TRAIN_SAMPLE)
        outputs = model(prepared.preparation.apply(table.values[sample])).numpy()
        prepared = prepared.corrected(training, outputs, table.y[sample])

    assert runs.network
    size = {"parameters": architecture.parameters * training.ensemble, "settings": training}
    facts = {"kind": "network", **runs.network.model_copy(update=size).model_dump()}
    facts |= {"epochs": len(rates), "status": status, "target_scale": scale}
    facts |= {"learning_rate": float(setting.rate), "weight_decay": float(setting.decay)}
    description = described(facts, table, reading, prepared.preparation, prepared.scaling)
    return Final(model, description, prepared, architecture, weights)


def typical_schedule(runs: ModelRuns) -> tuple[Setting, np.ndarray, str]:
    """No rows are left to tune or stop on. So take the target's scale and the setting that most
    working replicates chose, and follow their median rates and length."""
    worked = runs.outcomes["status"] == "ok"
    worked |= not worked.any()
    logged = runs.outcomes.get("target_scale", np.full(len(worked), "")) == "log"
    log = logged[worked].mean() > 0.5
    worked &= logged == log
    setting, chosen = max(runs.chosen, key=lambda choice: (choice[1] & worked).sum())
    epochs = max(1, int(np.median(runs.outcomes["kept_epoch"][chosen & worked])))
    rates = np.nanmedian(runs.history["learning_rate"][chosen & worked, :epochs], axis=0)
    return setting, rates, "log" if log else "linear"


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
        parts = architecture.folded(weights)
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
    embedded = keras.layers.Flatten()(keras.layers.Rescaling(EMBEDDED_GAIN)(layer(filled)))
    layer.set_weights(parts[-2:])
    if architecture.inputs == numbers:
        return embedded
    return keras.layers.Concatenate()([embedded, inputs[:, numbers:]])
