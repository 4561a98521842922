"""The forward pass of a stack of networks that share one architecture."""

from dataclasses import dataclass

import keras
import tensorflow as tf

from layerlab.models.architecture import EMBEDDED_GAIN, Architecture

# Below this many multiplications, calling a matrix routine costs more than the product.
TINY_PRODUCT = 512
SCORED_VALUES = 1 << 19


@dataclass(frozen=True)
class Pass:
    """Per layer, stack × rows × units."""

    sums: list[tf.Tensor]  # before the activation
    activated: list[tf.Tensor]
    passed_on: list[tf.Tensor]  # the embedded inputs, then each layer's output

    @property
    def outputs(self) -> tf.Tensor:
        return self.activated[-1]


def row_blocks(architecture: Architecture, stack: int, rows: int) -> list[slice]:
    """So many rows at a time that a stack's activations stay small."""
    block = max(1, SCORED_VALUES // (stack * architecture.widest))
    return [slice(start, start + block) for start in range(0, rows, block)]


def forward(
    architecture: Architecture,
    parts: list[tf.Tensor],
    inputs: tf.Tensor,
    wiring: tf.Tensor | None = None,
    dropout: float = 0.0,
    keys: tf.Tensor | None = None,
) -> Pass:
    """`inputs` is stack × rows × inputs, and `wiring` a `Frame`'s. Dropout needs `keys`, one per
    network and step."""
    result = Pass([], [], [_embedded(architecture, parts, inputs)])
    for layer, name in enumerate(architecture.activations):
        below = result.passed_on[-1]
        sums = _product(below, parts[2 * layer]) + parts[2 * layer + 1][:, None]
        values = activated = keras.activations.get(name)(sums)
        if dropout and layer < len(architecture.layers):
            values *= tf.cast(_noise(keys, layer, values.shape) >= dropout, tf.float32)
            values *= 1 / (1 - dropout)
        if wiring is not None and layer < wiring.shape[0]:
            values *= wiring[layer, 0]
            values = values + below * wiring[layer, 1] if layer else values
        result.sums.append(sums)
        result.activated.append(activated)
        result.passed_on.append(values + below if architecture.skips(layer) else values)
    return result


def _embedded(architecture: Architecture, parts: list[tf.Tensor], inputs: tf.Tensor) -> tf.Tensor:
    """Spread each number over its bins (1 for those it has passed, a share for the one it is in),
    and pass those through a small ReLU layer of its own (Gorishniy et al., 2022)."""
    scales = architecture.input_scales(parts)[:, None] if architecture.input_scale else None
    scaled = inputs if scales is None else inputs * scales
    if not architecture.embedding_shapes:
        return scaled
    numbers, (kernels, biases) = architecture.numbers, parts[-2:]
    positions = tf.transpose(inputs[:, :, :numbers], (0, 2, 1))[..., None]
    filled = tf.clip_by_value(positions - tf.range(architecture.bins, dtype=inputs.dtype), 0, 1)
    units = EMBEDDED_GAIN * tf.nn.relu(tf.matmul(filled - 0.5, kernels) + biases[:, :, None])
    if scales is not None:
        units *= scales[:, 0, :numbers, None, None]
    shape = (tf.shape(inputs)[0], tf.shape(inputs)[1], numbers * architecture.embedded_units)
    embedded = tf.reshape(tf.transpose(units, (0, 2, 1, 3)), shape)
    return tf.concat([embedded, scaled[:, :, numbers:]], 2)


def _product(values: tf.Tensor, kernels: tf.Tensor) -> tf.Tensor:
    rows = values.shape[1]
    if rows is not None and rows * kernels.shape[1] * kernels.shape[2] <= TINY_PRODUCT:
        return tf.reduce_sum(values[:, :, :, None] * kernels[:, None], axis=2)
    return tf.matmul(values, kernels)


def _noise(keys: tf.Tensor, layer: int, shape: tf.TensorShape) -> tf.Tensor:
    """Uniform numbers that depend on a network's own key, not on its place in the stack.

    TensorFlow's generators take one seed per tensor, so this hashes a counter instead, with
    the multipliers of MurmurHash3's finaliser.
    """

    def mixed(bits: tf.Tensor) -> tf.Tensor:
        for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
            bits ^= tf.bitwise.right_shift(bits, tf.constant(shift, tf.uint32))
            bits *= tf.constant(multiplier, tf.uint32)
        return bits

    # A unit's number does not depend on the layer's width, which a frame may pad.
    rows, units = (tf.cast(tf.range(size), tf.uint32) for size in shape[1:])
    counter = mixed(rows)[:, None] + units
    start = mixed(mixed(keys) + tf.constant(layer, tf.uint32))
    bits = tf.bitwise.right_shift(mixed(start[:, None, None] + counter), tf.constant(8, tf.uint32))
    return tf.cast(tf.bitcast(bits, tf.int32), tf.float32) * 2.0**-24
