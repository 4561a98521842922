"""The compiled epoch of a stack, and its scoring. All networks of one frame share them."""

import itertools
from functools import cache
from typing import Any
from unittest import mock

import keras
import tensorflow as tf
from tensorflow.python.framework import ops

from layerlab.config.schema import Training
from layerlab.files import digest
from layerlab.models.architecture import unflatten
from layerlab.models.frames import Frame
from layerlab.models.training.forward import forward
from layerlab.models.training.optimiser import StackedOptimiser, Tensors

IN_THE_EPOCH = {"loss", "optimizer", "weight_decay", "clip_norm", "dropout", "class_weight"}


def program_for(
    frame: Frame, training: Training, rows: int, batch: int, options: dict[str, float]
) -> "Program":
    """`options` go to Keras's optimiser."""
    keys = training.model_dump(include=IN_THE_EPOCH)
    keys |= {"weight_decay": 0.0} if training.tuned else {"learning_rate": 1.0}
    return _program(frame, Training(**keys).model_dump_json(), rows, batch, *options.items())


@cache
def _program(
    frame: Frame, settings: str, rows: int, batch: int, *options: tuple[str, float]
) -> "Program":
    key = digest(repr(frame), settings, rows, batch, options)
    # TensorFlow numbers functions as it traces them, and XLA's cache goes by those names.
    with mock.patch.object(ops, "uid", itertools.count(int(key[:12], 16)).__next__):
        return Program(key, frame, Training.model_validate_json(settings), rows, batch, options)


class Program:
    """For members whose tables of `rows` lie end to end, before one row that pads short batches."""

    def __init__(
        self, key: str, frame: Frame, training: Training, rows: int, batch: int, options: Any
    ) -> None:
        self.key, self.frame, self.training = key, frame, training
        architecture, stack = frame.architecture, frame.stack
        self.padding, self.batch, self.most_steps = stack * rows, batch, -(-rows // batch)
        self.loss = keras.losses.get(training.loss)
        self.optimiser = StackedOptimiser(architecture, training, stack, dict(options))

        weights, each = tf.TensorSpec((stack, architecture.parameters)), tf.TensorSpec((stack,))
        widths = (architecture.inputs,), (architecture.outputs,), ()
        data = [tf.TensorSpec((self.padding + 1, *width)) for width in widths]
        data.append(tf.TensorSpec(frame.wiring(architecture).shape))
        order = tf.TensorSpec((self.most_steps, stack, batch), tf.int32)
        steps, keys = tf.TensorSpec((), tf.int32), tf.TensorSpec((stack,), tf.uint32)
        self.epoch = _traced(
            self._epoch, True, weights, self.optimiser.state, data, order, steps, each, each, keys
        )
        # Scoring runs too few operations to repay compiling them.
        scored = tf.TensorSpec((stack, None), tf.int32)
        self.score = _traced(self._score, False, weights, data, scored)

    def _score(self, weights: tf.Tensor, data: list[tf.Tensor], rows: tf.Tensor) -> list[tf.Tensor]:
        """Each row's loss, whether its class was hit, and that class."""
        architecture, (*tables, wiring) = self.frame.architecture, data
        x, wanted, row_weights = (tf.gather(table, rows) for table in tables)
        outputs = forward(architecture, architecture.unflatten(weights), x, wiring).outputs
        labels = tf.argmax(wanted, 2)
        return [self.loss(wanted, outputs) * row_weights, tf.argmax(outputs, 2) == labels, labels]

    def _epoch(
        self,
        weights: tf.Tensor,
        state: list[tf.Tensor],
        data: list[tf.Tensor],
        order: tf.Tensor,  # steps × stack × batch
        steps: tf.Tensor,
        rates: tf.Tensor,
        decays: tf.Tensor,
        keys: tf.Tensor,
    ) -> Any:
        """The losses, hits and weights, each summed over the rows; then new weights and state."""
        architecture, stack, training = self.frame.architecture, self.frame.stack, self.training
        inputs, targets, row_weights, wiring = data
        flat = self.optimiser.flat

        def step(
            i: tf.Tensor,
            losses: tf.Tensor,
            hits: tf.Tensor,
            summed: Tensors,
            weights: Tensors,
            state: Any,
        ) -> Any:
            rows = order[i]
            real = tf.cast(rows < self.padding, tf.float32)
            counts = tf.reduce_sum(real, 1)
            x, wanted = tf.gather(inputs, rows), tf.gather(targets, rows)
            shares = real if training.class_weight == "none" else tf.gather(row_weights, rows)
            parts = architecture.unflatten(weights[0]) if flat else weights
            noise = keys + tf.cast(i, tf.uint32)
            with tf.GradientTape() as tape:
                tape.watch(parts)
                run = forward(architecture, parts, x, wiring, training.dropout, noise)
                totals = tf.reduce_sum(self.loss(wanted, run.outputs) * shares, 1)
                means = totals / tf.maximum(counts, 1)
            # No network depends on another, so the gradient of the sum is each one's own.
            gradients = tape.gradient(means, parts)
            kept = 1 - rates * decays
            decayed = [w * _each(kept, w) for w in weights] if training.tuned else weights
            gradients = [_flat(gradients)] if flat else gradients
            updated = self.optimiser.step(decayed, gradients, state, rates)

            def unless_idle(new: tf.Tensor, old: tf.Tensor) -> tf.Tensor:
                return tf.where(_each(counts > 0, old), new, old)

            weights, state = tf.nest.map_structure(unless_idle, updated, (weights, state))
            if architecture.outputs > 1:
                right = tf.argmax(run.sums[-1], 2, tf.int32) == tf.argmax(wanted, 2, tf.int32)
                hits += tf.reduce_sum(tf.cast(right, tf.float32) * real, 1)
            summed = [s + w * _each(counts, w) for s, w in zip(summed, weights, strict=False)]
            return i + 1, losses + totals, hits, summed, weights, state

        pieces = unflatten(weights, self.optimiser.shapes)
        summed = [*map(tf.zeros_like, pieces)] if training.tuned else []
        start = (0, tf.zeros(stack), tf.zeros(stack), summed, pieces, list(state))
        _, losses, hits, summed, pieces, state = tf.while_loop(lambda i, *_: i < steps, step, start)
        return [losses, hits, _flat(summed or [losses]), _flat(pieces), *state]


def _each(values: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """A value for each member, shaped to go with a tensor of the stack."""
    return tf.reshape(values, [-1] + [1] * (len(like.shape) - 1))


def _flat(parts: Tensors) -> tf.Tensor:
    return tf.concat([tf.reshape(part, (part.shape[0], -1)) for part in parts], 1)


def _traced(function: Any, compiled: bool, *arguments: Any) -> Any:
    """It takes flat tensors, as checking their structure would take longer than a small epoch."""
    traced = tf.function(function, jit_compile=compiled, autograph=False)
    concrete = traced.get_concrete_function(*arguments)
    return lambda *tensors: concrete._call_flat([*tensors], concrete.captured_inputs)
