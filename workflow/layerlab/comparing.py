"""`layerlab.compare`: write a config, run the workflow on it, and read what it wrote."""

import hashlib
import html
import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path, PosixPath
from typing import Any

import pandas as pd
from pyarrow import parquet

from layerlab.config.mistakes import validate
from layerlab.config.schema import Config
from layerlab.config.table import Data
from layerlab.data.source import SKLEARN
from layerlab.errors import LayerlabError
from layerlab.files import read_json, write_bytes, write_text
from layerlab.installation import PACKAGE
from layerlab.predict.model import Model, PathLike
from layerlab.spreadsheet import read_csv

CONFIG = "compare.yaml"  # not config.yaml, which may be the user's own
MARK = "layerlab: "  # at the start of an error's first line
AFTERWORDS = re.compile(
    r"^(\(log: |Shutting down|Exiting because|Complete log|WorkflowError)", re.M
)


class Report(PosixPath):
    """The path of the page, which a notebook displays."""

    def _repr_html_(self) -> str:
        page = html.escape(self.read_text(encoding="utf-8"))
        frame = 'title="Report" sandbox="allow-scripts" width="100%" height="800" frameborder="0"'
        return f'<iframe {frame} srcdoc="{page}"></iframe>'


@dataclass(frozen=True, repr=False)
class Comparison:
    """A finished study. All but `verdict` and `summary` are read when they are first used."""

    folder: Path  # results/STUDY
    verdict: dict[str, Any]
    summary: pd.DataFrame

    @property
    def report(self) -> Report:
        return Report(self.folder.parent / "report.html")

    @cached_property
    def winner(self) -> Model:
        return Model(self.folder / "winner")

    @cached_property
    def model(self) -> Model:
        return Model(self.folder / "model")

    @cached_property
    def runs(self) -> pd.DataFrame:
        return read_csv(self.folder / "runs.csv")

    @cached_property
    def hard_rows(self) -> pd.DataFrame:
        columns = parquet.read_schema(self.folder / "predictions.parquet").empty_table().to_pandas()
        return read_csv(self.folder / "hard_rows.csv", [*columns.select_dtypes("str")])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "predictions.parquet")

    @cached_property
    def history(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "history.parquet")

    def __repr__(self) -> str:
        return f"<layerlab study in {self.folder}, recommending {self.verdict['recommended']!r}>"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def compare(
    table: PathLike | pd.DataFrame, target: str | int, where: PathLike, keys: dict[str, Any]
) -> Comparison:
    folder, cores = Path(where).expanduser().resolve(), keys.pop("cores", "all")
    name = re.sub(r"\W+", "_", folder.name)[:60].strip("_") or "study"
    data = dict(keys.pop("data", None) or {})
    data |= {key: keys.pop(key) for key in Data.model_fields if key in keys}
    if not isinstance(target, str | Integral):
        raise LayerlabError(f"give the target column's name, not a {type(target).__name__}.")
    if isinstance(table, pd.DataFrame) and target in table.columns:
        target = str(target)
    frames: dict[Path, bytes] = {}
    data |= {"source": _source(table, folder, frames), "target": target}
    if data.get("test") is not None:
        data["test"] = _source(data["test"], folder, frames)
    config = json.dumps(
        {"studies": {name: _plain({"data": data, **keys})}}, indent=1, ensure_ascii=False
    )
    validate(Config, json.loads(config))
    try:
        for path, content in frames.items():
            write_bytes(path, content)
        write_text(folder / CONFIG, config)
    except OSError as error:
        raise LayerlabError(f"{error}. Give a `folder` that you can write to.") from None
    _run(folder, cores, any(isinstance(one, dict) for one in keys.get("baselines", [])))
    results = folder / "results" / name
    return Comparison(
        results, read_json(results / "verdict.json"), read_csv(results / "summary.csv")
    )


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | set):
        return [*map(_plain, sorted(value) if isinstance(value, set) else value)]
    if isinstance(value, str | int | float | None):
        return value
    raise LayerlabError(f"a config cannot hold a {type(value).__name__}. Give plain values.")


def _source(table: object, folder: Path, frames: dict[Path, bytes]) -> str:
    """A frame goes into `frames` as a file that is named for its content."""
    if isinstance(table, str) and table.lower().startswith((SKLEARN, "http://", "https://")):
        return table
    if isinstance(table, str | os.PathLike):
        return str(Path(table).expanduser().absolute())
    if not isinstance(table, pd.DataFrame):
        raise LayerlabError(f"give a path or a pandas DataFrame, not a {type(table).__name__}.")
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    # The index goes last, so that a column keeps its position.
    frame = table.assign(**{str(n): table.index.get_level_values(n) for n in named})
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        twin = frame.columns[frame.columns.duplicated()][0]
        raise LayerlabError(f"The data frame: two columns are named {twin!r}. Rename one.")
    # Parquet holds no mixed objects. The reader types text as it would in a file.
    loose = frame.select_dtypes(["object", "category", "Sparse"], exclude=["str"]).columns
    try:
        frame = frame.astype(dict.fromkeys(loose, "string"))
    except UnicodeDecodeError:
        raise LayerlabError("The data frame: a column holds bytes. Drop it.") from None
    frame.attrs = {}
    content = frame.to_parquet(index=False)
    path = Path("tables", f"frame-{hashlib.sha256(content).hexdigest()[:16]}.parquet")
    frames[folder / path] = content
    return str(path)


def _run(folder: Path, cores: object, own_estimators: bool) -> None:
    """Progress passes through, up to the first error."""
    paths = [str(PACKAGE.parent), os.environ.get("PYTHONPATH"), own_estimators and str(Path.cwd())]
    command = [sys.executable, "-P", "-c", "from layerlab.cli import main; main()", "run"]
    with subprocess.Popen(
        [*command, "--configfile", CONFIG, "--cores", str(cores)],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))},  # type: ignore[arg-type]
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as run:
        assert run.stdout
        said, failing = [], False
        try:
            for line in run.stdout:
                said.append(line)
                if not (failing := failing or line.startswith(MARK)):
                    print(line, end="", file=sys.stderr, flush=True)
        except KeyboardInterrupt:
            os.killpg(run.pid, signal.SIGINT)
            run.communicate()
            raise
    if run.returncode:
        message = ("\n" + "".join(said)).partition(f"\n{MARK}")[2] or "".join(said[-20:])
        raise LayerlabError(AFTERWORDS.split(message)[0].strip() or message)
