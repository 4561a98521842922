"""`learning_rate: auto`: the settings that a network tries, and how a replicate picks among them.

docs/training.md says on which tables these constants were chosen.
"""

import math
from dataclasses import dataclass

import numpy as np

from layerlab.config.schema import Training
from layerlab.models.architecture import Architecture

AVERAGED_PARTS = 4  # weights are averaged over about the last quarter of the steps
FALL = 0.003  # share of the loss; an average creeps down for ever, so less is no progress
SMALL_EPOCH = 30  # steps; in longer epochs, a decay per step has more steps to act on
RACE_STEPS = 500  # before which a slow start says nothing
RACE_EPOCHS = (4, 16)  # the earliest and latest start of the race
MIDDLE_RATE = 0.0085  # of a single trial
UNSCALED_STEPS = ("sgd", "adagrad", "adadelta", "ftrl")  # optimisers that need higher rates


@dataclass(frozen=True)
class Setting:
    rate: float
    decay: float


def settings(architecture: Architecture, training: Training, rows: int) -> list[Setting]:
    """The first is the one to beat. It suits a noisy table, where validation rows tell least."""
    if not training.tuned:
        return [Setting(float(training.learning_rate), float(training.weight_decay or 0))]
    scale = min(1, math.sqrt(64 / max(architecture.layers)))
    scale *= 10 if training.optimizer in UNSCALED_STEPS else 1
    shallow = max(0.5, 1 / math.sqrt(len(architecture.layers)))
    if training.weight_decay == "auto":
        decay = min(1, SMALL_EPOCH * int(training.batch_size) / (0.64 * rows))
        tried = [(0.003, decay), (0.02 * shallow, decay), (0.012 * shallow, decay / 10)]
    else:
        tried = [(rate, training.weight_decay or 0) for rate in (0.003, 0.001, 0.015 * shallow)]
    if training.trials == 1:
        tried = [(MIDDLE_RATE, tried[0][1] / (2 if training.weight_decay == "auto" else 1))]
    return [Setting(float(f"{rate * scale:.2g}"), float(f"{decay:.2g}")) for rate, decay in tried]


def patience(epochs_of_progress: np.ndarray) -> np.ndarray:
    """A network that was at its best after three epochs needs no twenty more to show it."""
    return 6 + epochs_of_progress // 4


def handicapped(losses: np.ndarray, validation_rows: np.ndarray) -> np.ndarray:
    """Members × settings. A challenger has to win by more than the luck of so few rows."""
    margins = np.outer(1 / np.sqrt(np.maximum(validation_rows, 1)), np.arange(losses.shape[1]) > 0)
    return np.where(np.isfinite(losses), losses * (1 + margins), np.inf)


def hopeless(so_far: list[np.ndarray], steps: int) -> np.ndarray:
    """From the handicapped losses after each epoch: the trials that would trail their member's
    leader even if they gained as much again as in the last half of their training."""
    now, half = so_far[-1], so_far[max(len(so_far) // 2 - 1, 0)]
    if len(so_far) < np.clip(RACE_STEPS / steps, *RACE_EPOCHS):
        return np.zeros(now.shape, bool)
    with np.errstate(invalid="ignore", divide="ignore"):
        return now * np.minimum(now / half, 1) > now.min(axis=1, keepdims=True)
