"""Fit a loss and an output activation to each other, and to a target."""

import math

import numpy as np

from layerlab.config import names
from layerlab.config.schema import Training
from layerlab.data.task import Scaling, Task, floor_of
from layerlab.errors import LayerlabError

# Keras's cross-entropies work on the sums before the activation, and assume this one.
NEEDED_OUTPUTS = {
    "categorical_crossentropy": ("softmax",),
    "categorical_focal_crossentropy": ("softmax",),
    "kl_divergence": ("softmax",),
    "binary_crossentropy": ("sigmoid",),
    "binary_focal_crossentropy": ("sigmoid",),
    "poisson": ("exponential", "softplus", "softmax", "sigmoid"),  # it takes the logarithm
}
RANGES = {
    "sigmoid": (0, 1),
    "tanh": (-1, 1),
    **dict.fromkeys(["relu", "softplus", "exponential"], (0, math.inf)),
}
PERCENTAGE, LOGARITHMIC = "mean_absolute_percentage_error", "mean_squared_logarithmic_error"


def paired(training: Training, task: Task, key: str) -> tuple[str, str]:
    """The loss and the output activation, with a value for `auto`. Raises if they do not suit."""
    loss = names.LOSS_ALIASES.get(training.loss, training.loss)
    output: str = training.output_activation
    if task.labels:
        if loss == "auto":
            loss = "binary_crossentropy" if output == "sigmoid" else "categorical_crossentropy"
        if output == "auto":
            output = "sigmoid" if loss.startswith("binary") else "softmax"
        unsuited = {
            "output_activation": output not in ("softmax", "sigmoid"),
            "loss": loss == PERCENTAGE,
            "target_scale": training.target_scale == "log",
        }
    else:
        loss = "mean_squared_error" if loss == "auto" else loss
        if output == "auto":
            output = "exponential" if loss in ("poisson", LOGARITHMIC) else "linear"
        unsuited = {
            "loss": loss not in names.REGRESSION_LOSSES,
            "output_activation": output == "softmax",
            "class_weight": training.class_weight != "none",
        }
    for option in filter(unsuited.get, unsuited):
        raise LayerlabError(
            f"{key}: `{option}: {getattr(training, option)}` does not suit {task.name}. "
            "Remove it, or set `data.task`."
        )
    if training.target_scale == "log" and not (
        output == "linear" and loss in names.DISTANCE_LOSSES
    ):
        raise LayerlabError(
            f"{key}: `target_scale: log` needs a linear output, and a squared, absolute, Huber or "
            "log-cosh loss. Remove it, or `loss` and `output_activation`."
        )
    if output not in NEEDED_OUTPUTS.get(loss, [output]):
        raise LayerlabError(
            f"{key}: `loss: {training.loss}` cannot train `output_activation: {output}`. "
            "Remove either, and the other decides it."
        )
    return loss, output


def target_scaling(training: Training, y: np.ndarray) -> Scaling:
    """Brings training targets to where the output starts, as far as the loss allows."""
    loss, (low, high) = training.loss, RANGES.get(training.output_activation, (-math.inf, math.inf))
    relative = loss not in names.DISTANCE_LOSSES
    if loss == PERCENTAGE and not y.all():
        raise LayerlabError(f"`loss: {loss}` divides by the target, which can be 0. Remove it.")
    if loss in ("poisson", LOGARITHMIC) and y.min() < 0:
        raise LayerlabError(f"`loss: {loss}` needs a target that is never negative. Remove it.")

    centre, spread = 0.0, 1.0
    fits = low <= y.min() and y.max() <= high
    if training.scaling == "none" or (fits and high == 1):
        pass
    elif relative:
        if high == 1 or (low == 0 and not fits):
            raise LayerlabError(
                f"`output_activation: {training.output_activation}` cannot reach targets from "
                f"{y.min():g} to {y.max():g} with `loss: {loss}`. Remove it."
            )
        spread = float(np.abs(y).mean()) if loss == PERCENTAGE else 1.0
    elif high == 1:
        spread = float(np.ptp(y)) / (high - low) / 0.8  # the ends of the range are never reached
        centre = float(y.min() + y.max()) / 2 - spread * (low + high) / 2
    elif low == 0:
        centre = min(float(y.min()), 0)
        spread = float(y.mean()) - centre
    else:
        centre, spread = float(y.mean()), float(y.std())
    return Scaling(centre, spread or 1.0, floor_of(y))


def output_bias(training: Training, targets: np.ndarray) -> float:
    """Where scaled targets are not centred, the output starts at a typical one."""
    output = training.output_activation
    centred = output == "linear" and training.loss in names.DISTANCE_LOSSES
    if training.scaling == "none" or centred or output in ("softmax", "sigmoid", "tanh"):
        return 0.0
    logarithmic = training.loss == LOGARITHMIC
    typical = float(np.expm1(np.log1p(targets).mean()) if logarithmic else targets.mean())
    if output in ("linear", "relu") or typical <= 0:
        return typical
    return (
        math.log(typical) if output == "exponential" else typical + math.log(-math.expm1(-typical))
    )
