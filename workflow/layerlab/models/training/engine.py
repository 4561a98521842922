"""Train a stack of networks at once, a whole epoch per call of one compiled function."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from layerlab.config.schema import Training
from layerlab.models.architecture import Architecture
from layerlab.models.training.forward import forward, row_blocks
from layerlab.models.training.optimiser import StackedOptimiser
from layerlab.models.training.progress import Progress, TrainedMember


@dataclass(frozen=True)
class Member:
    """One network of a stack, with its own view of the table."""

    inputs: np.ndarray  # rows × inputs; may be narrower than the architecture
    targets: np.ndarray  # rows × outputs
    row_weights: np.ndarray
    train: np.ndarray
    scored: dict[str, np.ndarray]  # rows scored at each epoch; only "validation" steers training
    weights: np.ndarray  # flat
    orders: Iterator[np.ndarray]
    dropout_key: int = 0


class Engine:
    """Compiles once, for `stack` members of at most `train_rows` rows; threads may share it."""

    def __init__(
        self,
        architecture: Architecture,
        training: Training,
        stack: int,
        rows: int,
        train_rows: int,
        optimiser_options: dict[str, float] | None = None,
    ) -> None:
        self.architecture, self.training, self.stack, self.rows = (
            architecture,
            training,
            stack,
            rows,
        )
        self.batch = min(int(training.batch_size), train_rows)
        self.steps = -(-train_rows // self.batch)
        self.loss = keras.losses.get(training.loss)
        self.optimiser = StackedOptimiser(architecture, training, stack, optimiser_options or {})
        self._epoch = tf.function(self._trace_epoch, jit_compile=True, autograph=False)
        # Scoring runs too few operations to repay compiling them.
        self._score = tf.function(
            self._trace_score,
            autograph=False,
            input_signature=[
                tf.TensorSpec((stack, architecture.parameters)),
                tf.TensorSpec((None, architecture.inputs)),
                tf.TensorSpec((None, architecture.outputs)),
                tf.TensorSpec((None,)),
                tf.TensorSpec((stack, None), tf.int32),
            ],
        )

    def fit(
        self, members: Sequence[Member], rates: np.ndarray | None = None
    ) -> list[TrainedMember]:
        """`rates`, one per epoch, take the place of the schedule and the epoch limit."""
        data = self._stacked_rows(members)
        initial = np.zeros((self.stack, self.architecture.parameters), np.float32)
        initial[: len(members)] = [member.weights for member in members]
        weights, state = tf.constant(initial), [*map(tf.constant, self.optimiser.initial_state)]
        keys = np.zeros(self.stack, np.uint32)
        keys[: len(members)] = [member.dropout_key for member in members]
        scored = {
            part: self._indices([member.scored[part] for member in members])
            for part in members[0].scored
        }
        sizes = np.ones(self.stack)
        sizes[: len(members)] = [len(member.train) for member in members]
        progress = Progress(self.training, initial, len(members), rates)

        while progress.active.any():
            orders = [
                next(member.orders) if active else member.train[:0]
                for member, active in zip(members, progress.active, strict=False)
            ]
            order = self._indices(orders, self.steps * self.batch)
            weights, state, losses, hits = self._epoch(
                weights,
                state,
                *data,
                order.reshape(self.stack, self.steps, self.batch).swapaxes(0, 1),
                np.array(-(-max(map(len, orders)) // self.batch), np.int32),
                progress.rates(),
                keys + np.uint32(progress.epoch * self.steps % 2**32),
            )
            scores = {"train_loss": losses.numpy() / sizes, "train_accuracy": hits.numpy() / sizes}
            for part, rows in scored.items():
                scores |= self._scores(part, weights, data, rows)
            progress.record(scores, weights.numpy())
        return progress.fits()

    def _stacked_rows(self, members: Sequence[Member]) -> list[tf.Tensor]:
        """The members' tables end to end, then one row of zeros that pads short batches."""
        total = self.stack * self.rows + 1
        inputs = np.zeros((total, self.architecture.inputs), np.float32)
        targets = np.zeros((total, self.architecture.outputs), np.float32)
        row_weights = np.zeros(total, np.float32)
        for slot, member in enumerate(members):
            rows = slice(slot * self.rows, (slot + 1) * self.rows)
            inputs[rows, : member.inputs.shape[1]] = member.inputs
            targets[rows], row_weights[rows] = member.targets, member.row_weights
        return [tf.constant(values) for values in (inputs, targets, row_weights)]

    def _indices(self, rows: Sequence[np.ndarray], length: int = 0) -> np.ndarray:
        """Each member's rows as positions among the stacked rows, padded to one length."""
        shape = (self.stack, length or max(map(len, rows)))
        indices = np.full(shape, self.stack * self.rows, np.int32)
        for slot, chosen in enumerate(rows):
            indices[slot, : len(chosen)] = chosen + slot * self.rows
        return indices

    def _scores(
        self, part: str, weights: tf.Tensor, data: list[tf.Tensor], rows: np.ndarray
    ) -> dict[str, np.ndarray]:
        blocks = [
            self._score(weights, *data, rows[:, block])
            for block in row_blocks(self.architecture, self.stack, rows.shape[1])
        ]
        losses, hits, labels = (
            np.concatenate([tensor.numpy() for tensor in tensors], axis=1)
            for tensors in zip(*blocks, strict=True)
        )
        real = rows < self.stack * self.rows

        def mean(values: np.ndarray, among: np.ndarray) -> np.ndarray:
            with np.errstate(invalid="ignore"):
                return np.asarray(values.sum(axis=1, where=among, dtype=float) / among.sum(axis=1))

        scores = {f"{part}_loss": mean(losses, real), f"{part}_accuracy": mean(hits, real)}
        if part == "test":
            for label in range(self.architecture.outputs):
                scores[f"test_accuracy:{label}"] = mean(hits, real & (labels == label))
        return scores

    def _trace_score(
        self,
        weights: tf.Tensor,
        inputs: tf.Tensor,
        targets: tf.Tensor,
        row_weights: tf.Tensor,
        rows: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        parts, wanted = self.architecture.unflatten(weights), tf.gather(targets, rows)
        outputs = forward(self.architecture, parts, tf.gather(inputs, rows)).outputs
        labels = tf.argmax(wanted, 2)
        losses = self.loss(wanted, outputs) * tf.gather(row_weights, rows)
        return losses, tf.argmax(outputs, 2) == labels, labels

    def _trace_epoch(
        self,
        weights: tf.Tensor,
        state: list[tf.Tensor],
        inputs: tf.Tensor,
        targets: tf.Tensor,
        row_weights: tf.Tensor,
        order: tf.Tensor,  # steps × stack × batch
        steps: tf.Tensor,
        rates: tf.Tensor,
        keys: tf.Tensor,
    ) -> Any:
        architecture = self.architecture

        def step(
            i: tf.Tensor, weights: tf.Tensor, state: Any, losses: tf.Tensor, hits: tf.Tensor
        ) -> Any:
            rows = order[i]
            real = tf.cast(rows < self.stack * self.rows, tf.float32)
            counts = tf.reduce_sum(real, 1)
            x, wanted = tf.gather(inputs, rows), tf.gather(targets, rows)
            shares = real if self.training.class_weight == "none" else tf.gather(row_weights, rows)
            parts = architecture.unflatten(weights)
            with tf.GradientTape() as tape:
                tape.watch(parts)
                outputs = forward(
                    architecture, parts, x, self.training.dropout, keys + tf.cast(i, tf.uint32)
                ).outputs
                totals = tf.reduce_sum(self.loss(wanted, outputs) * shares, 1)
                means = totals / tf.maximum(counts, 1)
            # No network depends on another, so the gradient of the sum is each one's own.
            gradients = [tf.reshape(g, (self.stack, -1)) for g in tape.gradient(means, parts)]
            updated = self.optimiser.step(weights, tf.concat(gradients, 1), state, rates)

            def unless_idle(new: tf.Tensor, old: tf.Tensor) -> tf.Tensor:
                return tf.where(tf.reshape(counts > 0, [-1] + [1] * (len(old.shape) - 1)), new, old)

            weights, state = tf.nest.map_structure(unless_idle, updated, (weights, state))
            if architecture.outputs > 1:
                right = tf.argmax(outputs, 2, tf.int32) == tf.argmax(wanted, 2, tf.int32)
                hits += tf.reduce_sum(tf.cast(right, tf.float32) * real, 1)
            return i + 1, weights, state, losses + totals, hits

        start = (0, weights, list(state), tf.zeros(self.stack), tf.zeros(self.stack))
        return tf.while_loop(lambda i, *_: i < steps, step, start)[1:]
