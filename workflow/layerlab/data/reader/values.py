"""Give a column of text its type and values, or stop where it could be read in two ways."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from layerlab.config.table import Reading
from layerlab.data.reader.amounts import AmountReader, Amounts
from layerlab.data.reader.cells import Cells
from layerlab.data.reader.dates import looks_like_date
from layerlab.data.reader.doubt import Doubt
from layerlab.data.reader.durations import are_durations
from layerlab.data.reader.labels import read_labels, trained_labels
from layerlab.data.reader.moments import DAY, read_dates, read_stamps
from layerlab.data.reader.numbers import are_padded_codes, parse_numbers, unread
from layerlab.data.reader.quantities import CURRENCY, Quantities, are_measures
from layerlab.data.reader.sentinels import missing_codes
from layerlab.data.reader.spelling import BLANKS, NOT_A_NUMBER, as_listed, folded
from layerlab.data.reader.stamps import are_year_last, stamp_form
from layerlab.data.table import Column, Typed
from layerlab.errors import LayerlabError

NUMERIC = re.compile(rf"\W{{0,3}}({CURRENCY}\W{{0,3}})?(\d|inf$)")
FEW = 10  # distinct numbers; with words among so few, as in "2, 3, 4, more", all are categories
BANDS = 20  # distinct cells; so few, as in "10-20 kg" or "10+ years", are categories


@dataclass(frozen=True)
class Hints:
    """What the config says of one column."""

    numeric: bool = False
    match_case: bool | None = None
    is_target: bool = False
    no_classes: bool = False  # as for a time column, or the target of a regression


class ColumnReader:
    def __init__(
        self,
        cells: Cells,
        reading: Reading,
        like_training: bool = False,
        not_missing: Sequence[str] = (),
    ) -> None:
        """`like_training` says that new rows come in the kind of file that a model trained on."""
        self.cells, self.reading = cells, reading
        self.amounts = AmountReader(cells, reading, like_training)
        self.names = {*map(folded, not_missing)}
        blanks = {*BLANKS, *(text.strip().lower() for text in reading.missing)} - self.names
        self.blanks = {*map(folded, blanks)}
        self.absent = pa.array({*blanks, *NOT_A_NUMBER} - self.names, pa.large_string())
        self.sentinels, self.real = _as_numbers(reading.missing), _as_numbers(not_missing)

    def infer(self, position: int, hints: Hints) -> Typed:
        with self._located(position):
            cells = self.cells.columns[position]
            if amounts := self.amounts.plain(position, cells):
                return self._numbers(position, cells, amounts, hints)
            present = self._present(position)
            if amounts := self.amounts.plain(position, present):
                return self._numbers(position, present, amounts, hints)
            return self._from_text(position, present, hints)

    def as_trained(self, position: int, column: Column) -> np.ndarray:
        """Values by a column's stored type."""
        if column.type == "category":
            return trained_labels(column, self.cells.columns[position], self.blanks)
        if pa.types.is_floating(self.cells.columns[position].type):
            values = self.cells.columns[position].to_numpy(zero_copy_only=False)
            return np.where(self._coded(values, column) | np.isinf(values), np.nan, values)
        present = self._present(position)
        with self._located(position):
            if column.type == "number":
                amounts = self.amounts.read(position, present, column)
                written, values = amounts.written, amounts.values
            elif position in self.cells.ticks and "day" not in column.date_parts:
                written = values = self.amounts.durations(position, present).values / DAY
            else:
                written = values = read_dates(column.name, present, self.reading, column)[1]
                written = parse_numbers(present, ".") if column.date_form else written
            coded = self._coded(written, column)
            _refuse(unread(present, values) & ~coded, column, retype=False)
        return np.where(coded | np.isinf(values), np.nan, values)

    def _coded(self, written: np.ndarray, column: Column) -> np.ndarray:
        codes = [*self.sentinels, *column.missing_codes]
        return np.isin(written, codes) if codes else np.zeros(len(written), bool)

    def categories(self, position: int, hints: Hints, verbatim: bool = False) -> Typed:
        """With `verbatim`, a word such as NA is always a name."""
        name, cells = self.cells.names[position], self.cells.columns[position]
        names = NOT_A_NUMBER if verbatim else self.names
        with self._located(position):
            typed = read_labels(name, cells, self.blanks, names, hints.match_case, hints.is_target)
        return _counted(*typed)

    def _present(self, position: int) -> pa.Array:
        """The cells, with null for every spelling of "no value"."""
        cells = self.cells.columns[position]
        return pc.if_else(pc.is_in(pc.ascii_lower(cells), self.absent), None, cells)

    def _from_text(self, position: int, present: pa.Array, hints: Hints) -> Typed:
        name, known = self.cells.names[position], present.drop_null()
        sample = known.take(np.arange(0, len(known), len(known) // 200 + 1)).unique()
        texts = sample.to_pylist()
        if not hints.numeric and texts and not any(re.search(r"\d|inf", text) for text in texts):
            return self.categories(position, hints)
        few = len(texts) <= FEW and not (hints.numeric or hints.no_classes)
        classes = few and hints.is_target

        if position in self.cells.ticks or (
            texts and not classes and are_durations(name, sample, known, hints.numeric)
        ):
            amounts = self.amounts.durations(position, present)
        elif sum(map(looks_like_date, texts)) > len(texts) / 2 and not hints.numeric:
            column, values = read_dates(name, present, self.reading, None)
            if _are_names(present, values, None):
                return self.categories(position, hints)
            _refuse(unread(present, values), column, retype=True)
            return _counted(column, values)
        elif hints.numeric or not texts or sum(map(_starts_number, texts)) > len(texts) / 2:
            amounts = self.amounts.read(position, present)
        else:
            amounts = Amounts(Column(name, "number"), np.full(len(present), np.nan))

        values, units = amounts.values, amounts.units
        strays = unread(present, values)
        if strays.any() and (hints.numeric or len(known.unique()) > BANDS):
            _refuse_quantities(name, present, strays, units)
        if few and units and (classes or not units.certain):
            lettered = pc.match_substring_regex(present.filter(~strays), r"\d ?[^\PLeE]")
            if pc.any(lettered).as_py():  # such as 3G and 4G
                return self.categories(position, hints)
        if not hints.numeric and _are_names(present, values, units):
            return self.categories(position, hints)
        _refuse(strays, amounts.column, retype=True)
        return self._numbers(position, present, amounts, hints)

    def _numbers(self, position: int, cells: pa.Array, amounts: Amounts, hints: Hints) -> Typed:
        """Numbers can turn out to be codes, dates, or signs for "no value"."""
        column, written, values = amounts.column, amounts.written, amounts.values
        if (infinite := np.isinf(written)).any():
            note = f"{infinite.sum():,} infinite, taken as missing"
            column = replace(column, reason=f"{column.reason}; {note}")
        absent = infinite | np.isin(written, self.sentinels) if len(self.sentinels) else infinite
        written = np.where(absent, np.nan, written)
        bare = not (hints.numeric or column.unit or amounts.units)
        if bare and not hints.is_target and are_year_last(column.name, cells):
            cells = pc.if_else(absent, None, cells)
            column, values = read_dates(column.name, cells, self.reading, None)
            _refuse(unread(cells, values), column, retype=True)
            return _counted(column, values)
        if bare and not hints.no_classes and are_padded_codes(column.name, cells, written):
            coded, values = self.categories(position, hints)
            reason = f"codes with leading zeros (`numeric` overrules); {coded.reason}"
            return replace(coded, reason=reason), values

        converted = amounts.units and column.unit != "%" and np.any(amounts.units.factors != 1)
        codes = [] if converted else missing_codes(written, self.real)
        if codes:
            absent = absent | np.isin(written, codes)
            written = np.where(absent, np.nan, written)
        if bare and not hints.is_target and (form := stamp_form(column.name, written)):
            column, values = read_stamps(column.name, written, form, self.reading)
            _refuse(np.isnan(values) & ~np.isnan(written), column, retype=True)
        if codes:
            listed = ", ".join(f"{code:.12g}" for code in codes)
            reason = f"{column.reason}; {listed} taken as missing (`not_missing` overrules)"
            column = replace(column, reason=reason, missing_codes=codes)
        return _counted(column, np.where(absent, np.nan, values))

    @contextmanager
    def _located(self, position: int) -> Iterator[None]:
        try:
            yield
        except Doubt as doubt:
            line, cell = self.cells.lines[doubt.row], self.cells.columns[position][doubt.row]
            raise LayerlabError(
                f"line {line}, column {self.cells.names[position]!r}: {cell.as_py()!r} {doubt}"
            ) from None


def _are_names(cells: pa.Array, values: np.ndarray, units: Quantities | None) -> bool:
    """Whether the cells that got no value are too many, or too varied, to be slips."""
    if not (strays := unread(cells, values)).any():
        return False
    words = cells.filter(strays).unique()
    banded = pc.all(pc.match_substring_regex(words, r"\d")).as_py()
    if units and units.unit and banded and len(cells.unique()) <= BANDS:
        return True
    if strays.sum() <= 0.05 * (len(cells) - cells.null_count):
        return False
    bounds = pc.sum(pc.match_substring_regex(words, "^[<>≤≥]")).as_py()
    return bool(len(np.unique(values[~np.isnan(values)])) <= FEW or len(words) - bounds > FEW)


def _refuse_quantities(
    name: str, cells: pa.Array, strays: np.ndarray, units: Quantities | None
) -> None:
    """Amounts that cannot be read must not pass for names."""
    if units and (rivals := units.rivals[:8]):
        factors = ", ".join(f'"{unit}": FACTOR' for unit in rivals[1:])
        raise Doubt(
            np.isnan(units.factors),
            f"is in another unit than the rest: the column mixes {' and '.join(rivals)}. Set "
            f'`units: {{"{rivals[0]}": 1, {factors}}}`, where FACTOR converts to {rivals[0]}.',
        )
    words = cells.filter(strays).unique()
    if len(words) > FEW and are_measures(words[:200]):
        raise Doubt(
            strays,
            "is a quantity in a form that layerlab cannot read. Write one number in each cell, or "
            f"set `drop: {as_listed(name)}` or `categorical: {as_listed(name)}`.",
        )


def _starts_number(text: str) -> bool:
    return NUMERIC.match(text) is not None


def _as_numbers(texts: Sequence[str]) -> np.ndarray:
    numbers = parse_numbers(pa.array([text.replace(",", ".") for text in texts], pa.string()), ".")
    return numbers[~np.isnan(numbers)]


def _counted(column: Column, values: np.ndarray) -> Typed:
    missing = int(np.count_nonzero(np.isnan(values)))
    return replace(column, missing=missing) if missing else column, values


def _refuse(strays: np.ndarray, column: Column, retype: bool) -> None:
    if strays.any():
        like = f"{column.type} in {column.unit}" if column.unit else column.type
        keys = "`numeric`, `categorical`" if column.date_form else "`categorical`"
        raise Doubt(
            strays,
            f"is not a {like} like the rest ({strays.sum():,} such in all). Mend it, or list the "
            "value under `missing` or the line under `skip`."
            + f" Or list the column under {keys} or `drop`."
            * retype,
        )
