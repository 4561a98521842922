"""Where the marks of the page's own small charts go, in per cent of their plot."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import count, takewhile
from statistics import median
from typing import Self

from layerlab.evaluation.findings import NetworkSummary, Summary, Verdict
from layerlab.models.metrics import HIGHER_IS_BETTER
from layerlab.report.facts import Points
from layerlab.report.numbers import tick

TICKS = 5
LEAST_SPAN = 0.1  # of the values' size, so that a flat line looks flat
FAR_BEHIND = 10  # margins
FURTHEST = 3.0  # times the best's error, for a model on the scale
LABEL_GAP = 5.5  # per cent


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    log: bool = False
    whole: bool = False

    @classmethod
    def of(
        cls,
        values: Iterable[float],
        log: bool = False,
        whole: bool = False,
        least_span: float = LEAST_SPAN,
    ) -> Self:
        """With `log`, it is logarithmic if the values span a factor of ten."""
        known = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(known), max(known)
        if log and low > 0 and high > 10 * low:
            return cls(low / 1.15, high * 1.15, True)
        spare = max(least_span * abs(high) - (high - low), 0) / 2 + 0.05 * (high - low) or 1
        return cls(max(low - spare, 0) if low >= 0 else low - spare, high + spare, whole=whole)

    def at(self, value: float) -> float:
        scale = math.log if self.log else float
        value = min(max(value, self.low), self.high)
        share = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return round(100 * share, 1)

    def down(self, value: float) -> float:
        return round(100 - self.at(value), 1)

    @property
    def ticks(self) -> dict[float, str]:
        if self.log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            steps = (1, 2, 5) if len(powers) < 5 else (1,)
            values = [
                step * 10.0**power for power in powers[:: len(powers) // 7 + 1] for step in steps
            ]
        else:
            rough = max((self.high - self.low) / TICKS, self.whole)
            unit = 10.0 ** math.floor(math.log10(rough))
            step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough)
            rising = (n * step for n in count(math.ceil(self.low / step)))
            values = [*takewhile(lambda value: value <= self.high, rising)]
        return {value: tick(value) for value in values if self.low <= value <= self.high}


def path(points: Points, x: Axis, y: Axis) -> str:
    return " ".join(f"{x.at(across):g},{y.down(up):g}" for across, up in points)


@dataclass(frozen=True)
class Dot:
    network: NetworkSummary
    x: float
    y: float
    off_scale: bool


@dataclass(frozen=True)
class Landscape:
    """Each network's score over its width, joined by depth, among the baselines."""

    x: Axis
    y: Axis
    widths: list[int]  # that get a tick
    depths: list[int]
    dots: list[Dot]
    lines: list[tuple[int, Points]]  # by depth
    levels: list[tuple[str, float, float]]  # a baseline's name, its line, and its label
    far: list[str]  # baselines off the scale
    noise: tuple[float, float] | None  # its top and height


def shown_metric(verdict: Verdict) -> str:
    """The ranking metric, but for a squared error its root, which is in the target's units."""
    return "rmse" if (verdict.task, verdict.metric) == ("regression", "loss") else verdict.metric


def landscape(verdict: Verdict) -> Landscape:
    metric, networks = shown_metric(verdict), verdict.networks

    def score(model: Summary) -> float:
        return model.means[f"test_{metric}"]

    def error(value: float) -> float:
        """And the other way round."""
        return 1 - value if metric in HIGHER_IS_BETTER else value

    best = error(score(verdict.models[verdict.best]))
    # Hopeless models must not squeeze the rest into a line.
    errors = sorted(e for e in (error(score(one)) for one in networks) if math.isfinite(e)) or [0.0]
    worst = max(
        min(FURTHEST * best, best + 4 * (median(errors) - best)), 1.3 * best, median(errors)
    )
    near = {
        name: score(model)
        for name, model in verdict.models.items()
        if errors[0] / FURTHEST <= error(score(model)) <= worst
    }
    noise = _noise(verdict, best, near)
    ends = [error(best), error(best + noise)] if noise else []
    higher = metric in HIGHER_IS_BETTER
    y = Axis.of([*near.values(), *ends], least_span=0.02 if higher else 0.05)

    widths = sorted({network.width for network in networks})
    x, dots, seen = Axis(widths[0] / 1.25, widths[-1] * 1.25, log=True), [], set()
    for network in networks:
        own = score(network)
        own = error(math.inf) if math.isnan(own) else own
        across, down = x.at(network.width), y.down(own)
        while (round(across / 1.5), round(down / 3)) in seen and across < x.at(network.width) + 6:
            across += 1.5  # side by side, so that each can be chosen
        seen.add((round(across / 1.5), round(down / 3)))
        dots.append(Dot(network, min(round(across, 1), 100), down, not y.low <= own <= y.high))
    places = {dot.network.model: (dot.x, dot.y) for dot in dots}

    labelled: list[int] = []
    for width in sorted(widths, key=lambda width: width.bit_count() > 1):
        if all(abs(x.at(width) - x.at(other)) > 13 for other in labelled):
            labelled.append(width)
    levels: list[tuple[str, float, float]] = []
    for down, name in sorted(
        (y.down(near[name]), name) for name in verdict.baselines if name in near
    ):
        levels.append((name, down, max(down, levels[-1][2] + LABEL_GAP) if levels else down))
    band = sorted(map(y.down, ends))
    return Landscape(
        x=x,
        y=y,
        widths=labelled,
        depths=sorted({network.depth for network in networks}),
        dots=dots,
        lines=[
            (curve.level, [places[point.model] for point in curve.points])
            for curve in verdict.curves
            if curve.held == "depth"
        ],
        levels=levels,
        far=[name for name in verdict.baselines if name not in near],
        noise=(band[0], round(band[1] - band[0], 1)) if band else None,
    )


def _noise(verdict: Verdict, best: float, near: Collection[str]) -> float:
    """The usual reach of the 95% interval of a gap from the best, among its five nearest rivals.
    The interval of one that failed, or lies far behind, says little about the others."""
    sound = [one for one in verdict.networks if one.model in near and not one.failed]
    rivals = sorted(
        (one for one in sound if one.gap_high > one.gap_mean), key=lambda one: abs(one.gap_mean)
    )
    rivals = rivals[:1] + [one for one in rivals[1:] if one.gap_mean < FAR_BEHIND * verdict.margin]
    if not rivals:
        return 0.0
    reach = median(one.gap_high - one.gap_mean for one in rivals[:5])
    if shown_metric(verdict) == verdict.metric:
        return reach
    return best * (math.sqrt(1 + reach / verdict.models[verdict.best].means["test_loss"]) - 1)
