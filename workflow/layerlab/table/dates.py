"""Dates and times of day, as days since 1970."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEAR_LAST = r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})\b"
DATE = re.compile(
    rf"(\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}|\d{{4}}-\d\d$|\d{{1,2}}[-/.]\d{{1,2}}[-/.]\d{{2,4}}\b"
    rf"|([a-z]+,? )?(\d{{1,2}}[-/. ]+{MONTH}|{MONTH} \d{{1,2}},?)[-/ ]+\d{{2,4}})",
    re.IGNORECASE,
)
CLOCK = (
    r"(?i)^([01]?\d|2[0-4])(?::|\.(?=\d\d\.\d\d$))([0-5]\d)(?:[:.]([0-5]\d(?:\.\d+)?))? ?([ap]m)?$"
)
MOST_FORMATS = 8


def looks_like_date(cell: str) -> bool:
    return bool(DATE.match(cell) or re.match(CLOCK, cell))


def parse_clock(cells: pd.Series) -> np.ndarray:
    """Times of day as shares of a day; NaN for anything else."""
    parts = cells.astype(object).str.extract(CLOCK)
    hour, minute, second = (parts[i].astype(float) for i in range(3))
    afternoon = parts[3].isin(["pm", "PM", "Pm"])
    hour = hour.where(parts[3].isna(), hour % 12 + 12 * afternoon)
    return np.array((hour + minute / 60 + second.fillna(0) / 3600) / 24)


def parse_dates(cells: pd.Series, order: str) -> np.ndarray:
    """NaN where a cell is no date. `order` settles dates such as 01/02/2024, and no others."""
    year_first = r"\4-\3-\1" if order == "day-first" else r"\4-\1-\3"

    def rewritten(match: re.Match[str]) -> str:
        century = "" if len(match[4]) == 4 else "19" if match[4] >= "69" else "20"
        return century + match.expand(year_first)

    text = cells.astype(object).str.replace(f"^{YEAR_LAST}", rewritten, regex=True)
    days = np.full(len(text), np.nan)
    pending = np.array([DATE.match(cell) is not None for cell in text], bool)
    pattern: str | None = "ISO8601"
    for _ in range(MOST_FORMATS):
        parsed = pd.to_datetime(text[pending], format=pattern, errors="coerce", utc=True)
        days[pending] = (parsed - pd.Timestamp(0, tz="UTC", unit="s")).dt.total_seconds() / 86400
        pending &= np.isnan(days)
        if not pending.any() or pattern == "mixed":
            break
        with warnings.catch_warnings(action="ignore"):
            pattern = guess_datetime_format(text[pending].iloc[0]) or "mixed"
        if pattern.startswith("%Y") and "%m" in pattern.partition("%d")[2]:
            break  # no one writes year, day, month: the order is wrong
    return days
