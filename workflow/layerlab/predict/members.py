"""One stored model: check its folder, load it, and run it."""

import os
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from layerlab.data.task import Task
from layerlab.errors import LayerlabError
from layerlab.fitted import LinearModel, TreeModel
from layerlab.predict.description import DESCRIPTION_FILE, Description

BLOCK = 20_000  # rows
BLOCK_CELLS = 40_000_000


def checked(folder: Path) -> Description:
    description = Description.load(folder)
    if description.network["status"] == "diverged":
        raise LayerlabError(
            f"the network in {folder} diverged in training, so its predictions mean nothing. "
            "Lower `training.learning_rate`, and run the study again."
        )
    if not (file := folder / description.file).is_file():
        raise LayerlabError(f"{file} cannot be loaded: it is missing. Copy the whole folder.")
    if not description.belongs_to(file):
        raise _mismatch(file)
    return description


def predicted(description: Description, folder: Path, values: np.ndarray) -> np.ndarray:
    outputs, task = _loaded(description, folder / description.file), Task.of(description.classes)
    blocks = max(len(values) // BLOCK, values.size // BLOCK_CELLS) + 1
    found = np.concatenate([*map(outputs, np.array_split(values, blocks))])
    factors = np.array(description.class_factors or 1, np.float32)
    return task.decode(found * factors, description.scaling)


def notes(description: Description) -> list[str]:
    weighted = description.network.get("settings", {}).get("class_weight", "none") != "none"
    said = []
    if weighted or description.class_factors:
        said.append("Class weights make rare classes look likelier than they are.")
    if description.network["status"] == "collapsed":
        said.append("A network collapsed in training, and predicts a constant.")
    return said


def _loaded(description: Description, file: Path) -> Callable[[np.ndarray], np.ndarray]:
    if description.kind == "trees":
        return TreeModel.load(description.preparation, file, not description.classes).outputs
    if description.kind == "linear":
        return LinearModel.load(description.preparation, file).outputs

    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import keras  # only now, so that a bad file is refused at once

    try:
        network = keras.saving.load_model(file, compile=False)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise LayerlabError(f"{file} cannot be loaded: {error}") from None
    wanted = (description.preparation.width,), (Task.of(description.classes).outputs,)
    if description.legacy and (network.input_shape[1:], network.output_shape[1:]) != wanted:
        raise _mismatch(file)
    return lambda block: keras.ops.convert_to_numpy(network(description.preparation.apply(block)))


def _mismatch(file: Path) -> LayerlabError:
    return LayerlabError(
        f"{file} is not the model that {DESCRIPTION_FILE} describes: it is from another run, or "
        "damaged. Copy both files from one run, or run the study again."
    )
