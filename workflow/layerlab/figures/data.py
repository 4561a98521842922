"""The scatter matrix."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from layerlab.figures.canvas import GREY, MARKERS, colour, label, write_bundle
from layerlab.table.store import Table

MOST_COLUMNS = 4
MOST_CLASSES = 6
MOST_ROWS = 1_000


def write_figures(table_path: Path, output: Path) -> None:
    table = Table.load(table_path)
    rows = np.random.default_rng(0).permutation(len(table.rows))[:MOST_ROWS]
    numbers = [i for i in table.positions("feature") if table.columns[i].type == "number"]
    # With many columns, show those that follow the target most closely.
    numbers.sort(key=lambda i: -_association(table.values[rows, i], table.y[rows], table))
    shown = sorted(numbers[: MOST_COLUMNS - (not table.classes)])
    shown += [] if table.classes else table.positions("target")
    write_bundle(output, {"scatter-matrix": _matrix(table, rows, shown)} if len(shown) > 1 else {})


def _association(values: np.ndarray, y: np.ndarray, table: Table) -> float:
    known = ~np.isnan(values)
    if known.sum() < 3 or not values[known].std() or not y[known].std():
        return 0.0
    values, y = values[known], y[known]
    if table.classes:
        y = (np.bincount(y, values) / np.maximum(np.bincount(y), 1))[y]
    return float(np.nan_to_num(abs(np.corrcoef(values, y)[0, 1])))


def _matrix(table: Table, rows: np.ndarray, shown: list[int]) -> Figure:
    groups = {"": rows}
    if table.classes:
        y = table.y[rows]
        commonest = np.sort(np.argsort(-np.bincount(y), kind="stable")[:MOST_CLASSES])
        groups = {table.classes[code]: rows[y == code] for code in commonest}
        if len(rest := rows[~np.isin(y, commonest)]):
            groups = {"other classes": rest, **groups}
    figure, count = Figure((7, 6.8)), len(shown)
    grid = figure.add_gridspec(count, count, left=0.11, right=0.98, top=0.98, bottom=0.08)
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
