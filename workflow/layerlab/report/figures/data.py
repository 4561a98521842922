"""The scatter matrix."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from layerlab.data.table import Table
from layerlab.evaluation.patterns import closest_numbers
from layerlab.report.figures.canvas import GREY, MARKERS, colour, label

MOST_COLUMNS = 4
MOST_CLASSES = 6
MOST_ROWS = 1_000


def data_figures(table: Table) -> dict[str, Figure]:
    rows = np.random.default_rng(0).permutation(len(table.rows))[:MOST_ROWS]
    target = [] if table.classes else table.positions("target")
    shown = sorted(closest_numbers(table, rows)[: MOST_COLUMNS - len(target)]) + target
    return {"scatter-matrix": _matrix(table, rows, shown)} if len(shown) > 1 else {}


def _matrix(table: Table, rows: np.ndarray, shown: list[int]) -> Figure:
    groups = {"": rows}
    if table.classes:
        y = table.y[rows]
        commonest = np.sort(np.argsort(-np.bincount(y), kind="stable")[:MOST_CLASSES])
        groups = {table.classes[code]: rows[y == code] for code in commonest}
        if len(rest := rows[~np.isin(y, commonest)]):
            groups = {"other classes": rest, **groups}
    figure, count = Figure((7, 6.8)), len(shown)
    grid = figure.add_gridspec(count, count, left=0.11, right=0.96, top=0.98, bottom=0.08)
    handles: list[Line2D] = []
    for down, across in np.transpose(np.tril_indices(count)).tolist():
        axes = figure.add_subplot(grid[down, across])
        x, y = table.values[:, shown[across]], table.values[:, shown[down]]
        edges = np.histogram_bin_edges(x[rows][~np.isnan(x[rows])], 16)
        handles = handles if down == across else []
        for number, (name, own) in enumerate(groups.items()):
            shade = (
                GREY if name == "other classes" else colour(number - ("other classes" in groups))
            )
            if down == across:
                axes.stairs(np.histogram(x[own], edges)[0], edges, color=shade, linewidth=1.3)
            else:
                handles += axes.plot(
                    x[own], y[own], MARKERS[number], color=shade, ms=2.5, alpha=0.6, rasterized=True
                )
        axes.locator_params(nbins=3)
        axes.tick_params(labelbottom=down == count - 1, labelleft=across == 0 < down, labelsize=8)
        axes.set_xlabel(label(table.columns[shown[across]].name, 22) if down == count - 1 else "")
        axes.set_ylabel(label(table.columns[shown[down]].name, 22) if across == 0 else "")
    if table.classes:
        figure.legend(handles, [label(n, 40) for n in groups], loc="upper right", markerscale=2.5)
    return figure
