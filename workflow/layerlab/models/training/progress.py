"""What happens between epochs to each trial: its rate, its average, and when it stops.

A trial is one member of a stack under one of its settings. Arrays have a place for each, member by
member.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from layerlab.config.schema import Training
from layerlab.models import tuning
from layerlab.models.tuning import Setting

PLATEAU_EPOCHS = 5
PLATEAU_FACTOR = 0.5


@dataclass(frozen=True)
class TrainedMember:
    """One trained network: its best trial."""

    weights: np.ndarray  # flat
    history: dict[str, np.ndarray]  # per epoch run
    kept_epoch: int  # from 1: the epoch that `weights` come from
    finite: bool
    setting: Setting


@dataclass(frozen=True)
class Validation:
    """Per member."""

    rows: np.ndarray
    least_loss: np.ndarray


class Progress:
    def __init__(
        self,
        training: Training,
        settings: Sequence[Setting],
        weights: np.ndarray,
        validation: Validation,
        steps: int,
        rates: np.ndarray | None,
    ) -> None:
        """`weights` are per member, and `steps` per epoch."""
        self.validation, self.steps = validation, steps
        self.training, self.settings, self.fixed_rates = training, settings, rates
        self.limit = training.epochs if rates is None else len(rates)
        self.tuned = training.tuned
        self.epoch, self.members = 0, len(weights)
        self.member, self.setting = np.divmod(
            np.arange(len(weights) * len(settings)), len(settings)
        )
        trials = len(self.member)
        self.active, self.finite = np.ones((2, trials), bool)
        self.kept_weights = weights[self.member]
        self.average = weights[self.member if self.tuned else self.member[:0]]
        self.kept_epoch, self.last_epoch, self.stalled = np.zeros((3, trials), int)
        self.best_loss, self.kept_loss, self.mark = np.full((3, trials), np.inf)
        self.factor = np.ones(trials)
        self.first_rates = np.array([setting.rate for setting in settings])[self.setting]
        self.decays = np.array([setting.decay for setting in settings], np.float32)[self.setting]
        self.standings: list[np.ndarray] = []
        self.history: list[dict[str, np.ndarray]] = []

    def rates(self) -> np.ndarray:
        rate = self.first_rates
        if self.fixed_rates is not None:
            rate = self.fixed_rates[self.epoch]
        elif self.training.schedule == "cosine":
            rate = rate * ((1 + np.cos(np.pi * self.epoch / self.limit)) / 2)
        return np.asarray(rate * self.factor, np.float32)

    def add_to_average(self, trials: np.ndarray, epoch_means: np.ndarray) -> None:
        share = np.float32(min(1, tuning.AVERAGED_PARTS / (self.epoch + 1)))
        self.average[trials] += share * (epoch_means - self.average[trials])

    def record(
        self, trials: np.ndarray, scores: dict[str, np.ndarray], weights: np.ndarray
    ) -> None:
        """One epoch of these trials, which include all that are active."""
        line = {name: np.full(len(self.member), np.nan) for name in scores}
        for name, values in scores.items():
            line[name][trials] = values
        self.history.append({**line, "learning_rate": self.rates()})
        self.epoch += 1
        self.last_epoch[self.active] = self.epoch
        sound = np.isfinite(line["train_loss"])
        sound[trials] &= np.isfinite(weights).all(axis=1)
        self.finite &= sound | ~self.active
        self.active &= sound

        keep = self.active.copy()
        if (loss := line.get("validation_loss")) is not None:
            loss = loss - self.validation.least_loss[self.member]
            improved = self.active & (loss < self.best_loss)
            self.best_loss[improved] = loss[improved]
            fell = improved
            if self.tuned:
                fell = self.active & (loss * (1 + tuning.FALL) < self.mark)
            self.mark[fell], self.stalled = loss[fell], np.where(fell, 0, self.stalled + 1)
            if self.training.schedule == "plateau":
                self.factor[~fell & (self.stalled % PLATEAU_EPOCHS == 0)] *= PLATEAU_FACTOR
            if (patience := self.training.patience) is not None:
                if self.tuned:
                    patience = np.minimum(patience, tuning.patience(self.epoch - self.stalled))
                self.active &= self.stalled < patience
                keep = improved if self.training.restore_best else keep
            self.kept_loss[keep] = loss[keep]
            if len(self.settings) > 1:
                self.standings.append(self._standing())
                self.active &= ~tuning.hopeless(self.standings, self.steps).ravel()
        self.kept_weights[keep], self.kept_epoch[keep] = weights[keep[trials]], self.epoch
        self.active &= self.epoch < self.limit

    def _standing(self) -> np.ndarray:
        losses = np.where(self.finite, self.kept_loss, np.inf).reshape(self.members, -1)
        return tuning.handicapped(losses, self.validation.rows)

    def best_trials(self) -> list[TrainedMember]:
        curves = {name: np.array([line[name] for line in self.history]) for name in self.history[0]}
        winners = np.arange(self.members) * len(self.settings) + self._standing().argmin(axis=1)
        return [
            TrainedMember(
                self.kept_weights[trial].copy(),
                {name: values[: self.last_epoch[trial], trial] for name, values in curves.items()},
                int(self.kept_epoch[trial]),
                bool(self.finite[trial] and self.kept_epoch[trial]),
                self.settings[self.setting[trial]],
            )
            for trial in winners
        ]
