"""Write a config that suits a table, and say how the table was read."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from layerlab.config.mistakes import validate
from layerlab.config.schema import Split
from layerlab.config.table import Data
from layerlab.data import source
from layerlab.data.download import download, file_name
from layerlab.data.hazards import hazards
from layerlab.data.honesty import Unsettled
from layerlab.data.reading import study_table
from layerlab.data.table import Table
from layerlab.errors import LayerlabError
from layerlab.files import write_text
from layerlab.installation import WORKFLOW
from layerlab.starter.conversion import converted
from layerlab.starter.writing import flow, study_head

SHOWN_COLUMNS = 100
MOST_ANSWERS = 20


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
    for key in keys.keys() & {
        "drop",
        "keep",
        "categorical",
        "numeric",
        "match_case",
        "ignore_case",
    }:
        keys[key] = list(map(_column, keys[key]))
    data = validate(Data, {"source": table, "target": _column(target), **keys}) if target else None
    if old:
        text, notes = converted(old, data), []
    elif data:
        with _at_hand(data) as path:
            read, data, answers = _cautiously(data, path)
        text, notes = _for_table(data, read), [*_reading_notes(read), *answers]
    else:
        text = (WORKFLOW / "config.yaml").read_text(encoding="utf-8")
        notes = ["No table was given, so the config holds the example studies."]
    write_text(output, text)
    flags = "" if output == Path("config.yaml") else f" --configfile {output}"
    return "\n".join([*notes, f"Wrote {output}. Next: layerlab run{flags}"])


def _column(name: str) -> int | str:
    return int(name) if name.isascii() and name.isdigit() else name


@contextmanager
def _at_hand(data: Data) -> Iterator[Path | None]:
    source.check_source(data, "source")
    with tempfile.TemporaryDirectory() as folder:
        yield download(data, Path(folder)) if data.is_url else source.local_path(data)


def _cautiously(data: Data, path: Path | None) -> tuple[Table, Data, list[str]]:
    """The table and its keys, with the answer that cannot flatter to each open question."""
    split, answers, questions = Split(), list[str](), list[Unsettled]()
    while True:
        try:
            return study_table(data, split, path), data, answers
        except Unsettled as question:
            if len(questions) == MOST_ANSWERS:
                raise
            questions.append(question)
            names = flow(question.columns)
            if question.key == "group":
                split = Split(group=question.columns[0])
                line, other = f"group: {flow(split.group)}", "new rows will share its values"
                instead = f"replace that with `categorical: {names}` under `data`"
            else:
                data = data.model_copy(update={"drop": [*data.drop, *question.columns]})
                line, other = f"drop: {names}", "that is known when you predict"
                instead = "move it to `keep`"
            answers.append(
                f"Note: {question.finding} So the config has `{line}`. If {other}, {instead}."
            )
        except LayerlabError:  # such as that no column is left
            if questions:
                raise questions[-1] from None
            raise


def _split_lines(table: Table) -> str:
    """A column with gaps is left for each run to find, as naming it would refuse them."""
    found = {c.role: c for c in table.columns if c.role in ("group", "time")}
    named = {role: "# " * bool(c.missing) + f"{role}: {flow(c.name)}" for role, c in found.items()}
    folds = min([5, *(len(np.unique(table.values[:, i])) for i in table.positions("group"))])
    if "time" in found:
        method = "# " * bool(found["time"].missing) + "method: time"
        lines = [f"{method}  # the target drifts, so each fold tests on later rows", named["time"]]
    else:
        group = named.get("group", "# group: COLUMN")
        lines = [f"{group}  # keeps a subject's rows on one side"]
    return "\n      ".join([f"folds: {folds}", *lines])


def _for_table(data: Data, table: Table) -> str:
    name = file_name(data.source) if data.is_url else data.source
    name = Path(name.removeprefix(source.SKLEARN)).name.partition(".")[0]
    task = f"\n      # task: {table.task.name}  # inferred; set it to overrule"
    return f"""\
# Every key is described in layerlab's docs/configuration.md.
{study_head(name, data)}{task * (data.task == "auto")}
    split:
      {_split_lines(table)}
    effort: standard  # of the search for depth and width: quick, standard or thorough
    # networks:  # in place of the search, exactly these
    #   - grid: {{depths: [1, 2, 4], widths: [16, 64]}}
"""


def _reading_notes(table: Table) -> list[str]:
    rows, width = table.source_rows, min(40, max(len(column.name) for column in table.columns))
    notes = [
        f"Read {rows:,} rows, {len(table.rows):,} of them with a target. Task: {table.task.name}."
    ]
    shown = table.columns
    if len(shown) > SHOWN_COLUMNS:  # those of which there is something to say come first
        shown = sorted(shown, key=lambda column: column.reason == "numbers")[:SHOWN_COLUMNS]
    notes += [
        f"  {c.name:{width}}  {c.role:7}  {c.type:8}  {c.reason}"
        + (f"; {c.missing:,} missing" if c.missing else "")
        for c in shown
    ]
    if hidden := len(table.columns) - len(shown):
        notes.append(f"  and {hidden:,} more, which the run's dataset.json lists")
    return notes + [f"Warning: {hazard.message}" for hazard in hazards(table, Split().folds)]
