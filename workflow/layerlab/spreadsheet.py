"""CSV output that a spreadsheet shows as text and never runs as a formula."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import IO

import pandas as pd

from layerlab.files import replacing

FORMULA = re.compile(r"(?![-+]?[\d.]*(?:[eE][-+]?\d+)?\Z)\s*[-+=@]")


def as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    with replacing(path) as scratch:
        stream_csv(scratch, frame)


def stream_csv(stream: Path | IO[bytes], frame: pd.DataFrame, header: bool = True) -> None:
    """Write in place, as to a pipe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].map(as_text)
    safe.to_csv(stream, index=False, header=header and [as_text(name) for name in frame.columns])


def read_csv(path: Path, text: Collection[str] = ("model", "layers")) -> pd.DataFrame:
    """A table of ours. Only an empty cell is a gap. `text` columns and padded codes stay text."""
    cells = pd.read_csv(path, dtype=str, keep_default_na=False)
    padded = [name for name in cells if cells[name].str.match(r"0\d").any()]
    types = dict.fromkeys([*map(as_text, text), *padded], str)
    frame = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])

    def as_it_was(cell: object) -> object:
        return cell[1:] if isinstance(cell, str) and as_text(cell[1:]) == cell else cell

    texts = frame.select_dtypes(exclude=["number", "bool"])
    frame[texts.columns] = texts.map(as_it_was)
    return frame.rename(columns=as_it_was)
