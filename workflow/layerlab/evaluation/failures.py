"""Name why replicates failed, from what training recorded about each layer."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from layerlab.evaluation.findings import Diagnosis, LayerEvidence
from layerlab.evaluation.statistics import Design
from layerlab.models.runs import DEAD_LAYER, ModelRuns

VANISHED = 0.01  # the first hidden layer's gradient, as a share of the last one's
SATURATED = 0.9  # share of a layer's units
WORSE = 1.25  # times the best model's test loss
GAP = 1.5  # test loss over training loss
STILL_FALLING = 0.01  # share of the loss, over the last fifth of the epochs
NEGLIGIBLE_FALL = 0.001  # in a classifier's loss, which falls for ever once the classes are parted

# tests/evaluation/test_failures.py makes each failure, and checks that its remedy cures it.
REMEDIES: dict[str, dict[str, str | float]] = {
    "dead layer": {"activation": "leaky_relu", "scaling": "standard", "learning_rate": 0.003},
    "vanishing gradients": {
        "activation": "leaky_relu",
        "initializer": "he_normal",
        "scaling": "standard",
        "learning_rate": 0.005,
    },
    "divergence": {"learning_rate": 0.001, "clip_norm": 1.0, "scaling": "standard"},
}


@dataclass(frozen=True)
class Standing:
    """A network's mean losses beside the study's best."""

    test_loss: float
    train_loss: float
    best_loss: float  # the lowest test loss of any model
    best_train_loss: float  # of the network with the lowest test loss
    behind: bool  # by more than the splits' noise, where that is known


def standings(runs: pd.DataFrame, design: Design) -> dict[str, Standing]:
    """`runs` has a line per model and replicate; only networks have epochs."""
    by_model = runs.groupby("model")
    means = by_model[["test_loss", "train_error", "epochs"]].mean()
    networks = means[means.epochs.notna()]
    losses = {name: design.per_split(lines.test_loss.to_numpy()) for name, lines in by_model}
    leader = means.test_loss.idxmin()
    return {
        str(name): Standing(
            own.test_loss,
            own.train_error,
            means.test_loss[leader],
            networks.train_error[networks.test_loss.idxmin()],
            behind=not design.gap(losses[name], losses[leader]).low <= 0,
        )
        for name, own in networks.iterrows()
    }


def causes(runs: ModelRuns) -> list[str]:
    """One per replicate; empty for those that worked."""
    return [
        _cause(status, {name: values[i] for name, values in runs.evidence.items()})
        for i, status in enumerate(runs.outcomes["status"])
    ]


def _cause(status: str, layers: dict[str, np.ndarray]) -> str:
    if status != "collapsed":
        return "divergence" if status == "diverged" else ""
    if layers["silent"].max() >= DEAD_LAYER:
        return "dead layer"
    return "vanishing gradients" if _vanishes(layers) else "no signal"


def _vanishes(layers: dict[str, np.ndarray]) -> bool:
    first, last = layers["gradient"][[0, -1]]
    return bool(first <= VANISHED * last or layers["saturated"].max() >= SATURATED)


def diagnosis(runs: ModelRuns, standing: Standing) -> Diagnosis:
    """A network's commonest cause of failure, evidence from one such replicate, and flags."""
    found = causes(runs)
    counts = Counter(filter(None, found))
    cause = counts.most_common(1)[0][0] if counts else ""
    example = found.index(cause)
    layers = {name: values[example] for name, values in runs.evidence.items()}

    assert runs.network
    flags, settings = [], runs.network.settings
    comparable = not counts and settings.class_weight == "none"
    if comparable and standing.behind and standing.test_loss > WORSE * standing.best_loss:
        if standing.train_loss > WORSE * standing.best_loss:
            flags.append("underfitting")
            cause = "vanishing gradients" if _vanishes(layers) else ""
        elif standing.train_loss <= min(standing.test_loss / GAP, standing.best_train_loss):
            flags.append("overfitting")
    if _still_improving(runs, settings.epochs):
        flags.append("still improving")
    evidence = LayerEvidence(replicate=example, **{k: v.tolist() for k, v in layers.items()})
    return Diagnosis(cause=cause, causes=counts, flags=flags, evidence=evidence, floor=_floor(runs))


def _still_improving(runs: ModelRuns, limit: int) -> bool:
    curves = runs.history.get("validation_loss", runs.history["train_loss"])
    if curves.shape[1] < limit:
        return False
    cut = max(1, limit * 4 // 5)
    earlier = curves[:, :cut].min(axis=1) if limit > 1 else np.inf
    lower = np.minimum(
        (1 - STILL_FALLING) * earlier, earlier - NEGLIGIBLE_FALL * (runs.predicted.ndim > 1)
    )
    return bool((curves[:, min(cut, limit - 1) :].min(axis=1) < lower).mean() >= 0.5)


def _floor(runs: ModelRuns) -> float:
    """The share of numeric predictions that equal their replicate's commonest one."""
    if runs.predicted.ndim > 1:
        return 0.0
    counts = np.sort(np.unique(runs.predicted, return_counts=True)[1])
    commonest = counts[-len(runs.outcomes["status"]) :]
    return float(commonest[commonest >= 10].sum() / len(runs.predicted))
