"""Keras's names, listed here so that a config is checked without importing Keras."""

from typing import Literal

# fmt: off
Activation = Literal[
    "relu", "leaky_relu", "relu6", "elu", "celu", "selu", "gelu", "silu", "swish", "mish",
    "tanh", "sigmoid", "softplus", "softsign", "squareplus", "log_sigmoid", "exponential",
    "hard_sigmoid", "hard_silu", "hard_swish", "hard_tanh", "hard_shrink", "soft_shrink",
    "tanh_shrink", "sparse_plus", "sparse_sigmoid", "linear",
]
OutputActivation = Literal[
    "auto", "softmax", "sigmoid", "linear", "relu", "softplus", "exponential", "tanh",
]
Initializer = Literal[
    "glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_uniform",
    "lecun_normal", "orthogonal", "random_uniform", "random_normal", "truncated_normal",
    "variance_scaling", "identity", "zeros", "ones",
]
Optimizer = Literal[
    "adam", "adamw", "sgd", "rmsprop", "nadam", "adamax", "adagrad", "adadelta", "lion",
    "ftrl", "lamb", "adafactor",
]
Loss = Literal[
    "auto", "categorical_crossentropy", "sparse_categorical_crossentropy",
    "binary_crossentropy", "categorical_focal_crossentropy", "binary_focal_crossentropy",
    "categorical_hinge", "kl_divergence", "mean_squared_error", "mse", "mean_absolute_error",
    "mae", "huber", "log_cosh", "poisson", "mean_squared_logarithmic_error",
    "mean_absolute_percentage_error",
]
# fmt: on

# The engine holds classes one-hot, where the sparse loss and the plain one are the same.
LOSS_ALIASES = {
    "mse": "mean_squared_error",
    "mae": "mean_absolute_error",
    "sparse_categorical_crossentropy": "categorical_crossentropy",
}
# Losses that stay meaningful when a numeric target is centred and scaled.
DISTANCE_LOSSES = ("mean_squared_error", "mean_absolute_error", "huber", "log_cosh")
REGRESSION_LOSSES = (
    *DISTANCE_LOSSES,
    "poisson",
    "mean_squared_logarithmic_error",
    "mean_absolute_percentage_error",
)
