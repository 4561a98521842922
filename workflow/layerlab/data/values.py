"""Give a column of text its type and values, or stop where it could be read in two ways."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from layerlab.config.table import Reading
from layerlab.data.cells import Cells
from layerlab.data.dates import (
    looks_like_date,
    parse_clock,
    parse_dates,
    possible_orders,
    unclear_century,
)
from layerlab.data.numbers import decimal_mark, parse_numbers, shared_unit, without_unit
from layerlab.data.spelling import BLANKS, NOT_A_NUMBER, folded
from layerlab.data.table import Column
from layerlab.errors import LayerlabError

Typed = tuple[Column, np.ndarray]
NUMERIC = re.compile(r"\W{0,3}(\d|inf$)")
FEW = 10  # distinct numbers; with words among so few, as in "2, 3, 4, more", all are categories


class ColumnReader:
    def __init__(self, cells: Cells, reading: Reading, like_training: bool = False) -> None:
        """`like_training` says that new rows come in the kind of file that a model trained on."""
        self.cells, self.reading, self.like_training = cells, reading, like_training
        typed = not (cells.layout.separator or cells.layout.sheet)
        self.decimal = None if typed else decimal_mark(cells.columns)
        self.blanks = [*BLANKS, *(text.strip().lower() for text in reading.missing)]
        spellings = pa.array([text.replace(",", ".") for text in reading.missing], pa.string())
        self.sentinels = parse_numbers(spellings, ".")

    def infer(self, position: int) -> Typed:
        present = self._present(position)
        known = present.drop_null()
        sample = {*known.take(np.arange(0, len(known), len(known) // 200 + 1)).to_pylist()}
        if sum(map(looks_like_date, sample)) > len(sample) / 2:
            column, values = self._dates(position, present, None)
        elif not sample or sum(bool(NUMERIC.match(cell)) for cell in sample) > len(sample) / 2:
            unit = shared_unit([*sample]) if len(sample) > FEW else ""
            column, values = self._numbers(position, present, None, unit)
        else:
            return self.categories(position)
        if len(strays := _strays(present, values)) > 0.05 * len(known):
            words = [w for w in present.take(strays).unique().to_pylist() if w[0] not in "<>≤≥"]
            if len(np.unique(values[~np.isnan(values)])) <= FEW or len(words) > FEW:
                return self.categories(position)
        return self._checked(position, present, column, values)

    def as_trained(self, position: int, column: Column) -> np.ndarray:
        """Values by a column's stored type. An unseen category gets a code of its own."""
        if column.type == "category":
            found, codes = self.categories(position)
            known = {folded(level): code for code, level in enumerate(column.levels)}
            # Spreadsheets and pandas drop the leading zeros of a code.
            known = {key.lstrip("0"): code for key, code in known.items() if key.isdigit()} | known
            recoded = [known.get(folded(level), len(column.levels)) for level in found.levels]
            return np.array([*recoded, np.nan])[np.nan_to_num(codes, nan=-1).astype(int)]
        present = self._present(position)
        if column.type == "date":
            typed = self._dates(position, present, column)
        else:
            typed = self._numbers(position, present, column, column.unit)
        return self._checked(position, present, *typed, fixed=True)[1]

    def categories(self, position: int) -> Typed:
        encoded = self.cells.columns[position].dictionary_encode()
        spellings, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        keys = [folded(spelling) for spelling in spellings]
        # A level is shown in its commonest spelling, which is the last to be written here.
        counts = np.bincount(indices)
        shown = {keys[i]: " ".join(spellings[i].split()) for i in np.argsort(counts, kind="stable")}
        levels = sorted(shown.keys() - {*map(folded, self.blanks)})
        code = {key: number for number, key in enumerate(levels)}
        values = np.array([code.get(key, np.nan) for key in keys], float)[indices]
        column = Column(
            self.cells.names[position],
            "category",
            missing=int(np.isnan(values).sum()),
            reason=f"{len(levels):,} distinct names",
            levels=[shown[key] for key in levels],
        )
        return column, values

    def _present(self, position: int) -> pa.Array:
        """The cells, with null for every spelling of "no value"."""
        cells = self.cells.columns[position]
        absent = pc.is_in(pc.ascii_lower(cells), pa.array([*self.blanks, *NOT_A_NUMBER]))
        return pc.if_else(absent, None, cells)

    def _numbers(
        self, position: int, present: pa.Array, trained: Column | None, unit: str
    ) -> Typed:
        present = without_unit(present, unit) if unit else present
        separator, given = self.cells.layout.separator, self.reading.decimal
        commas = pc.any(pc.match_substring(present, ",")).as_py()
        usual = self.decimal
        if trained and not usual:
            # That a mark stood for thousands in training says nothing of a file of another kind.
            other = pc.match_substring(present, "," if trained.decimal == "." else ".")
            usual = trained.decimal if self.like_training or not pc.any(other).as_py() else None
        if position in self.cells.numeric:
            marks = ["."]
        elif given and separator:
            marks = [given]
        else:
            unsure = commas or "," in (usual, given) or (usual is None and separator == ";")
            marks = [".", ","] if unsure else ["."]
        readings = {mark: parse_numbers(present, mark) for mark in marks}
        mark = self._settle(position, readings, given or usual, '`decimal: "."` or `decimal: ","`')
        reason = f"numbers in {unit}" if unit else "numbers"
        reason += " with a decimal comma" if mark == "," else ""
        name = self.cells.names[position]
        return Column(name, "number", reason=reason, decimal=mark, unit=unit), readings[mark]

    def _dates(self, position: int, present: pa.Array, trained: Column | None) -> Typed:
        encoded = present.dictionary_encode()
        distinct = pd.Series(encoded.dictionary.to_pylist(), dtype=object)
        indices = encoded.indices.fill_null(-1).to_numpy()
        name = self.cells.names[position]
        clock = parse_clock(distinct[:200])
        if "day" not in trained.date_parts if trained else np.isnan(clock).mean() < 0.5:
            column = Column(name, "date", reason="times of day", date_parts=["clock"])
            return column, np.append(parse_clock(distinct), np.nan)[indices]

        orders: list[str] = (
            [self.reading.dates] if self.reading.dates else possible_orders(distinct)
        )
        usual = trained.date_order if trained else None
        if usual == "year-first" and orders and not self.reading.dates:
            orders = [usual]
        if unclear := unclear_century(distinct, orders):
            row = np.flatnonzero(indices == unclear[0])[0]
            raise LayerlabError(
                f"{self._cell(position, row)} could be in either century. Save the dates with "
                "four-digit years, or list the column under `drop`."
            )
        readings = {
            order: np.append(parse_dates(distinct, order), np.nan)[indices]
            for order in orders or [""]
        }
        fix = "`dates: day-first`, `month-first` or `year-first`"
        order = self._settle(position, readings, usual, fix)
        values = readings[order]
        parts = ["day", "clock"] if np.any(values % 1 > 0) else ["day"]
        reason = f"dates, {order}" if order else "dates"
        return Column(
            name, "date", reason=reason, date_order=order or None, date_parts=parts
        ), values

    def _settle(
        self, position: int, readings: dict[str, np.ndarray], usual: str | None, fix: str
    ) -> str:
        """The reading that fits the most cells. Two that fit equally must agree."""
        failures = {way: np.isnan(values).sum() for way, values in readings.items()}
        best = [way for way in readings if failures[way] == min(failures.values())]
        if usual in best:
            return usual
        for other in best[1:]:
            if len(rows := np.flatnonzero(abs(readings[best[0]] - readings[other]) > 0)):
                raise LayerlabError(
                    f"{self._cell(position, rows[0])} can be read in two ways. Set {fix}."
                )
        return best[0]

    def _checked(
        self,
        position: int,
        present: pa.Array,
        column: Column,
        values: np.ndarray,
        fixed: bool = False,
    ) -> Typed:
        """`fixed` is for a column whose type a model has settled."""
        if len(strays := _strays(present, values)):
            retyped = "" if fixed else " Or list the column under `categorical` or `drop`."
            raise LayerlabError(
                f"{self._cell(position, strays[0])} is not a {column.type} like the rest "
                f"({len(strays):,} such in all). Mend it, or list the value under `missing` or "
                f"the line under `skip`.{retyped}"
            )
        reason = column.reason
        if infinite := np.isinf(values).sum():
            reason += f"; {infinite:,} infinite, taken as missing"
        values[np.isinf(values) | np.isin(values, self.sentinels)] = np.nan
        return replace(column, missing=int(np.isnan(values).sum()), reason=reason), values

    def _cell(self, position: int, row: int) -> str:
        cell = self.cells.columns[position][int(row)].as_py()
        return f"line {self.cells.lines[row]}, column {self.cells.names[position]!r}: {cell!r}"


def _strays(present: pa.Array, values: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.isnan(values) & present.is_valid().to_numpy(zero_copy_only=False))
