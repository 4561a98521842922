"""Compare the two hand-made gradients with TensorFlow's: agreement, training curve and time."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from layerlab.architecture import Dimensions, resolve
from layerlab.config.networks import Network
from layerlab.errors import LayerlabError
from layerlab.files import write_json
from layerlab.gradients.by_hand import ACTIVATIONS, LOSSES, Problem
from layerlab.splits import Splits
from layerlab.table.store import Table
from layerlab.training.forward import forward, unflatten
from layerlab.training.inspection import spread_rows
from layerlab.training.members import Fitted, make_member

Gradient = Callable[[np.ndarray], np.ndarray]
MOST_PARAMETERS = 1_000
MOST_ROWS = 500


def write_comparison(
    network: Network, iterations: int, table_path: Path, splits: Path, output: Path
) -> None:
    table = Table.load(table_path)
    architecture, training = resolve(network, Dimensions.stored(table_path))
    if (
        architecture.parameters > MOST_PARAMETERS
        or architecture.bins
        or architecture.residual
        or not set(network.activations) <= set(ACTIVATIONS)
        or training.output_activation not in LOSSES.get(training.loss, ())
    ):
        raise LayerlabError(
            f"gradients.network: {network.name!r} must have at most {MOST_PARAMETERS:,} "
            f"parameters, no embedding or residual, activations from {', '.join(ACTIVATIONS)}, "
            f"and a loss from {', '.join(LOSSES)} with its usual output."
        )
    fitted = Fitted.on(table, Splits.load(splits).replicates[0], training)
    architecture = replace(architecture, inputs=fitted.preparation.width)
    member = make_member(table, fitted, architecture, training, 0, replay=False)
    rows = spread_rows(member.train, MOST_ROWS)
    problem = Problem(
        architecture,
        training.loss,
        member.inputs[rows].astype(float),
        member.targets[rows].astype(float),
    )
    start = member.weights.astype(float)
    methods: dict[str, Gradient] = {
        "finite differences": problem.finite_differences,
        "backpropagation": problem.backpropagation,
        "automatic differentiation": automatic(problem),
    }
    reference, results = methods["automatic differentiation"](start), {}
    for name, gradient in methods.items():
        disagreement = np.linalg.norm(gradient(start) - reference) / np.linalg.norm(reference)
        weights, curve, seconds = start, [], []
        for _ in range(iterations):
            began = time.perf_counter()
            weights = weights - training.learning_rate * gradient(weights)
            seconds.append(time.perf_counter() - began)
            curve.append(problem.loss(weights))
        results[name] = {
            "disagreement": disagreement,
            "seconds": np.median(seconds),
            "curve": curve,
        }
    write_json(output, {"network": network.name, "rows": len(rows), "methods": results})


def automatic(problem: Problem) -> Gradient:
    """The gradient of the engine's forward pass and Keras's loss, in float64."""
    inputs, targets = tf.constant(problem.inputs[None]), tf.constant(problem.targets[None])

    def gradient(weights: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            tape.watch(weights)
            parts = unflatten(problem.architecture, weights[None])
            outputs = forward(problem.architecture, parts, inputs).outputs
            loss = tf.reduce_mean(keras.losses.get(problem.loss_name)(targets, outputs))
        return tape.gradient(loss, weights)

    compiled = tf.function(gradient, jit_compile=True, autograph=False)
    return lambda weights: np.asarray(compiled(weights))
