"""A cell that cannot be read, or can be read in two ways."""

import numpy as np

from layerlab.errors import LayerlabError

OVERRULING = 3  # cells that it takes to read others in an unusual way; fewer may be slips


class Doubt(LayerlabError):
    """The message goes on from the cell's line, column and text, which the reader adds."""

    def __init__(self, rows: np.ndarray, message: str) -> None:
        """`rows` is true for the cells in doubt."""
        super().__init__(message)
        self.row = int(rows.argmax())


def settled(readings: dict[str, np.ndarray], usual: str | None, fix: str) -> str:
    """The reading that fits the most cells. Two that fit equally must agree."""
    failures = {way: np.isnan(values).sum() for way, values in readings.items()}
    best = [way for way in readings if failures[way] == min(failures.values())]
    if usual in best:
        return usual
    if usual is not None and failures.get(usual, np.inf) < failures[best[0]] + OVERRULING:
        best.append(usual)
    for other in best[1:]:
        first, second = readings[best[0]], readings[other]
        if (differ := (first < second) | (first > second)).any():
            raise Doubt(differ, f"can be read in two ways. Set {fix}.")
    return best[0]
