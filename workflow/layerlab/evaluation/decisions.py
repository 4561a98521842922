"""What acting on predicted classes would do: its costs, and the choice of a threshold."""

import numpy as np

from layerlab.data.task import decided, positive_class
from layerlab.facts import Facts, Number

CURVE_POINTS = 150
THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


class Threshold(Facts):
    """Of naming the positive class wherever its probability is at least this."""

    at: float
    flagged: float  # share of the rows
    precision: Number
    recall: float
    false_alarms: float  # share of the other class's rows
    lift: Number
    cost: float  # per row


class Decisions(Facts):
    costs: list[float]  # of missing each class
    cost: float  # per row, of the cheapest decisions
    likeliest_cost: float
    positive: int | None = None  # this and the rest are for two classes
    share: Number = np.nan  # of the positive class
    used: Number = np.nan  # the threshold that `predicted` follows
    thresholds: list[Threshold] = []
    curve: list[Threshold] = []


def decisions(actual: np.ndarray, probabilities: np.ndarray, costs: list[float]) -> Decisions:
    """From predictions for rows that were not trained on."""
    each = np.array(costs or [1.0] * probabilities.shape[1])
    cheapest, likeliest = (
        float(np.mean(each[actual] * (decided(probabilities, own) != actual)))
        for own in (costs, [])
    )
    found = Decisions(costs=costs, cost=cheapest, likeliest_cost=likeliest)
    if len(each) != 2 or not np.ptp(actual):
        return found

    positive = positive_class(actual)
    sought, scores = actual == positive, probabilities[:, positive]
    order, used = np.argsort(-scores), each[1 - positive] / each.sum()
    true, false = (np.r_[0, np.cumsum(own[order])] for own in (sought, ~sought))
    levels = scores[order]

    def threshold(at: float) -> Threshold:
        place = np.searchsorted(-levels, -at, "right")
        hits, alarms = true[place], false[place]
        precision = hits / (hits + alarms) if place else np.nan
        return Threshold(
            at=at,
            flagged=(hits + alarms) / len(actual),
            precision=precision,
            recall=hits / true[-1],
            false_alarms=alarms / false[-1],
            lift=precision / sought.mean(),
            cost=(each[positive] * (true[-1] - hits) + each[1 - positive] * alarms) / len(actual),
        )

    # Spread over the positive rows as well as over all, as those may be few.
    steps = np.linspace(0, 1, CURVE_POINTS // 2)
    drawn = np.unique([np.quantile(own, steps, method="lower") for own in (scores, scores[sought])])
    listed = sorted({used, *(at for at in THRESHOLDS if abs(at - used) > 1e-3)})
    return found.model_copy(
        update={
            "positive": positive,
            "share": float(sought.mean()),
            "used": float(used),
            "thresholds": [*map(threshold, listed)],
            "curve": [*map(threshold, drawn[::-1])],
        }
    )
