"""Compare the two hand-made gradients with TensorFlow's: agreement, training curve and time."""

import time
from collections.abc import Callable
from dataclasses import replace

import keras
import numpy as np
import tensorflow as tf

from layerlab.config.networks import UNTUNED_RATE, Network
from layerlab.data.dimensions import Dimensions
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.errors import LayerlabError
from layerlab.models.architecture import resolve
from layerlab.models.gradients.by_hand import ACTIVATIONS, LOSSES, Problem
from layerlab.models.gradients.facts import GradientComparison, Method
from layerlab.models.training.forward import forward
from layerlab.models.training.inspection import spread_rows
from layerlab.models.training.members import PreparedReplicate, make_member

Gradient = Callable[[np.ndarray], np.ndarray]
MOST_PARAMETERS = 1_000
MOST_ROWS = 500


def compare(
    network: Network, iterations: int, table: Table, replicate: Replicate
) -> GradientComparison:
    architecture, training = resolve(network, Dimensions.of(table))
    if (
        architecture.parameters > MOST_PARAMETERS
        or architecture.bins
        or architecture.residual
        or architecture.input_scale
        or not set(network.activations) <= set(ACTIVATIONS)
        or training.output_activation not in LOSSES.get(training.loss, ())
    ):
        raise LayerlabError(
            f"gradients.network: {network.name!r} must have at most {MOST_PARAMETERS:,} "
            "parameters, no embedding, input scale or residual, "
            f"activations from {', '.join(ACTIVATIONS)}, "
            f"and a loss from {', '.join(LOSSES)} with its usual output."
        )
    prepared = PreparedReplicate.on(table, replace(replicate, replayed=False), training)
    architecture = replace(architecture, inputs=prepared.preparation.width)
    member = make_member(table, prepared, architecture, training, 0)
    rows = spread_rows(member.train, MOST_ROWS)
    problem = Problem(
        architecture,
        training.loss,
        member.inputs[rows].astype(float),
        member.targets[rows].astype(float),
    )
    rate = UNTUNED_RATE if training.tuned else float(training.learning_rate)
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
            weights = weights - rate * gradient(weights)
            seconds.append(time.perf_counter() - began)
            curve.append(problem.loss(weights))
        results[name] = Method(
            disagreement=float(disagreement), seconds=float(np.median(seconds)), curve=curve
        )
    return GradientComparison(rows=len(rows), methods=results)


def automatic(problem: Problem) -> Gradient:
    """The gradient of the engine's forward pass and Keras's loss, in float64."""
    inputs, targets = tf.constant(problem.inputs[None]), tf.constant(problem.targets[None])

    def gradient(weights: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            tape.watch(weights)
            parts = problem.architecture.unflatten(weights[None])
            outputs = forward(problem.architecture, parts, inputs).outputs
            loss = tf.reduce_mean(keras.losses.get(problem.loss_name)(targets, outputs))
        return tape.gradient(loss, weights)

    compiled = tf.function(gradient, jit_compile=True, autograph=False)
    return lambda weights: np.asarray(compiled(weights))
