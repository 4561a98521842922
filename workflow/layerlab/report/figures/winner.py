"""The winner in use: what it relies on, which way, and the choice of a threshold."""

import numpy as np
from matplotlib.figure import Figure

from layerlab.evaluation.decisions import Decisions
from layerlab.export.facts import ColumnEffect, Product
from layerlab.report.figures.canvas import (
    GREY,
    MARKERS,
    colour,
    label,
    legend,
    name_room,
    plot,
    side_legend,
)

MOST_INPUTS = 15
PANEL = (3.9, 2.8)


def winner_figures(winner: Product) -> dict[str, Figure]:
    figures = {"inputs": _inputs(winner.inputs)} if winner.inputs else {}
    means = [mean for effect in winner.effects for own in effect.means.values() for mean in own]
    for place, effect in enumerate(winner.effects, 1):
        figures[f"effect-{place}"] = _effect(effect, np.array(means), winner.decisions is not None)
    if winner.decisions and winner.decisions.curve:
        figures |= _thresholds(winner.decisions)
    return figures


def _inputs(rises: dict[str, float]) -> Figure:
    top = [*rises.items()][:MOST_INPUTS]
    names, most = [label(name, 40) for name, _ in top], max(top[0][1], 0) or 1
    size = (3.8 + name_room(names), 1 + 0.22 * len(top))
    figure, axes = plot(
        "rise in loss when shuffled, beside the largest (%)", "", size, name_room(names)
    )
    axes.barh(range(len(top)), [100 * rise / most for _, rise in top], color=colour(0), height=0.6)
    axes.set_yticks(range(len(top)), names)
    axes.invert_yaxis()
    return figure


def _effect(effect: ColumnEffect, all_means: np.ndarray, of_classes: bool) -> Figure:
    """All columns share one scale, so that a slight effect looks slight."""
    first, several = label(next(iter(effect.means))), len(effect.means) > 1
    name = "probability" if several else f"probability of {first}" if of_classes else first
    name = name if of_classes else f"predicted {name}"
    levels = [label(text, 22) for text in effect.labels]
    if effect.type == "category":
        figure, axes = plot(name, "", PANEL, name_room(levels))
        axes.set_yticks(range(len(levels)), levels)
        axes.set_ylim(len(levels) - 0.5, -0.5)
    else:
        figure, axes = plot("", name, PANEL)
    for number, (own, means) in enumerate(effect.means.items()):
        points = (
            (means, range(len(levels))) if effect.type == "category" else (effect.values, means)
        )
        line = "" if effect.type == "category" else "-"
        axes.plot(
            *points,
            MARKERS[number] + line,
            color=colour(number),
            gid=label(own, 12) if several else None,
        )
    if effect.type == "date":
        axes.set_xticks([effect.values[0], effect.values[-1]], [levels[0][:10], levels[-1][:10]])
        axes.margins(x=0.15)
    low, high = np.nanmin(all_means), np.nanmax(all_means)
    spare = 0.06 * (high - low) or 1
    (axes.set_xlim if effect.type == "category" else axes.set_ylim)(low - spare, high + spare)
    axes.set_title(label(effect.name, 40), weight="bold")
    if several:
        side_legend(axes, 0.35 + 0.06 * max(len(label(own, 12)) for own in effect.means))
    return figure


def _thresholds(decisions: Decisions) -> dict[str, Figure]:
    [used] = (one for one in decisions.thresholds if one.at == decisions.used)
    figures, share = {}, decisions.share
    for name, (x, across), (y, up), chance in [
        ("precision-recall", ("recall", "recall"), ("precision", "precision"), [share] * 2),
        ("roc", ("false_alarms", "false alarm rate"), ("recall", "recall"), [0, 1]),
        ("lift", ("flagged", "share of rows flagged"), ("lift", "lift"), [1, 1]),
    ]:
        figures[name], axes = plot(across, up, PANEL)
        axes.plot(
            *([getattr(one, key) for one in decisions.curve] for key in (x, y)), color=colour(0)
        )
        axes.plot([0, 1], np.array(chance), "--", color=GREY, linewidth=1, gid="chance")
        axes.plot(
            getattr(used, x), getattr(used, y), "o", color=colour(1), ms=6, gid="threshold in use"
        )
        axes.set_ylim(bottom=0)
        legend(axes, loc="best")
    return figures
