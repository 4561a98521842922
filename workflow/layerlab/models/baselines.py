"""The models that a network has to beat, on the same replicates."""

import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import LogisticRegression, RidgeCV

from layerlab.data.preparation import Preparation
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.data.task import Scaling, floor_of
from layerlab.models import metrics
from layerlab.models.runs import ModelRuns

SMALL_TABLE = 2_000  # rows; below this, shallow trees are tried too
BOOSTING_PATIENCE = 15
WIDE_TABLE = 500  # inputs
SCREENED_INPUTS = 200


def baseline_runs(
    name: str, balance_for: str | None, table: Table, replicates: list[Replicate], threads: int
) -> ModelRuns:
    keys = [(replicate.split, len(replicate.train)) for replicate in replicates]
    distinct = dict(zip(keys, replicates, strict=True))
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(threads) as pool:
        results = pool.map(lambda one: predict(name, table, one, balance_for), distinct.values())
        predicted = dict(zip(distinct, results, strict=True))
    return ModelRuns(
        None,
        np.concatenate([predicted[key] for key in keys]),
        {"status": np.full(len(replicates), "ok")},
        history={},
        evidence={},
    )


def predict(
    name: str, table: Table, replicate: Replicate, balance_for: str | None = None
) -> np.ndarray:
    """With `balance_for`, classes count equally if that improves this metric on validation rows."""
    y, test = table.y, replicate.test
    train, tuning = replicate.train, replicate.validation
    if not len(tuning):
        tuning, train = np.split(np.random.default_rng(0).permutation(train), [len(train) // 5])
    if table.classes:
        tuning = tuning[np.isin(y[tuning], y[train])]
    constant = table.task.constant(y[replicate.seen], len(test))
    if name == "constant" or np.ptp(y[train]) == 0 or not len(tuning):
        return constant

    x = Preparation.fit(table, replicate.seen, "standard").inputs(
        table, replicate.seen, replicate.units
    )
    if not table.classes:
        centre, spread = y[train].mean(), y[train].std()
        scaled = MODELS[name](x, (y - centre) / spread, train, tuning, test)
        return table.task.decode(scaled[:, None], Scaling(centre, spread, floor_of(y[train])))

    # Both models need classes numbered without gaps; one that is absent keeps its constant share.
    present = np.unique(y[train])
    rows = np.concatenate([tuning, test]) if balance_for else test
    shares = table.task.constant(y[replicate.seen], len(rows))
    plain = shares.copy()
    plain[:, present] = MODELS[name](x, np.searchsorted(present, y), train, tuning, rows)
    if not balance_for:
        return _normalised(plain)

    # Dividing by the classes' shares gives what training with balanced weights aims at.
    balanced = plain.copy()
    balanced[:, present] /= shares[:, present] * len(present)
    plain, balanced = _normalised(plain), _normalised(balanced)
    scores = [metrics.score(balance_for, y[tuning], p[: len(tuning)]) for p in (plain, balanced)]
    before, after = metrics.as_error(balance_for, np.array(scores))
    return (balanced if after < before else plain)[len(tuning) :]


def _normalised(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))


def _linear(
    x: np.ndarray, y: np.ndarray, train: np.ndarray, tuning: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Ridge or logistic regression with a tuned penalty, fitted on all rows outside the test."""
    seen = np.concatenate([train, tuning])
    if y.dtype.kind == "f":
        ridge = RidgeCV(alphas=np.logspace(-4, 4, 17)).fit(x[seen].astype(float), y[seen])
        return np.asarray(ridge.predict(x[test]))
    model = LogisticRegression(max_iter=300, warm_start=True)
    x_train, losses = x[train], {}
    for strength in (0.01, 0.1, 1, 10, 100):
        model.set_params(C=strength).fit(x_train, y[train])
        losses[strength] = metrics.score("loss", y[tuning], model.predict_proba(x[tuning]))
    # Few tuning rows, all of them right, always favour less penalty; that gain is not trusted.
    slack = 0.5 / len(tuning)
    model.set_params(C=min(c for c in losses if losses[c] <= min(losses.values()) + slack))
    return np.asarray(model.fit(x[seen], y[seen]).predict_proba(x[test]))


def _boosting(
    x: np.ndarray, y: np.ndarray, train: np.ndarray, tuning: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Boosted trees, stopped at their best round on the rows that stop the networks."""
    numeric = y.dtype.kind == "f"
    kind = HistGradientBoostingRegressor if numeric else HistGradientBoostingClassifier
    if x.shape[1] > max(WIDE_TABLE, len(train)):
        # Trees try every input at every split, and so few rows can tell only the best apart.
        strength = np.nan_to_num((f_regression if numeric else f_classif)(x[train], y[train])[0])
        x = x[:, np.sort(np.argsort(-strength)[: max(SCREENED_INPUTS, len(train))])]
    candidates: list[Any] = [
        kind(
            max_iter=2000,
            max_leaf_nodes=leaves,
            min_samples_leaf=int(np.clip(len(train) // 20, 2, 20)),
            l2_regularization=1.0,
            early_stopping=True,
            n_iter_no_change=BOOSTING_PATIENCE,
            tol=1e-5 if numeric else 1e-4,  # log loss falls for ever once the classes are parted
            random_state=0,
        ).fit(x[train], y[train], X_val=x[tuning], y_val=y[tuning])
        for leaves in ((4, 31) if len(train) < SMALL_TABLE else (31,))
    ]
    best = max(candidates, key=lambda model: model.validation_score_[1:].max())
    stages = (best.staged_predict if numeric else best.staged_predict_proba)(x[test])
    return np.asarray(next(islice(stages, best.validation_score_[1:].argmax(), None)))


MODELS: dict[str, Callable[..., np.ndarray]] = {"linear": _linear, "boosting": _boosting}
