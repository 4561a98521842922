"""What the report tells of the exported models."""

from layerlab.evaluation.decisions import Decisions
from layerlab.facts import Facts, Number


class Diagram(Facts):
    """The most important nodes of each layer."""

    inputs: list[str]
    outputs: list[str]
    sizes: list[int]  # of the whole layers
    nodes: list[list[list[Number]]]  # layers × outputs × nodes
    edges: list[list[list[Number]]]  # layers × nodes × the next layer's


class FinalNetwork(Facts):
    epochs: int
    learning_rate: float  # at the first epoch
    weight_decay: float
    target_scale: str
    status: str  # ok, collapsed or diverged
    diagram: Diagram


class ColumnEffect(Facts):
    name: str
    type: str
    values: list[float]
    labels: list[str]  # of those values
    means: dict[str, list[Number]]  # predictions, by class or the target's name


class Product(Facts):
    """A model as it is handed over. It has only `failed` if no member works."""

    failed: list[str]  # members, when trained on all rows
    inputs: dict[str, Number] = {}  # the rise in loss when a column is shuffled, the most first
    effects: list[ColumnEffect] = []
    decisions: Decisions | None = None
    interval_widths: list[float] = []  # the 10%, 50% and 90% quantiles
