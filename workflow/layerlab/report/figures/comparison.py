"""Models side by side: their scores by shape and size, and their failures."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from layerlab.data.task import Task
from layerlab.evaluation.curves import EQUAL_SIZE
from layerlab.evaluation.effects import recipe_of
from layerlab.evaluation.findings import NetworkSummary, Verdict
from layerlab.models.metrics import HIGHER_IS_BETTER, metric_name
from layerlab.report.figures.answer import calibration_figure
from layerlab.report.figures.canvas import (
    DASHES,
    GREY,
    MARKERS,
    colour,
    label,
    logarithmic,
    name_room,
    plot,
    side_legend,
)
from layerlab.report.figures.curves import curve_figures
from layerlab.report.numbers import tick

MOST_GAPS = 30


def comparison_figures(verdict: Verdict, task: Task) -> dict[str, Figure]:
    networks, name = verdict.networks, "test " + metric_name(verdict.metric, task)
    networks = [n for n in networks if not verdict.strong or n.model != verdict.strong.after.model]
    figures = curve_figures(verdict, task)
    if len(verdict.models) > 1:
        figures["gaps"] = _gaps(verdict, name)
    if max(sizes := [network.parameters for network in networks]) > EQUAL_SIZE * min(sizes):
        figures["by-parameters"] = _by_parameters(verdict, networks, name)
    [recipe] = [recipe_of(network) for network in networks if network.model == verdict.best]
    grid = _crossed([n for n in networks if len(set(n.layers)) == 1 and recipe_of(n) == recipe])
    if len(grid) > 1:
        figures["heat-map"] = _heat_map(grid, verdict.metric, name)
    if verdict.winner and verdict.winner.calibration:
        figures["winner-calibration"] = calibration_figure(np.array(verdict.winner.calibration))
    if any(network.failed for network in networks):
        figures["failures"] = _failures(networks)
    return figures


def _gaps(verdict: Verdict, name: str) -> Figure:
    ranked = sorted(verdict.models.values(), key=lambda model: np.nan_to_num(model.gap_mean))
    shown = [
        model
        for place, model in enumerate(ranked)
        if place < MOST_GAPS or model.kind == "baseline" or model.model == verdict.recommended
    ]
    names = [label(model.model, 120) for model in shown]
    figure, axes = plot(
        f"{name}: shortfall from the best network",
        "",
        (4.8 + name_room(names), 0.9 + 0.21 * len(shown)),
        name_room(names),
    )
    gaps = np.array([[m.gap_mean, m.gap_low, m.gap_high] for m in shown])
    gaps[[model.model == verdict.best for model in shown]] = 0
    # One hopeless model must not squeeze the rest into a line; it is marked at the edge.
    reach = np.nanmax(np.abs(gaps), axis=1)
    limit = min(np.nanmax(gaps), 2.5 * np.median(reach[reach > 0])) if reach.any() else 1
    limit = max(limit, 0.1 * np.nanmax(-gaps)) or 1
    for place, (model, (mean, low, high)) in enumerate(zip(shown, gaps, strict=True)):
        kind = 1 if model.kind == "baseline" else 2 * (model.model == verdict.recommended)
        axes.plot([low, high], [place, place], color=colour(kind), linewidth=1.2)
        axes.plot(min(mean, limit), place, ">" if mean > limit else "osD"[kind], color=colour(kind))
    axes.axvline(0, color=GREY, linewidth=0.8)
    left = min(0, np.nanmin(np.where(gaps[:, :1] <= limit, gaps, 0)))
    axes.set_xlim(left - 0.04 * (limit - left), limit + 0.04 * (limit - left))
    axes.set_yticks(range(len(shown)), names)
    axes.set_ylim(len(shown) - 0.5, -0.5)
    return figure


def _by_parameters(verdict: Verdict, networks: list[NetworkSummary], name: str) -> Figure:
    figure, axes = plot("parameters", name)
    key = f"test_{verdict.metric}"
    series: dict[int, list[NetworkSummary]] = defaultdict(list)
    for network in sorted(networks, key=lambda n: (n.depth, n.parameters)):
        series[network.depth].append(network)
    for number, (depth, members) in enumerate(series.items()):
        x, y, low, high = (
            np.array([getattr(member, field) for member in members], float)
            for field in ("parameters", key, f"{key}_low", f"{key}_high")
        )
        joined = len({recipe_of(member) for member in members}) == 1
        axes.vlines(x, low, high, color=colour(number), linewidth=0.7, alpha=0.5)
        axes.plot(
            x,
            y,
            marker=MARKERS[number % len(MARKERS)],
            linestyle="-" if joined else "",
            linewidth=1,
            color=colour(number),
            gid=f"depth {depth}" if number < 10 else None,
        )
    scores = [network.means[key] for network in networks]
    lowest = np.nanmin(scores)
    for number, baseline in enumerate(name for name in verdict.baselines if name != "constant"):
        score = verdict.models[baseline].means[key]
        if 0 <= score < lowest / 1000:  # an exact fit would flatten the networks into a line
            continue
        scores.append(score)
        axes.axhline(
            score, color=GREY, ls=DASHES[1 + number % 3], linewidth=1, gid=label(baseline, 14)
        )
    _frame(axes, np.array(scores))
    logarithmic(axes.xaxis, np.array([network.parameters for network in networks], float))
    side_legend(axes, 0.96)
    return figure


def _frame(axes: Axes, scores: np.ndarray) -> None:
    logarithmic(axes.yaxis, scores)
    if axes.get_yscale() == "log":
        axes.set_ylim(np.nanmin(scores) / 2, np.nanmax(scores) * 2)
    elif np.nanmin(scores) >= 0:
        axes.set_ylim(bottom=max(0, axes.get_ylim()[0]))


def _crossed(networks: list[NetworkSummary]) -> list[NetworkSummary]:
    """Those whose width was tried at several depths, which a budget's widths seldom are."""
    widths = [network.width for network in networks]
    return [network for network in networks if widths.count(network.width) > 1]


def _heat_map(networks: list[NetworkSummary], metric: str, name: str) -> Figure:
    depths, widths = (sorted({getattr(n, key) for n in networks}) for key in ("depth", "width"))
    scores = np.full((len(depths), len(widths)), np.nan)
    for network in networks:
        cell = depths.index(network.depth), widths.index(network.width)
        scores[cell] = network.means[f"test_{metric}"]
    figure, axes = plot("units per layer", "hidden layers")
    # Shaded by rank, so that one failure does not flatten the other shades.
    merit = scores if metric in HIGHER_IS_BETTER else -scores
    ranks = np.searchsorted(np.sort(merit, axis=None), merit) / len(networks)
    ranks = np.where(np.isnan(scores), np.nan, ranks)
    axes.pcolormesh(ranks, cmap="Blues", vmin=-0.1, vmax=1, edgecolors="white", linewidth=1)
    for down, across in np.argwhere(~np.isnan(scores)) if len(widths) <= 10 else []:
        value = scores[down, across]
        axes.text(
            across + 0.5,
            down + 0.5,
            tick(float(f"{value:.3g}")),
            ha="center",
            va="center",
            fontsize=min(9, 55 / len(widths)),
            color="white" if ranks[down, across] > 0.55 else "black",
        )
    axes.set_xticks(np.arange(len(widths)) + 0.5, map(str, widths), size=min(9, 130 / len(widths)))
    axes.set_yticks(np.arange(len(depths)) + 0.5, map(str, depths))
    axes.set_title(f"{name} (bluer is better)")
    return figure


def _failures(networks: list[NetworkSummary]) -> Figure:
    figure, axes = plot("hidden layers", "replicates that failed (%)")
    depths = sorted({network.depth for network in networks})
    shares = [
        100 * np.mean([n.failed / n.replicates for n in networks if n.depth == depth])
        for depth in depths
    ]
    bars = axes.bar(range(len(depths)), shares, color=colour(1), width=0.6)
    axes.set_xticks(range(len(depths)), map(str, depths))
    axes.bar_label(bars, fmt="%.0f")
    axes.set(xlim=(-1, len(depths)), ylim=(0, 105))
    return figure
