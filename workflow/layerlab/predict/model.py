"""An exported model, loaded once."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from layerlab.config.mistakes import validate
from layerlab.config.table import Reading
from layerlab.data.reader.spelling import tidied
from layerlab.data.table import id_heading, typed_ids
from layerlab.data.task import Task, blended
from layerlab.errors import LayerlabError
from layerlab.predict.description import DESCRIPTION_FILE, Description, Mixture
from layerlab.predict.members import LoadedMember
from layerlab.predict.reasons import reasons
from layerlab.predict.rows import NewRows, RowReader
from layerlab.predict.usage import Usage

PathLike = str | os.PathLike[str]
BLOCK_ROWS, BLOCK_CELLS = 8_192, 2_000_000  # that one thread prepares and runs
EXPLAINED_CELLS = 200_000
MOST_THREADS = 8


class Model:
    def __init__(self, folder: PathLike, threads: int | None = None) -> None:
        self.folder = _model_folder(Path(folder))
        self.mixture = Mixture.load(self.folder)
        places = [self.folder / member.folder for member in self.mixture.members]
        self.members = [*map(LoadedMember, [*map(_checked, places)], places)]
        self.description = self.members[0].description  # all were trained on one table
        self.usage = self.mixture.usage or Usage()
        self.task = Task.of(self.description.classes)
        self._threads = threads or min(os.cpu_count() or 1, MOST_THREADS)

    def __repr__(self) -> str:
        return f"layerlab.load({str(self.folder)!r})"

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """Another process loads the folder again."""
        return Model, (self.folder.resolve(),)

    def predict(
        self, table: PathLike | pd.DataFrame, *, explain: bool = False, **reading: Any
    ) -> pd.DataFrame:
        """One line per row of `table`, in order: its id, `predicted`, each class's probability or
        a 90% interval from `low` to `high`, and `note`. `explain` adds each row's main reasons.

        Classes and ids that are numbers or truth values come as such. `note` is empty, unless the
        row lies far outside the training range. `reading` takes the config's keys for reading a
        file, such as `encoding="cp1252"`. The result's `attrs["notes"]` names lines that were
        passed over, and what training never saw.
        """
        reader = self.reader(table, reading)
        first, *others = self.blocks(reader, explain)
        frame = pd.concat([first, *others], ignore_index=True) if others else first
        if isinstance(table, pd.DataFrame):
            frame.index = table.index
        elif reader.has_ids:
            frame.isetitem(0, typed_ids(frame.iloc[:, 0].tolist()))
        if not self.description.legacy and (labels := _typed_labels(self.description.classes)):
            frame["predicted"] = [*map(labels.get, frame["predicted"].tolist())]
        frame.attrs["notes"] = self.notes(reader, explain)
        return frame

    def reader(self, table: PathLike | pd.DataFrame, reading: dict[str, Any]) -> RowReader:
        if not isinstance(table, str | os.PathLike | pd.DataFrame):
            raise LayerlabError(f"give a path or a pandas DataFrame, not a {type(table).__name__}.")
        keys = validate(Reading, {**self.description.reading, "decimal": None, **reading})
        source = table if isinstance(table, pd.DataFrame) else Path(table)
        return RowReader(self.description, source, keys)

    def blocks(self, reader: RowReader, explain: bool) -> Iterator[pd.DataFrame]:
        """Classes and ids stay text, as their files spelt them."""
        if explain and not self.usage.typical:
            raise LayerlabError(
                f"{self.folder} holds no typical values to explain a row by. Name the study's "
                "folder or, for a model of an earlier release, run the study again."
            )
        size = max(1, EXPLAINED_CELLS // len(self.description.columns))
        for rows in reader:
            for part in rows.in_parts(size) if explain else [rows]:
                yield self._frame(part, explain)

    def notes(self, reader: RowReader, explain: bool) -> list[str]:
        said = [*reader.notes, *dict.fromkeys(note for one in self.members for note in one.notes)]
        if explain and self.task.labels:
            positive = self.usage.positive
            label = "the predicted class" if positive is None else repr(self.task.labels[positive])
            said.append(f"Effects are changes in the probability of {label}.")
        return said

    def outputs(self, values: np.ndarray) -> np.ndarray:
        """Probabilities or numbers, from rows × the training table's columns."""
        weights = [member.weight for member in self.mixture.members]

        def run(block: np.ndarray) -> np.ndarray:
            parts = [member.predicted(block) for member in self.members]
            return blended(parts, weights, self.mixture.sharpness)

        widest = max(values.shape[1], *(m.description.preparation.width for m in self.members))
        step = max(1, min(BLOCK_ROWS, BLOCK_CELLS // widest))
        if len(values) <= step:
            return run(values)
        with ThreadPoolExecutor(self._threads) as pool:
            blocks = (values[start : start + step] for start in range(0, len(values), step))
            return np.concatenate([*pool.map(run, blocks)])

    def _frame(self, rows: NewRows, explain: bool) -> pd.DataFrame:
        predicted, usage, columns = self.outputs(rows.values), self.usage, self.description.columns
        found = self.task.columns(
            predicted.astype(np.float32) if self.task.labels else predicted, usage.costs
        )
        if usage.interval:
            found |= usage.interval.ends(rows.values, predicted)
        if explain:
            found |= reasons(self.outputs, rows.values, predicted, columns, usage)
        if not self.description.legacy:
            found["note"] = rows.row_notes
        ids = {} if rows.ids is None else {id_heading(columns, found): rows.ids}
        return pd.DataFrame(ids | found, copy=False)


def _model_folder(folder: Path) -> Path:
    """A study's folder stands for its winner, as does a working folder with one study."""
    if (folder / DESCRIPTION_FILE).exists():
        return folder
    winners = [*folder.glob("winner/")] or [*folder.glob("results/*/winner/")]
    return winners[0] if len(winners) == 1 else folder


def _checked(folder: Path) -> Description:
    description = Description.load(folder)
    if description.network["status"] == "diverged":
        raise LayerlabError(
            f"the network in {folder} diverged in training, so its predictions mean nothing. "
            "Lower `training.learning_rate`, and run the study again."
        )
    description.check(folder)
    return description


def _typed_labels(classes: list[str]) -> dict[str, bool | float]:
    """Empty unless every class is a truth value or a number, which loses nothing as one."""
    if sorted(label.lower() for label in classes) == ["false", "true"]:
        return {label: label.lower() == "true" for label in classes}
    plain = {label: tidied(label) for label in classes}
    if all(re.fullmatch(r"0|-?[1-9][0-9]*", text) for text in plain.values()):
        return {label: int(text) for label, text in plain.items()}
    if all(re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?", text) for text in plain.values()):
        return {label: float(text) for label, text in plain.items()}
    return {}
