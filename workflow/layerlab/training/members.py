"""Set a network up to train on one replicate, learning only from its training rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from layerlab.architecture import Architecture
from layerlab.config.names import DISTANCE_LOSSES
from layerlab.config.schema import Training
from layerlab.preparation import Preparation
from layerlab.splits import Replicate
from layerlab.table.store import Table
from layerlab.training import streams
from layerlab.training.engine import Member


@dataclass(frozen=True)
class Fitted:
    """All that is fitted to a replicate before training."""

    replicate: Replicate
    preparation: Preparation
    centre: float = 0.0  # of a numeric target
    spread: float = 1.0

    @classmethod
    def on(cls, table: Table, replicate: Replicate, training: Training) -> Self:
        preparation = Preparation.fit(
            table, replicate.train, training.scaling, int(training.embedding)
        )
        free = training.loss in DISTANCE_LOSSES and training.output_activation == "linear"
        if table.classes or training.scaling == "none" or not free:
            return cls(replicate, preparation)
        y = table.y[replicate.train]
        return cls(replicate, preparation, float(y.mean()), float(y.std()) or 1.0)

    def spare_numbers(self, architecture: Architecture) -> int:
        """The embedded numbers that are constant in this replicate's training rows."""
        return architecture.numbers - len(self.preparation.scales) if architecture.bins else 0

    def predictions(self, outputs: np.ndarray) -> np.ndarray:
        """A network's outputs as numbers in the target's units, or as probabilities."""
        if outputs.shape[1] == 1:
            return self.centre + self.spread * outputs[:, 0].astype(float)
        positive = np.maximum(outputs, np.float32(1e-30))  # sigmoids can all be zero
        return np.asarray(positive / positive.sum(axis=1, keepdims=True))


def make_member(
    table: Table,
    fitted: Fitted,
    architecture: Architecture,
    training: Training,
    number: int,
    replay: bool,
) -> Member:
    """Member `number` of the replicate's ensemble. `architecture` may have spare inputs."""
    replicate, y = fitted.replicate, table.y
    row_weights = np.ones(len(y), np.float32)
    if table.classes:
        targets = np.eye(len(table.classes), dtype=np.float32)[y]
        if training.class_weight == "balanced":
            counts = np.bincount(y[replicate.train], minlength=len(table.classes))
            row_weights[:] = (counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1))[y]
    else:
        targets = ((y - fitted.centre) / fitted.spread)[:, None].astype(np.float32)

    # Replicates can differ in their number of inputs. Each draws weights for its own.
    seed = (training.seed or 0, replicate.stream, number)
    inputs, numbers = fitted.preparation.apply(table.values), len(fitted.preparation.scales)
    own = replace(architecture, inputs=inputs.shape[1], numbers=numbers)
    parts = streams.initial_weights(own, training.initializer, seed, replay)
    if spare := fitted.spare_numbers(architecture):
        # Zero weights on both sides of a spare number's units get no gradient, and stay zero.
        units, dense = own.embedded_units, 2 * len(own.kernels)
        inputs = np.insert(inputs, [numbers] * spare, 0, axis=1)
        parts[0] = np.insert(parts[0], [numbers * units] * spare * units, 0, axis=0)
        padded = [np.zeros(shape, np.float32) for shape in architecture.embedding_shapes]
        for whole, part in zip(padded, parts[dense:], strict=False):
            whole[:numbers] = part
        parts[dense:] = padded
    parts[0] = np.pad(parts[0], [(0, architecture.inputs - inputs.shape[1]), (0, 0)])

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
        orders=streams.batch_orders(replicate.train, seed, replay),
        dropout_key=streams.dropout_key(seed),
    )
