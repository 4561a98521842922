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
from layerlab.models.training.progress import Progress, TrainedMember, Validation
from layerlab.models.tuning import Setting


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


@dataclass(frozen=True)
class _Rows:
    """What the members of one `fit` train on."""

    data: list[tf.Tensor]  # inputs, targets and row weights
    scored: dict[str, np.ndarray]  # members × positions in `data`
    sizes: np.ndarray  # per member, its training rows
    keys: np.ndarray  # per member, for dropout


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
        self.tuned = training.tuned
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
        self,
        members: Sequence[Member],
        settings: Sequence[Setting],
        rates: np.ndarray | None = None,
    ) -> list[TrainedMember]:
        """Each member is tried under every setting. `rates`, one per epoch, take the place of the
        schedule and the epoch limit."""
        scored = {part: [member.scored[part] for member in members] for part in members[0].scored}
        rows = _Rows(
            self._stacked_rows(members),
            {part: self._indices(chosen) for part, chosen in scored.items()},
            np.array([len(member.train) for member in members]),
            np.array([member.dropout_key for member in members], np.uint32),
        )
        judges = [member.targets[member.scored.get("validation", [])] for member in members]
        # Tuning compares losses by their ratios, so it needs the loss of a perfect network.
        perfect = [np.mean(self.loss(y, y)) if self.tuned and len(y) else 0 for y in judges]
        validation = Validation(np.array([*map(len, judges)]), np.array(perfect))
        weights = np.stack([member.weights for member in members])
        progress = Progress(self.training, settings, weights, validation, self.steps, rates)
        # Trials fill as few stacks as they can, which all run the one compiled epoch.
        trials = np.arange(len(progress.member))
        fresh = [np.repeat(value[None], len(trials), 0) for value in self.optimiser.initial_state]
        stacks = self._seated([progress.kept_weights, *fresh])

        while progress.active.any():
            if (staying := progress.active[trials]).sum() <= (len(stacks) - 1) * self.stack:
                joined = (np.concatenate(part)[: len(trials)] for part in zip(*stacks, strict=True))
                trials, stacks = trials[staying], self._seated([part[staying] for part in joined])
            training = np.bincount(progress.member, progress.active)
            orders = [
                next(member.orders) if on else member.train[:0]
                for member, on in zip(members, training, strict=True)
            ]
            order = self._indices(orders, self.steps * self.batch)
            lines = [
                self._advance(stack, trials[start : start + self.stack], order, rows, progress)
                for stack, start in zip(stacks, range(0, len(trials), self.stack), strict=True)
            ]
            line = {n: np.concatenate([one[n] for one in lines])[: len(trials)] for n in lines[0]}
            weights = line.pop("weights")
            progress.record(trials, line, weights)
        return progress.best_trials()

    def _advance(
        self,
        stack: list[tf.Tensor],
        trials: np.ndarray,
        order: np.ndarray,
        rows: _Rows,
        progress: Progress,
    ) -> dict[str, np.ndarray]:
        """Train a stack in place for an epoch. Returns its scores, and the weights scored."""
        seats = np.resize(trials, self.stack)  # spare seats repeat a trial, and stay idle
        member, busy = progress.member[seats], progress.active[seats]
        busy[len(trials) :] = False
        order = np.where(busy[:, None], order[member], np.int32(self.stack * self.rows))
        weights, state, losses, hits, mean = self._epoch(
            stack[0],
            stack[1:],
            *rows.data,
            order.reshape(self.stack, self.steps, self.batch).swapaxes(0, 1),
            np.array(-(-(rows.sizes[member] * busy).max() // self.batch), np.int32),
            progress.rates()[seats],
            progress.decays[seats],
            rows.keys[member] + np.uint32(progress.epoch * self.steps % 2**32),
        )
        stack[:] = weights, *state
        if self.tuned:
            progress.add_to_average(trials, mean.numpy()[: len(trials)])
            weights = tf.constant(progress.average[seats])
        totals = {"train_loss": losses, "train_accuracy": hits}
        line = {name: total.numpy() / rows.sizes[member] for name, total in totals.items()}
        for part, indices in rows.scored.items():
            line |= self._scores(part, weights, rows.data, indices[member])
        return {**line, "weights": weights.numpy()}

    def _seated(self, parts: list[np.ndarray]) -> list[list[tf.Tensor]]:
        """From the trials' weights and optimiser state to those of whole stacks."""
        trials = np.arange(len(parts[0]))
        return [
            [
                tf.constant(part[np.resize(trials[start : start + self.stack], self.stack)])
                for part in parts
            ]
            for start in trials[:: self.stack]
        ]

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
        shape = (len(rows), length or max(map(len, rows)))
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
        decays: tf.Tensor,
        keys: tf.Tensor,
    ) -> Any:
        architecture = self.architecture

        def step(
            i: tf.Tensor,
            weights: tf.Tensor,
            state: Any,
            losses: tf.Tensor,
            hits: tf.Tensor,
            mean: tf.Tensor,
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
            decayed = weights * (1 - rates * decays)[:, None] if self.tuned else weights
            updated = self.optimiser.step(decayed, tf.concat(gradients, 1), state, rates)

            def unless_idle(new: tf.Tensor, old: tf.Tensor) -> tf.Tensor:
                return tf.where(tf.reshape(counts > 0, [-1] + [1] * (len(old.shape) - 1)), new, old)

            weights, state = tf.nest.map_structure(unless_idle, updated, (weights, state))
            if architecture.outputs > 1:
                right = tf.argmax(outputs, 2, tf.int32) == tf.argmax(wanted, 2, tf.int32)
                hits += tf.reduce_sum(tf.cast(right, tf.float32) * real, 1)
            if self.tuned:  # each step counts by its rows
                mean += weights * (counts / sizes)[:, None]
            return i + 1, weights, state, losses + totals, hits, mean

        sizes = tf.maximum(
            tf.reduce_sum(tf.cast(order < self.stack * self.rows, tf.float32), (0, 2)), 1
        )
        mean = tf.zeros_like(weights) if self.tuned else tf.zeros(())
        start = (0, weights, list(state), tf.zeros(self.stack), tf.zeros(self.stack), mean)
        return tf.while_loop(lambda i, *_: i < steps, step, start)[1:]
