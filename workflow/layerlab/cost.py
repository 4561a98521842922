"""How many networks to stack, and rough estimates of what training them takes."""

import math

from layerlab.architecture import Architecture
from layerlab.config.schema import Training

STACK_OPERATIONS = 6e6  # per step; past this, stacking saves nothing and waits for stragglers
STACK_VALUES = 1 << 24  # prepared cells held for one stack
MOST_STACKED = 64
OPERATIONS_PER_SECOND = 4e10  # one core
STEP_SECONDS = 2e-6  # per layer, whatever its size
COMPILE_SECONDS = 1.5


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
