"""A workbook's table as rows of text."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

from layerlab.config.table import Reading
from layerlab.data.reader.spelling import THOUSANDS, folded
from layerlab.errors import LayerlabError, suggest

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
UNDER_A_DAY = "0 days, "  # before a duration that would pass for a time of day
Rows = list[list[Any]]


def read_sheet(
    path: Path, reading: Reading, wanted: Sequence[str], fill_merged: bool
) -> tuple[str, Iterator[list[str]]]:
    """The name of the sheet that holds the `wanted` names, and its rows."""
    workbook = CalamineWorkbook.from_path(path)
    names = workbook.sheet_names
    if reading.sheet is not None:
        chosen = [name for name in names if folded(name) == folded(str(reading.sheet))]
        if not chosen and isinstance(reading.sheet, int):
            chosen = names[reading.sheet :][:1]
        if not chosen:
            raise LayerlabError(f"no sheet {reading.sheet!r}. {suggest(reading.sheet, names)}")
        names = chosen
    fill_merged &= path.suffix.lower() != ".ods"  # whose merged cells calamine does not report
    sheets = {n: workbook.get_sheet_by_name(n, load_merged_cells=fill_merged) for n in names}
    rows = {name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items()}
    name = _holding(wanted, rows)
    if fill_merged:
        _fill(rows[name], sheets[name].merged_cell_ranges)
    return name, ([*map(_cell, row)] for row in rows[name])


def _holding(wanted: Sequence[str], sheets: dict[str, Rows]) -> str:
    names = [*sheets]
    filled = [name for name in names if any(cell != "" for row in sheets[name] for cell in row)]
    tops = {n: [[folded(str(c)) for c in row if c != ""] for row in sheets[n][:50]] for n in filled}
    sought = {*map(folded, wanted)}
    naming = [name for name in filled if any(sought <= set(row) for row in tops[name])]
    # A sheet that describes the columns names them too, but below a header of its own.
    headed = [name for name in naming if sought <= set(_below_titles(tops[name]))]
    candidates = headed or naming or filled or names[:1]
    if len(candidates) > 1:
        raise LayerlabError(f"the table could be on any of the sheets {candidates}. Set `sheet`.")
    return candidates[0]


def _below_titles(rows: list[list[str]]) -> list[str]:
    """The first row that is more than half as full as the fullest."""
    fullest = max(map(len, rows))
    return next((row for row in rows if len(row) > fullest // 2), [])


def _fill(rows: Rows, ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Give each merged cell's value to all that it covers, but spread no title or heading."""
    for (top, left), (bottom, right) in ranges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        value, beside = rows[top][left], rows[top][:left] + rows[top][right + 1 :]
        is_data = any(isinstance(cell, int | float) for cell in beside)
        for row in rows[top : bottom + 1]:
            if any(cell != "" for cell in row):
                for position in range(left, min(right + 1, len(row)) if is_data else left + 1):
                    row[position] = value


def _cell(value: object) -> str:
    if isinstance(value, timedelta) and not value.days:
        return f"{UNDER_A_DAY}{value}"
    if not isinstance(value, float):
        return str(value)
    # A fourth decimal keeps a true number from being read as a thousand, as text may be.
    return f"{value:.4f}" if THOUSANDS.fullmatch(str(value)) else str(value).removesuffix(".0")
