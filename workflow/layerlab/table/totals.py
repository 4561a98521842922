"""Lines that sum a table up, which must not be trained on."""

import re

import numpy as np
import pyarrow.compute as pc

from layerlab.errors import LayerlabError
from layerlab.table.cells import Cells
from layerlab.table.numbers import parse_numbers

SUBTOTAL = r"(?i)^(grand |sub[- ]?)totals?:?$"
SUMMARY = re.compile(r"(?i)(totals?|sum|summe|average|mean|median):?")
LAST_ROWS = 4


def refuse_totals(cells: Cells) -> None:
    rows = len(cells.lines)
    found = [rows - 1] if _ends_in_a_sum(cells) else []
    for column in cells.columns[:2]:
        found += pc.indices_nonzero(pc.match_substring_regex(column, SUBTOTAL)).to_pylist()
        # "Average" may be a category, but then it recurs.
        found += [
            row
            for row in range(max(rows - LAST_ROWS, 0), rows)
            if SUMMARY.fullmatch(column[row].as_py())
            and pc.sum(pc.equal(column, column[row])).as_py() == 1
        ]
    if lines := cells.lines[sorted(set(found))].tolist():
        raise LayerlabError(
            f"line {lines[0]} looks like a summary, not a row of data. "
            f"Set `skip: {lines[:50]}` or, if it is data, move it up."
        )


def _ends_in_a_sum(cells: Cells) -> bool:
    """Whether the last row has no label, or one such as "Total sales", and adds up a column."""
    label = cells.columns[0][-1].as_py()
    if label and not any(map(SUMMARY.fullmatch, label.split())):
        return False
    for numbers in (parse_numbers(column, mark) for column in cells.columns for mark in ".,"):
        above = np.nan_to_num(numbers[:-1])
        amounts = np.count_nonzero(above) >= 5 and above.min() >= 0
        if amounts and np.isclose(above.sum(), numbers[-1], rtol=1e-3):
            return True
    return False
