"""Deal a network's replicates and ensemble members into stacks, and train those in threads."""

import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import tensorflow as tf

from layerlab import cost
from layerlab.architecture import Architecture
from layerlab.config.schema import Training
from layerlab.table.store import Table
from layerlab.training.engine import Engine, Member
from layerlab.training.members import Fitted, make_member
from layerlab.training.progress import Fit

Result = TypeVar("Result")


@dataclass(frozen=True)
class Stack:
    """A trained stack. Each list has one item per member."""

    engine: Engine
    fitted: list[Fitted]
    members: list[Member]
    fits: list[Fit]


def train_stacks(
    table: Table,
    fitted: Sequence[Fitted],
    nominal: Architecture,
    training: Training,
    finish: Callable[[Stack], list[Result]],
    replay: bool = False,
    threads: int = 1,
    rates: np.ndarray | None = None,
) -> list[Result]:
    """`finish` takes what is wanted of each member, so that a stack's memory can be let go."""
    inputs = max(one.preparation.width + one.spare_numbers(nominal) for one in fitted)
    architecture = replace(nominal, inputs=inputs)
    slots = [(one, number) for one in fitted for number in range(training.ensemble)]
    size = cost.stack_size(nominal, training, len(table.rows), len(slots))
    train_rows = max(len(one.replicate.train) for one in fitted)
    engine = Engine(architecture, training, size, len(table.rows), train_rows, replay)

    devices = itertools.cycle(
        tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    )
    own = threading.local()

    def train(start: int) -> list[Result]:
        chosen = slots[start : start + size]
        members = [make_member(table, one, architecture, training, n, replay) for one, n in chosen]
        with tf.device(own.device):
            fits = engine.fit(members, rates)
            return finish(Stack(engine, [one for one, _ in chosen], members, fits))

    with ThreadPoolExecutor(
        threads, initializer=lambda: setattr(own, "device", next(devices))
    ) as pool:
        return [result for stack in pool.map(train, range(0, len(slots), size)) for result in stack]
