"""Train a network on all rows."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from layerlab import limits
from layerlab.config.networks import Network
from layerlab.config.schema import Training
from layerlab.config.table import Reading
from layerlab.data.dimensions import Dimensions
from layerlab.data.table import Table
from layerlab.export.describing import all_rows, described
from layerlab.export.facts import FinalNetwork
from layerlab.export.graphs import network_graph
from layerlab.export.importance import diagram
from layerlab.export.keras_model import keras_model
from layerlab.files import replacing, write_bytes
from layerlab.models.architecture import Architecture, resolve
from layerlab.models.runs import ModelRuns
from layerlab.models.training.forward import forward
from layerlab.models.training.inspection import diagnose, spread_rows
from layerlab.models.training.members import PreparedReplicate
from layerlab.models.training.network import TRAIN_SAMPLE
from layerlab.models.training.stacks import Stack, train_stacks
from layerlab.models.tuning import Setting
from layerlab.predict.description import Description

ATTEMPTS = 5  # initial weights tried, while the network fails
MORE_MEMBERS, MOST_MEMBERS = 3, 10  # times its replicates' members, and in all


@dataclass(frozen=True)
class Final:
    description: Description
    prepared: PreparedReplicate
    architecture: Architecture
    weights: np.ndarray  # ensemble members × parameters

    def save(self, graph: Path, description: Path) -> None:
        write_bytes(graph, network_graph(self.architecture, self.weights))
        self.description.save(description)

    def save_keras(self, path: Path) -> None:
        with replacing(path) as scratch:
            keras_model(self.architecture, self.weights).save(scratch)

    def facts(self, table: Table) -> FinalNetwork:
        trained = {
            k: v for k, v in self.description.network.items() if k in FinalNetwork.model_fields
        }
        drawn = diagram(table, self.prepared, self.architecture, self.weights[0])
        return FinalNetwork(**trained, diagram=drawn)


def enlarged(network: Network, runs: ModelRuns) -> Network:
    """For the winner. Averaging more starts only lowers the error, and makes it dependable."""
    assert runs.network
    times = min(MORE_MEMBERS, max(1, limits.PARAMETERS // 4 // runs.network.parameters))
    own = network.training.ensemble
    members = max(own, min(times * own, MOST_MEMBERS))
    training = network.training.model_copy(update={"ensemble": members})
    return replace(network, layers=runs.network.layers, budget=None, training=training)


def final_model(
    network: Network,
    reading: Reading,
    table: Table,
    units: np.ndarray,
    runs: ModelRuns,
    threads: int,
) -> Final:
    dimensions, (setting, rates, scale) = Dimensions.of(table), typical_schedule(runs)
    architecture, training = resolve(network, dimensions)
    training = training.model_copy(update={"target_scale": scale})
    prepared = PreparedReplicate.on(table, all_rows(table, units), training)
    weights, status = refit(
        table, dimensions, prepared, architecture, training, (setting, rates), threads
    )
    if prepared.scaling.log:
        sample = spread_rows(prepared.replicate.train, TRAIN_SAMPLE)
        inputs = prepared.preparation.apply(table.values[sample])[None]
        each = (architecture.unflatten(member[None]) for member in weights)
        outputs = np.mean([forward(architecture, parts, inputs).outputs[0] for parts in each], 0)
        prepared = prepared.corrected(training, outputs, table.y[sample])

    assert runs.network
    size = {"parameters": architecture.parameters * training.ensemble, "settings": training}
    facts = {"kind": "network", **runs.network.model_copy(update=size).model_dump()}
    facts |= {"epochs": len(rates), "status": status, "target_scale": scale}
    facts |= {"learning_rate": float(setting.rate), "weight_decay": float(setting.decay)}
    description = described(facts, table, reading, prepared.preparation, prepared.scaling)
    return Final(description, prepared, architecture, weights)


def typical_schedule(runs: ModelRuns) -> tuple[Setting, np.ndarray, str]:
    """No rows are left to tune or stop on. So take the target's scale and the setting that most
    working replicates chose, and follow their median rates and length."""
    worked = runs.outcomes["status"] == "ok"
    worked |= not worked.any()
    logged = runs.outcomes.get("target_scale", np.full(len(worked), "")) == "log"
    log = logged[worked].mean() > 0.5
    worked &= logged == log
    setting, chosen = max(runs.chosen, key=lambda choice: (choice[1] & worked).sum())
    epochs = max(1, int(np.median(runs.outcomes["kept_epoch"][chosen & worked])))
    rates = np.nanmedian(runs.history["learning_rate"][chosen & worked, :epochs], axis=0)
    return setting, rates, "log" if log else "linear"


def refit(
    table: Table,
    dimensions: Dimensions,
    prepared: PreparedReplicate,
    architecture: Architecture,
    training: Training,
    schedule: tuple[Setting, np.ndarray],
    threads: int,
) -> tuple[np.ndarray, str]:
    """Ensemble members × parameters, and their status."""

    def finish(stack: Stack) -> list[tuple[np.ndarray, str]]:
        return [(f.weights, d.status) for f, d in zip(stack.fits, diagnose(stack), strict=True)]

    for stream in range(ATTEMPTS):
        attempt = replace(prepared, replicate=replace(prepared.replicate, stream=stream))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            members = train_stacks(
                table, dimensions, [attempt], architecture, training, finish, threads, schedule
            )
        status = next((status for _, status in members if status != "ok"), "ok")
        if status == "ok":
            break
    return np.array([weights for weights, _ in members]), status
