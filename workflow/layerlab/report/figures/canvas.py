"""The look that all figures share, and their way into SVG."""

import io
import re
import warnings
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from fontTools import subset
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from layerlab.files import write_json
from layerlab.report.numbers import tick

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "os^Dv<>PX"
DASHES = ("-", "--", ":", "-.")
GREY = "#666666"
SIZE = (4.8, 3.4)  # inches

mpl.rcParams.update(
    {
        "text.parse_math": False,  # "$x^$" is a column name
        "svg.fonttype": "none",  # text stays text, drawn in any script by the viewer's fonts
        "svg.hashsalt": "layerlab",
        "font.size": 9,
        "font.sans-serif": ["DejaVu Sans"],
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9,
        "axes.formatter.useoffset": False,
        "pdf.fonttype": 42,  # journals refuse Type 3
        "legend.frameon": False,
        "legend.fontsize": 8,
        "lines.markersize": 4,
        "savefig.dpi": 130,
    }
)
# A PDF's glyphs are already placed, and trimming the font's layout tables takes most of its time.
subset.Options._drop_tables_default += ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
warnings.filterwarnings("ignore", "Glyph .* missing from font")


def label(text: object, longest: int = 26) -> str:
    """Users' text, fit for XML and for the room a figure has."""
    plain = re.sub(r"[\x00-\x1f\x7f\ufffe\uffff]", " ", str(text))
    end = min(8, longest // 4)
    return plain if len(plain) <= longest else f"{plain[: longest - end - 1]}…{plain[-end:]}"


def plot(
    x: str, y: str, size: tuple[float, float] = SIZE, left: float = 0.75
) -> tuple[Figure, Axes]:
    """One set of axes, with margins in inches: a layout engine would double the drawing time."""
    figure = Figure(size)
    width, height = size
    axes = figure.add_axes(
        (left / width, 0.5 / height, 1 - (left + 0.2) / width, 1 - 0.75 / height)
    )
    axes.set(xlabel=x, ylabel=y)
    axes.locator_params(nbins=5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(_tick))
    return figure, axes


def legend(axes: Axes, **options: Any) -> None:
    # Labels are passed by hand, as Matplotlib would hide one that starts with an underscore.
    artists = [a for a in (*axes.lines, *axes.collections) if a.get_gid()]
    if artists:
        axes.legend(artists, [str(a.get_gid()) for a in artists], **options)
        for artist in artists:
            artist.set_gid(None)


def side_legend(axes: Axes, inches: float, **options: Any) -> None:
    """A legend to the right, in room taken from the axes."""
    box, share = axes.get_position(), inches / axes.figure.bbox.width * axes.figure.dpi
    axes.set_position((box.x0, box.y0, box.width - share, box.height))
    legend(axes, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.4, **options)


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def logarithmic(axis: Axis, values: np.ndarray) -> None:
    """Use a log scale if the values span more than a factor of ten."""
    values = values[np.isfinite(values)]
    if len(values) and values.min() > 0 and (span := values.max() / values.min()) > 10:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 200 else (1,), numticks=8))
        axis.set_major_formatter(FuncFormatter(_tick))
        axis.set_minor_locator(NullLocator())


def _tick(value: float, _: object) -> str:
    return tick(0 if abs(value) < 1e-15 else value)


def name_room(names: Iterable[str]) -> float:
    """The inches that these labels need beside an axis."""
    return 0.3 + 0.075 * max(len(line) for name in names for line in name.split("\n"))


def write_bundle(path: Path, figures: dict[str, Figure]) -> None:
    """Save figures as one JSON file of drawings by name."""
    bundle = {}
    for name, figure in figures.items():
        text, pdf = io.StringIO(), io.BytesIO()
        FigureCanvasSVG(figure).print_figure(text, format="svg", metadata={"Date": None})
        FigureCanvasPdf(figure).print_figure(pdf, format="pdf", metadata={"CreationDate": None})
        svg = text.getvalue()
        svg = re.sub(r"(?s)<metadata>.*?</metadata>", "", svg[svg.index("<svg") :])
        bundle[name] = {
            "svg": re.sub(r"\s*\n\s*", " ", svg),
            "pdf": b64encode(pdf.getvalue()).decode(),
        }
    write_json(path, bundle)
