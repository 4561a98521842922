"""What happens between epochs, for each network of a stack: its rate, and when it stops."""

from dataclasses import dataclass

import numpy as np

from layerlab.config.schema import Training

PLATEAU_EPOCHS = 5
PLATEAU_FACTOR = 0.5


@dataclass(frozen=True)
class TrainedMember:
    """One trained network."""

    weights: np.ndarray  # flat
    history: dict[str, np.ndarray]  # per epoch run
    kept_epoch: int  # from 1: the epoch that `weights` come from
    finite: bool


class Progress:
    def __init__(
        self, training: Training, weights: np.ndarray, members: int, rates: np.ndarray | None
    ) -> None:
        stack = len(weights)
        self.training, self.members, self.fixed_rates = training, members, rates
        self.limit = training.epochs if rates is None else len(rates)
        self.epoch = 0
        self.active = np.arange(stack) < members
        self.finite = np.ones(stack, bool)
        self.kept_weights = weights.copy()
        self.kept_epoch, self.last_epoch, self.stalled = np.zeros((3, stack), int)
        self.best_loss = np.full(stack, np.inf)
        self.factor = np.ones(stack)
        self.history: list[dict[str, np.ndarray]] = []

    def rates(self) -> np.ndarray:
        rate = self.training.learning_rate
        if self.fixed_rates is not None:
            rate = self.fixed_rates[self.epoch]
        elif self.training.schedule == "cosine":
            rate *= (1 + np.cos(np.pi * self.epoch / self.limit)) / 2
        return np.asarray(rate * self.factor, np.float32)

    def record(self, scores: dict[str, np.ndarray], weights: np.ndarray) -> None:
        self.history.append({**scores, "learning_rate": self.rates()})
        self.epoch += 1
        self.last_epoch[self.active] = self.epoch
        sound = np.isfinite(scores["train_loss"]) & np.isfinite(weights).all(axis=1)
        self.finite &= sound | ~self.active
        self.active &= sound

        keep = self.active.copy()
        if (loss := scores.get("validation_loss")) is not None:
            improved = self.active & (loss < self.best_loss)
            self.best_loss[improved] = loss[improved]
            self.stalled = np.where(improved, 0, self.stalled + 1)
            if self.training.schedule == "plateau":
                self.factor[~improved & (self.stalled % PLATEAU_EPOCHS == 0)] *= PLATEAU_FACTOR
            if self.training.patience is not None:
                self.active &= self.stalled < self.training.patience
                keep = improved if self.training.restore_best else keep
        self.kept_weights[keep], self.kept_epoch[keep] = weights[keep], self.epoch
        self.active &= self.epoch < self.limit

    def fits(self) -> list[TrainedMember]:
        curves = {name: np.array([row[name] for row in self.history]) for name in self.history[0]}
        return [
            TrainedMember(
                self.kept_weights[slot],
                {name: values[: self.last_epoch[slot], slot] for name, values in curves.items()},
                int(self.kept_epoch[slot]),
                bool(self.finite[slot] and self.kept_epoch[slot]),
            )
            for slot in range(self.members)
        ]
