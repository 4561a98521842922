"""Read a column of numbers: their decimal mark, their unit, and their codes for "no value"."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from layerlab.config.table import Reading
from layerlab.data.reader.cells import Cells
from layerlab.data.reader.doubt import Doubt, settled
from layerlab.data.reader.durations import SECONDS, parse_durations
from layerlab.data.reader.numbers import (
    decimal_mark,
    parse_numbers,
    plain_numbers,
    unread,
    without_unit,
)
from layerlab.data.reader.quantities import Quantities, percent_scale, split_units
from layerlab.data.reader.spelling import TRUTHS
from layerlab.data.table import Column


@dataclass(frozen=True)
class Amounts:
    column: Column
    written: np.ndarray  # the numbers as they stand, NaN where a cell has none
    units: Quantities | None = None  # if any cell has one

    @property
    def values(self) -> np.ndarray:
        return self.written * self.units.factors if self.units else self.written


class AmountReader:
    def __init__(self, cells: Cells, reading: Reading, like_training: bool) -> None:
        self.cells, self.reading, self.like_training = cells, reading, like_training

    @cached_property
    def decimal(self) -> str | None:
        layout = self.cells.layout
        return decimal_mark(self.cells.columns) if layout.separator or layout.sheet else None

    def plain(self, position: int, cells: pa.Array) -> Amounts | None:
        """The quick way, for bare numbers with the table's own decimal mark."""
        mark = self.reading.decimal or self.decimal
        if position in self.cells.numeric or (not mark and self.cells.layout.separator != ";"):
            mark = "."
        if not mark or position in self.cells.ticks:
            return None
        numbers = plain_numbers(cells, mark)
        return None if numbers is None else Amounts(self._column(position, mark), numbers)

    def read(self, position: int, cells: pa.Array, trained: Column | None = None) -> Amounts:
        if trained and trained.legacy:
            bare = without_unit(cells, trained.unit) if trained.unit else cells
            return Amounts(trained, self._numbers(position, bare, trained)[1])
        if position in self.cells.ticks:
            return self.durations(position, cells, trained)
        has_units = (
            plain_numbers(cells, ".") is None
            and pc.any(pc.match_substring_regex(cells, r"[\pL\p{Sc}%°]")).as_py()
        )
        units = None
        if has_units or (trained and trained.unit == "%"):
            units = split_units(cells, self.reading.units, trained.unit if trained else None)
        mark, numbers = self._numbers(position, units.numbers if units else cells, trained)
        if units and units.unit == "%":
            units = _as_fractions(numbers, units, trained)
        amounts = Amounts(self._column(position, mark, units), numbers, units)
        if trained:
            return self._other_spellings(position, cells, trained, amounts)
        return amounts

    def durations(self, position: int, cells: pa.Array, trained: Column | None = None) -> Amounts:
        per_second, form = self.cells.ticks.get(position), self.reading.durations
        seconds = parse_numbers(cells, ".") / per_second if per_second else parse_durations(cells)
        # A model of bare numbers does not say what they count.
        values = seconds / (SECONDS.get(trained.unit, np.nan) if trained else 1)
        reason = "durations in seconds"
        short = pc.match_substring_regex(cells, r"^-?\d+:\d\d$").fill_null(False)
        if (short := short.to_numpy(zero_copy_only=False)).any():
            reason += f", from {form or 'minutes:seconds'} (`durations` overrules)"
            if form == "hours:minutes":
                values[short] *= 60
            elif not form and trained and trained.span:
                _check_minutes(values, short, trained.span)
        column = Column(self.cells.names[position], "number", reason=reason, decimal=".", unit="s")
        return Amounts(column, values)

    def _other_spellings(
        self, position: int, cells: pa.Array, trained: Column, amounts: Amounts
    ) -> Amounts:
        """New rows may hold a duration in another form, or True for 1."""
        if not (strays := unread(cells, amounts.values)).any():
            return amounts
        if trained.unit in SECONDS:
            others = self.durations(position, cells, trained).values
        elif set(trained.span) <= {0, 1}:
            found = pc.index_in(pc.utf8_lower(cells), pa.array(TRUTHS.keys()))
            others = np.array([*TRUTHS.values(), np.nan])[found.fill_null(-1).to_numpy()]
        else:
            return amounts
        return Amounts(trained, np.where(strays, others, amounts.values))

    def _numbers(
        self, position: int, cells: pa.Array, trained: Column | None
    ) -> tuple[str, np.ndarray]:
        separator, given = self.cells.layout.separator, self.reading.decimal
        usual = self.decimal
        if trained and not usual:
            # That a mark stood for thousands in training says nothing of a file of another kind.
            other = pc.match_substring(cells, "," if trained.decimal == "." else ".")
            usual = trained.decimal if self.like_training or not pc.any(other).as_py() else None
        if position in self.cells.numeric:
            marks = ["."]
        elif given and separator:
            marks = [given]
        else:
            commas = pc.any(pc.match_substring(cells, ",")).as_py()
            unsure = commas or "," in (usual, given) or (usual is None and separator == ";")
            marks = [".", ","] if unsure else ["."]
        if (likely := given or usual) in marks and (
            numbers := plain_numbers(cells, likely)
        ) is not None:
            return likely, numbers
        readings = {mark: parse_numbers(cells, mark) for mark in marks}
        mark = settled(readings, likely, '`decimal: "."` or `decimal: ","`')
        return mark, readings[mark]

    def _column(self, position: int, mark: str, units: Quantities | None = None) -> Column:
        unit = units.unit if units else ""
        reason = f"numbers in {unit}" if unit else "numbers"
        if unit == "%":
            reason = "percentages, as fractions (12.5% is 0.125)"
        elif units and len(rows := np.flatnonzero(abs(units.factors - 1) > 0)):
            cell = self.cells.columns[position][int(rows[0])].as_py()
            reason += f", converted ({cell!r} is its number × {units.factors[rows[0]]:,.10g})"
        reason += " with a decimal comma" if mark == "," else ""
        return Column(self.cells.names[position], "number", reason=reason, decimal=mark, unit=unit)


def _check_minutes(values: np.ndarray, short: np.ndarray, span: list[float]) -> None:
    """New cells such as 1:20 may be hours, if they are shorter than most that training saw."""
    low, high = span
    if values[short].max() * 60 <= 1.5 * high and np.median(values[short]) < max(low, high / 60):
        raise Doubt(
            short,
            "can be read in two ways. Set `durations: hours:minutes` or "
            "`durations: minutes:seconds`.",
        )


def _as_fractions(numbers: np.ndarray, units: Quantities, trained: Column | None) -> Quantities:
    """A workbook holds 12.5% as 0.125. Without the sign, only its size tells which a number is."""
    signed, bare = np.where(units.marked, numbers, np.nan), np.where(units.marked, np.nan, numbers)
    if trained and not trained.unit:
        sizes = percent_scale(signed, trained.span, has_sign=True), 1.0
    else:
        span = [np.fmin.reduce(signed) / 100, np.fmax.reduce(signed) / 100]
        sizes = 100, percent_scale(bare, trained.span if trained else span, has_sign=False)
    return replace(units, factors=units.factors / np.where(units.marked, *sizes))
