"""The same networks, rows and steps in a Keras loop, in scikit-learn and in JAX.

Run by speed.py as `peers.py PEER CONFIG SPLITS REPLICATES`. Prints, as JSON, each network's test
losses on the first REPLICATES replicates, and the seconds that were spent training.
"""

import json
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, cpu_count, delayed

RATE = 0.001
Fold = tuple[np.ndarray, np.ndarray, np.ndarray]  # training inputs and targets, test inputs


def keras_fit(layers: list[int], fold: Fold, outputs: int, epochs: int, batch: int) -> np.ndarray:
    import keras
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    x, y, test = fold
    model = keras.Sequential(
        [keras.layers.Dense(units, "relu") for units in layers]
        + [keras.layers.Dense(outputs, "softmax" if outputs > 1 else None)]
    )
    model.compile(
        keras.optimizers.Adam(RATE), "sparse_categorical_crossentropy" if outputs > 1 else "mse"
    )
    model.fit(x, y, batch, epochs, verbose=0)
    return np.asarray(model(test))


def sklearn_fit(layers: list[int], fold: Fold, outputs: int, epochs: int, batch: int) -> np.ndarray:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    x, y, test = fold
    model = (MLPClassifier if outputs > 1 else MLPRegressor)(
        hidden_layer_sizes=layers,
        alpha=0,
        batch_size=batch,
        max_iter=epochs,
        n_iter_no_change=epochs,
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(x, y)
    return model.predict_proba(test) if outputs > 1 else model.predict(test)[:, None]


def jax_fit(layers: list[int], folds: list[Fold], outputs: int, epochs: int, batch: int) -> Any:
    """All replicates at once: vmap over replicates, scan over epochs and steps."""
    import jax
    import jax.numpy as jnp

    rows = min(len(x) for x, _, _ in folds)
    steps = -(-rows // batch)
    sizes = [folds[0][0].shape[1], *layers, outputs]

    def forward(weights: Any, x: Any) -> Any:
        for kernel, bias in weights[:-1]:
            x = jax.nn.relu(x @ kernel + bias)
        return x @ weights[-1][0] + weights[-1][1]

    def loss(weights: Any, x: Any, y: Any) -> Any:
        sums = forward(weights, x)
        if outputs == 1:
            return jnp.mean((sums[:, 0] - y) ** 2)
        return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(sums), y[:, None], 1))

    def train(weights: Any, x: Any, y: Any, orders: Any) -> Any:
        def step(state: Any, chosen: Any) -> Any:
            weights, first, second, t = state
            gradient = jax.grad(loss)(weights, x[chosen], y[chosen])
            first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
            second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
            rate = RATE * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
            weights = jax.tree.map(
                lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-7), weights, first, second
            )
            return (weights, first, second, t + 1), None

        zeros = jax.tree.map(jnp.zeros_like, weights)
        return jax.lax.scan(step, (weights, zeros, zeros, 1.0), orders)[0][0]

    # Random draws are made in NumPy, which spares JAX from compiling them.
    random, count = np.random.default_rng(0), len(folds)
    weights = [
        (
            random.uniform(-1, 1, (count, a, b)).astype("float32") * (6 / (a + b)) ** 0.5,
            np.zeros((count, b), "float32"),
        )
        for a, b in pairwise(sizes)
    ]
    orders = np.tile(np.resize(np.arange(rows, dtype="int32"), steps * batch), (count, epochs, 1))
    orders = random.permuted(orders, axis=2).reshape(count, -1, batch)
    x, y = (np.stack([fold[part][:rows] for fold in folds]) for part in (0, 1))
    trained = jax.device_get(jax.jit(jax.vmap(train))(weights, x, y, orders))
    predictions = []
    for i, (_, _, values) in enumerate(folds):
        for layer, (kernel, bias) in enumerate(trained):
            values = (np.maximum(values, 0) if layer else values) @ kernel[i] + bias[i]
        if outputs > 1:
            values = np.exp(values - np.logaddexp.reduce(values, axis=1, keepdims=True))
        predictions.append(values)
    return predictions


def main(peer: str, config: str, arrays: str, replicates: str) -> None:
    [study] = json.loads(Path(config).read_text())["studies"].values()
    stored = np.load(arrays)
    x, y = stored["x"], stored["y"]
    outputs = int(y.max()) + 1 if y.dtype.kind == "i" else 1
    folds, truths = [], []
    for i in range(int(replicates)):
        train, test = stored[f"train{i}"], stored[f"test{i}"]
        scaled = ((x - x[train].mean(axis=0)) / x[train].std(axis=0)).astype("float32")
        centre, spread = (0, 1) if outputs > 1 else (y[train].mean(), y[train].std())
        target = y if outputs > 1 else ((y - centre) / spread).astype("float32")
        folds.append((scaled[train], target[train], scaled[test]))
        truths.append((target[test], spread))

    networks = sorted((entry["layers"] for entry in study["networks"]), key=sum, reverse=True)
    settings = outputs, study["training"]["epochs"], study["training"]["batch_size"]
    if peer == "jax":
        start = time.perf_counter()
        with ThreadPoolExecutor(cpu_count()) as pool:
            stacks = pool.map(lambda layers: jax_fit(layers, folds, *settings), networks)
            predictions = [one for stack in stacks for one in stack]
    else:
        fit = {"keras": keras_fit, "sklearn": sklearn_fit}[peer]
        with Parallel(n_jobs=-1, batch_size=1) as parallel:
            # Imports happen once however many replicates run, so they must not be scaled up.
            parallel(delayed(fit)([1], folds[0], outputs, 1, 10**6) for _ in range(2 * cpu_count()))
            start = time.perf_counter()
            predictions = parallel(
                delayed(fit)(n, fold, *settings) for n in networks for fold in folds
            )
    seconds = time.perf_counter() - start

    losses: dict[str, list[float]] = {}
    for number, predicted in enumerate(predictions):
        truth, spread = truths[number % len(folds)]
        if outputs > 1:
            loss = -np.log(np.maximum(predicted[np.arange(len(truth)), truth], 1e-7)).mean()
        else:
            loss = ((predicted[:, 0] - truth) ** 2).mean() * spread**2
        losses.setdefault("-".join(map(str, networks[number // len(folds)])), []).append(
            float(loss)
        )
    print(json.dumps({"losses": losses, "training_seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
