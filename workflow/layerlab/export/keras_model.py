"""A network in Keras's own layers, so that loading it needs no custom code."""

from collections.abc import Sequence

import keras
import numpy as np

from layerlab.models.architecture import EMBEDDED_GAIN, Architecture


def keras_model(
    architecture: Architecture, members: Sequence[np.ndarray] | np.ndarray
) -> keras.Model:
    keras.backend.clear_session(free_memory=False)  # or its layers' names would count earlier ones
    inputs, outputs = keras.Input((architecture.inputs,), name="prepared"), []
    for weights in members:
        parts = architecture.folded(weights)
        values = _embedded(architecture, parts, inputs) if architecture.embedding_shapes else inputs
        for layer, activation in enumerate(architecture.activations):
            dense = keras.layers.Dense(architecture.kernels[layer][1], activation)
            result = dense(values)
            dense.set_weights(parts[2 * layer : 2 * layer + 2])
            values = keras.layers.Add()([values, result]) if architecture.skips(layer) else result
        if architecture.outputs > 1 and architecture.activations[-1] == "sigmoid":
            positive = keras.ops.maximum(values, 1e-30)
            values = positive / keras.ops.sum(positive, axis=1, keepdims=True)
        outputs.append(values)
    return keras.Model(inputs, keras.layers.Average()(outputs) if len(outputs) > 1 else outputs[0])


def _embedded(
    architecture: Architecture, parts: list[np.ndarray], inputs: keras.KerasTensor
) -> keras.KerasTensor:
    numbers, bins = architecture.numbers, architecture.bins
    repeated = keras.layers.Reshape((numbers, bins))(keras.ops.repeat(inputs[:, :numbers], bins, 1))
    passed = keras.layers.Rescaling(1.0, [-float(start) for start in range(bins)])(repeated)
    filled = keras.layers.Rescaling(1.0, -0.5)(keras.layers.ReLU(max_value=1.0)(passed))
    layer = keras.layers.EinsumDense(
        "rnb,nbu->rnu", (numbers, architecture.embedded_units), "relu", bias_axes="nu"
    )
    embedded = keras.layers.Flatten()(keras.layers.Rescaling(EMBEDDED_GAIN)(layer(filled)))
    layer.set_weights(parts[-2:])
    if architecture.inputs == numbers:
        return embedded
    return keras.layers.Concatenate()([embedded, inputs[:, numbers:]])
