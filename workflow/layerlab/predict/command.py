"""`layerlab predict`: write predictions as CSV, a block of rows at a time."""

import os
import shutil
import signal
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from layerlab.errors import LayerlabError
from layerlab.predict.model import Model
from layerlab.predict.rows import RowReader
from layerlab.progress import Progress
from layerlab.spreadsheet import stream_csv

OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".parquet", ".tsv", ".json", ".gz", ".zip")


def predict(folder: Path, table: Path, reading: dict[str, Any], explain: bool, name: str) -> None:
    """The output is opened as a shell would, so that links, pipes and permissions hold. A file is
    opened only once every row has been read, so that a mistake leaves it as it was."""
    output = Path(name)
    exists = name != "-" and output.exists()
    if exists and table.exists() and output.samefile(table):
        raise LayerlabError(f"{output} is the input table. Give another name to --output.")
    if output.suffix.lower() in OTHER_FORMATS:
        plain = output.with_suffix("").with_suffix(".csv")
        raise LayerlabError(f"predictions are written as plain CSV. Give {plain}.")
    if exists and (output.is_dir() or not os.access(output, os.W_OK)):
        cause = "a folder" if output.is_dir() else "read-only"
        raise LayerlabError(f"{output} is {cause}. Give another name to --output.")
    to_stdout = name == "-" or (exists and os.path.samestat(output.stat(), os.fstat(1)))

    model = Model(folder)
    reader = model.reader(table, reading)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader such as `head` may stop early
    if to_stdout:
        rows = _write(model, reader, explain, sys.stdout.buffer)
        sys.stdout.flush()
    else:
        with tempfile.TemporaryFile() as spool:
            rows = _write(model, reader, explain, spool)
            spool.seek(0)
            output.parent.mkdir(parents=True, exist_ok=True)
            with output.open("wb") as file:
                shutil.copyfileobj(spool, file)
    for note in model.notes(reader, explain):
        print(f"Note: {note}", file=sys.stderr if to_stdout else sys.stdout)
    if not to_stdout:
        print(f"Wrote {rows:,} prediction{'s' * (rows != 1)} to {output}")


def _write(model: Model, reader: RowReader, explain: bool, stream: IO[bytes]) -> int:
    rows = 0
    with closing(Progress("Predicting")) as progress:
        for frame in model.blocks(reader, explain):
            stream_csv(stream, frame, header=not rows)
            rows += len(frame)
            progress.show(rows / (reader.source_lines or float("inf")), f"{rows:,} rows")
    return rows
