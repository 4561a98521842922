"""Turn a table's columns into network inputs, learning only from the rows given to `fit`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from layerlab.data.explaining import standardised
from layerlab.data.table import Column, Table

RAREST_LEVEL = 3  # rows; rarer categories are pooled with unseen ones
MOST_LEVELS = 100  # with more, only those with 1% of the rows get an input of their own
MOST_MEANS = 32  # classes, the commonest, whose shares stand for a level
MEAN_FOLDS = 10
QUANTILE_KNOTS = 64
FENCE = 3  # in multiples of the central 98% range; values further out are clipped
PLAIN_REACH = 3  # standard deviations; the bins beside a plain number tell its outliers apart
MISSING_LEVEL = -1
LARGEST = 1e38  # that float32 holds
PERIODS = {"year": 365.2425, "week": 7.0, "day": 1.0}  # days


@dataclass(frozen=True)
class Scale:
    """One numeric input: fill the gaps, then interpolate between knots and clip outside them."""

    column: int
    part: str  # "value", or a date's cycle such as "sin year"
    fill: float
    marks_missing: bool
    knots: list[float]  # empty to leave values as they are
    scaled: list[float]

    def apply(self, values: np.ndarray) -> np.ndarray:
        part = _part(values[:, self.column], self.part)
        filled = np.where(np.isnan(part), self.fill, part)
        return np.interp(filled, self.knots, self.scaled) if self.knots else filled


@dataclass(frozen=True)
class Levels:
    """One-hot inputs for a category. Rare and unseen values are pooled as all zeros."""

    column: int
    codes: list[int]


@dataclass(frozen=True)
class Means:
    """Inputs for a category of many levels: each level's mean target, or shares of the classes,
    standardised. A level with few rows is drawn towards 0, which unseen ones get."""

    column: int
    codes: list[int]  # in order
    means: list[list[float]]  # inputs × codes

    @classmethod
    def fit(cls, column: int, values: np.ndarray, targets: np.ndarray) -> Self:
        codes, level, counts = np.unique(_codes(values), return_inverse=True, return_counts=True)
        means = []
        for target in targets.T:
            own = np.bincount(level, target) / counts
            # A one-way analysis of variance says how far a level's own rows can be trusted.
            within = ((target - own[level]) ** 2).sum() / max(len(target) - len(codes), 1)
            between = max(target.var() - within, 0) * (len(codes) < len(target))
            means.append((own * between / (between + within / counts + 1e-12)).round(6).tolist())
        return cls(column, codes.astype(int).tolist(), means)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Inputs × rows."""
        known, codes = np.array(self.codes), _codes(values)
        places = np.minimum(np.searchsorted(known, codes), len(known) - 1)
        return np.array(self.means, np.float32)[:, places] * (known[places] == codes)


@dataclass(frozen=True)
class Preparation:
    """Inputs are the scaled numbers, then marks for missing values, the plain numbers beside
    binned ones, categories, and means."""

    scales: list[Scale]
    categories: list[Levels]
    means: list[Means] = field(default_factory=list)
    plain: list[Scale] = field(default_factory=list)

    @classmethod
    def fit(cls, table: Table, rows: np.ndarray, scaling: str, bins: int = 0) -> Self:
        """With `bins`, a number becomes its position among that many quantile bins. It is also
        given plainly, as bins bend the sums and differences that some targets hang on."""
        scales, categories, means, plain = [], [], [], []
        for position in table.positions("feature"):
            column, values = table.columns[position], table.values[:, position][rows]
            if column.type != "category":
                parts = {part: _part(values, part) for part in _parts(column)}
                is_date = column.type == "date"
                for part, numbers in (item for item in parts.items() if _varies(item[1])):
                    scales.append(_fit_scale(position, part, numbers, scaling, bins, is_date))
                    if bins:
                        plain.append(
                            _tamed(_fit_scale(position, part, numbers, "standard", 0, is_date))
                        )
            elif _varies(values):
                categories.append(Levels(position, _common_codes(values)))
                if len(np.unique(values)) > MOST_LEVELS:
                    means.append(Means.fit(position, values, _targets(table, rows)))
        return cls(scales, categories, means, plain)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(
            [Scale(**scale) for scale in stored["scales"]],
            [Levels(**levels) for levels in stored["categories"]],
            [Means(**means) for means in stored.get("means", [])],
            [Scale(**scale) for scale in stored.get("plain", [])],
        )

    @property
    def sources(self) -> list[int]:
        """For each input, the position of the column that it comes from."""
        return [
            *(scale.column for scale in self.scales),
            *(scale.column for scale in self.scales if scale.marks_missing),
            *(scale.column for scale in self.plain),
            *(levels.column for levels in self.categories for _ in levels.codes),
            *(means.column for means in self.means for _ in means.means),
        ]

    @property
    def width(self) -> int:
        # One input that is always zero stands in when nothing varies, or every category is rare.
        return max(1, len(self.sources))

    def apply(self, values: np.ndarray) -> np.ndarray:
        """From rows × table columns to rows × inputs, in float32."""
        inputs = np.zeros((self.width, len(values)), np.float32)
        for position, one_input in enumerate(self.each_input(values)):
            inputs[position] = one_input
        return inputs.T

    def native(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For trees: rows × centred numbers with their gaps, and rows × categories' codes."""
        numbers = np.empty((len(values), len(self.scales)), np.float32, order="F")
        for place, scale in enumerate(self.scales):
            centred = _part(values[:, scale.column], scale.part) - scale.fill
            numbers[:, place] = np.clip(centred, -LARGEST, LARGEST)
        return numbers, _codes(values[:, [one.column for one in self.categories]]).astype(np.int32)

    def inputs(
        self, table: Table, fitted: np.ndarray, units: np.ndarray | None = None
    ) -> np.ndarray:
        """For all of a table's rows. Those that were `fitted` get means of other rows only, and of
        other `units`, or their own targets would be among their inputs."""
        inputs, end = self.apply(table.values), self.width
        folds = np.random.default_rng(0).permutation(len(table.rows)) % MEAN_FOLDS
        folds = folds[fitted if units is None else units[fitted]]
        for means in reversed(self.means):
            own, end = slice(end - len(means.means), end), end - len(means.means)
            values, targets = table.values[fitted, means.column], _targets(table, fitted)
            for held in (folds == fold for fold in np.unique(folds) if np.ptp(folds)):
                others = Means.fit(means.column, values[~held], targets[~held])
                inputs[fitted[held], own] = others.apply(values[held]).T
        return inputs

    def each_input(self, values: np.ndarray) -> Iterator[np.ndarray]:
        yield from (scale.apply(values) for scale in self.scales)
        for scale in self.scales:
            if scale.marks_missing:
                yield np.isnan(values[:, scale.column])
        yield from (scale.apply(values) for scale in self.plain)
        for levels in self.categories:
            codes = _codes(values[:, levels.column])
            yield from (codes == code for code in levels.codes)
        for means in self.means:
            yield from means.apply(values[:, means.column])


def _varies(values: np.ndarray) -> bool:
    """Training can learn nothing from a constant, so other values must not reach the network."""
    return not (np.isnan(values).all() or (values == values[0]).all())


def _codes(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values, nan=MISSING_LEVEL)


def _common_codes(values: np.ndarray) -> list[int]:
    codes, counts = np.unique(_codes(values), return_counts=True)
    fewest = max(RAREST_LEVEL, len(values) / MOST_LEVELS * (len(codes) > MOST_LEVELS))
    return codes[counts >= fewest].astype(int).tolist()


def _targets(table: Table, rows: np.ndarray) -> np.ndarray:
    """Rows × what a level's means are taken of. Of two classes, one says all."""
    y = table.y[rows]
    if not table.classes:
        return standardised(y[:, None])
    commonest = np.argsort(-np.bincount(y, minlength=len(table.classes)), kind="stable")
    return standardised(1.0 * (y[:, None] == commonest[: MOST_MEANS if len(commonest) > 2 else 1]))


def _parts(column: Column) -> list[str]:
    cycles = ["year", "week"] if "day" in column.date_parts else []
    cycles += ["day"] if "clock" in column.date_parts else []
    return ["value", *(f"{wave} {cycle}" for cycle in cycles for wave in ("sin", "cos"))]


def _part(values: np.ndarray, part: str) -> np.ndarray:
    if part == "value":
        return values
    wave, cycle = part.split()
    angle = 2 * np.pi * (values / PERIODS[cycle] % 1)
    # Rounded, so that scaling cannot blow up rounding error in a constant phase.
    return np.round(np.sin(angle) if wave == "sin" else np.cos(angle), 6)


def _fit_scale(
    column: int, part: str, values: np.ndarray, scaling: str, bins: int, is_date: bool
) -> Scale:
    known = np.sort(values[~np.isnan(values)])
    median = float(known[len(known) // 2])
    if known[0] == known[-1]:  # only its gaps vary
        knots, scaled = known[:1], np.zeros(1)
    elif bins or scaling == "quantile":
        if bins:  # a value that fills most rows, as 0 often does, must leave bins for the others
            distinct, counts = np.unique(known, return_counts=True)
            ranked = np.repeat(distinct, np.ceil(np.sqrt(counts)).astype(int))
        knots, ranks = _quantile_knots(ranked if bins else known, bins or QUANTILE_KNOTS)
        scaled = ranks * bins if bins else (ranks - 0.5) * np.sqrt(12)
    elif scaling == "none":
        knots = scaled = np.zeros(0)
    else:
        knots = _fences(known)
        if is_date:  # new rows are nearly always later, and no trend can be trusted to go on
            knots = np.clip(knots, known[0], known[-1])
        inside = np.clip(known, *knots)
        if scaling == "robust":
            quartiles = known[len(known) * 3 // 4] - known[len(known) // 4]
            scaled = (knots - median) / (quartiles or inside.std())
        else:
            scaled = (knots - inside.mean()) / inside.std()
    marks_missing = part == "value" and len(known) < len(values)
    return Scale(column, part, median, marks_missing, knots.tolist(), scaled.tolist())


def _tamed(scale: Scale) -> Scale:
    scaled = np.clip(scale.scaled, -PLAIN_REACH, PLAIN_REACH)
    knots = np.interp(scaled, scale.scaled, scale.knots)
    return replace(scale, knots=knots.tolist(), scaled=scaled.tolist())


def _fences(ordered: np.ndarray) -> np.ndarray:
    """Bounds that only extreme outliers cross."""
    tail = max(len(ordered) // 100, min(len(ordered) // 20, 3))
    low, high = ordered[tail], ordered[-1 - tail]
    if low == high:
        low, high = ordered[0], ordered[-1]
    return np.array([low - FENCE * (high - low), high + FENCE * (high - low)])


def _quantile_knots(ordered: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Distinct quantiles, and their ranks between 0 and 1. Ties share their mean rank."""
    ranks = np.linspace(0, 1, bins + 1)
    quantiles = ordered[np.round(ranks * (len(ordered) - 1)).astype(int)]
    knots, tie = np.unique(quantiles, return_inverse=True)
    return knots, np.bincount(tie, ranks) / np.bincount(tie)
