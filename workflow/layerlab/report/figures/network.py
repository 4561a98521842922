"""One network's learning curves and predictions."""

import numpy as np
from matplotlib.figure import Figure

from layerlab.evaluation import patterns
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.models.runs import ModelRuns
from layerlab.report.charts import LEAST_SPAN
from layerlab.report.figures.canvas import (
    DASHES,
    GREY,
    colour,
    label,
    legend,
    logarithmic,
    plot,
)

PANEL = (4.2, 2.8)
MOST_POINTS = 1_500
FIRST_ROWS = 500
MOST_CLASSES = 7


def network_figures(study: StudyRuns) -> dict[str, Figure]:
    [(_, runs)] = study
    assert runs.network
    classes, history = study.table.classes, runs.history

    loss = runs.network.settings.loss.replace("_", " ")
    figures = {"loss": learning_curves(patterns.parts_of(history, "loss"), loss, bounded=False)}
    if not classes:
        figures["predicted"] = _predicted_against_true(study, runs)
        figures["first-rows"] = _first_rows(study, runs)
    else:
        figures["accuracy"] = learning_curves(
            patterns.parts_of(history, "accuracy"), "accuracy", bounded=True
        )
        if "test_accuracy" in history:
            by_class = {
                label(name): history[f"test_accuracy:{i}"]
                for i, name in enumerate(classes[:MOST_CLASSES])
            }
            figures["class-accuracy"] = learning_curves(by_class, "test accuracy by class", True)
    return figures


def learning_curves(curves: dict[str, np.ndarray], name: str, bounded: bool) -> Figure:
    """Means, in bands of one standard deviation."""
    figure, axes = plot("epoch", name, PANEL)
    means = []
    for number, (part, values) in enumerate(curves.items()):
        curve = patterns.curve(values)
        style = DASHES[number % len(DASHES)] if len(curve.epochs) > 1 else "o"
        axes.plot(curve.epochs, curve.mean, style, color=colour(number), gid=part)
        if len(values) > 1:
            low, high = curve.mean - curve.deviation, curve.mean + curve.deviation
            low = low if bounded else np.maximum(low, curve.least)
            axes.fill_between(curve.epochs, low, high, color=colour(number), alpha=0.15, lw=0)
        means.append(curve.mean)
    if bounded:
        axes.set_ylim(max(0, axes.get_ylim()[0]), min(1.01, axes.get_ylim()[1]))
    else:
        logarithmic(axes.yaxis, np.concatenate(means))
        low, high = axes.get_ylim()
        if high - low < LEAST_SPAN * abs(high):  # so that a dead network's loss looks flat
            axes.set_ylim(high - LEAST_SPAN * abs(high), high + LEAST_SPAN * abs(high))
    axes.locator_params(axis="x", integer=True)
    legend(axes, loc="lower right" if bounded else "upper right")
    return figure


def _predicted_against_true(study: StudyRuns, runs: ModelRuns) -> Figure:
    figure, axes = plot(f"true {label(study.table.target.name)}", "predicted", PANEL)
    lines = np.random.default_rng(0).permutation(len(runs.predicted))[:MOST_POINTS]
    actual = study.actual[lines]
    axes.plot(actual, runs.predicted[lines], ".", color=colour(0), ms=3, alpha=0.4, rasterized=True)
    axes.plot(*[[actual.min(), actual.max()]] * 2, "--", color=GREY, linewidth=1)
    return figure


def _first_rows(study: StudyRuns, runs: ModelRuns) -> Figure:
    figure, axes = plot("test row of the first replicate", label(study.table.target.name), PANEL)
    for number, (name, values) in enumerate(
        {"true": study.actual, "predicted": runs.predicted}.items()
    ):
        shown = values[study.spans[0]][:FIRST_ROWS]
        axes.plot(shown, color=colour(1 - number), linewidth=0.6, alpha=0.85, gid=name)
    legend(axes, loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2)
    return figure
