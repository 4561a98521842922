"""What a search has asked for so far. Each round's file is a `Round`."""

from typing import Literal, Self

from layerlab.data.dimensions import Dimensions
from layerlab.facts import Facts
from layerlab.models.shapes import Shape, opening


class Round(Facts):
    number: int = 0
    shapes: list[Shape]  # each is trained in every swept way, on the first repeat
    repeated: list[str] = []  # the models that get the other repeats too
    opening: int  # of the shapes, those that every effort tries
    untried: list[Shape] = []  # called for, but beyond the effort
    contender: tuple[int, Shape] | None = None  # the strong network: which swept way, and its shape
    stopped: Literal["flat", "budget"] | None = None  # once nothing more is asked for

    @classmethod
    def first(cls, table: Dimensions) -> Self:
        return cls(shapes=opening(table), opening=len(opening(table)))
