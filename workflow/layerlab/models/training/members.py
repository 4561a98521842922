"""Set a network up to train on one replicate, learning only from its training rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from layerlab.config.schema import Training
from layerlab.data.preparation import Preparation
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.data.task import UNSCALED, Scaling, Task
from layerlab.models.architecture import Architecture
from layerlab.models.pairing import output_bias, target_scaling
from layerlab.models.skew import favours_log, log_scaling, unbiased
from layerlab.models.training.engine import Member
from layerlab.models.training.streams import Stream


@dataclass(frozen=True)
class PreparedReplicate:
    """All that is fitted to a replicate before training."""

    replicate: Replicate
    task: Task
    preparation: Preparation
    scaling: Scaling = UNSCALED  # of a numeric target

    @classmethod
    def on(cls, table: Table, replicate: Replicate, training: Training) -> Self:
        preparation = Preparation.fit(
            table, replicate.train, training.scaling, int(training.embedding)
        )
        if table.classes:
            return cls(replicate, table.task, preparation)
        scale = training.target_scale
        logged = scale == "log" or (scale == "auto" and favours_log(table, replicate, preparation))
        scaling = (log_scaling if logged else target_scaling)(training, table.y[replicate.train])
        if replicate.replayed:  # scored as Keras scored it
            scaling = replace(scaling, floor=None)
        return cls(replicate, table.task, preparation, scaling)

    def spare_numbers(self, architecture: Architecture) -> int:
        """The embedded numbers that are constant in this replicate's training rows."""
        return architecture.numbers - len(self.preparation.scales) if architecture.bins else 0

    def corrected(self, training: Training, outputs: np.ndarray, targets: np.ndarray) -> Self:
        """Once the network's `outputs` on some training rows are known."""
        return replace(self, scaling=unbiased(self.scaling, training, outputs, targets))

    def predictions(self, outputs: np.ndarray) -> np.ndarray:
        return self.task.decode(outputs, self.scaling)


def make_member(
    table: Table,
    prepared: PreparedReplicate,
    architecture: Architecture,
    training: Training,
    number: int,
) -> Member:
    """Member `number` of the replicate's ensemble. `architecture` may have spare inputs."""
    replicate, y = prepared.replicate, table.y
    row_weights = np.ones(len(y), np.float32)
    if training.class_weight == "balanced":
        counts = np.bincount(y[replicate.train], minlength=len(table.classes))
        row_weights[:] = (counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1))[y]
    targets = table.task.encode(y, prepared.scaling).astype(np.float32, copy=False)

    # Replicates can differ in their number of inputs. Each draws weights for its own.
    stream = Stream(training.seed or 0, replicate, number)
    inputs, numbers = (
        prepared.preparation.inputs(table, replicate.train, replicate.units),
        len(prepared.preparation.scales),
    )
    own = replace(architecture, inputs=inputs.shape[1], numbers=numbers)
    parts = stream.initial_weights(own, training.initializer)
    parts[2 * len(own.kernels) - 1] += output_bias(training, targets[replicate.train])
    if spare := prepared.spare_numbers(architecture):
        # Zero weights on both sides of a spare number's units get no gradient, and stay zero.
        units, dense = own.embedded_units, 2 * len(own.kernels)
        inputs = np.insert(inputs, [numbers] * spare, 0, axis=1)
        parts[0] = np.insert(parts[0], [numbers * units] * spare * units, 0, axis=0)
        padded = [np.zeros(shape, np.float32) for shape in architecture.embedding_shapes]
        for whole, part in zip(padded, parts[dense:], strict=False):
            whole[:numbers] = part
        parts[dense:] = padded
    parts[0] = np.pad(parts[0], [(0, architecture.inputs - inputs.shape[1]), (0, 0)])

    if architecture.input_scale:
        parts.insert(2 * len(own.kernels), np.zeros(architecture.inputs, np.float32))

    scored = {"validation": replicate.validation} if len(replicate.validation) else {}
    if training.watch_test and len(replicate.test):
        scored["test"] = replicate.test
    return Member(
        inputs=inputs,
        targets=targets,
        row_weights=row_weights,
        train=replicate.train,
        scored=scored,
        weights=np.concatenate([part.ravel() for part in parts]),
        orders=stream.batch_orders(),
        dropout_key=stream.dropout_key(),
    )
