"""A network's initial weights and batch orders, which depend on its seed alone."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import keras
import numpy as np

from layerlab.data.splits import Replicate
from layerlab.models.architecture import Architecture
from layerlab.models.training import replay


@dataclass(frozen=True)
class Stream:
    seed: int
    replicate: Replicate
    member: int = 0  # of the ensemble

    def _random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.replicate.stream, self.member, purpose])

    def initial_weights(self, architecture: Architecture, initializer: str) -> list[np.ndarray]:
        """One array for each of the architecture's shapes, but its input scales."""
        if self.replicate.replayed and initializer == "glorot_uniform":
            kernels = replay.glorot_uniform(architecture.kernels, self.seed + self.replicate.stream)
        else:
            prototype = keras.initializers.get(initializer)
            seeds = self._random(0).integers(2**31, size=len(architecture.kernels))
            seeded = "seed" in prototype.get_config()
            kernels = [
                (type(prototype)(seed=int(layer_seed)) if seeded else prototype)(shape)
                for shape, layer_seed in zip(architecture.kernels, seeds, strict=True)
            ]
        parts = [part for k in kernels for part in (k.numpy(), np.zeros(k.shape[1], np.float32))]
        if shapes := architecture.embedding_shapes:
            bound = 2 / np.sqrt(architecture.bins)
            kernel = self._random(3).uniform(-bound, bound, shapes[0])
            parts += [kernel.astype(np.float32), np.zeros(shapes[1], np.float32)]
        return parts

    def batch_orders(self) -> Iterator[np.ndarray]:
        """The training rows in a new order for each epoch."""
        if self.replicate.replayed:
            return replay.batch_orders(self.replicate.train, self.seed + self.replicate.stream)
        return map(self._random(1).permutation, itertools.repeat(self.replicate.train))

    def dropout_key(self) -> int:
        return int(self._random(2).integers(2**32))

    def optimiser_options(self, optimizer: str) -> dict[str, float]:
        return replay.ADAM_BETAS if self.replicate.replayed and optimizer == "adam" else {}
