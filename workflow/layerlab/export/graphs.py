"""Models as ONNX graphs, from rows × prepared inputs to probabilities or a standardised number."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from layerlab.fitted import LinearModel
from layerlab.models.architecture import EMBEDDED_GAIN, Architecture
from layerlab.predict.members import INPUT, VALUES_PER_ROW

OPSET, IR_VERSION = 20, 9
Value = Any  # a node's output by name, or a constant


class Graph:
    """Any of ONNX's operators is a method, which adds a node and returns its output's name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __getattr__(self, operator: str) -> Callable[..., str]:
        def add(*inputs: Value, **attributes: Any) -> str:
            names, name = [*map(self._named, inputs)], f"{operator}{len(self.nodes)}"
            self.nodes.append(helper.make_node(operator, names, [name], **attributes))
            return name

        return add

    def _named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def model(self, result: str, inputs: int, outputs: int, widest: int) -> bytes:
        """`widest` is the most values that one row takes at any node."""
        ends = (
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", width])]
            for name, width in ((INPUT, inputs), ("outputs", outputs))
        )
        nodes = [*self.nodes, helper.make_node("Identity", [result], ["outputs"])]
        model = helper.make_model(
            helper.make_graph(nodes, "layerlab", next(ends), next(ends), self.constants),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        helper.set_model_props(model, {VALUES_PER_ROW: str(widest)})
        return bytes(model.SerializeToString())


def _sparse_plus(g: Graph, x: str) -> str:
    half = g.HardSigmoid(x, alpha=0.5, beta=0.5)
    return g.Add(g.Mul(half, half), g.Relu(g.Sub(x, 1.0)))


ACTIVATIONS: dict[str, Callable[[Graph, str], str]] = {  # as Keras defines them
    "relu": lambda g, x: g.Relu(x),
    "leaky_relu": lambda g, x: g.LeakyRelu(x, alpha=0.2),
    "relu6": lambda g, x: g.Clip(x, 0.0, 6.0),
    "elu": lambda g, x: g.Elu(x),
    "celu": lambda g, x: g.Celu(x),
    "selu": lambda g, x: g.Selu(x),
    "gelu": lambda g, x: g.Gelu(x),
    **dict.fromkeys(["silu", "swish"], lambda g, x: g.Mul(x, g.Sigmoid(x))),
    "mish": lambda g, x: g.Mish(x),
    "tanh": lambda g, x: g.Tanh(x),
    # ONNX Runtime's own Sigmoid rounds small probabilities to zero.
    "sigmoid": lambda g, x: g.Reciprocal(g.Add(g.Exp(g.Neg(x)), 1.0)),
    "softplus": lambda g, x: g.Softplus(x),
    "softsign": lambda g, x: g.Softsign(x),
    "squareplus": lambda g, x: g.Mul(g.Add(x, g.Sqrt(g.Add(g.Mul(x, x), 4.0))), 0.5),
    "log_sigmoid": lambda g, x: g.Neg(g.Softplus(g.Neg(x))),
    "exponential": lambda g, x: g.Exp(x),
    "hard_sigmoid": lambda g, x: g.HardSigmoid(x, alpha=1 / 6, beta=0.5),
    **dict.fromkeys(["hard_silu", "hard_swish"], lambda g, x: g.HardSwish(x)),
    "hard_tanh": lambda g, x: g.Clip(x, -1.0, 1.0),
    "hard_shrink": lambda g, x: g.Shrink(x, lambd=0.5, bias=0.0),
    "soft_shrink": lambda g, x: g.Shrink(x, lambd=0.5, bias=0.5),
    "tanh_shrink": lambda g, x: g.Sub(x, g.Tanh(x)),
    "sparse_plus": _sparse_plus,
    "sparse_sigmoid": lambda g, x: g.HardSigmoid(x, alpha=0.5, beta=0.5),
    "linear": lambda g, x: x,
    "softmax": lambda g, x: g.Softmax(x),
}


def network_graph(architecture: Architecture, members: np.ndarray) -> bytes:
    """The mean of an ensemble, from members × parameters."""
    g, outputs = Graph(), []
    embed = _embedding(g, architecture) if architecture.embedding_shapes else None
    for parts in map(architecture.folded, members):
        values = embed(*parts[-2:]) if embed else INPUT
        for layer, activation in enumerate(architecture.activations):
            result = ACTIVATIONS[activation](g, g.Gemm(values, *parts[2 * layer : 2 * layer + 2]))
            values = g.Add(values, result) if architecture.skips(layer) else result
        if architecture.outputs > 1 and architecture.activations[-1] == "sigmoid":
            positive = g.Max(values, 1e-30)
            values = g.Div(positive, g.ReduceSum(positive, [1]))
        outputs.append(values)
    widest = 4 * architecture.widest  # several layers' values stay in the processor's cache
    return g.model(g.Mean(*outputs), architecture.inputs, architecture.outputs, widest)


def _embedding(g: Graph, architecture: Architecture) -> Callable[[np.ndarray, np.ndarray], str]:
    numbers, units = architecture.numbers, architecture.embedded_units
    positions = g.Unsqueeze(g.Transpose(g.Slice(INPUT, [0], [numbers], [1])), [2])
    filled = g.Clip(g.Sub(positions, np.arange(architecture.bins) + 0.5), -0.5, 0.5)
    rest = g.Slice(INPUT, [numbers], [architecture.inputs], [1])

    def embed(kernels: np.ndarray, biases: np.ndarray) -> str:
        sums = g.Add(g.MatMul(filled, EMBEDDED_GAIN * kernels), EMBEDDED_GAIN * biases[:, None])
        flat = g.Reshape(g.Transpose(g.Relu(sums), perm=[1, 0, 2]), [-1, numbers * units])
        return g.Concat(flat, rest, axis=1)

    return embed


def linear_graph(model: LinearModel) -> bytes:
    g, (inputs, outputs) = Graph(), model.weights[:-1].shape
    sums = g.Gemm(INPUT, model.weights[:-1], model.weights[-1])
    return g.model(g.Softmax(sums) if outputs > 1 else sums, inputs, outputs, inputs + outputs)
