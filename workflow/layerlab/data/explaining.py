"""How much of one column's variation another accounts for."""

import numpy as np

from layerlab.data.table import Table


def outcomes(table: Table) -> np.ndarray:
    """The target as centred columns: one, or one per class."""
    y = table.task.encode(table.y).astype(float)
    return y - y.mean(axis=0)


def explained(groups: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """Per column that varies, the share of its variation that a group's other rows predict."""
    codes = np.unique(groups, return_inverse=True)[1]
    others = np.bincount(codes)[codes] - 1
    shares = []
    for column in centred.T:
        guess = (np.bincount(codes, column)[codes] - column) / np.maximum(others, 1)
        if total := (column**2).sum():
            shares.append(1 - ((column - guess) ** 2).sum() / total)
    return np.array(shares or [0.0])


def group_means(codes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Groups × columns, for codes without gaps."""
    sums = np.column_stack([np.bincount(codes, column) for column in columns.T])
    return sums / np.bincount(codes)[:, None]


def standardised(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and spread 1, and 0 in their gaps."""
    known = ~np.isnan(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, values - means, 0)
    return centred / np.where((spread := centred.std(axis=0)) > 0, spread, 1)
