"""Deal a network's replicates and ensemble members into stacks, and train those in threads."""

import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import tensorflow as tf

from layerlab.config.schema import Training
from layerlab.data.dimensions import Dimensions
from layerlab.data.table import Table
from layerlab.models.architecture import Architecture
from layerlab.models.frames import frame_for
from layerlab.models.training import compile_cache
from layerlab.models.training.engine import Engine, Member
from layerlab.models.training.members import PreparedReplicate, make_member
from layerlab.models.training.progress import TrainedMember
from layerlab.models.training.streams import Stream
from layerlab.models.tuning import Setting, settings

Result = TypeVar("Result")
IN_THIS_THREAD = "SINGLE_THREADED_EXECUTOR"


@dataclass(frozen=True)
class Stack:
    """A trained stack. Each list has one item per member."""

    engine: Engine
    prepared: list[PreparedReplicate]
    members: list[Member]
    fits: list[TrainedMember]


def train_stacks(
    table: Table,
    dimensions: Dimensions,
    prepared: Sequence[PreparedReplicate],
    nominal: Architecture,
    training: Training,
    finish: Callable[[Stack], list[Result]],
    threads: int = 1,
    schedule: tuple[Setting, np.ndarray] | None = None,
) -> list[Result]:
    """`finish` takes what is wanted of each member, so that a stack's memory can be let go.
    A `schedule` is one setting and its rate for each epoch, in place of tuning and stopping."""
    inputs = max(one.preparation.width + one.spare_numbers(nominal) for one in prepared)
    architecture = replace(nominal, inputs=inputs)
    slots = [(one, number) for one in prepared for number in range(training.ensemble)]
    # Rounded up, so that folds with a rare category more or less share a program.
    step = 2 ** max(2, inputs.bit_length() - 4)
    roomy = replace(nominal, inputs=-(-inputs // step) * step)
    frame = frame_for(roomy, training, dimensions, len(slots))
    size = frame.stack
    train_rows = max(len(one.replicate.train) for one in prepared)
    options = Stream(0, prepared[0].replicate).optimiser_options(training.optimizer)
    engine = Engine(architecture, training, frame, len(table.rows), train_rows, options)
    tried, rates = settings(nominal, training, len(table.rows)), None
    if schedule:
        tried, rates = [schedule[0]], schedule[1]

    devices = itertools.cycle(
        tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    )
    own = threading.local()

    def train(start: int) -> list[Result]:
        chosen = slots[start : start + size]
        members = [make_member(table, one, architecture, training, n) for one, n in chosen]
        with tf.device(own.device), tf.experimental.function_executor_type(IN_THIS_THREAD):
            fits = engine.fit(members, tried, rates)
            return finish(Stack(engine, [one for one, _ in chosen], members, fits))

    with (
        compile_cache.kept(engine.program.key),
        ThreadPoolExecutor(threads, "", lambda: setattr(own, "device", next(devices))) as pool,
    ):
        return [result for stack in pool.map(train, range(0, len(slots), size)) for result in stack]
