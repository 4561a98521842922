"""Ridge or logistic regression with a tuned penalty, fitted on all rows outside the test."""

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeCV

from layerlab.data.preparation import Preparation
from layerlab.data.splits import Replicate
from layerlab.data.table import Table
from layerlab.fitted import LinearModel
from layerlab.models import metrics

STRENGTHS = (0.01, 0.1, 1, 10, 100)


def fit(
    table: Table, y: np.ndarray, rows: Replicate, chosen: np.ndarray | None
) -> tuple[LinearModel, list[float]]:
    """Also returns its choice. `chosen` are the folds' choices, for a fit without validation."""
    seen = rows.seen
    preparation = Preparation.fit(table, seen, "standard")
    x = preparation.inputs(table, seen, rows.units)
    if not table.classes:
        ridge = RidgeCV(alphas=np.logspace(-4, 4, 17)).fit(x[seen].astype(float), y[seen])
        return LinearModel(preparation, np.r_[ridge.coef_, ridge.intercept_][:, None]), [0]

    model, losses = LogisticRegression(max_iter=300, warm_start=True), {}
    if chosen is None:
        x_train, held = x[rows.train], rows.validation
        for strength in STRENGTHS:
            model.set_params(C=strength).fit(x_train, y[rows.train])
            losses[strength] = metrics.score("loss", y[held], model.predict_proba(x[held]))
        # Few tuning rows, all of them right, always favour less penalty; that gain is not trusted.
        strength = min(c for c in losses if losses[c] <= min(losses.values()) + 0.5 / len(held))
    else:
        strength = np.exp(np.log(chosen[:, 0]).mean())
    model.set_params(C=strength).fit(x[seen], y[seen])
    weights = np.vstack([model.coef_.T, model.intercept_])
    binary = weights.shape[1] == 1  # scikit-learn then keeps the second class's alone
    return LinearModel(preparation, np.pad(weights, [(0, 0), (int(binary), 0)])), [strength]
