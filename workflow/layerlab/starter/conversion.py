"""An equivalent config for one of Keisuke Sato's comparison_of_dnn."""

import secrets
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from ruamel.yaml import YAML

from layerlab.config.loading import read_yaml
from layerlab.config.mistakes import validate
from layerlab.config.schema import Config
from layerlab.config.table import Data
from layerlab.data import source
from layerlab.errors import LayerlabError
from layerlab.starter.writing import flow, study_head


class _OldDataset(BaseModel):
    eval_size: float
    test_size: float
    train_size: float | None = None
    shuffle: bool = True


class _OldNetwork(BaseModel):
    n_layers: int
    n_units_list: list[int]
    activation_function_list: list[str]
    seed: int | Literal["None"] | None = None


class _OldTraining(BaseModel):
    epochs: int
    batch_size: int
    patience: int | Literal["None"] | None = None


class _OldConfig(BaseModel):
    mlflow: dict[str, Any] = {}
    dataset: _OldDataset
    dnn: _OldNetwork
    dnn_train: _OldTraining


def converted(path: Path, data: Data | None) -> str:
    old = validate(_OldConfig, read_yaml(path))
    units, activations = old.dnn.n_units_list, old.dnn.activation_function_list
    if not old.dnn.n_layers == len(units) == len(activations) > 1:
        raise LayerlabError(
            f"{path}: dnn.n_layers must be 2 or more, and the length of both of the lists."
        )
    shares = old.dataset
    if (
        not shares.shuffle
        or abs((shares.train_size or 1 - shares.test_size) + shares.test_size - 1) > 1e-9
    ):
        raise LayerlabError(
            f"{path}: only `shuffle: True`, with train_size and test_size that add up to 1, has an "
            "equivalent. To test on the last rows, use `split.method: time`."
        )
    experiment = str(old.mlflow.get("experiment_name", path.stem))
    if data is None:
        hints = f"{experiment} {path.stem}".lower()
        named = [n for n in (*source.BUNDLED, *source.FETCHED) if n.partition("_")[0] in hints]
        if len(named) != 1:
            raise LayerlabError(
                f"{path} does not say which table it is for. Give one, and --target."
            )
        data = Data(source=source.SKLEARN + named[0], target="target")

    seed, note = old.dnn.seed, ""
    if not isinstance(seed, int):
        seed, note = secrets.randbelow(10**6), "  # drawn at random, as none was set"
    patience = old.dnn_train.patience if isinstance(old.dnn_train.patience, int) else None
    mixed = f", activations: {flow(activations[:-1])}" if len(set(activations[:-1])) > 1 else ""
    # Its cross-entropy trained a last sigmoid as a softmax.
    output = "softmax" if units[-1] > 1 else activations[-1]
    tracking = f"tracking: {{experiment: {flow(experiment)}}}"
    text = f"""\
# Converted from a comparison_of_dnn config.
{study_head(experiment, data)}
      task: {"regression" if units[-1] == 1 else "classification"}
    seed: {seed}{note}
    replay: true  # the same split, initial weights and batch order
    split:
      method: holdout
      test: {shares.test_size}
      validation: {shares.eval_size}
      repeats: 1  # raise this to see what other seeds give
    training:
      scaling: none
      activation: {flow(activations[0])}
      output_activation: {flow(output)}
      optimizer: adam
      learning_rate: 0.001
      schedule: constant
      batch_size: {old.dnn_train.batch_size}
      epochs: {old.dnn_train.epochs}
      patience: {flow(patience)}
      restore_best: false
    networks:
      - {{layers: {units[:-1]}{mixed}}}  # hidden layers only
{tracking if find_spec("mlflow") else f"# {tracking}  # needs the mlflow extra"}
"""
    validate(Config, YAML(typ="safe").load(text))
    return text
