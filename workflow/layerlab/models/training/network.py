"""Train one network on every replicate of a study."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from layerlab.config.networks import Network
from layerlab.data.dimensions import Dimensions
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.models import metrics
from layerlab.models.architecture import resolve
from layerlab.models.runs import ModelRuns, NetworkFacts, padded
from layerlab.models.training import inspection
from layerlab.models.training.members import PreparedReplicate
from layerlab.models.training.stacks import Stack, train_stacks
from layerlab.models.tuning import Setting

TRAIN_SAMPLE = 2_000  # training rows on which the kept weights are scored
STATUSES = ("ok", "collapsed", "diverged")
LOSS_POWERS = {"mean_squared_error": 2, "mean_absolute_error": 1}  # of the target's unit


@dataclass(frozen=True)
class MemberOutcome:
    """One ensemble member on one replicate, without its weights."""

    history: dict[str, np.ndarray]
    kept_epoch: int
    setting: Setting
    diagnosis: inspection.Diagnosis
    test: np.ndarray
    train_sample: np.ndarray


def train_network(
    network: Network,
    table: Table,
    dimensions: Dimensions,
    replicates: Sequence[Replicate],
    threads: int = 1,
) -> ModelRuns:
    nominal, training = resolve(network, dimensions)
    prepared = [PreparedReplicate.on(table, replicate, training) for replicate in replicates]

    def predictions(one: PreparedReplicate, outputs: np.ndarray) -> list[np.ndarray]:
        """For the test rows, and the sample of training rows."""
        test, sample = np.split(outputs, [len(one.replicate.test)])
        return [
            *map(one.corrected(training, sample, table.y[_sample(one)]).predictions, (test, sample))
        ]

    def finish(stack: Stack) -> list[MemberOutcome]:
        rows = [np.concatenate([one.replicate.test, _sample(one)]) for one in stack.prepared]
        outputs = inspection.outputs(stack, rows)
        return [
            MemberOutcome(
                fit.history,
                fit.kept_epoch,
                fit.setting,
                diagnosis,
                *predictions(one, output),
            )
            for one, fit, diagnosis, output in zip(
                stack.prepared, stack.fits, inspection.diagnose(stack), outputs, strict=True
            )
        ]

    # Diverged replicates are full of NaN and overflow, which their status reports.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        trained = train_stacks(table, dimensions, prepared, nominal, training, finish, threads)
        size, power = training.ensemble, LOSS_POWERS.get(training.loss, 0)
        parts = [
            _replicate_run(
                table, one, trained[i * size : (i + 1) * size], _unit(one, table) ** power
            )
            for i, one in enumerate(prepared)
        ]
    facts = NetworkFacts(
        layers=nominal.layers,
        activations=network.activations,
        parameters=nominal.parameters * training.ensemble,
        settings=training,
    )
    return ModelRuns(
        facts,
        np.concatenate([part.predicted for part in parts]),
        {name: np.array([part.outcomes[name] for part in parts]) for name in parts[0].outcomes},
        {name: padded([part.history[name] for part in parts]) for name in parts[0].history},
        {name: np.array([part.evidence[name] for part in parts]) for name in parts[0].evidence},
    )


def _unit(prepared: PreparedReplicate, table: Table) -> float:
    """What an error of one in the network's output comes to; for logarithms, on a typical row."""
    scaling, y = prepared.scaling, table.y[prepared.replicate.train]
    return scaling.spread * (np.sqrt(((y + scaling.log.shift) ** 2).mean()) if scaling.log else 1)


def _sample(prepared: PreparedReplicate) -> np.ndarray:
    return inspection.spread_rows(prepared.replicate.train, TRAIN_SAMPLE)


def _replicate_run(
    table: Table, prepared: PreparedReplicate, members: list[MemberOutcome], unit: float
) -> ModelRuns:
    """Average an ensemble, which is as sound as its worst member. `unit` rescales the losses."""
    replicate, y = prepared.replicate, table.y
    worst = max(members, key=lambda member: STATUSES.index(member.diagnosis.status))
    predicted = np.mean([member.test for member in members], axis=0)
    status = worst.diagnosis.status if np.isfinite(predicted).all() else "diverged"
    if status == "diverged":
        # It must count in the mean, and never for less than knowing nothing.
        constant = table.task.constant(y[replicate.seen], len(predicted))
        losses = [metrics.score("loss", y[replicate.test], p) for p in (predicted, constant)]
        predicted = predicted if losses[1] < losses[0] < np.inf else constant

    history = {
        name: np.nanmean(padded([member.history[name] for member in members]), axis=0)
        * (unit if name.endswith("_loss") else 1)
        for name in worst.history
        if any(curve in name for curve in table.task.curves)
    }
    [(setting, _)] = Counter(member.setting for member in members).most_common(1)
    # Members may choose differently; the final model follows these rates under this setting.
    rates = [m.history["learning_rate"] * (setting.rate / m.setting.rate) for m in members]
    history["learning_rate"] = np.nanmean(padded(rates), axis=0)
    outcomes = {
        "status": status,
        "epochs": len(history["train_loss"]),
        "kept_epoch": round(np.mean([member.kept_epoch for member in members])),
        "learning_rate": setting.rate,
        "weight_decay": setting.decay,
    }
    if not table.classes:
        outcomes["target_scale"] = "log" if prepared.scaling.log else "linear"
    for name in ("train_loss", "validation_loss"):
        at_kept = [m.history[name][m.kept_epoch - 1] for m in members if name in m.history]
        outcomes[name] = unit * np.mean(at_kept) if at_kept else np.nan
    on_train = np.mean([member.train_sample for member in members], axis=0)
    outcomes["train_error"] = metrics.score("loss", y[_sample(prepared)], on_train)
    if "accuracy" in table.task.curves:
        outcomes["train_accuracy"] = metrics.score("accuracy", y[_sample(prepared)], on_train)
    arrays = {name: np.asarray(value) for name, value in outcomes.items()}
    return ModelRuns(None, predicted, arrays, history, worst.diagnosis.evidence)
