"""The jobs of workflow/rules/data.smk. Each imports its own code, so that a Snakefile is quick."""

from dataclasses import asdict
from pathlib import Path
from typing import Self

from layerlab.config.schema import Split
from layerlab.config.table import Data
from layerlab.data.dimensions import Dimensions
from layerlab.data.source import file_at, local_path
from layerlab.data.table import Table
from layerlab.errors import LayerlabError
from layerlab.facts import Facts
from layerlab.files import checksum, copy, digest, write_json

PREVIEW_ROWS = 20_000


class TableFacts(Facts):
    digest: str  # of the table as read, whatever file it came from
    checksum: str  # of that file
    dimensions: Dimensions
    classes: list[str]
    negative: bool  # whether the target ever is

    @classmethod
    def of(cls, table: Table, content: str = "", source: str = "") -> Self:
        """From the checksums of the table as it is saved, and of its source."""
        size = Dimensions.of(table)
        return cls(
            digest=digest(content, asdict(size)),
            checksum=source or content,
            dimensions=size,
            classes=table.classes,
            negative=table.y.min() < 0,
        )


def download(data: Data, folder: Path) -> None:
    from layerlab.data import download

    download.download(data, folder)


def read(
    source: list[Path],
    expected: str,
    data: Data,
    settings: Split,
    table: Path,
    facts: Path,
) -> None:
    """`expected` is the checksum that the outputs are named for."""
    from layerlab.data.reading import study_table

    path = file_at(source[0]) if source else local_path(data)
    changed = path and path.stat().st_ctime_ns
    typed = study_table(data, settings, path)
    if path and (checksum(path), path.stat().st_ctime_ns) != (expected, changed):
        raise LayerlabError(f"{path} changed after this run began. Run again.")
    typed.save(table)
    TableFacts.of(typed, checksum(table), expected).save(facts)


def preview(data: Data, settings: Split, rows: int | None) -> tuple[TableFacts | None, bool]:
    """The facts of the first rows, and whether those are all. Errors are left to `read`."""
    from layerlab.data.reading import study_table

    if data.is_url:
        return None, False
    try:
        table = study_table(data, settings, local_path(data), rows)
    except (LayerlabError, OSError):
        return None, False
    return TableFacts.of(table), not rows or table.source_rows < rows // 2


def name_table(read: Path, facts: Path, table: Path, dimensions: Path) -> None:
    copy(read, table)
    write_json(dimensions, asdict(TableFacts.load(facts).dimensions))


def split(table: Path, settings: Split, seed: int, replay: bool, splits: Path) -> None:
    from layerlab.data.splits import make_splits

    make_splits(Table.load(table), settings, seed, replay).save(splits)


def describe(
    table: Path, splits: Path, facts: Path, data: Data, settings: Split, dataset: Path
) -> None:
    from layerlab.data import dataset as description
    from layerlab.data.splits import Splits

    source = data.shareable, TableFacts.load(facts).checksum
    description.dataset(Table.load(table), Splits.load(splits), settings, *source).save(dataset)
