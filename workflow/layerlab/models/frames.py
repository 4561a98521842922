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
WORTH_SHARING = 1.3  # the seconds that a shared frame may add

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
    """The most widely shared one that costs less time than compiling would."""

    def most_stacked(architecture: Architecture) -> int:
        by_work = STACK_OPERATIONS / (6 * architecture.parameters * int(training.batch_size))
        by_memory = STACK_VALUES / (table.rows * (architecture.inputs + architecture.outputs))
        return max(1, int(min(by_work, by_memory, MOST_STACKED)))

    def even_stack(architecture: Architecture) -> int:
        return math.ceil(members / math.ceil(members / most_stacked(architecture)))

    shapes = [(own, False)]
    if len({*own.activations[:-1]}) == 1 and training.optimizer not in PER_TENSOR:
        shapes[:0] = [(shared, True) for shared in _shared(own, table)]
    exact = Frame(own, even_stack(own))
    allowed = exact.seconds(training, table.rows, members) + WORTH_SHARING
    frames = (
        Frame(shape, stack, wired)
        for shape, wired in shapes
        for stack in (_usual_stack(most_stacked(shape)), even_stack(shape))
    )
    return next(f for f in frames if f.seconds(training, table.rows, members) <= allowed)


def _usual_stack(most: int) -> int:
    """Five folds fill it, unless that is far more than is worth stacking."""
    return USUAL_STACK if 2 * most >= USUAL_STACK else 1


def _shared(own: Architecture, table: Dimensions) -> list[Architecture]:
    """Between them, these hold every network of a search's first grid."""
    middle, depth, width = middle_width(table), len(own.layers), max(own.layers)
    deep = max(DEPTHS[-1], 2 ** math.ceil(math.log2(depth)))
    sizes = [(deep, middle), (depth, middle), (deep, middle // 2), (depth, WIDTH_STEP * middle)]
    return [
        replace(
            own,
            layers=(units,) * layers,
            activations=(*own.activations[:1] * layers, own.activations[-1]),
            residual=False,
        )
        for layers, units in sizes
        if units >= width
    ]
