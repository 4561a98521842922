"""Tell a file's header and rows from its titles, notes and repeated headers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from layerlab.config.table import Reading
from layerlab.data.reader.numbers import SAMPLE_COLUMNS
from layerlab.data.reader.records import Record
from layerlab.data.reader.spelling import BLANKS, NOT_A_NUMBER, folded, looks_like_data
from layerlab.errors import LayerlabError


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def table_start(head: list[Record], reading: Reading, wanted: Sequence[str]) -> tuple[int, bool]:
    """Where the table begins, below any title, and whether it begins with a header."""
    usual = Counter(len(_filled(cells)) for _, cells in head[len(head) // 2 :]).most_common(1)[0][0]
    names = {*map(folded, wanted)}
    if names and reading.header is not False:
        for position, (_, cells) in enumerate(head[:50]):
            if names <= {*map(folded, cells)} and len(_filled(cells)) > usual // 2:
                return position, True

    def is_title(position: int) -> bool:
        cells, below = head[position][1], head[min(position + 1, len(head) - 1)][1]
        filled = _filled(cells)
        sparse_row = len(cells) == len(below) and all(map(looks_like_data, (cells[-1], below[-1])))
        return len(filled) <= usual // 2 and not (looks_like_data(filled[0]) or sparse_row)

    start = next(filterfalse(is_title, range(len(head))), 0)
    if reading.header is not None:
        return start, reading.header
    return start, _is_header(head[start][1], [cells for _, cells in head[start + 1 :]], reading)


def _is_header(first: list[str], rows: list[list[str]], reading: Reading) -> bool:
    if len(first) > 2 and _filled(first) == [str(i) for i in range(len(_filled(first)))]:
        return True  # the names that pandas gives to unnamed columns
    if not rows:
        return not any(map(looks_like_data, first))
    absent = {*BLANKS, *NOT_A_NUMBER, *map(folded, reading.missing), "inf", "-inf"}
    over_numbers, recurs = [], []
    for position, name in enumerate(map(folded, first[:SAMPLE_COLUMNS])):
        below = [folded(row[position]) for row in rows if position < len(row)]
        below = [cell for cell in below if cell not in absent]
        if name in absent or not below:
            continue
        if sum(map(looks_like_data, below)) > 0.9 * len(below):
            over_numbers.append(not looks_like_data(name))
        else:
            recurs.append(name in below)
    return any(over_numbers) and not any(recurs) if over_numbers else not any(recurs)


def data_rows(
    records: Iterator[Record], width: int, header: list[str], ignored: list[int]
) -> Iterator[Record]:
    """The rows of data, each `width` cells long. Adds the lines of notes to `ignored`."""
    notes: list[Record] = []  # lone sentences, which are footnotes if no row follows
    names = _as_names(header)
    for line, cells in records:
        if names and names[-1] == cells[-1].strip().lower() and names == _as_names(cells):
            ignored.append(line)
            continue
        if len(cells) != width or not cells[-1]:
            filled = _filled(cells)
            if len(cells) < width and filled[0].startswith("#"):
                ignored.append(line)
                continue
            lone = len(filled) <= (width - 1) // 2 and (len(filled) == 1 or len(cells) < width)
            if lone and re.match(r"\D\S* ", cells[0]):
                notes.append((line, cells))
                continue
        if notes:
            yield from (_fitted(*note, width) for note in notes)
            notes.clear()
        yield _fitted(line, cells, width)
    ignored.extend(line for line, _ in notes)


def _as_names(cells: list[str]) -> list[str]:
    # Files joined end to end keep each one's BOM, which also hides an opening quote.
    return [cell.strip().strip('\ufeff"').lower() for cell in cells]


def _fitted(line: int, cells: list[str], width: int) -> Record:
    if len(cells) == width:
        return line, cells
    if len(cells) < width or _filled(cells[width:]):
        raise LayerlabError(
            f"line {line} has {len(cells)} cells where the table has {width} columns. Mend the "
            "line or list it under `skip`; if all lines are so, set `separator` or `columns`."
        )
    return line, cells[:width]
