"""Run one stored model on a table's values."""

import os
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from layerlab.data.task import Task
from layerlab.errors import LayerlabError
from layerlab.fitted import LinearModel, TreeModel
from layerlab.predict.description import GRAPH_FILE, Description, mismatch

INPUT, VALUES_PER_ROW = "prepared", "values_per_row"  # of a graph
RUN_VALUES = 1 << 19  # at a node, so that they stay in the processor's cache

Outputs = Callable[[np.ndarray], np.ndarray]


class LoadedMember:
    def __init__(self, description: Description, folder: Path) -> None:
        self.description, self.task = description, Task.of(description.classes)
        load = _graph if GRAPH_FILE in description.files else _before_graphs
        self._outputs = load(description, folder)

    def predicted(self, values: np.ndarray) -> np.ndarray:
        factors = np.array(self.description.class_factors or 1, np.float32)
        return self.task.decode(self._outputs(values) * factors, self.description.scaling)

    @property
    def notes(self) -> list[str]:
        network, said = self.description.network, []
        weighted = network.get("settings", {}).get("class_weight", "none") != "none"
        if weighted or self.description.class_factors:
            said.append("Class weights make rare classes look likelier than they are.")
        if network["status"] == "collapsed":
            said.append("A network collapsed in training, and predicts a constant.")
        return said


def _graph(description: Description, folder: Path) -> Outputs:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # threads take whole blocks of rows, and a server can fork
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, ["CPUExecutionProvider"])
    step = max(16, RUN_VALUES // int(session.get_modelmeta().custom_metadata_map[VALUES_PER_ROW]))

    def outputs(values: np.ndarray) -> np.ndarray:
        if description.kind == "trees":
            inputs = np.hstack(description.preparation.native(values), dtype=np.float32)
        else:
            inputs = description.preparation.apply(values)
        parts = (np.ascontiguousarray(inputs[i : i + step]) for i in range(0, len(inputs), step))
        return np.concatenate([session.run(None, {INPUT: part})[0] for part in parts])

    return outputs


def _before_graphs(description: Description, folder: Path) -> Outputs:
    """Formats 1 to 4 hold the file of the library that trained the model."""
    [file], preparation = (folder / name for name in description.files), description.preparation
    if description.kind == "linear":
        return LinearModel(preparation, np.load(file)).outputs
    try:
        if description.kind == "trees":
            from catboost import CatBoost

            trees = CatBoost().load_model(blob=file.read_bytes())
            return TreeModel(preparation, trees, not description.classes).outputs
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        import keras

        network = keras.saving.load_model(file, compile=False)
    except ImportError as error:
        raise LayerlabError(
            f"{folder} was exported before format version 5, and needs {error.name}. Install all "
            "of layerlab, or run the study again."
        ) from None
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise LayerlabError(f"{file} cannot be loaded: {error}") from None
    wanted = (preparation.width,), (Task.of(description.classes).outputs,)
    if description.legacy and (network.input_shape[1:], network.output_shape[1:]) != wanted:
        raise mismatch(file)
    return lambda block: keras.ops.convert_to_numpy(network(preparation.apply(block)))
