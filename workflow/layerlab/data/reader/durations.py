"""Lengths of time, as seconds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from layerlab.data.reader.spelling import words

FIELDS = {  # seconds, and the spellings
    "w": (604_800, "w wk wks week weeks"),
    "d": (86_400, "d day days"),
    "h": (3_600, "h hr hrs hour hours"),
    "m": (60, "m min mins minute minutes"),
    "s": (1, "s sec secs second seconds"),
    "ms": (1e-3, "ms msec millisecond milliseconds"),
}
SECONDS = {word: size for size, spelt in FIELDS.values() for word in spelt.split() if word != "m"}
_PARTS = "(?:, | and | |t)?".join(
    rf"(?:(?P<{field}>\d+(?:\.\d+|,\d\d?)?) ?(?:{spelt.replace(' ', '|')})\.?)?"
    for field, (_, spelt) in FIELDS.items()
)
_COLONS = r"(?:(?:(?P<dd>\d+)\.)?(?P<hh>\d+):)?(?P<mm>\d+):(?P<ss>[0-5]\d(?:[.,]\d+)?)"
DURATION = rf"(?i)^(?P<minus>-?)(?P<iso>p?){_PARTS}(?:\+?{_COLONS})?$"
OF_A_DAY = r"^(0|([01]?\d|2[0-3]):\d\d(:.*)?|24:00(:00)?)$"
SIZES = {field: size for field, (size, _) in FIELDS.items()}
SIZES |= {"dd": 86_400, "hh": 3_600, "mm": 60, "ss": 1}
NAMES = {"duration", "elapsed", "runtime", "length", "lap", "pace", "wait", "delay", "spent"}


def _fields(cells: pa.Array) -> tuple[pa.StructArray, np.ndarray]:
    """The pattern's groups, and fields × cells, with NaN where a cell has no such field."""
    found = pc.extract_regex(pc.replace_substring_regex(cells, r"\p{Zs}+", " "), DURATION)
    texts = (pc.replace_substring(pc.struct_field(found, field), ",", ".") for field in SIZES)
    numbers = (pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64()) for text in texts)
    return found, np.array([number.to_numpy(zero_copy_only=False) for number in numbers])


def _has(found: pa.StructArray, group: str) -> np.ndarray:
    filled = pc.not_equal(pc.struct_field(found, group), "").fill_null(False)
    return filled.to_numpy(zero_copy_only=False)


def parse_durations(cells: pa.Array) -> np.ndarray:
    """NaN where a cell is none. 31:02 is minutes and seconds."""
    found, fields = _fields(cells)
    seconds = np.nan_to_num(fields) * np.array([*SIZES.values()])[:, None]
    named, colons = seconds[: len(FIELDS)].sum(axis=0), seconds[len(FIELDS) :].sum(axis=0)
    # pandas writes minus one hour as "-1 days +23:00:00", and Python as "-1 day, 23:00:00".
    back = np.where(named > 0, colons - named, -colons)
    total = np.where(_has(found, "minus"), back, named + colons)
    zero = pc.equal(cells, "0").fill_null(False).to_numpy(zero_copy_only=False)
    return np.where(np.isnan(fields).all(axis=0) & ~zero, np.nan, total)


def are_durations(name: str, sample: pa.Array, cells: pa.Array, numeric: bool) -> bool:
    """Numbers in one unit are not, nor are cells that could all be times of day."""
    found, fields = _fields(sample)
    used = ~np.isnan(fields)
    if used.any(axis=0).mean() <= 0.5:
        return False
    if used[: len(FIELDS)].any():
        iso = pc.all(pc.match_substring_regex(sample, "^-?P.*T")).as_py()
        return bool(iso or (used.any(axis=1).sum() > 1 and not _has(found, "iso").any()))
    if numeric or words(name) & NAMES:
        return True
    beyond = cells.filter(pc.invert(pc.match_substring_regex(cells, OF_A_DAY)))
    return bool(len(beyond) and not np.isnan(parse_durations(beyond)).all())
