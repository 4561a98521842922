"""Numbers as people write them: either decimal mark, thousands, currency and per cent signs."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SIGNS = r"[$€£¥₹%\s\x{a0}\x{202f}]"
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
MARKED = re.compile(r"[-+]?(?:\d*|\d{1,3}(?:,\d{3})+(?=\.)|\d{1,3}(?:\.\d{3})+(?=,))([.,])\d+")
WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*\s?((?:°|[^\W\d])[^\s\d]{0,11})")


def parse_numbers(cells: pa.Array, decimal: str) -> np.ndarray:
    """NaN where a cell is null, or is no number with this decimal mark."""
    if decimal == ".":
        try:
            return np.array(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid:
            pass
    other = "," if decimal == "." else r"\."
    grouping = rf"[{other}'’ \x{{a0}}\x{{202f}}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+|[1-9]\d?(,\d\d)+{other}\d{{3}})"
    number = rf"(?i)^[-+]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?|inf|infinity)$"

    text = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    text = pc.replace_substring_regex(text, rf"^{SIGNS}*\((.*)\)$", r"-\1")  # accountants' minus
    text = pc.replace_substring_regex(text, rf"^([-+]?){SIGNS}+|{SIGNS}+$", r"\1")
    text = pc.if_else(pc.match_substring_regex(text, number), text, None)
    text = pc.replace_substring(pc.replace_substring_regex(text, grouping, ""), decimal, ".")
    return np.array(text.cast(pa.float64()).to_numpy(zero_copy_only=False))


def decimal_mark(columns: Sequence[pa.Array]) -> str | None:
    """The one mark that a table's first rows use where it cannot stand for thousands."""
    marks = {
        match[1]
        for column in columns
        for cell in pc.replace_substring_regex(column[:200], SIGNS, "").to_pylist()
        if (match := MARKED.fullmatch(cell)) and not THOUSANDS.fullmatch(cell)
    }
    return marks.pop() if len(marks) == 1 else None


def shared_unit(cells: Sequence[str]) -> str:
    """The one unit that follows every number, as in "72 kg", in lower case; or nothing."""
    units = {match[1].lower() if (match := WITH_UNIT.fullmatch(cell)) else "" for cell in cells}
    return units.pop() if len(units) == 1 else ""


def without_unit(cells: pa.Array, unit: str) -> pa.Array:
    ends = pc.ends_with(pc.utf8_lower(cells), unit)
    bare = pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(cells, 0, -len(unit)))
    return pc.if_else(ends, bare, cells)
