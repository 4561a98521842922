"""Lines that sum a table up, which must not be trained on."""

import re
from functools import partial
from itertools import product, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from layerlab.data.reader.cells import Cells
from layerlab.data.reader.numbers import SAMPLE_COLUMNS, parse_numbers
from layerlab.errors import LayerlabError

SUBTOTAL = r"(?i)^sub[- ]?totals?:?$"
SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|average|mean|median):?")


def refuse_totals(cells: Cells) -> None:
    last, found = len(cells.lines) - 1, set()
    label = cells.columns[0][last].as_py()
    if (not label or any(map(SUMMARY.fullmatch, label.split()))) and _adds_up(cells, last, 5):
        found.add(last)
    for column in cells.columns[:2]:
        found.update(takewhile(partial(_is_summary, column), range(last, -1, -1)))
        subtotals = pc.indices_nonzero(pc.match_substring_regex(column, SUBTOTAL)).to_pylist()
        if subtotals and _adds_up(cells, subtotals[0], 2):
            found.update(subtotals)
    if lines := cells.lines[sorted(found)].tolist():
        raise LayerlabError(
            f"line {lines[0]} looks like a summary, not a row of data. "
            f"Set `skip: {lines[:50]}` or, if it is data, move it up."
        )


def _is_summary(column: pa.Array, row: int) -> bool:
    """A word such as "Average" may be a category, but then it recurs."""
    cell = column[row]
    return bool(SUMMARY.fullmatch(cell.as_py()) and pc.sum(pc.equal(column, cell)).as_py() == 1)


def _adds_up(cells: Cells, row: int, fewest: int) -> bool:
    """Whether a cell of this row is the sum of the amounts above it, which are `fewest` or more."""
    for column, mark in product(cells.columns[:SAMPLE_COLUMNS], ".,"):
        numbers = parse_numbers(column[: row + 1], mark)
        above = np.nan_to_num(numbers[:-1])
        amounts = np.count_nonzero(above) >= fewest and above.min() >= 0
        if amounts and np.isclose(above.sum(), numbers[-1], rtol=1e-3):
            return True
    return False
