"""Rough estimates of what training takes."""

import math
from dataclasses import dataclass
from functools import cache

from layerlab.config.networks import Network
from layerlab.config.schema import Split, Training
from layerlab.data.dimensions import Dimensions
from layerlab.data.splits import Batch
from layerlab.errors import LayerlabError
from layerlab.models.architecture import Architecture, resolve
from layerlab.models.frames import frame_for
from layerlab.models.tuning import settings

OPERATIONS_PER_SECOND = 4e10  # one core
STEP_SECONDS = 2e-6  # per layer, whatever its size
COMPILE_SECONDS = 1.5
STACK_COPIES = 3  # of the prepared table: a member's, the stack's, and TensorFlow's
WEIGHT_COPIES = 12  # optimiser state, gradients and the best weights, before and after a step
BASELINE_CELL_SECONDS = {"constant": 0.0, "linear": 2e-6, "boosting": 3e-5}
LIKELY_TREE_SECONDS = 0.4  # for a fit of the smallest table


def seconds(architecture: Architecture, training: Training, rows: int, members: int) -> float:
    """On one core, if no replicate stops early."""
    step = 6 * architecture.parameters * int(training.batch_size) / OPERATIONS_PER_SECOND
    step += STEP_SECONDS * len(architecture.kernels)
    steps = math.ceil(rows / int(training.batch_size)) * training.epochs
    return COMPILE_SECONDS + members * steps * step


@dataclass(frozen=True)
class Work:
    """One model on all its replicates."""

    seconds: float  # on one core, at most
    likely_seconds: float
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
        per_cell = replicates * BASELINE_CELL_SECONDS.get(model, 1e-5) * math.sqrt(outputs)
        columns = table.numbers + math.sqrt(table.inputs - table.numbers)
        likely = per_cell * table.rows * columns / 3
        likely += replicates * LIKELY_TREE_SECONDS * (model == "boosting")
        return Work(per_cell * cells, likely, replicates, shared_mb, 32 * cells / 1e6)
    try:
        architecture, training = resolve(model, table)
    except LayerlabError:  # training says what is wrong
        return Work(0, 0, 1, shared_mb, 0)
    members = replicates * training.ensemble
    frame = frame_for(architecture, training, table, members)
    trials = len(settings(architecture, training, table.rows))
    passed = int(training.batch_size) * sum(map(sum, architecture.kernels))
    values = STACK_COPIES * cells + trials * WEIGHT_COPIES * architecture.parameters + 4 * passed
    needed = seconds(architecture, training, table.rows, members * min(trials, 2))  # losers stop
    likely, stack = frame.seconds(training, table.rows, members), min(frame.stack, members)
    return Work(needed, likely, math.ceil(members / stack), shared_mb, 4 * stack * values / 1e6)
