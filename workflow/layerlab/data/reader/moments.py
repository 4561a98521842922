"""Read a column of dates or times by the local clock."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from layerlab.config.table import Reading
from layerlab.data.reader.dates import (
    RUN_TOGETHER,
    parse_clock,
    parse_dates,
    possible_orders,
    split_offsets,
    unclear_century,
)
from layerlab.data.reader.doubt import Doubt, settled
from layerlab.data.reader.durations import parse_durations
from layerlab.data.reader.numbers import parse_numbers
from layerlab.data.reader.stamps import UNIX, stamp_seconds
from layerlab.data.reader.workbooks import UNDER_A_DAY
from layerlab.data.table import Column, Typed

DAY = 86_400  # seconds
SUMMER = 60  # minutes, by which one place's offset can change


def read_dates(name: str, cells: pa.Array, reading: Reading, trained: Column | None) -> Typed:
    encoded = cells.dictionary_encode()
    texts = pc.replace_substring_regex(encoded.dictionary, RUN_TOGETHER, r"\1/\2/\3")
    distinct = pd.Series(texts.to_pylist(), dtype=object)
    indices = encoded.indices.fill_null(-1).to_numpy()

    def by_row(values: np.ndarray) -> np.ndarray:
        return np.append(values, np.nan)[indices]

    clock = parse_clock(distinct[:200])
    if "day" not in trained.date_parts if trained else np.isnan(clock).mean() < 0.5:
        # Another format can type the same cells as durations.
        shares = parse_clock(distinct.str.removeprefix(UNDER_A_DAY))
        if trained:
            shares = np.where(np.isnan(shares), parse_durations(encoded.dictionary) / DAY, shares)
        return Column(name, "date", reason="times of day", date_parts=["clock"]), by_row(shares)

    orders: list[str] = [reading.dates] if reading.dates else possible_orders(distinct)
    usual = trained.date_order if trained else None
    if usual == "year-first" and orders and not reading.dates:
        orders = [usual]
    if unclear := unclear_century(distinct, orders):
        raise Doubt(
            indices == unclear[0],
            "could be in either century. Save the dates with four-digit years, or list the column "
            "under `drop`.",
        )
    form = trained.date_form if trained else ""
    zone = reading.time_zone or ("UTC" if form == UNIX else None)
    local, offsets = split_offsets(distinct)
    readings = {
        order: by_row(parse_dates(distinct if zone else local, order)) for order in orders or [""]
    }
    order = settled(readings, usual, "`dates: day-first`, `month-first` or `year-first`")
    seconds, offsets = readings[order], by_row(offsets)
    if zone:
        seconds = np.where(np.isnan(offsets), seconds, _in_zone(seconds, zone))
    elif trained:
        _check_offsets(offsets, trained.offsets)
    if trained and np.isnan(seconds).any():
        stamps = read_stamps(name, parse_numbers(cells, "."), form or "YYYYMMDD", reading)[1]
        return trained, np.where(np.isnan(seconds), stamps, seconds / DAY)

    column, days = _dated(name, f"dates, {order}" if order else "dates", seconds)
    column = replace(column, date_order=order or None)
    if seen := np.unique(offsets[~np.isnan(offsets)]).tolist():
        clock_of = (
            f"the clock of {zone}" if zone else "the clock as written (`time_zone` overrules)"
        )
        column = replace(column, reason=f"{column.reason}, by {clock_of}", offsets=seen)
    return column, days


def read_stamps(name: str, numbers: np.ndarray, form: str, reading: Reading) -> Typed:
    seconds, reason = stamp_seconds(numbers, form), f"dates, as {form}"
    if form == UNIX:
        zone = reading.time_zone or "UTC"
        seconds, reason = _in_zone(seconds, zone), f"{reason}, by the clock of {zone}"
    column, days = _dated(name, f"{reason} (`numeric` overrules)", seconds)
    return replace(column, date_form=form), days


def _dated(name: str, reason: str, seconds: np.ndarray) -> Typed:
    days = seconds / DAY
    parts = ["day", "clock"] if np.any(days % 1 > 0) else ["day"]
    return Column(name, "date", reason=reason, date_parts=parts), days


def _in_zone(seconds: np.ndarray, zone: str) -> np.ndarray:
    """From UTC to the zone's clock."""
    utc = pd.to_datetime(np.nan_to_num(seconds).astype(np.int64), unit="s", utc=True)
    shift = utc.tz_convert(zone).tz_localize(None) - utc.tz_localize(None)
    return seconds + shift.total_seconds().to_numpy()


def _check_offsets(offsets: np.ndarray, trained: list[float]) -> None:
    """UTC, or a distant offset, may be the training rows' own place written by another clock."""
    for offset in np.setdiff1d(offsets[~np.isnan(offsets)], trained):
        one_place = bool(trained) and np.ptp(trained) <= SUMMER
        distant = one_place and np.abs(np.subtract(trained, offset)).min() > SUMMER
        if offset == 0 or trained == [0] or distant:
            raise Doubt(
                offsets == offset,
                "is in another time zone than the training rows, so its hour is in doubt. Name "
                "the zone whose clock counts, as in `time_zone: Europe/Berlin` or "
                "`time_zone: UTC`.",
            )
