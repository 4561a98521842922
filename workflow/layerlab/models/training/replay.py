"""Random numbers and rounding exactly as Keras 2.7 had them, to repeat a published run."""

import itertools
import threading
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

BLOCK = 128  # epochs
# Keras 2 rounded these before taking 1 - beta, which is enough to move an early stop.
ADAM_BETAS = {"beta_1": float(np.float32(0.9)), "beta_2": float(np.float32(0.999))}
_global_seed = threading.Lock()


def glorot_uniform(shapes: list[tuple[int, int]], seed: int) -> list[tf.Tensor]:
    with _global_seed:
        tf.random.set_seed(seed)
        bounds = [np.sqrt(6 / sum(shape)) for shape in shapes]
        return [tf.random.uniform(shape, -b, b) for shape, b in zip(shapes, bounds, strict=True)]


def batch_orders(rows: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    # TensorFlow keeps this stream per process, so each block is drawn again from its start.
    for start in itertools.count(0, BLOCK):
        positions = tf.range(len(rows), dtype=tf.int64)
        with _global_seed:
            tf.random.set_seed(seed)
            draws = (
                tf.raw_ops.RandomShuffle(value=positions, seed=seed, seed2=0 if seed else 1)
                for _ in range(start + BLOCK)
            )
            block = [rows[draw.numpy()] for draw in itertools.islice(draws, start, None)]
        yield from block
