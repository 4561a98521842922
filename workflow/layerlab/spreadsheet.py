"""CSV output that a spreadsheet shows as text and never runs as a formula."""

import re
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


def stream_csv(stream: Path | IO[bytes], frame: pd.DataFrame) -> None:
    """Write in place, as to a pipe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].map(as_text)
    safe.to_csv(stream, index=False, header=[as_text(name) for name in frame.columns])
