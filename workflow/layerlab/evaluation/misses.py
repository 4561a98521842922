"""What the report tells of the rows that networks miss."""

from layerlab.facts import Facts, Number

Cell = int | float | str | None


class RowMap(Facts):
    """Places on the first two principal components."""

    sample: list[tuple[Number, Number]]
    target: list[float]  # of the sample
    hard: list[tuple[Number, Number]]


class ShownRow(Facts):
    row: int
    id: Cell
    actual: Cell
    values: list[Cell]  # of `HardRows.feature_names`


class HardRow(ShownRow):
    line: int
    kind: str
    predicted: Cell  # the likeliest wrong class, or the mean prediction
    hardness: float  # the share of predictions that miss it, or the mean absolute residual
    networks: int
    networks_missing: int
    neighbours: list[ShownRow]


class Slice(Facts):
    """The rows with one value of a column, or a range of them."""

    column: str
    low: str | None  # None for those without a value
    high: str | None
    rows: int
    inside: float  # their mean hardness
    outside: float


class Disputed(ShownRow):
    shallow: float  # its hardness for those networks
    deep: float


class ByDepth(Facts):
    shallow: list[int]  # the depths of the networks on each side
    deep: list[int]
    deep_right: int  # rows
    shallow_right: int
    rows: list[Disputed]  # the clearest of both


class HardRows(Facts):
    tested: int  # rows
    networks: int  # that worked
    count: int
    beyond: float  # the hardness that makes a row hard
    listed: int  # in hard_rows.csv
    kinds: dict[str, int]
    confusion: list[list[int]]  # true × predicted classes, by what most predictions say of a row
    rows: list[HardRow]
    id_name: str | None
    feature_names: list[str]
    features: int  # in all
    slices: list[Slice]
    by_depth: ByDepth | None
    map: RowMap
