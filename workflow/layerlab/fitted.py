"""How linear models and boosted trees predict once they are fitted.

Each gives what a network would: probabilities, or one standardised number.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from layerlab.data.preparation import Preparation


@dataclass(frozen=True)
class LinearModel:
    preparation: Preparation
    weights: np.ndarray  # inputs × outputs, and a last row of biases

    def outputs(self, values: np.ndarray) -> np.ndarray:
        sums = self.preparation.apply(values) @ self.weights[:-1] + self.weights[-1]
        return sums if sums.shape[1] == 1 else _softmax(sums)


@dataclass(frozen=True)
class TreeModel:
    preparation: Preparation
    trees: Any  # CatBoost's
    numeric: bool  # whether the target is

    def outputs(self, values: np.ndarray) -> np.ndarray:
        rows = tree_rows(self.preparation, values)
        sums = self.trees.predict(rows, "RawFormulaVal", thread_count=1).reshape(len(values), -1)
        # Of two classes, the sums are the second one's log odds.
        return (
            sums if self.numeric else _softmax(np.pad(sums, [(0, 0), (int(sums.shape[1] == 1), 0)]))
        )


def _softmax(sums: np.ndarray) -> np.ndarray:
    odds = np.exp(sums - sums.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def tree_rows(preparation: Preparation, values: np.ndarray, y: np.ndarray | None = None) -> Any:
    import pandas as pd
    from catboost import Pool

    numbers, codes = map(pd.DataFrame, preparation.native(values))
    frame = pd.concat([numbers, codes], axis=1, ignore_index=True)
    return Pool(frame, y, list(frame.columns[numbers.shape[1] :]), thread_count=1)
