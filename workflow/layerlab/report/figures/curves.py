"""Error along a line: of depths, widths, rows, or an option's values."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from layerlab.data.task import Task
from layerlab.evaluation.findings import Curve, Point, Step, Sweep, Verdict
from layerlab.models.metrics import as_error, error_name
from layerlab.report.figures.canvas import (
    DASHES,
    GREY,
    MARKERS,
    colour,
    label,
    logarithmic,
    plot,
    side_legend,
)
from layerlab.report.numbers import percent

WIDE = (5.4, 3.4)
MOST_CURVES = 7
MOST_VALUES = 40
FIGURES = {  # by what is held: the figure's name, its x axis, and a curve's name
    "parameters": ("by-depth-at-size", "hidden layers", "size {:,}"),
    "width": ("by-depth", "hidden layers", "width {:,}"),
    "depth": ("by-width", "units in the widest layer", "depth {}"),
}


def curve_figures(verdict: Verdict, task: Task) -> dict[str, Figure]:
    name = "test " + error_name(verdict.metric, task)
    figures = {
        FIGURES[held][0]: _shapes(curves, verdict, name)
        for held in FIGURES
        if (curves := [curve for curve in verdict.curves if curve.held == held])
    }
    return figures | {f"sweep-{i}": _sweep(one, name) for i, one in enumerate(verdict.sweeps, 1)}


def learning_figures(verdict: Verdict, task: Task) -> dict[str, Figure]:
    if not (learning := verdict.learning):
        return {}
    figure, axes = plot("rows of the table", "test " + error_name(verdict.metric, task), WIDE, 0.9)
    for number, (name, points) in enumerate(learning.curves.items()):
        _line(axes, points, number, "network" if name == verdict.recommended else label(name, 16))
    _mark(axes, learning.doubling)
    _frame(axes, [point for points in learning.curves.values() for point in points], [])
    return {"learning": figure}


def _shapes(curves: list[Curve], verdict: Verdict, name: str) -> Figure:
    _, along, legend = FIGURES[curves[0].held]
    figure, axes = plot(along, name, WIDE, 0.9)
    trends = [e.trend for e in verdict.effects if e.trend and e.trend.curve in curves]
    read = [trend.curve for trend in trends]
    others = [curve for curve in curves if curve not in read]
    others = others[:: -(-len(curves) // MOST_CURVES)][: MOST_CURVES - len(read)]
    shown = [curve for curve in curves if curve in read or curve in others]
    for number, curve in enumerate(shown):
        _line(axes, curve.points, number, legend.format(curve.level), bold=curve in read)
    for trend in trends:
        for step in filter(None, [trend.gain, trend.further if trend.rest == "hurts" else None]):
            _mark(axes, step)
    points, levels = [point for curve in shown for point in curve.points], []
    errors = [point.error for point in points]
    for number, baseline in enumerate(name for name in verdict.baselines if name != "constant"):
        score = verdict.models[baseline].means[f"test_{verdict.metric}"]
        level = float(as_error(verdict.metric, np.array(score)))
        # One far from the networks would flatten their curves.
        if np.nanmin(errors) / 1.5 <= level <= np.nanmax(errors) * 1.5:
            levels.append(level)
            axes.axhline(
                level, color=GREY, ls=DASHES[1 + number % 3], lw=1, gid=label(baseline, 16)
            )
    _frame(axes, points, levels)
    return figure


def _line(axes: Axes, points: Sequence[Point], number: int, name: str, bold: bool = True) -> None:
    x, y, low, high = np.array([[p.at, p.error, p.low, p.high] for p in points], float).T
    own = colour(number)
    axes.plot(x, y, marker=MARKERS[number], color=own, linewidth=2 if bold else 0.9, gid=name)
    axes.fill_between(x, low, high, color=own, alpha=0.16 if bold else 0.08, linewidth=0)


def _mark(axes: Axes, step: Step) -> None:
    """The figure that the report's sentence gives, at the point that it speaks of."""
    share = step.share(step.mean)
    axes.annotate(
        f"{'−' if share > 0 else '+'}{percent(abs(share))} from {step.before.at:,}",
        (float(step.after.at), step.after.error),
        (0, 9),
        textcoords="offset points",
        ha="center",
        size=8,
        weight="bold",
        bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1},
    )


def _frame(axes: Axes, points: Sequence[Point], levels: list[float]) -> None:
    places, ticks = sorted({int(point.at) for point in points}), list[int]()
    for at in places:  # labels that would touch are left out
        if not ticks or at / ticks[-1] > (places[-1] / max(places[0], 1)) ** (1 / 8.5):
            ticks.append(max(at, 1))
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{at:,}" for at in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.margins(x=0.14)
    errors = np.array([*(point.error for point in points), *levels])
    logarithmic(axes.yaxis, errors)
    if axes.get_yscale() == "log":
        axes.set_ylim(np.nanmin(errors) / 2, np.nanmax(errors) * 2)
    side_legend(axes, 1.05)


def _sweep(sweep: Sweep, name: str) -> Figure:
    leading = sorted(sweep.points, key=lambda point: point.error)[:MOST_VALUES]
    points = [point for point in sweep.points if point in leading]
    values = [str(point.at) for point in points]
    size, left = (5.4, 1.1 + 0.26 * len(points)), 0.55 + 0.075 * max(map(len, values))
    figure, axes = plot(name, sweep.option, size, left)
    for place, point in enumerate(points):
        best = point.at == sweep.best
        axes.plot([point.low, point.high], [place, place], color=colour(0), linewidth=1.2)
        axes.plot(point.error, place, "D" if best else "o", color=colour(2 * best), ms=4 + 2 * best)
    axes.axvline(leading[0].error, color=GREY, linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(points)), values)
    axes.set_ylim(len(points) - 0.5, -0.5)
    errors = np.array([point.error for point in points])
    logarithmic(axes.xaxis, errors)
    if axes.get_xscale() == "log":
        axes.set_xlim(errors.min() / 2, errors.max() * 2)
    return figure
