"""Dates that are written as one number, such as 20200101 or a Unix time."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from layerlab.data.reader.dates import RUN_TOGETHER
from layerlab.data.reader.spelling import words

# By name: the smallest and largest number, and how to read its digits.
COMPACT = {
    "YYYYMM": (1900e2, 2100e2, "%Y%m"),
    "YYYYMMDD": (1900e4, 2100e4, "%Y%m%d"),
    "YYYYMMDDhh": (1900e6, 2100e6, "%Y%m%d%H"),
    "YYYYMMDDhhmm": (1900e8, 2100e8, "%Y%m%d%H%M"),
    "YYYYMMDDhhmmss": (1900e10, 2100e10, "%Y%m%d%H%M%S"),
}
UNIX, SERIAL = "Unix times", "spreadsheet days"
UNIX_SECONDS = (3e8, 2.6e9)  # 1979 to 2052
SERIAL_DAYS = (15_000, 60_000)  # 1941 to 2064
SERIAL_1970 = 25_569
NAMED = re.compile(
    r".*(date|time|stamp)|datum|day|month|period|t|ts|dt|epoch|unix|utc|at|dob|when|start|end"
    r"|created|updated|modified|logged|recorded"
)


def _is_named(name: str) -> bool:
    said = words(name)
    return any(map(NAMED.fullmatch, said)) and not said & {"id", "total", "per", "to", "lifetime"}


def stamp_seconds(values: np.ndarray, form: str) -> np.ndarray:
    """Seconds since 1970; NaN where a number is not of this form."""
    if form == SERIAL:
        fits = (values >= SERIAL_DAYS[0]) & (values < SERIAL_DAYS[1])
        return np.where(fits, np.round((values - SERIAL_1970) * 86400), np.nan)
    seconds = np.full(len(values), np.nan)
    if form == UNIX:
        for per_second in (1, 1e3, 1e6, 1e9):
            scaled = values / per_second
            seconds = np.where(
                (scaled >= UNIX_SECONDS[0]) & (scaled < UNIX_SECONDS[1]), scaled, seconds
            )
        return seconds
    low, high, pattern = COMPACT[form]
    fits = (values >= low) & (values < high) & (values == np.floor(values))
    distinct, which = np.unique(values[fits].astype(np.int64), return_inverse=True)
    parsed = pd.to_datetime(distinct.astype(str), format=pattern, errors="coerce")
    seconds[fits] = (parsed - pd.Timestamp(0, unit="s")).total_seconds().to_numpy()[which]
    return seconds


def are_year_last(name: str, cells: pa.Array) -> bool:
    """Whether a column that is named as a date holds ones such as 31012024."""
    if not _is_named(name):
        return False
    return bool((pc.mean(pc.match_substring_regex(cells, RUN_TOGETHER)).as_py() or 0) > 0.9)


def stamp_form(name: str, values: np.ndarray) -> str:
    """Empty for ordinary numbers, of which few are dates by chance."""
    if not np.fmax.reduce(values) >= SERIAL_DAYS[0]:
        return ""
    known = values[~np.isnan(values)]
    sample = np.unique(known[:: len(known) // 500 + 1])
    middle, said = sample[len(sample) // 2], words(name)
    named = _is_named(name)

    def share(form: str) -> float:
        return float(np.mean(~np.isnan(stamp_seconds(sample, form))))

    for form, (low, high, _) in COMPACT.items():
        if low <= middle < high:
            fits, several = share(form), len(sample) >= (13 if form == "YYYYMM" else 5)
            if (fits >= 0.9 and (named or len(sample) >= 30)) or (fits == 1 and several):
                return form
    dated = said == {"day"} or (named and said & {"date", "datum"})
    if dated and share(SERIAL) == 1:
        return SERIAL
    if middle < UNIX_SECONDS[0] or share(UNIX) < 0.98:
        return ""
    steps = np.diff(stamp_seconds(np.unique(known[:500]), UNIX))
    by_the_minute = len(steps) >= 9 and np.all(steps % 60 == 0) and np.any(steps % 10_000)
    return UNIX if named or by_the_minute else ""
