"""How many networks to stack, and rough estimates of what training them takes."""

import math
from dataclasses import dataclass
from functools import cache

from layerlab.config.networks import Network
from layerlab.config.schema import Split, Training
from layerlab.data.dimensions import Dimensions
from layerlab.data.splits import Batch
from layerlab.errors import LayerlabError
from layerlab.models.architecture import Architecture, resolve
from layerlab.models.tuning import settings

STACK_OPERATIONS = 6e6  # per step; past this, stacking saves nothing and waits for stragglers
STACK_VALUES = 1 << 24  # prepared cells held for one stack
MOST_STACKED = 64
OPERATIONS_PER_SECOND = 4e10  # one core
STEP_SECONDS = 2e-6  # per layer, whatever its size
COMPILE_SECONDS = 1.5
STACK_COPIES = 3  # of the prepared table: a member's, the stack's, and TensorFlow's
WEIGHT_COPIES = 12  # optimiser state, gradients and the best weights, before and after a step
BASELINE_CELL_SECONDS = {"constant": 0.0, "linear": 2e-6, "boosting": 3e-5}


def _step_operations(architecture: Architecture, training: Training) -> float:
    return 6.0 * architecture.parameters * int(training.batch_size)


def stack_size(architecture: Architecture, training: Training, rows: int, members: int) -> int:
    """Depends on the network and table alone, so results cannot depend on the machine."""
    by_work = STACK_OPERATIONS / _step_operations(architecture, training)
    by_memory = STACK_VALUES / (rows * (architecture.inputs + architecture.outputs))
    largest = max(1, int(min(by_work, by_memory, MOST_STACKED)))
    return math.ceil(members / math.ceil(members / largest))


def seconds(architecture: Architecture, training: Training, rows: int, members: int) -> float:
    """On one core, if no replicate stops early."""
    step = _step_operations(architecture, training) / OPERATIONS_PER_SECOND
    step += STEP_SECONDS * len(architecture.kernels)
    steps = math.ceil(rows / int(training.batch_size)) * training.epochs
    return COMPILE_SECONDS + members * steps * step


@dataclass(frozen=True)
class Work:
    """One model on all its replicates."""

    seconds: float  # on one core, at most
    pieces: int  # that can run side by side
    shared_mb: float
    piece_mb: float


@cache
def work(model: Network | str, table: Dimensions, split: Split, batch: Batch = "all") -> Work:
    """`model` is a network, or a baseline's name."""
    split, outputs = split.sized(table.rows), table.task.outputs
    repeats = int(split.repeats)
    batches = {"all": repeats, "first": 1, "rest": max(repeats - 1, 1)}
    replicates = split.replicates // repeats * batches[batch]
    cells = table.rows * (table.inputs + outputs)
    shared_mb = (16 * cells + 24 * table.rows * outputs * repeats) / 1e6
    if isinstance(model, str):
        needed = replicates * cells * BASELINE_CELL_SECONDS.get(model, 1e-5) * math.sqrt(outputs)
        return Work(needed, replicates, shared_mb, 32 * cells / 1e6)
    try:
        architecture, training = resolve(model, table)
    except LayerlabError:  # training says what is wrong
        return Work(0, 1, shared_mb, 0)
    members = replicates * training.ensemble
    stack = stack_size(architecture, training, table.rows, members)
    trials = len(settings(architecture, training, table.rows))
    passed = int(training.batch_size) * sum(map(sum, architecture.kernels))
    values = STACK_COPIES * cells + trials * WEIGHT_COPIES * architecture.parameters + 4 * passed
    needed = seconds(architecture, training, table.rows, members * min(trials, 2))  # losers stop
    return Work(needed, math.ceil(members / stack), shared_mb, 4 * stack * values / 1e6)
