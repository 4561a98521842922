"""A file's lines as lists of text cells, whatever its format."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice, tee
from lzma import LZMAError
from pathlib import Path
from typing import IO, Any

import fsspec
from python_calamine import CalamineError, CalamineWorkbook

from layerlab import limits
from layerlab.config.table import Reading
from layerlab.data.numbers import THOUSANDS
from layerlab.data.spelling import folded
from layerlab.data.table import Layout
from layerlab.errors import LayerlabError, suggest

Record = tuple[int, list[str]]  # the line it starts on, and its cells
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SEPARATORS = ("\t", ";", "|", ",")  # the least likely to stand in text come first
WHITESPACE = "whitespace"
SAMPLE_LINES = 200
NOT_TEXT = (
    "this is not {} text. Set `encoding` to the one it was saved in (cp1252 or utf-16 for most "
    "Windows programs), or save it as UTF-8."
)


@contextmanager
def open_records(
    path: Path, reading: Reading, wanted: Sequence[str]
) -> Iterator[tuple[Iterator[Record], Layout]]:
    """Yield the records, and what was settled about the format. `wanted` names pick a sheet."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            sheet, rows = _sheet(path, reading, wanted)
            yield enumerate(([*map(_cell, row)] for row in rows), 1), Layout(sheet=sheet)
        else:
            _check_size(path)
            with _text(path, reading.encoding) as text:
                sample = list(islice(filter(str.strip, text), SAMPLE_LINES))
            if any("\0" in line for line in sample):
                raise LayerlabError(NOT_TEXT.format(reading.encoding))
            separator = _separator(sample, reading, wanted)
            with _text(path, reading.encoding) as text:
                yield _delimited(text, separator), Layout(separator=separator)
    except UnicodeError:
        raise LayerlabError(NOT_TEXT.format(reading.encoding)) from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, LZMAError, EOFError, OSError) as error:
        raise LayerlabError(
            f"cannot be read ({error}). Check that it is whole, and of the format its name says."
        ) from None


def _bytes(path: Path) -> IO[bytes]:
    if path.suffix.lower() == ".zip":
        archive = zipfile.ZipFile(path)
        members = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX/", n)]
        if len(members) != 1:
            raise LayerlabError(f"this archive holds {len(members)} files. Unpack the table.")
        return archive.open(members[0])
    stream: IO[bytes] = fsspec.filesystem("file").open(str(path), "rb", compression="infer")
    return stream


def _text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(_bytes(path), "utf-8-sig" if encoding == "utf-8" else encoding)


def _check_size(path: Path) -> None:
    size = lines = 0
    with _bytes(path) as stream:
        while block := stream.read(1 << 22):
            size, lines = size + len(block), lines + block.count(b"\n")
            if size > limits.FILE_BYTES or lines > limits.ROWS + 1:
                raise LayerlabError(
                    f"this is over the limit of {limits.ROWS:,} rows or "
                    f"{limits.FILE_BYTES / 1e9:g} GB. Use a sample of its rows."
                )


def _separator(sample: list[str], reading: Reading, wanted: Sequence[str]) -> str:
    if reading.separator:
        return "\t" if reading.separator in ("tab", "\\t") else reading.separator
    lines = sample[min(len(sample) // 2, 20) :]  # past any title
    separator = _sniffed(body := "".join(lines))
    # Where every comma stands between digits, another separator makes them decimal commas.
    if separator == "," and "," not in (plain := re.sub(r"(?<=\d),(?=\d)", ".", body)):
        aligned = all(re.search(r"\d,\d+ +-?\d+,\d", line) for line in lines)
        separator = _sniffed(plain) or (None if aligned else ",")
    # Commas in text can mislead the sniffer, but only the true separator sets the names apart.
    candidates = [separator or WHITESPACE, *SEPARATORS, WHITESPACE]
    return next((one for one in candidates if _sets_apart(wanted, sample, one)), candidates[0])


def _sets_apart(names: Sequence[str], lines: list[str], separator: str) -> bool:
    rows = [line.split(None if separator == WHITESPACE else separator) for line in lines[:50]]
    sought, width = {*map(folded, names)}, len(rows[-1]) if rows else 0
    return any(
        sought <= {folded(cell.strip().strip('"')) for cell in row}
        and (separator != WHITESPACE or len(row) == width)  # a name can have spaces
        for row in rows
    )


def _sniffed(text: str) -> str | None:
    """The separator that cuts the most lines into equally many cells, if most are so cut."""
    fits = {}
    for separator in SEPARATORS:
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            widths = Counter(map(len, rows))
            for width, lines in widths.most_common(1):
                if width > 1:
                    fits[separator] = round(lines / widths.total(), 1), width
    return max(fits, key=fits.__getitem__, default=None)


def _delimited(lines: Iterable[str], separator: str) -> Iterator[Record]:
    if separator == WHITESPACE:
        lines, separator = (line.strip().replace("\t", " ") + "\n" for line in lines), " "
    lines, again = tee(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if reader.line_num == start:
                next(again)
            else:
                _check_quotes(list(islice(again, reader.line_num - start + 1)), cells, separator)
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise LayerlabError(f'line {start}: {error}. Look for a " that is not closed.') from None


def _check_quotes(lines: list[str], cells: list[str], separator: str) -> None:
    """Of a record on several lines: an unclosed quote swallows rows, separators and all."""
    next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    for cell in cells:
        unlike_prose = cell.count(separator) - cell.count(f"{separator} ")
        if "\n" in cell and unlike_prose >= cell.count("\n") * max(len(cells) - 1, 2):
            raise csv.Error("a quoted cell runs over what look like further rows")


def _sheet(path: Path, reading: Reading, wanted: Sequence[str]) -> tuple[str, list[list[Any]]]:
    workbook = CalamineWorkbook.from_path(path)
    names = workbook.sheet_names
    if reading.sheet is not None:
        chosen = [name for name in names if folded(name) == folded(str(reading.sheet))]
        if not chosen and isinstance(reading.sheet, int):
            chosen = names[reading.sheet :][:1]
        if not chosen:
            raise LayerlabError(f"no sheet {reading.sheet!r}. {suggest(reading.sheet, names)}")
        names = chosen
    sheets = {
        n: workbook.get_sheet_by_name(n, load_merged_cells=False).to_python(skip_empty_area=False)
        for n in names
    }
    filled = [name for name in names if any(cell != "" for row in sheets[name] for cell in row)]
    tops = {n: [[folded(str(c)) for c in row if c != ""] for row in sheets[n][:50]] for n in filled}
    sought = {*map(folded, wanted)}
    naming = [name for name in filled if any(sought <= set(row) for row in tops[name])]
    # A sheet that describes the columns names them too, but below a header of its own.
    headed = [name for name in naming if sought <= set(_below_titles(tops[name]))]
    candidates = headed or naming or filled or names[:1]
    if len(candidates) > 1:
        raise LayerlabError(f"the table could be on any of the sheets {candidates}. Set `sheet`.")
    return candidates[0], sheets[candidates[0]]


def _below_titles(rows: list[list[str]]) -> list[str]:
    """The first row that is more than half as full as the fullest."""
    fullest = max(map(len, rows))
    return next((row for row in rows if len(row) > fullest // 2), [])


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    # A fourth decimal keeps a true number from being read as a thousand, as text may be.
    return f"{value:.4f}" if THOUSANDS.fullmatch(str(value)) else str(value).removesuffix(".0")
