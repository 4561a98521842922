"""Limits of a target that no setting can lift, and that a reader of its scores should know."""

from dataclasses import dataclass

import numpy as np

from layerlab.data.table import Table


@dataclass(frozen=True)
class Hazard:
    code: str
    columns: list[str]
    message: str


def hazards(table: Table, folds: int) -> list[Hazard]:
    values, counts = np.unique(table.y, return_counts=True)
    name = table.target.name
    if rare := [f"{c!r} ({n})" for c, n in zip(table.classes, counts, strict=False) if n < folds]:
        message = (
            f"Some classes have too few rows to be in every test part: {', '.join(rare)}. Every "
            "score counts them all the same, by their results in the other parts."
        )
        return [Hazard("rare_class", [name], message)]
    many = not table.classes and len(values) > 50
    if many and counts[-1] >= max(10, 0.01 * counts.sum(), 3 * counts[-10:-1].max()):
        message = (
            f"{counts[-1]:,} rows have the target's largest value, {values[-1]:g}. It looks "
            "capped, so a prediction above the cap counts as wrong even where it is right."
        )
        return [Hazard("capped_target", [name], message)]
    return []
