"""Run trained networks: their predictions, and what each layer does on their training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from layerlab.models.runs import DEAD_LAYER
from layerlab.models.training.forward import forward, row_blocks
from layerlab.models.training.stacks import Stack

PROBE_ROWS = 512
FLAT_SLOPE = 0.01
CONSTANT_OUTPUT = 0.01  # spread of the logits, or of predictions in target standard deviations
FLAT_ROWS = 0.95  # share on which a saturated unit has a flat slope
BLOW_UP = 100  # times the initial loss


@dataclass(frozen=True)
class Diagnosis:
    status: str  # ok, collapsed or diverged
    evidence: dict[str, np.ndarray]  # per hidden layer


def _gathered(tables: Sequence[np.ndarray], rows: Sequence[np.ndarray], width: int) -> np.ndarray:
    stacked = np.zeros((len(tables), max(map(len, rows)), width), np.float32)
    for slot, (table, chosen) in enumerate(zip(tables, rows, strict=True)):
        stacked[slot, : len(chosen), : table.shape[1]] = table[chosen]
    return stacked


def outputs(stack: Stack, rows: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each member's outputs on its own `rows`."""
    architecture, members, fits = stack.engine.architecture, stack.members, stack.fits
    parts = architecture.unflatten(tf.constant(np.stack([fit.weights for fit in fits])))
    tables, blocks = [member.inputs for member in members], []
    for block in row_blocks(architecture, len(fits), max(map(len, rows))):
        inputs = _gathered(tables, [r[block] for r in rows], architecture.inputs)
        blocks.append(forward(architecture, parts, tf.constant(inputs)).outputs.numpy())
    joined = np.concatenate(blocks, axis=1)
    return [joined[slot, : len(chosen)] for slot, chosen in enumerate(rows)]


def spread_rows(rows: np.ndarray, count: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]


def diagnose(stack: Stack) -> list[Diagnosis]:
    architecture, members, fits = stack.engine.architecture, stack.members, stack.fits
    count = min(PROBE_ROWS, *(len(member.train) for member in members))
    rows = [spread_rows(member.train, count) for member in members]
    inputs = tf.constant(_gathered([m.inputs for m in members], rows, architecture.inputs))
    targets = _gathered([member.targets for member in members], rows, architecture.outputs)
    initial = architecture.unflatten(tf.constant(np.stack([m.weights for m in members])))
    initial_loss = stack.engine.loss(targets, forward(architecture, initial, inputs).outputs)

    parts = architecture.unflatten(tf.constant(np.stack([fit.weights for fit in fits])))
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(parts)
        run = forward(architecture, parts, inputs)
        loss = stack.engine.loss(targets, run.outputs)
    # Row by row: a batch's gradient also vanishes at a good optimum, by cancelling.
    signals = tape.gradient(loss, run.sums[:-1])

    layers = []
    with np.errstate(all="ignore"):
        for sums, activated, signal in zip(run.sums, run.activated, signals, strict=False):
            slopes, off = np.abs(tape.gradient(activated, sums).numpy()), activated.numpy() == 0
            off &= slopes == 0
            dead = off.all(axis=1)
            flat = ((slopes < FLAT_SLOPE) & ~off).mean(axis=1) > FLAT_ROWS
            layers.append(
                {
                    "dead": dead.mean(axis=1),
                    "silent": off.all(axis=2).mean(axis=1),
                    "saturated": flat.mean(axis=1),
                    "gradient": np.sqrt(
                        (signal.numpy().astype(float) ** 2).sum(axis=2).mean(axis=1)
                    ),
                }
            )
        if architecture.outputs > 1:
            spread = run.sums[-1].numpy().std(axis=1).max(axis=1)
        else:
            spread = (run.outputs.numpy().std(axis=1) / targets.std(axis=1))[:, 0]
    evidence = {name: np.stack([layer[name] for layer in layers], axis=1) for name in layers[0]}

    only_path = [not architecture.skips(layer) for layer in range(len(layers))]
    blocked = evidence["silent"][:, only_path].max(axis=1) >= DEAD_LAYER
    # Some losses are negative, or start near zero by luck.
    bounded = loss.numpy().mean(axis=1) <= BLOW_UP * np.maximum(
        initial_loss.numpy().mean(axis=1), 1
    )
    diagnoses = []
    for slot, fit in enumerate(fits):
        status = "collapsed" if blocked[slot] or spread[slot] < CONSTANT_OUTPUT else "ok"
        if not (fit.finite and bounded[slot]):
            status = "diverged"
        diagnoses.append(Diagnosis(status, {name: v[slot] for name, v in evidence.items()}))
    return diagnoses
