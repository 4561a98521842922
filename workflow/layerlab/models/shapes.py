"""The shapes that a search starts from."""

from bisect import bisect_left
from typing import NamedTuple

from layerlab import limits
from layerlab.data.dimensions import Dimensions
from layerlab.models.architecture import BUDGET_TOLERANCE, Architecture

DEPTHS = (1, 2, 4)
MIDDLE_WIDTHS = {300: 16, 1_500: 32, 100_000: 64, limits.ROWS: 128}  # up to so many rows
WIDTH_STEP = 4
STRONG_DEPTHS, STRONG_WIDTHS = (2, 4), (128, 256)  # the range that suits the strong recipe


class Shape(NamedTuple):
    depth: int
    width: int

    def size(self, table: Dimensions) -> int:
        layers = (self.width,) * self.depth
        return Architecture(table.inputs, 0, layers, table.task.outputs, ()).parameters


def middle_width(table: Dimensions) -> int:
    """Narrower where so many inputs would make the widest network too large."""
    width = next(width for most, width in MIDDLE_WIDTHS.items() if table.rows <= most)
    while width > WIDTH_STEP and Shape(1, WIDTH_STEP * width).size(table) > limits.PARAMETERS / 8:
        width //= 2
    return width


def grid(table: Dimensions) -> list[Shape]:
    """Networks that are both deep and wide cost the most, so they have to be earned."""
    width = middle_width(table)
    shapes = [Shape(depth, w) for depth in DEPTHS for w in (width // WIDTH_STEP, width)]
    narrowest = max(width // WIDTH_STEP**2, WIDTH_STEP)
    return sorted({*shapes, Shape(1, narrowest), Shape(1, WIDTH_STEP * width)})


def equal_size(depth: int, table: Dimensions) -> Shape:
    """As large as two layers of the middle width; one of the grid, if that is near enough."""
    size = Shape(2, middle_width(table)).size(table)

    def miss(shape: Shape) -> float:
        return abs(shape.size(table) / size - 1)

    above = bisect_left(range(size), size, 1, key=lambda width: Shape(depth, width).size(table))
    near = [s for s in grid(table) if s.depth == depth and miss(s) <= BUDGET_TOLERANCE]
    return min(near or [Shape(depth, max(above - 1, 1)), Shape(depth, above)], key=miss)


def opening(table: Dimensions) -> list[Shape]:
    return sorted({*grid(table), *(equal_size(depth, table) for depth in DEPTHS)})
