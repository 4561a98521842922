"""The replicates of a study, which all of its models share."""

import hashlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

import numpy as np

from layerlab.config.schema import HOLDOUT_SHARE, Split
from layerlab.data.table import Table
from layerlab.errors import LayerlabError
from layerlab.files import read_arrays, read_facts, write_arrays

PARTS = ("train", "validation", "test")
# Of a study's replicates: all, those of the first repeat, or the rest.
Batch = Literal["all", "first", "rest"]
FEWER_ROWS = (0.25, 0.5)  # shares, for the learning curve
Parts = tuple[np.ndarray, np.ndarray, np.ndarray]
NATURAL_REPEATS = 0.05  # share of rows that repeat even when each column is shuffled alone
SATURATED = 0.75  # from this share on, new rows will mostly be repeats too
MOST_BALANCED_GROUPS = 2_000  # more are dealt out by class, which is faster and as even


@dataclass(frozen=True)
class Replicate:
    """Positions in the table. Replicates with equal `split` test the same rows."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    split: int
    stream: int  # picks the weights and batch order
    replayed: bool = False  # these are drawn as Keras 2.7 drew them
    units: np.ndarray | None = None  # the study's

    @property
    def seen(self) -> np.ndarray:
        return np.concatenate([self.train, self.validation])


@dataclass(frozen=True)
class Splits:
    replicates: list[Replicate]
    units: np.ndarray  # per row: rows of one unit (a group, or copies of a row) stay together
    repeats: int = 1
    by_time: bool = False

    def batch(self, batch: Batch, fewer: bool = False) -> list[Replicate]:
        count = len(self.replicates) // self.repeats
        first, rest = self.replicates[:count], self.replicates[count:]
        own = {"all": self.replicates, "first": first, "rest": rest}[batch]
        return [self._thinned(one, share) for share in FEWER_ROWS for one in own] if fewer else own

    def _thinned(self, replicate: Replicate, share: float) -> Replicate:
        """It keeps the latest rows or, at random, whole units, and is tested on the same rows."""
        ranks = np.random.default_rng(replicate.split).permutation(len(self.units))[self.units]

        def kept(rows: np.ndarray, fewest: int) -> np.ndarray:
            ordered = rows if self.by_time else rows[np.argsort(ranks[rows], kind="stable")]
            return ordered[-max(fewest, round(share * len(rows))) :]

        train, validation = kept(replicate.train, 2), kept(replicate.validation, 1)
        return replace(replicate, train=train, validation=validation)

    def save(self, path: Path) -> None:
        arrays = {
            f"{part}{i}": getattr(replicate, part).astype(np.int32)
            for i, replicate in enumerate(self.replicates)
            for part in PARTS
        }
        each = [[one.split, one.stream, one.replayed] for one in self.replicates]
        write_arrays(path, [each, self.repeats, self.by_time], {"units": self.units, **arrays})

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays, (each, repeats, by_time) = read_arrays(path), read_facts(path)
        replicates = []
        for i, (split, stream, replayed) in enumerate(each):
            train, validation, test = (arrays[f"{part}{i}"] for part in PARTS)
            replicates.append(
                Replicate(train, validation, test, split, stream, replayed, arrays["units"])
            )
        return cls(replicates, arrays["units"], repeats, by_time)


def settled(split: Split, table: Table) -> Split:
    """With the method and columns that were found in the table, by name."""
    keys = split.given | {
        role: table.columns[position].name
        for role in ("group", "time")
        for position in table.positions(role)
    }
    if split.method == "auto":
        keys["method"] = "time" if "time" in keys else "kfold"
    return Split.model_validate(keys).sized(len(table.rows))


def make_splits(table: Table, split: Split, seed: int, replay: bool = False) -> Splits:
    split, numbers = settled(split, table), dict[bytes, int]()
    units = np.arange(len(table.rows)) if replay else _units(table, split)
    replicates: list[Replicate] = []
    for repeat in range(int(split.repeats)):
        draw = 0 if split.vary == "weights" or split.method == "time" else repeat
        if replay:
            folds = [_replayed(table, split, seed + draw)]
        elif split.method == "time":
            folds = list(_by_time(table, split))
        else:
            folds = list(_at_random(table, units, split, np.random.default_rng([seed, draw])))
        for train, validation, test in folds:
            if len(train) < 2 or not len(test) or (split.validation and not len(validation)):
                kind = "distinct rows" if split.group is None else f"groups of {split.group!r}"
                raise LayerlabError(
                    f"split: {units.max() + 1:,} {kind} are too few to give each replicate a "
                    "training, validation and test part. Lower `split.folds`, or change "
                    "`split.test` or `split.validation`."
                )
            stream = 0 if split.vary == "split" else len(replicates)
            number = numbers.setdefault(hashlib.sha256(test.tobytes()).digest(), len(numbers))
            replicates.append(Replicate(train, validation, test, number, stream, replay, units))
    return Splits(replicates, units, int(split.repeats), split.method == "time")


def _units(table: Table, split: Split) -> np.ndarray:
    """Number the sets of rows that must not be separated."""
    units = np.arange(len(table.rows))
    if split.duplicates != "ignore" and split.method != "time":
        copies = identical_rows(
            table.values[:, table.positions("feature") + table.positions("target")]
        )
        repeated = copies.max() + 1 < len(copies)
        if repeated and (split.duplicates == "together" or not _repeats_are_natural(table, copies)):
            units = copies
    if split.group is None:
        return units
    from scipy.sparse import coo_array, csgraph  # slow to import, and only groups need it

    # A copy of a row in another group ties the two groups together.
    named = table.values[:, table.positions("group")]
    groups = identical_rows(np.where(np.isnan(named), 0.5 + np.arange(len(named))[:, None], named))
    nodes = 2 * len(units)
    links = coo_array((np.ones(len(units)), (units, len(units) + groups)), shape=(nodes, nodes))
    joined = np.unique(csgraph.connected_components(links)[1][units], return_inverse=True)[1]
    # Copies that join most groups, or some of a few, are chance repeats.
    return joined if joined.max() >= max(groups.max() / 2, min(groups.max(), 20)) else groups


def identical_rows(values: np.ndarray) -> np.ndarray:
    """Number the distinct rows in order of first appearance."""
    numbers: dict[bytes, int] = {}
    rows = np.ascontiguousarray(values + 0.0)  # adding zero turns -0.0 into 0.0
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])


def _repeats_are_natural(table: Table, copies: np.ndarray) -> bool:
    """Whether rows repeat as they would by chance, in a table of few possible rows."""
    features = table.values[:, table.positions("feature")]

    def possible(rows: np.ndarray) -> int:
        return int(
            identical_rows(np.random.default_rng(0).permuted(features[rows], axis=0)).max() + 1
        )

    everything = np.arange(len(copies))
    if possible(everything) > (1 - NATURAL_REPEATS) * len(copies):
        return False
    # Columns that go together make rows repeat more, but where chance gives triples it also gives
    # pairs and fours: the number of rows seen k times, times k!, is log-convex in k.
    seen = np.bincount(np.bincount(copies), minlength=4)[1:].astype(float)
    most, times = np.r_[seen + 2 * np.sqrt(seen) + 1, 1], np.arange(2, len(seen) + 1)
    if np.any((seen[1:] - np.sqrt(seen[1:])) ** 2 > (1 + 1 / times) * most[:-2] * most[2:] + 25):
        return False
    classes = [np.flatnonzero(table.y == c) for c in np.unique(table.y)] if table.classes else []
    return not any(
        possible(rows) > max((1 - SATURATED) * len(rows), 2 * len(np.unique(copies[rows])), 30)
        for rows in classes or [everything]
    )


def _at_random(
    table: Table, units: np.ndarray, split: Split, random: np.random.Generator
) -> Iterator[Parts]:
    # Units are dealt out class by class. Unlike scikit-learn's splitters, this stratifies
    # copies, a validation part and classes of any size in one way, and in linear time.
    strata = np.zeros(units.max() + 1, np.int64)
    if table.classes and split.stratify:
        pairs, rows = np.unique(units * len(table.classes) + table.y, return_counts=True)
        unit, label = np.divmod(pairs[np.argsort(rows, kind="stable")], len(table.classes))
        strata[unit] = label  # its commonest class is written last

    def shuffled(chosen: np.ndarray) -> np.ndarray:
        chosen = random.permutation(chosen)
        return chosen[np.argsort(strata[chosen], kind="stable")]

    def set_aside(chosen: np.ndarray, share: float) -> np.ndarray:
        count = max(1, round(share * len(chosen))) if share else 0
        # A class's only unit is of more use in training.
        spare = shuffled(chosen[np.bincount(strata[chosen])[strata[chosen]] > 1])
        count = min(count, len(spare))
        return spare[((np.arange(count) + 0.5) * len(spare) / max(count, 1)).astype(int)]

    everything = np.arange(len(strata))
    if split.method == "holdout":
        tests = [set_aside(everything, split.test or HOLDOUT_SHARE)]
    elif split.group is not None and strata.any() and len(strata) <= MOST_BALANCED_GROUPS:
        tests = _balanced_groups(table.y, units, split.folds, random)
    else:
        deck = shuffled(everything)
        tests = [deck[fold :: split.folds] for fold in range(split.folds)]
    for test in tests:
        side = np.zeros(len(strata), np.int8)
        side[test] = 2
        side[set_aside(np.flatnonzero(side == 0), split.validation)] = 1
        train, validation, tested = (np.flatnonzero(side[units] == part) for part in range(3))
        yield train, validation, tested


def _balanced_groups(
    y: np.ndarray, units: np.ndarray, folds: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Each fold's groups, which between them have the table's shares of the classes."""
    from sklearn.model_selection import StratifiedGroupKFold  # slow to import

    if folds > min(units.max() + 1, np.bincount(y).max()):
        return [units[:0]]
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=random.integers(2**31))
    with warnings.catch_warnings(action="ignore"):  # of rare classes
        return [np.unique(units[test]) for _, test in splitter.split(y, y, units)]


def _by_time(table: Table, split: Split) -> Iterator[Parts]:
    """A growing window: training, then validation, then test. Equal times stay together."""
    times = np.nan_to_num(table.values[:, table.positions("time")[0]], nan=-np.inf)
    order = np.argsort(times, kind="stable")
    ordered = times[order]

    def cut(position: float) -> int:
        if round(position) >= len(order):
            return len(order)
        return int(np.searchsorted(ordered, ordered[round(position)]))

    shares = [1 - split.test, 1] if split.test else np.linspace(0, 1, split.folds + 2)[1:]
    cuts = [cut(share * len(order)) for share in shares]
    first = int(np.searchsorted(ordered, ordered[0], "right"))
    # Where many rows share a time, two cuts can meet, or leave nothing to validate on.
    periods = [(a, b) for a, b in pairwise(cuts) if b > a >= first + bool(split.validation)]
    for start, end in periods or pairwise(cuts):
        trained = min(start, max(first, cut(start * (1 - split.validation))))
        yield order[:trained], order[trained:start], order[start:end]


def _replayed(table: Table, split: Split, seed: int) -> Parts:
    from sklearn.model_selection import train_test_split  # slow to import

    def divide(rows: np.ndarray, share: float) -> list[np.ndarray]:
        if not share:
            return [rows, rows[:0]]
        classes = table.y[rows] if table.classes and split.stratify else None
        try:
            return list(
                train_test_split(rows, test_size=share, random_state=seed, stratify=classes)
            )
        except ValueError as error:
            raise LayerlabError(f"replay: {error} Remove `replay`.") from None

    rest, test = divide(np.arange(len(table.rows)), split.test or HOLDOUT_SHARE)
    train, validation = divide(rest, split.validation)
    return train, validation, test
