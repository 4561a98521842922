"""Boosted trees from CatBoost, stopped at their best round on the rows that stop the networks.

docs/winner.md says on which tables these constants were chosen.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from catboost import CatBoost, sum_models
from sklearn.feature_selection import f_classif, f_regression

from layerlab.data.preparation import Preparation
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.fitted import TreeModel, tree_rows

MOST_ROUNDS, PATIENCE = 2_000, 50
DEPTH = 6
FEW_ROUNDS, MANY_ROUNDS = 150, 800  # the signs that shallower, or deeper, trees are worth a try
MORE_ROUNDS = 1.25  # for all rows, than for a fold's
MOST_SEEDS, SEEDED_ROWS = 4, 20_000  # a final model averages seeds, up to so many rows in all
WIDE_TABLE = 500  # numbers
SCREENED_NUMBERS = 200


def fit(
    table: Table, y: np.ndarray, rows: Replicate, chosen: np.ndarray | None
) -> tuple[TreeModel, list[float]]:
    """Also returns its depth and rounds. `chosen` are the folds', for a fit without validation."""
    preparation = _screened(Preparation.fit(table, rows.train, "none"), table, y, rows.train)
    train = tree_rows(preparation, table.values[rows.train], y[rows.train])
    outputs = len(np.unique(y[rows.train])) if table.classes else 1
    settings = _settings(train.num_row(), train.num_col(), outputs)
    if chosen is not None:
        return TreeModel(preparation, _final(train, settings, chosen), outputs == 1), []

    held = tree_rows(preparation, table.values[rows.validation], y[rows.validation])

    def grown(depth: int) -> tuple[float, int, Any]:
        model = CatBoost({**settings, "depth": depth})
        model.fit(train, eval_set=held, early_stopping_rounds=PATIENCE)
        return model.best_score_["validation"][settings["loss_function"]], depth, model

    tried = [grown(settings["depth"])]
    if (rounds := tried[0][2].tree_count_) < FEW_ROUNDS and settings["depth"] == DEPTH:
        tried.append(grown(DEPTH - 2))
    elif rounds > MANY_ROUNDS and outputs <= 2 and train.num_row() > 20 * 2 ** (DEPTH + 2):
        tried.append(grown(DEPTH + 2))
    _, depth, best = min(tried)
    return TreeModel(preparation, best, outputs == 1), [depth, best.tree_count_]


def _final(train: Any, settings: dict[str, Any], chosen: np.ndarray) -> Any:
    """The depths that the folds chose take turns, each for its own folds' rounds."""
    seeds = int(np.clip(SEEDED_ROWS // train.num_row(), 1, MOST_SEEDS))
    depths, models = np.sort(chosen[:, 0]), []
    for seed in range(seeds):
        depth = depths[int((seed + 0.5) / seeds * len(depths))]
        rounds = round(MORE_ROUNDS * chosen[chosen[:, 0] == depth, 1].mean())
        own = {"depth": int(depth), "iterations": rounds, "random_seed": seed}
        models.append(CatBoost(settings | own).fit(train))
    return sum_models(models, [1 / seeds] * seeds)


def _settings(rows: int, columns: int, outputs: int) -> dict[str, Any]:
    """A round's work grows with all three, so large problems take fewer and cheaper ones."""
    many = outputs > 2
    splits = columns * (outputs if many else 1)
    rate = 0.08 * max(1, rows / 20_000) ** 0.25 * max(1, outputs / 3) ** 0.5
    return {
        "loss_function": "MultiClass" if many else "Logloss" if outputs == 2 else "RMSE",
        "iterations": MOST_ROUNDS,
        "depth": DEPTH if outputs < 8 else DEPTH - 2,
        "learning_rate": min(rate, 0.3),
        "rsm": min(1, max(60 / splits, 10 / columns, 0.1)),  # the share of columns tried at a level
        "border_count": 128,
        "one_hot_max_size": 32,
        "max_ctr_complexity": 1,  # crossing categories costs far more than it buys
        "thread_count": 1,
        "logging_level": "Silent",
        "allow_writing_files": False,
    }


def _screened(whole: Preparation, table: Table, y: np.ndarray, train: np.ndarray) -> Preparation:
    """Of numbers that outnumber the rows, so few rows can tell only the best apart."""
    whole = replace(whole, means=[])
    if len(whole.scales) <= max(WIDE_TABLE, len(train)):
        return whole
    numbers = np.nan_to_num(whole.native(table.values[train])[0])
    strength = (f_classif if table.classes else f_regression)(numbers, y[train])[0]
    best = np.argsort(-np.nan_to_num(strength))[: max(SCREENED_NUMBERS, len(train))]
    return replace(whole, scales=[whole.scales[place] for place in np.sort(best)])
