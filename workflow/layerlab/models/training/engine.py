"""Train a stack of networks at once, a whole epoch per call of one compiled function."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from layerlab.config.schema import Training
from layerlab.models.architecture import Architecture
from layerlab.models.frames import Frame
from layerlab.models.training.forward import row_blocks
from layerlab.models.training.program import program_for
from layerlab.models.training.progress import Progress, TrainedMember, Validation
from layerlab.models.tuning import Setting


@dataclass(frozen=True)
class Member:
    """One network of a stack, with its own view of the table."""

    inputs: np.ndarray  # rows × inputs; may be narrower than the architecture
    targets: np.ndarray  # rows × outputs
    row_weights: np.ndarray
    train: np.ndarray
    scored: dict[str, np.ndarray]  # rows scored at each epoch; only "validation" steers training
    weights: np.ndarray  # flat
    orders: Iterator[np.ndarray]
    dropout_key: int = 0


@dataclass(frozen=True)
class _Rows:
    """What the members of one `fit` train on."""

    data: list[tf.Tensor]  # inputs, targets, row weights, and the frame's wiring
    scored: dict[str, np.ndarray]  # members × positions in `data`
    sizes: np.ndarray  # per member, its training rows
    keys: np.ndarray  # per member, for dropout


class Engine:
    """Trains members of at most `train_rows` rows inside `frame`. Threads may share it."""

    def __init__(
        self,
        architecture: Architecture,
        training: Training,
        frame: Frame,
        rows: int,
        train_rows: int,
        optimiser_options: dict[str, float] | None = None,
    ) -> None:
        self.architecture, self.training, self.frame = architecture, training, frame
        self.stack, self.rows, self.tuned = frame.stack, rows, training.tuned
        self.batch = min(int(training.batch_size), train_rows)
        self.steps = -(-train_rows // self.batch)
        self.program = program_for(frame, training, rows, self.batch, optimiser_options or {})
        self.loss = self.program.loss

    def fit(
        self,
        members: Sequence[Member],
        settings: Sequence[Setting],
        rates: np.ndarray | None = None,
    ) -> list[TrainedMember]:
        """Each member is tried under every setting. `rates`, one per epoch, take the place of the
        schedule and the epoch limit."""
        scored = {part: [member.scored[part] for member in members] for part in members[0].scored}
        rows = _Rows(
            self._stacked_rows(members),
            {part: self._indices(chosen) for part, chosen in scored.items()},
            np.array([len(member.train) for member in members]),
            np.array([member.dropout_key for member in members], np.uint32),
        )
        judges = [member.targets[member.scored.get("validation", [])] for member in members]
        # Tuning compares losses by their ratios, so it needs the loss of a perfect network.
        perfect = [np.mean(self.loss(y, y)) if self.tuned and len(y) else 0 for y in judges]
        validation = Validation(np.array([*map(len, judges)]), np.array(perfect))
        places = self.frame.places(self.architecture)
        weights = np.zeros((len(members), self.frame.architecture.parameters), np.float32)
        weights[:, places] = [member.weights for member in members]
        progress = Progress(self.training, settings, weights, validation, self.steps, rates)
        # Trials fill as few stacks as they can, which all run the one compiled epoch.
        trials = np.arange(len(progress.member))
        state = self.program.optimiser.initial_state
        fresh = [np.repeat(value[None], len(trials), 0) for value in state]
        stacks = self._seated([progress.kept_weights, *fresh])

        while progress.active.any():
            if (staying := progress.active[trials]).sum() <= (len(stacks) - 1) * self.stack:
                joined = (np.concatenate(part)[: len(trials)] for part in zip(*stacks, strict=True))
                trials, stacks = trials[staying], self._seated([part[staying] for part in joined])
            training = np.bincount(progress.member, progress.active)
            orders = [
                next(member.orders) if on else member.train[:0]
                for member, on in zip(members, training, strict=True)
            ]
            order = self._indices(orders, self.program.most_steps * self.batch)
            lines = [
                self._advance(stack, trials[start : start + self.stack], order, rows, progress)
                for stack, start in zip(stacks, range(0, len(trials), self.stack), strict=True)
            ]
            line = {n: np.concatenate([one[n] for one in lines])[: len(trials)] for n in lines[0]}
            weights = line.pop("weights")
            progress.record(trials, line, weights)
        return [replace(fit, weights=fit.weights[places]) for fit in progress.best_trials()]

    def _advance(
        self,
        stack: list[tf.Tensor],
        trials: np.ndarray,
        order: np.ndarray,
        rows: _Rows,
        progress: Progress,
    ) -> dict[str, np.ndarray]:
        """Train a stack in place for an epoch. Returns its scores, and the weights scored."""
        seats = np.resize(trials, self.stack)  # spare seats repeat a trial, and stay idle
        member, busy = progress.member[seats], progress.active[seats]
        busy[len(trials) :] = False
        order = np.where(busy[:, None], order[member], np.int32(self.stack * self.rows))
        arrays = (
            order.reshape(self.stack, -1, self.batch).swapaxes(0, 1),
            np.array(-(-(rows.sizes[member] * busy).max() // self.batch), np.int32),
            progress.rates()[seats],
            progress.decays[seats],
            rows.keys[member] + np.uint32(progress.epoch * self.steps % 2**32),
        )
        losses, hits, summed, *stack[:] = self.program.epoch(
            *stack, *rows.data, *map(tf.constant, arrays)
        )
        weights = stack[0]
        if self.tuned:
            means = summed.numpy() / rows.sizes[member, None].astype(np.float32)
            progress.add_to_average(trials, means[: len(trials)])
            weights = tf.constant(progress.average[seats])
        totals = {"train_loss": losses, "train_accuracy": hits}
        line = {name: total.numpy() / rows.sizes[member] for name, total in totals.items()}
        for part, indices in rows.scored.items():
            line |= self._scores(part, weights, rows.data, indices[member])
        return {**line, "weights": weights.numpy()}

    def _seated(self, parts: list[np.ndarray]) -> list[list[tf.Tensor]]:
        """From the trials' weights and optimiser state to those of whole stacks."""
        trials = np.arange(len(parts[0]))
        return [
            [
                tf.constant(part[np.resize(trials[start : start + self.stack], self.stack)])
                for part in parts
            ]
            for start in trials[:: self.stack]
        ]

    def _stacked_rows(self, members: Sequence[Member]) -> list[tf.Tensor]:
        """The members' tables end to end, then one row of zeros that pads short batches."""
        total = self.stack * self.rows + 1
        inputs = np.zeros((total, self.frame.architecture.inputs), np.float32)
        targets = np.zeros((total, self.architecture.outputs), np.float32)
        row_weights = np.zeros(total, np.float32)
        for slot, member in enumerate(members):
            rows = slice(slot * self.rows, (slot + 1) * self.rows)
            inputs[rows, : member.inputs.shape[1]] = member.inputs
            targets[rows], row_weights[rows] = member.targets, member.row_weights
        return [
            *map(tf.constant, (inputs, targets, row_weights, self.frame.wiring(self.architecture)))
        ]

    def _indices(self, rows: Sequence[np.ndarray], length: int = 0) -> np.ndarray:
        """Each member's rows as positions among the stacked rows, padded to one length."""
        shape = (len(rows), length or max(map(len, rows)))
        indices = np.full(shape, self.stack * self.rows, np.int32)
        for slot, chosen in enumerate(rows):
            indices[slot, : len(chosen)] = chosen + slot * self.rows
        return indices

    def _scores(
        self, part: str, weights: tf.Tensor, data: list[tf.Tensor], rows: np.ndarray
    ) -> dict[str, np.ndarray]:
        blocks = [
            self.program.score(weights, *data, tf.constant(rows[:, block]))
            for block in row_blocks(self.frame.architecture, self.stack, rows.shape[1])
        ]
        losses, hits, labels = (
            np.concatenate([tensor.numpy() for tensor in tensors], axis=1)
            for tensors in zip(*blocks, strict=True)
        )
        real = rows < self.stack * self.rows

        def mean(values: np.ndarray, among: np.ndarray) -> np.ndarray:
            with np.errstate(invalid="ignore"):
                return np.asarray(values.sum(axis=1, where=among, dtype=float) / among.sum(axis=1))

        scores = {f"{part}_loss": mean(losses, real), f"{part}_accuracy": mean(hits, real)}
        if part == "test":
            for label in range(self.architecture.outputs):
                scores[f"test_accuracy:{label}"] = mean(hits, real & (labels == label))
        return scores
