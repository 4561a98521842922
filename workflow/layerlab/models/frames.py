"""The shape in which a network is compiled, and how long training in it is likely to take.

Compiling takes longer than training a small network. So small networks train inside a larger one
that they share, with its spare inputs, units, layers and places switched off. The choice follows
from the network and its table alone, so results cannot depend on what else is trained.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from layerlab.config.schema import Training
from layerlab.data.dimensions import Dimensions
from layerlab.models.architecture import Architecture
from layerlab.models.shapes import DEPTHS, WIDTH_STEP, middle_width
from layerlab.models.tuning import settings

STACK_OPERATIONS = 6e6  # per step; past this, stacking saves nothing and waits for stragglers
STACK_VALUES = 1 << 24  # prepared cells held for one stack
MOST_STACKED, USUAL_STACK = 64, 5
PER_TENSOR = ("lamb", "adafactor")  # these optimisers take norms of each kernel
LIKELY_EPOCHS = 25  # with early stopping
COMPILING = 3  # seconds, with tracing, in two processes

# Seconds on one core.
PER_EPOCH, PER_LAYER, PER_WEIGHT, PER_UNIT, PER_OPERATION = 2e-3, 6e-6, 1e-9, 1.2e-9, 1.2e-11


@dataclass(frozen=True)
class Frame:
    architecture: Architecture
    stack: int  # networks trained at once
    wired: bool = False  # whether it is told which units and layers are in use

    def seconds(self, training: Training, rows: int, members: int) -> float:
        """A likely time on one core, without compiling."""
        own, batch = self.architecture, int(training.batch_size)
        member = own.parameters * (PER_WEIGHT + 6 * batch * PER_OPERATION)
        member += batch * sum(map(sum, own.kernels)) * PER_UNIT
        step = len(own.kernels) * PER_LAYER + self.stack * member
        epochs = min(training.epochs, LIKELY_EPOCHS if training.patience else training.epochs)
        trials = min(len(settings(own, training, rows)), 2)  # losers stop
        stacks = math.ceil(members / self.stack) * trials
        return stacks * epochs * (PER_EPOCH + 0.7 * rows / batch * step)

    def places(self, own: Architecture) -> np.ndarray:
        """Where each of a network's flat weights lies among the frame's."""
        parts = self.architecture.unflatten(np.arange(self.architecture.parameters))
        del parts[2 * len(own.layers) : 2 * len(self.architecture.layers)]
        corners = (part[*map(slice, shape)] for part, shape in zip(parts, own.shapes, strict=True))
        return np.concatenate([corner.ravel() for corner in corners])

    def wiring(self, own: Architecture) -> np.ndarray:
        """Hidden layers × 2 × units: the factors of a layer's own output, and of its input."""
        if not self.wired:
            return np.zeros(0, np.float32)
        layers = self.architecture.layers
        factors = np.zeros((len(layers), 2, layers[0]), np.float32)
        factors[len(own.layers) :, 1] = 1
        for layer, units in enumerate(own.layers):
            factors[layer, 0, :units], factors[layer, 1, :units] = 1, own.skips(layer)
        return factors


def frame_for(own: Architecture, training: Training, table: Dimensions, members: int) -> Frame:
    """The one with the least time, counting its share of compiling."""

    def most_stacked(architecture: Architecture) -> int:
        by_work = STACK_OPERATIONS / (6 * architecture.parameters * int(training.batch_size))
        by_memory = STACK_VALUES / (table.rows * (architecture.inputs + architecture.outputs))
        return max(1, int(min(by_work, by_memory, MOST_STACKED)))

    def for_folds(shape: Architecture, wired: bool) -> Frame:
        return Frame(shape, USUAL_STACK if 2 * most_stacked(shape) >= USUAL_STACK else 1, wired)

    def fitted(frame: Frame) -> Frame:
        stacks = math.ceil(members / most_stacked(frame.architecture))
        return replace(frame, stack=math.ceil(members / stacks))

    def quickest(sharers: dict[Frame, float], count: int) -> Frame:
        return min(
            sharers, key=lambda f: f.seconds(training, table.rows, count) + COMPILING / sharers[f]
        )

    exact, shared = for_folds(own, False), {}
    if len({*own.activations[:-1]}) == 1 and training.optimizer not in PER_TENSOR:
        shared = {for_folds(shape, True): count for shape, count in _shared(own, table)}
    # A network's further jobs, with more or fewer members, find its usual frame compiled.
    usual = quickest({**shared, exact: 1}, 2 * USUAL_STACK)
    return quickest({fitted(exact): 1.5, fitted(usual): 2} | {usual: math.inf}, members)


def _shared(own: Architecture, table: Dimensions) -> list[tuple[Architecture, int]]:
    """Each with the number of networks in a search's first grid that it is likely to hold."""
    middle, depth, width = middle_width(table), len(own.layers), max(own.layers)
    deep = max(DEPTHS[-1], 2 ** math.ceil(math.log2(depth)))
    sizes = {
        (depth, WIDTH_STEP * middle): 2,
        (depth, middle): 2,
        (deep, middle // WIDTH_STEP): 4,
        (deep, middle): 8,
    }

    def sized(layers: int, units: int) -> Architecture:
        activations = (*own.activations[:1] * layers, own.activations[-1])
        return replace(own, layers=(units,) * layers, activations=activations, residual=False)

    return [(sized(*size), count) for size, count in sizes.items() if size[1] >= width]
