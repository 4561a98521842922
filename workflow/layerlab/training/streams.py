"""A network's initial weights and batch orders, which depend on its seed alone."""

import itertools
import threading
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from layerlab.architecture import Architecture

Seed = tuple[int, int, int]  # the network's seed, the replicate's stream, the ensemble member
REPLAY_BLOCK = 128  # epochs
_global_seed = threading.Lock()


def initial_weights(
    architecture: Architecture, initializer: str, seed: Seed, replay: bool
) -> list[np.ndarray]:
    """One array for each of the architecture's shapes."""
    if replay and initializer == "glorot_uniform":
        with _global_seed:
            tf.random.set_seed(seed[0] + seed[1])
            bounds = [np.sqrt(6 / sum(shape)) for shape in architecture.kernels]
            kernels = [
                tf.random.uniform(shape, -bound, bound)
                for shape, bound in zip(architecture.kernels, bounds, strict=True)
            ]
    else:
        prototype = keras.initializers.get(initializer)
        seeds = np.random.default_rng([*seed, 0]).integers(2**31, size=len(architecture.kernels))
        seeded = "seed" in prototype.get_config()
        kernels = [
            (type(prototype)(seed=int(layer_seed)) if seeded else prototype)(shape)
            for shape, layer_seed in zip(architecture.kernels, seeds, strict=True)
        ]
    parts = [part for k in kernels for part in (k.numpy(), np.zeros(k.shape[1], np.float32))]
    if shapes := architecture.embedding_shapes:
        bound = 2 / np.sqrt(architecture.bins)
        kernel = np.random.default_rng([*seed, 3]).uniform(-bound, bound, shapes[0])
        parts += [kernel.astype(np.float32), np.zeros(shapes[1], np.float32)]
    return parts


def batch_orders(rows: np.ndarray, seed: Seed, replay: bool) -> Iterator[np.ndarray]:
    """The training rows in a new order for each epoch."""
    if not replay:
        random = np.random.default_rng([*seed, 1])
        yield from map(random.permutation, itertools.repeat(rows))
    # TensorFlow keeps this stream per process, so each block is drawn again from its start.
    for start in itertools.count(0, REPLAY_BLOCK):
        number = seed[0] + seed[1]
        positions = tf.range(len(rows), dtype=tf.int64)
        with _global_seed:
            tf.random.set_seed(number)
            draws = (
                tf.raw_ops.RandomShuffle(value=positions, seed=number, seed2=0 if number else 1)
                for _ in range(start + REPLAY_BLOCK)
            )
            block = [rows[draw.numpy()] for draw in itertools.islice(draws, start, None)]
        yield from block


def dropout_key(seed: Seed) -> int:
    return int(np.random.default_rng([*seed, 2]).integers(2**32))
