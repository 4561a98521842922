"""What the report tells of the exported network."""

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
    inputs: dict[str, Number]  # the rise in loss when a column is shuffled
    diagram: Diagram
