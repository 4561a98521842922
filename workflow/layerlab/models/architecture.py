"""Fit a configured network to a table: its layer sizes, and a value for every `auto`."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np

from layerlab import limits
from layerlab.config.networks import Network
from layerlab.config.schema import Training
from layerlab.data.dimensions import Dimensions
from layerlab.errors import LayerlabError
from layerlab.models.pairing import paired

ROWS_PER_BIN = 128
MOST_BINS = 1024  # over all numbers, for `embedding: auto`
EMBEDDED_UNITS = 16
SCALE_GAIN = 6  # input scales learn so much faster than other weights (Holzmüller et al., 2024)
EMBEDDED_GAIN = 0.4  # so that a number's many units do not drown its plain value
BUDGET_TOLERANCE = 0.1
AUTO_BUDGET_LAYERS = (64, 64)
Weights = TypeVar("Weights", bound=Any)


@dataclass(frozen=True)
class Architecture:
    """One dense network. Layers (16, 9) have depth 2: the output layer does not count."""

    inputs: int
    numbers: int
    layers: tuple[int, ...]
    outputs: int
    activations: tuple[str, ...]  # the hidden layers', then the output layer's
    bins: int = 0
    residual: bool = False
    input_scale: bool = False

    @property
    def embedded_units(self) -> int:
        """The inputs of the first dense layer that each number becomes."""
        return min(self.bins, EMBEDDED_UNITS) or 1

    @property
    def kernels(self) -> list[tuple[int, int]]:
        """Each dense layer's inputs and units."""
        embedded = self.inputs + self.numbers * (self.embedded_units - 1)
        return list(pairwise([embedded, *self.layers, self.outputs]))

    @property
    def embedding_shapes(self) -> list[tuple[int, ...]]:
        """A kernel and a bias for each number, if they are embedded."""
        if not (self.bins and self.numbers):
            return []
        return [(self.numbers, self.bins, self.embedded_units), (self.numbers, self.embedded_units)]

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The order of the flat weight vector: kernel, bias, ..., input scales, embedding."""
        dense = [shape for kernel in self.kernels for shape in (kernel, kernel[1:])]
        return [*dense, *[(self.inputs,)] * self.input_scale, *self.embedding_shapes]

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.shapes))

    @property
    def widest(self) -> int:
        """The most values that one row takes at any point of the network."""
        return max(self.numbers * self.bins, *map(max, self.kernels))

    def skips(self, layer: int) -> bool:
        """Whether a residual connection goes around this layer."""
        hidden = 0 < layer < len(self.layers)
        return self.residual and hidden and self.layers[layer] == self.layers[layer - 1]

    def input_scales(self, parts: Sequence[Any]) -> Any:
        return 1 + SCALE_GAIN * parts[2 * len(self.kernels)]

    def folded(self, weights: np.ndarray) -> list[np.ndarray]:
        """One network's parts, with the input scales multiplied into the first kernel."""
        parts = self.unflatten(weights)
        if self.input_scale:
            units = np.where(np.arange(self.inputs) < self.numbers, self.embedded_units, 1)
            parts[0] = parts[0] * np.repeat(self.input_scales(parts), units)[:, None]
        return parts

    def unflatten(self, weights: Weights) -> list[Weights]:
        """Flat weight vectors, the last axis, as kernels and biases."""
        return unflatten(weights, self.shapes)


def unflatten(weights: Weights, shapes: Sequence[tuple[int, ...]]) -> list[Weights]:
    """For NumPy arrays and TensorFlow tensors alike, whose leading axes are kept."""
    library: Any = np
    if not isinstance(weights, np.ndarray):
        import tensorflow as library  # type: ignore[no-redef]
    ends = accumulate(map(math.prod, shapes), initial=0)
    return [
        library.reshape(weights[..., start:end], (*weights.shape[:-1], *shape))
        for (start, end), shape in zip(pairwise(ends), shapes, strict=True)
    ]


def resolve(network: Network, table: Dimensions) -> tuple[Architecture, Training]:
    """Raises if the network does not suit the table, or is too large."""
    training = _settled(network, table)
    architecture = Architecture(
        inputs=table.inputs + table.numbers * bool(training.embedding),
        numbers=table.numbers,
        layers=network.layers or AUTO_BUDGET_LAYERS,
        outputs=table.task.outputs,
        activations=(*network.activations, training.output_activation),
        bins=int(training.embedding),
        residual=training.residual,
        input_scale=training.input_scale,
    )
    if network.budget is not None:
        architecture = _meeting_budget(network, architecture)
    _check_limit(network, architecture.parameters * training.ensemble)
    return architecture, training


def check_alone(network: Network) -> None:
    """Raises if the network would be too large, or over its budget, on any table."""
    layers = network.layers or (1,) * network.depth
    fewest = Architecture(1, 0, layers, 1, ()).parameters * network.training.ensemble
    budget = network.budget if isinstance(network.budget, int) else fewest
    _check_limit(network, budget)
    if fewest > (1 + BUDGET_TOLERANCE) * budget:
        raise _unmet(network, budget, fewest)


def _unmet(network: Network, budget: int, nearest: int) -> LayerlabError:
    return LayerlabError(
        f"{network.key}.budget: depth {network.depth} cannot meet {budget:,} parameters on this "
        f"table; it gets no nearer than {nearest:,}. Change `parameters`, or leave this depth out."
    )


def _check_limit(network: Network, parameters: int) -> None:
    if parameters > limits.PARAMETERS:
        raise LayerlabError(
            f"{network.key}: {network.name!r} has {parameters:,} parameters or more, and the "
            f"limit is {limits.PARAMETERS:,}. Use fewer or narrower layers."
        )


def _settled(network: Network, table: Dimensions) -> Training:
    training = network.training
    loss, output = paired(training, table.task, network.key)
    batch = training.batch_size
    if batch == "auto":
        batch = int(np.clip(2 ** round(np.log2(table.rows) / 2), 16, 512))
    batch = table.rows if batch == "full" else min(int(batch), table.rows)
    bins = training.embedding
    if bins == "auto":
        affordable = min(table.rows / ROWS_PER_BIN, MOST_BINS / max(table.numbers, 1))
        bins = int(np.clip(2 ** np.floor(np.log2(affordable)), 4, 128))
    settled = {"loss": loss, "output_activation": output, "batch_size": batch, "embedding": bins}
    usual = (loss, output) == ("mean_squared_error", "linear") and training.scaling != "none"
    if training.target_scale == "auto" and not usual:
        settled["target_scale"] = "linear"
    return training.model_copy(update=settled)


def _meeting_budget(network: Network, template: Architecture) -> Architecture:
    """The nearest size among layers that differ by at most one unit, wider ones first."""
    members, depth = network.training.ensemble, network.depth
    budget = network.budget if isinstance(network.budget, int) else template.parameters * members

    def with_units(total: int) -> Architecture:
        width, wider = divmod(total, depth)
        return replace(template, layers=tuple(width + (i < wider) for i in range(depth)))

    def size(total: int) -> int:
        return with_units(total).parameters * members

    _check_limit(network, budget)
    totals = range(depth, depth + budget + 1)
    above = bisect_left(totals, budget, key=size)
    total = min(totals[max(above - 1, 0) : above + 1], key=lambda n: abs(size(n) - budget))
    if abs(size(total) - budget) > BUDGET_TOLERANCE * budget:
        raise _unmet(network, budget, size(total))
    return with_units(total)
