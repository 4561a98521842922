"""Keras's optimisers as pure functions over a stack, each network with a state of its own."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras.src.optimizers.base_optimizer import BaseOptimizer

from layerlab.config.schema import Training
from layerlab.models.architecture import Architecture
from layerlab.models.frames import PER_TENSOR

# Fewer weights go as one flat vector, which compiles faster. More would overflow the processor's
# cache, and go kernel by kernel.
FLAT_WEIGHTS = 120_000
Tensors = list[tf.Tensor]


class _Stateless(keras.optimizers.Optimizer):  # type: ignore[misc]
    """Keras's backend-neutral methods, in place of those that tie it to tf.distribute."""

    assign = BaseOptimizer.assign
    assign_add = BaseOptimizer.assign_add
    assign_sub = BaseOptimizer.assign_sub
    stateless_apply = BaseOptimizer.stateless_apply
    add_variable_from_reference = BaseOptimizer.add_variable_from_reference
    _apply_weight_decay = BaseOptimizer._apply_weight_decay
    _backend_update_step = BaseOptimizer._backend_update_step
    _var_key = BaseOptimizer._var_key


class StackedOptimiser:
    def __init__(
        self, architecture: Architecture, training: Training, stack: int, further: dict[str, float]
    ) -> None:
        kind = type(keras.optimizers.get(training.optimizer))
        # A tuned network's decay differs from trial to trial, and is the engine's to apply.
        decay = 0.0 if training.tuned else training.weight_decay
        options = {"weight_decay": decay, "global_clipnorm": training.clip_norm}
        if not decay and training.optimizer != "adamw":
            del options["weight_decay"]  # decay by zero would still be computed
        self.keras = type(kind.__name__, (kind, _Stateless), {})(
            **{option: value for option, value in options.items() if value is not None}, **further
        )
        self.flat = training.optimizer not in PER_TENSOR
        self.flat &= stack * architecture.parameters < FLAT_WEIGHTS
        self.shapes = [(architecture.parameters,)] if self.flat else architecture.shapes
        self.keras.build([keras.Variable(np.zeros(shape, np.float32)) for shape in self.shapes])
        self.rate_slot = [v is self.keras._learning_rate for v in self.keras.variables].index(True)
        self.initial_state = [np.asarray(value.numpy()) for value in self.keras.variables]
        pieces = [tf.TensorSpec((stack, *shape)) for shape in self.shapes]
        self.state = [tf.TensorSpec((stack, *one.shape), one.dtype) for one in self.initial_state]
        # Traced here, as under XLA `vectorized_map` would start AutoGraph, which is slow.
        self.step = tf.function(self._step, autograph=False).get_concrete_function(
            pieces, pieces, self.state, tf.TensorSpec((stack,))
        )

    def _step(self, weights: Tensors, gradients: Tensors, state: Tensors, rates: tf.Tensor) -> Any:
        """New weights and state. Every tensor has the stack as its first axis."""
        state = [rates if slot == self.rate_slot else value for slot, value in enumerate(state)]
        return tf.vectorized_map(
            lambda one: self.keras.stateless_apply(*one),
            (state, gradients, weights),
            fallback_to_while_loop=False,
        )
