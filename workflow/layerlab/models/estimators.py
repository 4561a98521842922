"""Users' own baselines, in the style of scikit-learn."""

import importlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from layerlab.config.schema import Estimator
from layerlab.config.table import TaskName
from layerlab.data.preparation import Preparation
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.errors import LayerlabError, suggest
from layerlab.files import checksum, digest


@dataclass(frozen=True)
class Checked:
    code: str  # a digest of its module, the user's other modules, and its package's version
    task: TaskName | None  # if it says
    probabilities: bool

    def require(self, task: TaskName, key: str) -> None:
        if self.task not in (None, task):
            raise LayerlabError(
                f"{key} is for {self.task}, and this study is {task}. Choose another, or set "
                "`data.task`."
            )
        if task == "classification" and not self.probabilities:
            raise LayerlabError(
                f"{key} gives no probabilities (`predict_proba`), which the scores need. Change "
                "its options, or choose another."
            )


def made(own: Estimator) -> Any:
    path, _, name = own.estimator.rpartition(".")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # last, so that the user's files hide no library
    try:
        module = importlib.import_module(path)
    except Exception as error:
        raise LayerlabError(
            f"`{path}` cannot be imported: {error}. Check the name, or install it."
        ) from None
    if not isinstance(kind := getattr(module, name, None), type):
        known = [key for key in dir(module) if key[:1].isupper()]
        raise LayerlabError(f"`{path}` has no class {name!r}. {suggest(name, known)}")
    if not (hasattr(kind, "fit") and hasattr(kind, "predict")):
        raise LayerlabError(f"`{own.estimator}` is no estimator: it needs `fit` and `predict`.")
    takes = inspect.signature(kind).parameters
    if all(one.kind != one.VAR_KEYWORD for one in takes.values()):
        for option in sorted(own.options.keys() - takes.keys()):
            raise LayerlabError(f"{name} has no option {option!r}. {suggest(option, takes)}")
    seeded = "random_state" not in takes or any("seed" in option for option in own.options)
    try:
        model = kind(**({} if seeded else {"random_state": 0}) | own.options)
        if hasattr(model, "_parameter_constraints"):  # scikit-learn would wait until `fit`
            model._validate_params()
    except Exception as error:
        raise LayerlabError(f"its options are refused. {error}") from None
    return model


def checked(own: Estimator, key: str) -> Checked:
    from sklearn.utils import get_tags

    try:
        model, kind = made(own), None
    except LayerlabError as error:
        raise LayerlabError(f"{key}: {error}") from None
    with suppress(Exception):  # it need not inherit from scikit-learn
        kind = get_tags(model).estimator_type
    tasks: dict[object, TaskName] = {"classifier": "classification", "regressor": "regression"}
    if kind and kind not in tasks:
        raise LayerlabError(
            f"{key}: `{own.estimator}` is a {kind}. Give a classifier or regressor."
        )
    files = {Path(inspect.getfile(type(model))), *_users_modules()}
    version = getattr(sys.modules[own.estimator.partition(".")[0]], "__version__", "")
    code = digest(sorted(map(checksum, files)), str(version))
    return Checked(code, tasks.get(kind), hasattr(model, "predict_proba"))


def _users_modules() -> Iterator[Path]:
    """Those imported from the working folder itself, and not from an environment inside it."""
    for name, module in list(sys.modules.items()):
        file, top = getattr(module, "__file__", None), Path.cwd() / name.partition(".")[0]
        if isinstance(file, str) and Path(file).with_suffix("").is_relative_to(top):
            yield Path(file)


def outputs(
    own: Estimator, table: Table, y: np.ndarray, rows: Replicate, wanted: np.ndarray
) -> np.ndarray:
    """It learns from standardised inputs, on all rows outside the test."""
    x = Preparation.fit(table, rows.seen, "standard").inputs(table, rows.seen, rows.units)
    try:
        model = made(own)
        model.fit(x[rows.seen], y[rows.seen])
        found = (model.predict_proba if table.classes else model.predict)(x[wanted])
        columns = len(np.unique(y[rows.seen])) if table.classes else 1
        if not np.isfinite(found := np.reshape(found, (len(wanted), columns))).all():
            raise ValueError("some of its predictions are not finite")
    except Exception as error:
        raise LayerlabError(
            f"baselines: {own.name!r} failed: {error}. Change its options, or remove it."
        ) from error
    return found
