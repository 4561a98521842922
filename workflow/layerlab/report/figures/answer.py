"""The recommended network up close: its errors, the hard rows, and its nodes."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from layerlab.evaluation import patterns
from layerlab.evaluation.misses import HardRows
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.export.facts import Diagram, FinalNetwork
from layerlab.models.gradients.facts import GradientComparison
from layerlab.report.figures.canvas import GREY, MARKERS, colour, label, plot, side_legend
from layerlab.report.figures.network import MOST_POINTS, learning_curves

NUMBERED_ROWS = 8


def error_figures(study: StudyRuns, hard: HardRows) -> dict[str, Figure]:
    [(_, runs)] = study
    actual, predicted = study.actual, runs.predicted
    classes, figures = study.table.classes, {}
    if classes:
        figures["confusion"] = _confusion(patterns.confusion(actual, predicted), classes)
        figures["calibration"] = calibration_figure(patterns.calibration(actual, predicted))
    else:
        figures["residuals"] = _residuals(actual, predicted)
    if hard.rows:
        figures["hard-rows"] = _map(hard, classes)
    return figures


def model_figures(final: FinalNetwork) -> dict[str, Figure]:
    outputs = range(len(final.diagram.outputs))
    return {f"diagram-{output + 1}": _diagram(final.diagram, output) for output in outputs}


def gradient_figures(comparison: GradientComparison) -> dict[str, Figure]:
    curves = {name: np.array([method.curve]) for name, method in comparison.methods.items()}
    return {"gradients": learning_curves(curves, "training loss", bounded=False)}


def _confusion(counts: np.ndarray, classes: list[str]) -> Figure:
    size = len(classes)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(3.8 + 0.12 * size, 7.5)
    figure = Figure((side + 0.6, side), layout="constrained")
    axes = figure.add_subplot(
        xlabel="predicted", ylabel="true", title="Test predictions, summed over replicates"
    )
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    if size <= 40:
        names, font = [label(name, 20) for name in classes], min(9, 200 / size)
        slanted: dict[str, Any] = {"rotation": 40, "ha": "right"}
        axes.set_xticks(
            range(size), names, size=font, **slanted if max(map(len, names)) > 3 else {}
        )
        axes.set_yticks(range(size), names, size=font)
    for true, guess in np.argwhere(shares >= (1e-9 if size <= 12 else 0.02)) if size <= 40 else []:
        axes.text(
            guess,
            true,
            str(counts[true, guess]),
            ha="center",
            va="center",
            size=min(9, 130 / size),
            color="white" if shares[true, guess] > 0.55 else "black",
            in_layout=False,
        )
    return figure


def calibration_figure(bins: np.ndarray) -> Figure:
    figure, axes = plot("probability given to the predicted class", "share predicted rightly")
    x, y, shares = bins.T
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    axes.plot(x, y, color=colour(0), linewidth=1)
    axes.scatter(x, y, 10 + 150 * shares, color=colour(0))
    return figure


def _residuals(actual: np.ndarray, predicted: np.ndarray) -> Figure:
    figure, axes = plot("predicted", "true minus predicted", left=0.95)
    lines = np.random.default_rng(0).permutation(len(actual))[:MOST_POINTS]
    x, y = predicted[lines], (actual - predicted)[lines]
    axes.plot(x, y, ".", color=colour(0), alpha=0.4, rasterized=True)
    axes.axhline(0, color=GREY, linewidth=1, linestyle="--")
    return figure


def _map(hard: HardRows, classes: list[str]) -> Figure:
    figure, axes = plot("first principal component", "second principal component", (7, 4.2))
    sample, target, marked = map(np.array, (hard.map.sample, hard.map.target, hard.map.hard))
    if 0 < len(classes) <= 7:
        for code, name in enumerate(classes):
            style: dict[str, Any] = {
                "color": colour(code),
                "ms": 3,
                "alpha": 0.5,
                "rasterized": True,
            }
            axes.plot(*sample[target == code].T, MARKERS[code], gid=label(name), **style)
        side_legend(axes, 0.5 + 0.06 * max(len(label(name)) for name in classes), markerscale=2)
    else:
        shades = GREY if classes else target.argsort().argsort()
        axes.scatter(
            sample[:, 0],
            sample[:, 1],
            s=8,
            c=shades,
            cmap=None if classes else "coolwarm",
            alpha=0.6,
            linewidths=0,
            rasterized=True,
        )
    marked = marked[:NUMBERED_ROWS]
    axes.plot(*marked.T, "o", ms=8, markerfacecolor="none", markeredgecolor="black")
    # Labels fan out by height, as hard rows often lie on top of each other.
    for place, index in enumerate(np.argsort(marked[:, 1])):
        axes.annotate(
            str(hard.rows[index].row),
            marked[index],
            xytext=(0.95, 0.08 + 0.075 * place),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "linewidth": 0.4, "color": GREY, "shrinkB": 4},
            ha="center",
        )
    left, right = axes.get_xlim()
    axes.set_xlim(left, right + 0.1 * (right - left))
    return figure


def _diagram(diagram: Diagram, output: int) -> Figure:
    nodes = [np.nan_to_num(np.array(layer[output], float)) for layer in diagram.nodes]
    counts = [*map(len, nodes), len(diagram.outputs)]
    heights = [(count - 1) / 2 - np.arange(count) for count in counts]
    figure = Figure((5.4, 1 + 0.27 * max(counts)))
    axes = figure.add_axes((0.31, 0.13, 0.46, 0.74))
    axes.set_axis_off()
    figure.suptitle(label(diagram.outputs[output], 50), size=10)
    for layer, edges in enumerate(diagram.edges):
        strength = np.nan_to_num(np.array(edges, float)).ravel()
        lines = [[(layer, a), (layer + 1, b)] for a in heights[layer] for b in heights[layer + 1]]
        widths = 1.3 * strength / (strength.max() or 1)
        axes.add_collection(LineCollection(lines, linewidths=widths, colors="#bbbbbb", zorder=0))
    for layer, values in enumerate(nodes):
        reach = np.abs(values).max() or 1
        axes.scatter(
            [layer] * len(values),
            heights[layer],
            130,
            values / reach,
            cmap="RdBu",
            vmin=-1,
            vmax=1,
            edgecolors=GREY,
            linewidths=0.6,
            clip_on=False,
        )
    last = len(nodes)
    fills = ["black" if i == output else "white" for i in range(counts[-1])]
    axes.scatter([last] * counts[-1], heights[-1], 130, fills, edgecolors=GREY, clip_on=False)
    for x, names, side, longest in ((0, diagram.inputs, -1, 22), (last, diagram.outputs, 1, 15)):
        for name, y in zip(names, heights[x], strict=True):
            axes.annotate(
                label(name, longest),
                (x, y),
                (10 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                size=8,
            )
    for layer, (size, drawn) in enumerate(zip(diagram.sizes, counts, strict=True)):
        text = str(size) if size == drawn else f"{drawn}/{size}"
        axes.text(layer, -max(counts) / 2 - 0.45, text, ha="center", va="top", size=7, color=GREY)
    axes.set(xlim=(0, last), ylim=(-max(counts) / 2, max(counts) / 2))
    return figure
