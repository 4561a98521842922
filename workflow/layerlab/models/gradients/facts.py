"""What a comparison of gradients finds."""

from layerlab.facts import Facts, Number


class Method(Facts):
    disagreement: Number  # with automatic differentiation, relative to its norm
    seconds: float  # per iteration
    curve: list[Number]  # training loss


class GradientComparison(Facts):
    rows: int
    methods: dict[str, Method]
