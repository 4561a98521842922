"""A file's lines as lists of text cells, whatever its format."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice, tee
from lzma import LZMAError
from pathlib import Path
from typing import IO, TypeVar

import fsspec
from python_calamine import CalamineError

from layerlab import limits
from layerlab.config.table import Reading
from layerlab.data.reader.spelling import folded
from layerlab.data.reader.workbooks import WORKBOOKS, read_sheet
from layerlab.data.table import Layout
from layerlab.errors import LayerlabError

Record = tuple[int, list[str]]  # the line it starts on, and its cells
Line = TypeVar("Line")
SEPARATORS = ("\t", ";", "|", ",")  # the least likely to stand in text come first
WHITESPACE = "whitespace"
SAMPLE_LINES = 200
SAMPLE_CELLS = 400_000
NOT_TEXT = (
    "this is not {} text. Set `encoding` to the one it was saved in (cp1252 or utf-16 for most "
    "Windows programs), or save it as UTF-8."
)


@contextmanager
def open_records(
    path: Path, reading: Reading, wanted: Sequence[str], fill_merged: bool, limited: bool
) -> Iterator[tuple[Iterator[Record], Layout, int]]:
    """Yield the records, what was settled about the format, and a text file's number of lines.
    `wanted` names pick a sheet."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            sheet, rows = read_sheet(path, reading, wanted, fill_merged)
            yield enumerate(rows, 1), Layout(sheet=sheet), 0
        else:
            lines = _checked_lines(path, reading, limited)
            with _text(_bytes(path), reading.encoding) as text:
                sample = first_lines(filter(str.strip, text), lambda line: len(line) // 4)
            separator = _separator(sample, reading, wanted)
            with _text(_bytes(path), reading.encoding) as text:
                yield _delimited(text, separator), Layout(separator=separator), lines
    except UnicodeError:
        raise LayerlabError(NOT_TEXT.format(reading.encoding)) from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, LZMAError, EOFError, OSError) as error:
        raise LayerlabError(
            f"cannot be read ({error}). Check that it is whole, and of the format its name says."
        ) from None


def first_lines(lines: Iterator[Line], cells: Callable[[Line], int]) -> list[Line]:
    """Enough to tell a file's layout from, which is fewer if they are very long."""
    sample, total = [], 0
    for line in islice(lines, SAMPLE_LINES):
        sample.append(line)
        if (total := total + cells(line)) > SAMPLE_CELLS and len(sample) >= 20:
            break
    return sample


def _bytes(path: Path) -> IO[bytes]:
    if path.suffix.lower() == ".zip":
        archive = zipfile.ZipFile(path)
        members = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX/", n)]
        if len(members) != 1:
            raise LayerlabError(f"this archive holds {len(members)} files. Unpack the table.")
        return archive.open(members[0])
    stream: IO[bytes] = fsspec.filesystem("file").open(str(path), "rb", compression="infer")
    return stream


def _text(stream: IO[bytes], encoding: str) -> IO[str]:
    return io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding)


def _checked_lines(path: Path, reading: Reading, limited: bool) -> int:
    lines, skipped = 0, set(reading.skip)
    with _bytes(path) as stream, _text(stream, reading.encoding) as text:
        while block := text.read(1 << 22):
            for line, cells in enumerate(block.split("\n") if "\0" in block else [], lines + 1):
                if "\0" in cells and line not in skipped:
                    raise LayerlabError(
                        f"line {line} holds a NUL byte (0x00), which is no text. Remove it, or "
                        f"set `skip: [{line}]`. If all lines do, set `encoding`, as to utf-16-le."
                    )
            size, lines = stream.tell(), lines + block.count("\n")
            if size > limits.FILE_BYTES or (limited and lines > limits.ROWS + 1):
                raise LayerlabError(
                    f"this is over the limit of {limits.ROWS:,} rows or "
                    f"{limits.FILE_BYTES / 1e9:g} GB. Use a sample of its rows."
                )
    return lines


def _separator(sample: list[str], reading: Reading, wanted: Sequence[str]) -> str:
    if reading.separator:
        return "\t" if reading.separator in ("tab", "\\t") else reading.separator
    lines = sample[min(len(sample) // 2, 20) :]  # past any title
    separator = _sniffed(body := "".join(lines))
    # Where every comma stands between digits, another separator makes them decimal commas.
    if separator == "," and "," not in (plain := re.sub(r"(?<=\d),(?=\d)", ".", body)):
        aligned = all(re.search(r"\d,\d+ +-?\d+,\d", line) for line in lines)
        separator = _sniffed(plain) or (None if aligned else ",")
    if separator == "\t" and _aligned(lines):
        separator = None
    # Commas in text can mislead the sniffer, but only the true separator sets the names apart.
    candidates = [separator or WHITESPACE, *SEPARATORS, WHITESPACE]
    return next((one for one in candidates if _sets_apart(wanted, sample, one)), candidates[0])


def _aligned(lines: list[str]) -> bool:
    """Whether runs of spaces set numbers apart, as well as any tabs do."""
    runs = sum(bool(re.search(r'^[^"]*\d {2,}[-+]?\.?\d', line)) for line in lines)
    bare = (re.sub(r'"[^"]*"', "x", line) for line in lines)
    return runs > len(lines) / 2 and len({len(line.split()) for line in bare}) == 1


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
