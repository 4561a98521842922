"""Write a config that suits a table, and say how the table was read."""

import tempfile
from pathlib import Path
from typing import Any

from layerlab.config.loading import validate
from layerlab.config.schema import Split
from layerlab.config.table import Data
from layerlab.data import source
from layerlab.data.dimensions import Dimensions
from layerlab.data.download import download, file_name
from layerlab.data.hazards import hazards
from layerlab.data.reading import read_table
from layerlab.data.table import Table
from layerlab.errors import LayerlabError
from layerlab.files import write_text
from layerlab.installation import WORKFLOW
from layerlab.starter.conversion import converted
from layerlab.starter.writing import study_head

# Up to this many rows: repeats, depths, widths.
GRIDS = {
    1_000: (3, [1, 2, 4], [8, 32, 128]),
    20_000: (2, [1, 2, 4], [32, 128]),
    100_000: (1, [1, 2, 4], [64, 256]),
    float("inf"): (1, [1, 2, 4], [64, 128]),
}


def init(
    table: str | None, target: str | None, old: Path | None, keys: dict[str, Any], output: Path
) -> str:
    """Write the config, and return what to tell the user."""
    if output.exists() or output.is_symlink():
        raise LayerlabError(
            f"{output} exists already. Give another name to --output, or work in a new folder."
        )
    if (table is None) != (target is None):
        raise LayerlabError("give both a table and --target COLUMN.")
    for key in keys.keys() & {"drop", "keep", "categorical"}:
        keys[key] = list(map(_column, keys[key]))
    data = validate(Data, {"source": table, "target": _column(target), **keys}) if target else None
    if old:
        text, notes = converted(old, data), []
    elif data:
        read = _read(data)
        text, notes = _for_table(data, read), _reading_notes(read)
    else:
        text = (WORKFLOW / "config.yaml").read_text(encoding="utf-8")
        notes = ["No table was given, so the config holds the example studies."]
    write_text(output, text)
    flags = "" if output == Path("config.yaml") else f" --configfile {output}"
    return "\n".join([*notes, f"Wrote {output}. Next: layerlab run{flags}"])


def _column(name: str) -> int | str:
    return int(name) if name.isascii() and name.isdigit() else name


def _read(data: Data) -> Table:
    source.check_source(data, "source")
    if not data.is_url:
        return read_table(data, {}, source.local_path(data))
    with tempfile.TemporaryDirectory() as folder:
        return read_table(data, {}, download(data, Path(folder)))


def _for_table(data: Data, table: Table) -> str:
    size = Dimensions.of(table)
    repeats, depths, widths = next(grid for most, grid in GRIDS.items() if size.rows <= most)
    name = file_name(data.source) if data.is_url else data.source
    name = Path(name.removeprefix(source.SKLEARN)).name.partition(".")[0]
    return f"""\
# Every key is described in layerlab's docs/configuration.md.
{study_head(name, data)}
      # task: {table.task.name}  # inferred; set it to overrule
    split:
      folds: 5
      repeats: {repeats}  # more repeats give steadier answers
      # group: COLUMN  # keeps a subject's rows on one side
      # method: time  # tests on later rows than it trained on,
      # time: COLUMN  # in the order of this column
    # training: {{recipe: strong}}  # slower, and usually better on large tables
    networks:  # sized for {size.rows:,} rows of {size.inputs:,} inputs
      - grid: {{depths: {depths}, widths: {widths}}}
      - budget: {{parameters: auto, depths: {depths}}}  # equal size, different depth
"""


def _reading_notes(table: Table) -> list[str]:
    rows, width = table.source_rows, min(40, max(len(column.name) for column in table.columns))
    notes = [
        f"Read {rows:,} rows, {len(table.rows):,} of them with a target. Task: {table.task.name}."
    ]
    notes += [
        f"  {c.name:{width}}  {c.role:7}  {c.type:8}  {c.reason}"
        + (f"; {c.missing:,} missing" if c.missing else "")
        for c in table.columns
    ]
    return notes + [f"Warning: {hazard.message}" for hazard in hazards(table, Split())]
