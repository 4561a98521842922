"""Dates and times of day, as people write them."""

import re
import warnings
from datetime import date, timedelta

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEAR_LAST = r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})\b"
PERIOD = r"^((?:19|20)\d\d)[- ]?(?:Q([1-4])|M(0?[1-9]|1[0-2])|W([0-4]?\d|5[0-3]))$"
DATE = re.compile(
    rf"((19|20)\d{{6}}[T ]\d\d:?\d\d|\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}"
    rf"|{PERIOD}|\d{{4}}-\d\d$|\d{{1,2}}[-/.]\d{{1,2}}[-/.]\d{{2,4}}\b"
    rf"|([a-z]+,? )?(\d{{1,2}}[-/. ]+{MONTH}|{MONTH} \d{{1,2}},?)[-/ ]+\d{{2,4}}"
    rf"|({MONTH}[- ]|(0?[1-9]|1[0-2])/)(19|20)\d\d$)",
    re.IGNORECASE,
)
CLOCK = (
    r"(?i)^([01]?\d|2[0-4])(?::|\.(?=\d\d\.\d\d$))([0-5]\d)(?:[:.]([0-5]\d(?:\.\d+)?))? ?([ap]m)?$"
)
ZONE = re.compile(
    r"(.*(?::\d\d|T\d{4,6})(?:[.,]\d+)?(?: ?[AaPp][Mm])?) ?"
    r"(?:(Z|UTC|GMT)|(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?(?: ?[(\[].*| [A-Z]+)?|[A-Z]{1,3}[A-Z]T)"
)
RUN_TOGETHER = r"^([0-3]?\d)([0-3]\d)((?:19|20)\d\d)(?:\.0)?$"  # as in 31012024
MOST_FORMATS = 8
PIVOT = 69  # two-digit years from here on are in the 1900s, as in POSIX
UNLIKELY_FUTURE = 40  # from here to the pivot, a two-digit year may well be in the 1900s too


def looks_like_date(cell: str) -> bool:
    return bool(DATE.match(cell) or re.match(CLOCK, cell))


def parse_clock(cells: pd.Series) -> np.ndarray:
    """Times of day as shares of a day; NaN for anything else."""
    parts = cells.astype(object).str.extract(CLOCK)
    hour, minute, second = (parts[i].astype(float) for i in range(3))
    afternoon = parts[3].isin(["pm", "PM", "Pm"])
    hour = hour.where(parts[3].isna(), hour % 12 + 12 * afternoon)
    return np.array((hour + minute / 60 + second.fillna(0) / 3600) / 24)


def split_offsets(cells: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """The cells without their time zones, and the offsets in minutes; NaN where none is given."""
    local, offsets = cells.tolist(), np.full(len(cells), np.nan)
    for position, cell in enumerate(local):
        if match := ZONE.fullmatch(cell):
            local[position] = match[1]
            if match[2] or match[3]:
                minutes = 60 * int(match[4] or 0) + int(match[5] or 0)
                offsets[position] = -minutes if match[3] == "-" else minutes
    return pd.Series(local, dtype=object), offsets


def _fields(match: re.Match[str], order: str) -> tuple[str, ...]:
    """Year, month and day."""
    places = {"day-first": (4, 3, 1), "year-first": (1, 3, 4)}.get(order, (4, 1, 3))
    return tuple(match[place] for place in places)


def _short_years(cells: pd.Series) -> dict[int, re.Match[str]]:
    matches = (re.match(YEAR_LAST, cell) for cell in cells)
    return {i: match for i, match in enumerate(matches) if match and len(match[4]) == 2}


def possible_orders(cells: pd.Series) -> list[str]:
    """Empty if no cell starts with a day or month in digits."""
    if not any(cell[:1].isdigit() and not cell[:4].isdigit() for cell in cells):
        return []
    # 24-01-02 can nearly always be read year first, but years vary less than days do.
    short = _short_years(cells).values()
    first, last = ({match[place] for match in short} for place in (1, 4))
    year_first = len(first) < len(last) and all(len(year) == 2 for year in first)
    year_first &= min(first, default="") < "28"  # or these are the ends of months
    return ["day-first", "month-first", *["year-first"] * year_first]


def unclear_century(cells: pd.Series, orders: list[str]) -> list[int]:
    """The cells that the pivot would put a century after their neighbours, as with births."""
    order = orders[0] if orders else ""
    years = {i: int(_fields(match, order)[0]) for i, match in _short_years(cells).items()}
    straddled = max(years.values(), default=0) >= PIVOT
    return [i for i, year in years.items() if straddled and UNLIKELY_FUTURE <= year < PIVOT]


def _first_day(period: re.Match[str]) -> str:
    year, quarter, month, week = (int(part or 0) for part in period.groups())
    if quarter or month:
        return f"{year}-{month or 3 * quarter - 2:02}-01"
    return str(date.fromisocalendar(year, 1, 1) + timedelta(weeks=week - 1))


def parse_dates(cells: pd.Series, order: str) -> np.ndarray:
    """Seconds since 1970, or NaN. `order` settles dates such as 01/02/2024, and no others."""

    def rewritten(match: re.Match[str]) -> str:
        year, month, day = _fields(match, order)
        century = "" if len(year) == 4 else "19" if int(year) >= PIVOT else "20"
        return f"{century}{year:0>2}-{month}-{day}"

    text = cells.astype(object).str.replace(f"^{YEAR_LAST}", rewritten, regex=True)
    text = text.str.replace(PERIOD, _first_day, regex=True, case=False)
    seconds = np.full(len(text), np.nan)
    pending = np.array([DATE.match(cell) is not None for cell in text], bool)
    pattern: str | None = "ISO8601"
    for _ in range(MOST_FORMATS):
        parsed = pd.to_datetime(text[pending], format=pattern, errors="coerce", utc=True)
        seconds[pending] = (parsed - pd.Timestamp(0, tz="UTC", unit="s")).dt.total_seconds()
        pending &= np.isnan(seconds)
        if not pending.any() or pattern == "mixed":
            break
        with warnings.catch_warnings(action="ignore"):
            pattern = guess_datetime_format(text[pending].iloc[0]) or "mixed"
        if pattern.startswith("%Y") and "%m" in pattern.partition("%d")[2]:
            break  # no one writes year, day, month: the order is wrong
    return seconds
