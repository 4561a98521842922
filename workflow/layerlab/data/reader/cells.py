"""A source's table as named columns of text."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from layerlab import limits
from layerlab.config.table import ColumnName, Reading
from layerlab.data.reader.layout import data_rows, table_start
from layerlab.data.reader.records import Record, first_lines, open_records
from layerlab.data.reader.spelling import folded
from layerlab.data.table import Layout
from layerlab.errors import LayerlabError, suggest

BLOCK_CELLS = 500_000
BLOCK_ROWS = 250  # at least, as each block costs a call for every column
LISTED_LINES = 100
SAMPLED_ROWS = 250
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class Cells:
    """A table of trimmed text."""

    names: list[str]
    columns: list[pa.Array]
    lines: np.ndarray  # per row, from 1
    layout: Layout
    numeric: frozenset[int] = frozenset()  # columns that the source itself types as numbers
    ticks: dict[int, int] = field(default_factory=dict)  # per second, where it types durations
    twins: dict[int, int] = field(default_factory=dict)  # the first column of the same name
    repeated: int = 0  # leading rows that an earlier block had too
    source_lines: int = 0  # of the whole source, roughly

    def rivals(self, position: int) -> list[int]:
        """The later columns of the same name whose cells differ."""
        same = (twin for twin, first in self.twins.items() if first == position)
        return [twin for twin in same if self.columns[twin] != self.columns[position]]

    def find(self, name: ColumnName, key: str) -> int:
        """A column's position, from its name in any letter case, or from a position."""
        if isinstance(name, int) and 0 <= name < len(self.names):
            return name
        if name in self.names:
            position = self.names.index(str(name))
            if self.rivals(position) and not key.endswith("drop"):
                raise LayerlabError(f"{key}: two columns are named {name!r}. Rename one.")
            return position
        alike = [i for i, other in enumerate(self.names) if folded(other) == folded(str(name))]
        if len(alike) == 1:
            return alike[0]
        hint = suggest(name, self.names)
        if not self.layout.header or isinstance(name, int):
            hint = f"Give a position from 0 to {len(self.names) - 1}, or name them in `columns`."
            hint = hint if self.layout.header else f"The file has no header. {hint}"
        if len(self.names) == 1:
            hint += " Only one column was found; if there are more, set `separator`."
        elif not self.layout.header and isinstance(name, str):
            hint += " If it has one, set `header` or `separator`."
        raise LayerlabError(f"{key}: there is no column {name!r}. {hint}")


def read_cells(
    path: Path, reading: Reading, wanted: Sequence[str], most_rows: int | None = None
) -> Cells:
    """Read a file. A line that holds the `wanted` names is its header."""
    [cells] = cell_blocks(path, reading, wanted, None, most_rows)
    return cells


def cell_blocks(
    path: Path,
    reading: Reading,
    wanted: Sequence[str],
    size: int | None,
    most_rows: int | None = None,
    fill_merged: bool = True,
) -> Iterator[Cells]:
    """About `size` cells at a time, from a file of any length. Later blocks begin with a sample of
    the first, so that what it settled about dates and decimals holds for them too."""
    if path.is_fifo() or path.is_char_device():
        raise LayerlabError("a pipe cannot be read twice, as layerlab needs to. Save it to a file.")
    if path.suffix.lower() in (".parquet", ".pq"):
        yield from _parquet(path, reading, size)
        return
    with open_records(path, reading, wanted, fill_merged, not size) as (records, layout, total):
        skipped, empty = set(reading.skip), []

        def is_filled(record: Record) -> bool:
            if not (filled := any(map(str.strip, record[1]))):
                empty.append(record[0])
            return filled and record[0] not in skipped

        filled = islice(filter(is_filled, records), most_rows)
        for cells in _table(filled, reading, wanted, layout, size):
            empty[:] = [line for line in empty if line > cells.lines[0]][:LISTED_LINES]
            among_rows = [line for line in empty if line < cells.lines[-1]]
            layout = replace(cells.layout, empty_lines=among_rows)
            yield replace(cells, layout=layout, source_lines=total)


def cells_of(
    table: pa.Table,
    skip: Sequence[int] = (),
    lines: np.ndarray | None = None,
    direct: Collection[int] = (),
) -> Cells:
    """Typed columns go through text too, so that every source follows the same rules. Those that
    are `direct` stay floats."""
    lines = np.arange(1, len(table) + 1) if lines is None else lines
    if skip:
        wanted = ~np.isin(lines, skip)
        table, lines = table.filter(wanted), lines[wanted]
    if not len(lines):
        raise LayerlabError("there are no rows of data.")
    columns = [
        (column if position in direct else _as_text(column)).combine_chunks()
        for position, column in enumerate(table.columns)
    ]
    names, twins = _distinct([name.strip() for name in table.column_names])
    kinds = list(enumerate(table.schema.types))
    numeric = frozenset(i for i, kind in kinds if _is_number(kind))
    ticks = {i: PER_SECOND[kind.unit] for i, kind in kinds if pa.types.is_duration(kind)}
    return Cells(names, columns, lines, Layout(), numeric, ticks, twins)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        text = column.cast(pa.large_string())
    except pa.ArrowException:  # lists, structs and bytes
        text = pa.chunked_array([[str(v) for v in column.to_pylist()]], pa.large_string())
    return pc.utf8_trim_whitespace(text.fill_null("") if text.null_count else text)


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _parquet(path: Path, reading: Reading, size: int | None) -> Iterator[Cells]:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(path)
        rows, width = file.metadata.num_rows, len(file.schema_arrow)
        _check_size(1 if size else rows, width)
        if reading.columns and len(reading.columns) != width:
            raise LayerlabError(f"`columns` must name all {width} columns.")
        layout = Layout(
            renamed=dict(zip(reading.columns or [], file.schema_arrow.names, strict=False))
        )
        batches = file.iter_batches(_block_rows(size, width)) if size and rows else [file.read()]
        sample, sampled, start = list[pa.Table](), np.zeros(0, int), 1
        for batch in batches:
            table = pa.table(batch).rename_columns(reading.columns or batch.column_names)
            lines, start = np.arange(start, start + len(table)), start + len(table)
            cells = cells_of(
                pa.concat_tables([*sample, table]), reading.skip, np.r_[sampled, lines]
            )
            yield replace(cells, layout=layout, repeated=len(sampled), source_lines=rows)
            if size and not sample:
                sampled = cells.lines[:: len(table) // SAMPLED_ROWS + 1]
                sample = [table.take(sampled - 1)]
    except (pa.ArrowException, OSError) as error:
        raise LayerlabError(f"cannot be read as Parquet ({error}).") from None


def _block_rows(size: int, width: int) -> int:
    return max(size // max(width, 1), 2 * SAMPLED_ROWS)


def _check_size(rows: int, columns: int) -> None:
    if rows > limits.ROWS or columns > limits.COLUMNS or rows * columns > limits.CELLS:
        raise LayerlabError(
            f"{rows:,} or more rows of {columns:,} columns are over the limit of {limits.ROWS:,} "
            f"rows, {limits.COLUMNS:,} columns and {limits.CELLS:,} cells. Use a part of the table."
        )


def _table(
    records: Iterator[Record],
    reading: Reading,
    wanted: Sequence[str],
    layout: Layout,
    size: int | None,
) -> Iterator[Cells]:
    head = first_lines(records, lambda record: len(record[1]))
    if not head:
        raise LayerlabError("the file is empty.")
    start, has_header = table_start(head, reading, wanted)
    header_line, header = head[start] if has_header else (None, [])
    body = head[start + has_header :]
    if not body:
        raise LayerlabError("there is a header, but no rows of data.")

    names = [" ".join(name.split()) for name in reading.columns or header]
    while names and not names[-1]:
        names.pop()
    width = len(names) or Counter(len(cells) for _, cells in body).most_common(1)[0][0]
    ignored = [line for line, _ in head[:start]]
    rows = data_rows(chain(body, records), width, header, ignored)
    names += [""] * (width - len(names))
    renamed = dict(zip(names, map(str.strip, header), strict=False)) if reading.columns else {}
    layout = replace(layout, header=header_line, ignored_lines=ignored, renamed=renamed)
    if not size:
        yield _block(rows, names, layout)
        return
    block, sample = [*islice(rows, count := _block_rows(size, width))], list[Record]()
    while block or not sample:
        yield replace(_block(iter(sample + block), names, layout), repeated=len(sample))
        sample = sample or block[:: len(block) // SAMPLED_ROWS + 1]
        block = [*islice(rows, count)]


def _block(rows: Iterator[Record], names: list[str], layout: Layout) -> Cells:
    columns, lines = _columns(rows, width := len(names))
    if not len(lines):
        raise LayerlabError("there is a header, but no rows of data.")
    used = [i for i in range(width) if names[i] or pc.any(pc.not_equal(columns[i], "")).as_py()]
    layout = replace(layout, empty_columns=sorted({*range(width)} - {*used}))
    names, twins = _distinct([names[i] for i in used])
    return Cells(names, [columns[i] for i in used], lines, layout, twins=twins)


def _columns(rows: Iterator[Record], width: int) -> tuple[list[pa.Array], np.ndarray]:
    """Transpose in blocks, as Python strings take several times the memory of Arrow's."""
    pieces: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    _check_size(1, width)

    def cells(count: int) -> Iterator[pa.Array]:
        """Those of the next rows, flat."""
        end = len(lines) + count
        while len(lines) < end and (block := list(islice(rows, BLOCK_CELLS // width))):
            lines.extend(line for line, _ in block)
            _check_size(len(lines), width)
            flat = pa.array([cells for _, cells in block], pa.list_(pa.large_string())).values
            yield pc.utf8_trim_whitespace(flat)

    while parts := list(cells(BLOCK_ROWS)):
        flat = pa.concat_arrays(parts)
        for position, column in enumerate(pieces):
            column.append(flat.take(np.arange(position, len(flat), width)))
    columns = []
    while pieces and lines:
        columns.append(pa.concat_arrays(pieces.pop()))
    return columns[::-1], np.array(lines)


def _distinct(names: list[str]) -> tuple[list[str], dict[int, int]]:
    """Distinct names, and for each column that repeats one, the first to have it."""
    distinct: dict[str, int] = {}
    twins, copies = {}, Counter[str]()
    for position, given in enumerate(names):
        name = given or f"column {position}"
        if given in distinct:
            twins[position] = distinct[given]
        while name in distinct:
            copies[given] += 1
            name = f"{given or 'column'} ({copies[given] + 1})"
        distinct[name] = position
    return list(distinct), twins
