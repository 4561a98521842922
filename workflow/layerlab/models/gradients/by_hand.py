"""A plain dense network's loss and gradient in NumPy, with no automatic differentiation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from layerlab.models.architecture import Architecture

Elementwise = Callable[[np.ndarray], np.ndarray]
# Each activation, and its derivative written in terms of its output.
ACTIVATIONS: dict[str, tuple[Elementwise, Elementwise]] = {
    "linear": (lambda z: z, np.ones_like),
    "relu": (lambda z: np.maximum(z, 0), np.sign),
    "leaky_relu": (lambda z: np.maximum(z, 0.2 * z), lambda a: np.where(a > 0, 1, 0.2)),
    "sigmoid": (lambda z: (1 + np.tanh(z / 2)) / 2, lambda a: a * (1 - a)),
    "tanh": (np.tanh, lambda a: 1 - a**2),
}
# The output activations that each loss is derived for.
LOSSES = {
    "categorical_crossentropy": ("softmax",),
    "binary_crossentropy": ("sigmoid",),
    "mean_squared_error": tuple(ACTIVATIONS),
}


@dataclass(frozen=True)
class Problem:
    architecture: Architecture
    loss_name: str
    inputs: np.ndarray  # rows × inputs
    targets: np.ndarray  # rows × outputs

    def loss(self, weights: np.ndarray) -> float:
        return self._loss_and_slope(self._forward(weights)[1])[0]

    def finite_differences(self, weights: np.ndarray, step: float = 1e-6) -> np.ndarray:
        nudges = step * np.eye(len(weights))
        return np.array([self.loss(weights + n) - self.loss(weights - n) for n in nudges]) / (
            2 * step
        )

    def backpropagation(self, weights: np.ndarray) -> np.ndarray:
        kernels = self.architecture.unflatten(weights)[::2]
        values, sums = self._forward(weights)
        slope = self._loss_and_slope(sums)[1]  # of the loss, by a layer's sums
        gradients: list[np.ndarray] = []
        for layer in reversed(range(len(kernels))):
            gradients = [(values[layer].T @ slope).ravel(), slope.sum(axis=0), *gradients]
            if layer:
                derivative = ACTIVATIONS[self.architecture.activations[layer - 1]][1]
                slope = slope @ kernels[layer].T * derivative(values[layer])
        return np.concatenate(gradients)

    def _forward(self, weights: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """What enters each layer, and the output layer's sums."""
        parts, values = self.architecture.unflatten(weights), [self.inputs]
        for layer, name in enumerate(self.architecture.activations[:-1]):
            values.append(
                ACTIVATIONS[name][0](values[-1] @ parts[2 * layer] + parts[2 * layer + 1])
            )
        return values, values[-1] @ parts[-2] + parts[-1]

    def _loss_and_slope(self, sums: np.ndarray) -> tuple[float, np.ndarray]:
        """As in Keras, binary and squared losses are means over the outputs too."""
        y = self.targets
        if self.loss_name == "categorical_crossentropy":
            log_p = sums - np.logaddexp.reduce(sums, axis=1, keepdims=True)
            return -(y * log_p).sum() / len(y), (np.exp(log_p) - y) / len(y)
        activation, derivative = ACTIVATIONS[self.architecture.activations[-1]]
        outputs = activation(sums)
        if self.loss_name == "binary_crossentropy":
            return (np.logaddexp(0, sums) - y * sums).mean(), (outputs - y) / y.size
        return ((outputs - y) ** 2).mean(), 2 * (outputs - y) * derivative(outputs) / y.size
