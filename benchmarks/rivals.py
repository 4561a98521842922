"""Fit one other tool with its defaults on seen.csv, and predict unseen.csv as layerlab would.

Runs in that tool's own environment, in a folder that accuracy.py has filled.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

FOLDS = 5
METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "root_mean_squared_error"}


def autogluon(x: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, task: str) -> Any:
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        model = TabularPredictor("_y", task, METRICS[task], folder, verbosity=0).fit(x.assign(_y=y))
        return model.predict(new) if task == "regression" else model.predict_proba(new)


def catboost(x: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, task: str) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor
    from sklearn.model_selection import KFold, StratifiedKFold

    numeric, predictions = task == "regression", []
    folds = (KFold if numeric else StratifiedKFold)(FOLDS, shuffle=True, random_state=0)
    for train, held in folds.split(x, y):
        model = (CatBoostRegressor if numeric else CatBoostClassifier)(
            cat_features=list(x.select_dtypes("category")), verbose=0, allow_writing_files=False
        )
        model.fit(x.iloc[train], y[train], eval_set=(x.iloc[held], y[held]))
        predictions.append(model.predict(new) if numeric else model.predict_proba(new))
    return np.mean(predictions, axis=0)


def realmlp(x: pd.DataFrame, y: np.ndarray, new: pd.DataFrame, task: str) -> Any:
    import torch
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    torch.set_flush_denormal(True)  # decayed weights would otherwise slow it many times over
    medians = x.median(numeric_only=True)  # it refuses gaps in numbers
    x, new, options = x.fillna(medians), new.fillna(medians), {"n_cv": FOLDS, "random_state": 0}
    if task == "regression":
        return RealMLP_TD_Regressor(**options).fit(x, y).predict(new)
    # pytabkit's advice for scores that depend on probabilities.
    model = RealMLP_TD_Classifier(**options, val_metric_name="cross_entropy", use_ls=False)
    return model.fit(x, y).predict_proba(new)


def main(fit: Callable[..., Any]) -> None:
    facts = json.loads(Path("facts.json").read_text())
    seen, unseen = pd.read_csv("seen.csv"), pd.read_csv("unseen.csv")
    y, rows = seen.pop(facts["target"]), pd.concat([seen, unseen], ignore_index=True)
    for name in {*facts["categorical"], *rows.select_dtypes(exclude="number")}:
        rows[name] = rows[name].fillna("").astype(str).astype("category")
    classes, codes = np.unique(y, return_inverse=True)
    numeric = facts["task"] == "regression"
    targets = y.to_numpy(float) if numeric else codes
    predicted = fit(rows[: len(seen)], targets, rows[len(seen) :], facts["task"])
    names = ["predicted"] if numeric else [f"probability_{label}" for label in classes]
    pd.DataFrame(np.asarray(predicted), columns=names).to_csv("predictions.csv", index=False)


if __name__ == "__main__":
    main({"autogluon": autogluon, "catboost": catboost, "realmlp": realmlp}[sys.argv[1]])
