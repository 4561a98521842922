"""One network's learning curves and predictions."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from layerlab.evaluation.results import Results
from layerlab.figures.canvas import (
    DASHES,
    GREY,
    colour,
    label,
    legend,
    logarithmic,
    plot,
    write_bundle,
)
from layerlab.runs import Runs

PANEL = (4.2, 2.8)
MOST_EPOCHS = 120  # points on a curve
MOST_POINTS = 1_500
FIRST_ROWS = 500
MOST_CLASSES = 7


def write_figures(results: Results, output: Path) -> None:
    [(_, runs)] = results
    classes, history = results.table.classes, runs.history

    def curves(kind: str) -> dict[str, np.ndarray]:
        parts = {"train": "training", "validation": "validation", "test": "test"}
        return {
            n: history[key] for part, n in parts.items() if (key := f"{part}_{kind}") in history
        }

    loss = runs.facts["settings"]["loss"].replace("_", " ")
    figures = {"loss": learning_curves(curves("loss"), loss, bounded=False)}
    if not classes:
        figures["predicted"] = _predicted_against_true(results, runs)
        figures["first-rows"] = _first_rows(results, runs)
    else:
        figures["accuracy"] = learning_curves(curves("accuracy"), "accuracy", bounded=True)
        if "test_accuracy" in history:
            by_class = {
                label(name): history[f"test_accuracy:{i}"]
                for i, name in enumerate(classes[:MOST_CLASSES])
            }
            figures["class-accuracy"] = learning_curves(by_class, "test accuracy by class", True)
    write_bundle(output, figures)


def learning_curves(curves: dict[str, np.ndarray], name: str, bounded: bool) -> Figure:
    """Mean and standard deviation over the replicates still training at each epoch."""
    figure, axes = plot("epoch", name, PANEL)
    means = []
    for number, (part, values) in enumerate(curves.items()):
        epochs = np.unique(np.linspace(0, values.shape[1] - 1, MOST_EPOCHS).astype(int))
        shown = np.where(np.abs(values[:, epochs]) < 1e30, values[:, epochs], np.nan)
        with warnings.catch_warnings(action="ignore"):  # epochs at which none is finite
            mean, deviation, least = (f(shown, axis=0) for f in (np.nanmean, np.nanstd, np.nanmin))
        style = DASHES[number % len(DASHES)] if len(epochs) > 1 else "o"
        axes.plot(epochs + 1, mean, style, color=colour(number), gid=part)
        if len(values) > 1:
            low = mean - deviation if bounded else np.maximum(mean - deviation, least)
            axes.fill_between(
                epochs + 1, low, mean + deviation, color=colour(number), alpha=0.15, lw=0
            )
        means.append(mean)
    if bounded:
        axes.set_ylim(max(0, axes.get_ylim()[0]), min(1.01, axes.get_ylim()[1]))
    else:
        logarithmic(axes.yaxis, np.concatenate(means))
    axes.locator_params(axis="x", integer=True)
    legend(axes, loc="lower right" if bounded else "upper right")
    return figure


def _predicted_against_true(results: Results, runs: Runs) -> Figure:
    figure, axes = plot(f"true {label(results.table.target.name)}", "predicted", PANEL)
    lines = np.random.default_rng(0).permutation(len(results.actual))[:MOST_POINTS]
    actual = results.actual[lines]
    axes.plot(actual, runs.predicted[lines], ".", color=colour(0), ms=3, alpha=0.4, rasterized=True)
    axes.plot(*[[actual.min(), actual.max()]] * 2, "--", color=GREY, linewidth=1)
    return figure


def _first_rows(results: Results, runs: Runs) -> Figure:
    figure, axes = plot("test row of the first replicate", label(results.table.target.name), PANEL)
    for number, (name, values) in enumerate(
        {"true": results.actual, "predicted": runs.predicted}.items()
    ):
        shown = values[results.spans[0]][:FIRST_ROWS]
        axes.plot(shown, color=colour(1 - number), linewidth=0.6, alpha=0.85, gid=name)
    legend(axes, loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2)
    return figure
