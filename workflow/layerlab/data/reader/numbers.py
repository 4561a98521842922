"""Numbers as people write them: either decimal mark, thousands, currency and per cent signs."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from layerlab.data.reader.spelling import THOUSANDS, words

SIGNS = r"[$€£¥₹%\s\p{Zs}]"
MARKED = re.compile(r"[-+]?(?:\d*|\d{1,3}(?:,\d{3})+(?=\.)|\d{1,3}(?:\.\d{3})+(?=,))([.,])\d+")
SAMPLE_COLUMNS = 2_000
AMOUNTS = {  # words that name a quantity, which a fixed-width export pads with zeros too
    *("hour", "hr", "hh", "minute", "second", "day", "dd", "week", "month", "mm", "year", "yr"),
    *("time", "age", "amount", "price", "cost", "total", "qty", "quantity", "count", "score"),
    *("weight", "height", "length", "distance", "salary", "income", "balance", "sales", "cents"),
}


def plain_numbers(cells: pa.Array, decimal: str) -> np.ndarray | None:
    """The numbers, if every cell is null or a number with no sign of thousands or of a unit."""
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        if len(cells) > 1_000:  # a cast that fails is slow
            cells[:200].cast(pa.float64())
        return np.array(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def parse_numbers(cells: pa.Array, decimal: str) -> np.ndarray:
    """NaN where a cell is null, or is no number with this decimal mark."""
    if (plain := plain_numbers(cells, decimal)) is not None:
        return plain
    other = "," if decimal == "." else r"\."
    grouping = rf"[{other}'’\p{{Zs}}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+|[1-9]\d?(,\d\d)+{other}\d{{3}})"
    number = rf"(?i)^[-+]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?|inf|infinity)$"

    text = pc.replace_substring_regex(cells, "[−–]", "-")
    # 12.- has no cents, and 12.50+ is no bound.
    text = pc.replace_substring_regex(text, r"(\d)[.,]-$|([.,]\d\d?)\+$", r"\1\2")
    # Accountants write a minus as brackets, or last.
    text = pc.replace_substring_regex(text, rf"^{SIGNS}*\((.*)\)$|^(.*\d) ?-$", r"-\1\2")
    text = pc.replace_substring_regex(text, rf"^([-+]?){SIGNS}+|{SIGNS}+$", r"\1")
    text = pc.if_else(pc.match_substring_regex(text, number), text, None)
    text = pc.replace_substring(pc.replace_substring_regex(text, grouping, ""), decimal, ".")
    return np.array(text.cast(pa.float64()).to_numpy(zero_copy_only=False))


def decimal_mark(columns: Sequence[pa.Array]) -> str | None:
    """The one mark that a table's first rows use where it cannot stand for thousands."""
    first = pa.concat_arrays([column[:200] for column in columns[:SAMPLE_COLUMNS]]).unique()
    marks = {
        match[1]
        for cell in pc.replace_substring_regex(first, SIGNS, "").to_pylist()
        if (match := MARKED.fullmatch(cell)) and not THOUSANDS.fullmatch(cell)
    }
    return marks.pop() if len(marks) == 1 else None


def unread(cells: pa.Array, values: np.ndarray) -> np.ndarray:
    """Per row, whether a cell that is not null got no value."""
    return np.isnan(values) & cells.is_valid().to_numpy(zero_copy_only=False)


def are_padded_codes(name: str, cells: pa.Array, numbers: np.ndarray) -> bool:
    """Whether whole numbers are filled up with zeros, as zip codes are, and name no quantity."""
    if np.any(numbers > np.floor(numbers)) or np.any(numbers < 0):
        return False
    widths = pc.binary_length(cells).fill_null(0).to_numpy()
    zero = pc.starts_with(cells, "0").fill_null(False).to_numpy(zero_copy_only=False)
    if not (padded := zero & (widths > 1)).any():
        return False
    known = ~np.isnan(numbers)
    if not pc.all(pc.ascii_is_decimal(cells.filter(known))).as_py():
        return False
    said, width = words(name), widths[padded].max()
    if (said & AMOUNTS and not said & {"code", "id"}) or (padded.sum() == 1 and width < 4):
        return False
    return bool(np.mean(widths[known] == width) >= 0.8 or padded.sum() > known.sum() / 5)


def without_unit(cells: pa.Array, unit: str) -> pa.Array:
    ends = pc.ends_with(pc.utf8_lower(cells), unit)
    bare = pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(cells, 0, -len(unit)))
    return pc.if_else(ends, bare, cells)
