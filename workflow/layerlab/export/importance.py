"""What the exported network relies on: each node, for each class."""

import numpy as np
import tensorflow as tf

from layerlab.data.table import Table
from layerlab.export.facts import Diagram
from layerlab.models.architecture import Architecture
from layerlab.models.training.forward import forward
from layerlab.models.training.members import PreparedReplicate

SAMPLE = 1_000
DRAWN_NODES = 10  # per layer
DRAWN_CLASSES = 6


def diagram(
    table: Table,
    prepared: PreparedReplicate,
    architecture: Architecture,
    weights: np.ndarray,
) -> Diagram:
    """`weights` are the first ensemble member's, which the diagram shows."""
    rows = np.random.default_rng(0).permutation(len(table.rows))[:SAMPLE]
    inputs = prepared.preparation.inputs(table, prepared.replicate.train)[rows]
    y, sources = (
        table.y[rows],
        np.array(prepared.preparation.sources or table.positions("feature")[:1]),
    )
    columns = list(dict.fromkeys(sources.tolist()))
    names = [table.columns[column].name for column in columns]
    # From the embedded inputs of the first layer back to the table's columns.
    widths = np.where(
        np.arange(len(sources)) < architecture.numbers, architecture.embedded_units, 1
    )
    place = {column: number for number, column in enumerate(columns)}
    owners = np.repeat([place[column] for column in sources.tolist()], widths)

    def by_column(values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(columns), values.shape[1]), np.float32)
        np.add.at(sums, owners, values)
        return sums

    labels = np.argsort(-np.bincount(y), kind="stable")[:DRAWN_CLASSES] if table.classes else [0]
    labels = sorted(label for label in labels if not table.classes or label in y)
    nodes = node_importance(architecture, weights, inputs, y if table.classes else None, labels)
    nodes[0] = by_column(nodes[0].T).T
    dense = architecture.folded(weights)[: 2 * len(architecture.kernels)]
    kernels = [np.abs(kernel) for kernel in dense[::2]]
    kernels[0] = np.sqrt(by_column(kernels[0] ** 2))
    drawn = [np.sort(np.argsort(-np.abs(n).max(axis=0))[:DRAWN_NODES]) for n in nodes]
    drawn.append(np.array(labels))
    return Diagram(
        inputs=[names[i] for i in drawn[0]],
        outputs=[table.classes[i] for i in labels] if table.classes else [table.target.name],
        sizes=[len(columns), *architecture.layers, architecture.outputs],
        nodes=[layer[:, kept].tolist() for layer, kept in zip(nodes, drawn, strict=False)],
        edges=[
            k[np.ix_(a, b)].tolist() for k, a, b in zip(kernels, drawn, drawn[1:], strict=False)
        ],
    )


def node_importance(
    architecture: Architecture,
    weights: np.ndarray,
    inputs: np.ndarray,
    classes: np.ndarray | None,
    labels: list[int],
) -> list[np.ndarray]:
    """Per layer, labels × nodes: a node's value times its outgoing weights, averaged over the
    class's rows. The weights are followed through later layers to the class's output.

    A numeric target has no classes to tell rows apart, so its terms are averaged in size.
    """
    x = tf.constant(inputs[None])
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        run = forward(architecture, architecture.unflatten(tf.constant(weights[None])), x)
        outputs = [run.sums[-1][0, :, label] for label in labels]
    nodes, per_label = run.passed_on[:-1], []
    for label, output in zip(labels, outputs, strict=True):
        terms = [
            (n * s)[0].numpy() for n, s in zip(nodes, tape.gradient(output, nodes), strict=True)
        ]
        per_label.append(
            [(np.abs(t) if classes is None else t[classes == label]).mean(axis=0) for t in terms]
        )
    return [np.array(layer) for layer in zip(*per_label, strict=True)]
