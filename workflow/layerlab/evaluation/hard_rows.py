"""Rank the rows that networks miss, and say of each why it is likely hard."""

from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from layerlab.data.preparation import Preparation
from layerlab.data.table import Table
from layerlab.evaluation.disputed import by_depth
from layerlab.evaluation.misses import HardRow, HardRows, RowMap
from layerlab.evaluation.patterns import confusion
from layerlab.evaluation.slices import slices
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.evaluation.tally import SHOWN_COLUMNS, Tally, cells, shown_rows, tally_of

LISTED = (1_000, 0.05)  # hard_rows.csv holds the larger of this many rows and this share
SHOWN_ROWS, SHOWN_CELLS = (60, 250), 16_000  # in the report
NEIGHBOURS, SHOWN_NEIGHBOURS = 10, 3
RECOGNISED = 0.75  # share of a class that networks must get right before its labels are doubted
RULED_OUT = 0.02  # a label's probability, over its class's share of the rows
SEARCHED_ROWS = 30_000
MAPPED_ROWS = 1_500


def hard_rows(study: StudyRuns) -> tuple[pd.DataFrame, HardRows]:
    """hard_rows.csv, and what the report shows of it. `study` holds the networks alone."""
    table, y, tally = study.table, study.table.y, tally_of(study, [*study.models])
    doubt = -tally.predicted[np.arange(len(y)), y] if table.classes else tally.hardness
    quartiles = np.nanquantile(tally.hardness, [0.25, 0.75])
    beyond = 0.5 if table.classes else quartiles[1] + 1.5 * np.ptp(quartiles)
    ranked = np.lexsort((-doubt, -tally.hardness))
    ranked = ranked[tally.hardness[ranked] > beyond]
    hard = ranked[: max(LISTED[0], int(LISTED[1] * len(y)))]

    tested, taken = ~np.isnan(tally.hardness), y.copy()
    if table.classes:
        others = np.where(np.eye(len(table.classes))[y[ranked]], -1, tally.predicted[ranked])
        taken[ranked] = others.argmax(axis=1)
    features = table.positions("feature")
    room = SHOWN_CELLS // (1 + SHOWN_NEIGHBOURS) // min(len(features), SHOWN_COLUMNS)
    pairs = y[ranked] * len(table.classes) + taken[ranked] if table.classes else 0 * ranked
    # The hardest of each cell of the confusion matrix take turns.
    turns = pd.Series(pairs).groupby(pairs).cumcount().to_numpy()
    shown = np.sort(np.argsort(turns, kind="stable")[: np.clip(room, *SHOWN_ROWS)])
    described = ranked[np.union1d(np.arange(len(hard)), shown)]
    shown = np.flatnonzero(np.isin(described, ranked[shown]))

    everything = np.arange(len(y))
    points = Preparation.fit(table, everything, "standard").inputs(table, everything)
    sample = np.sort(np.random.default_rng(0).permutation(everything)[:MAPPED_ROWS])
    near, distance = _neighbours(points, np.concatenate([described, sample]))
    near, (distance, usual) = near[: len(described)], np.split(distance, [len(described)])
    low, high = np.quantile(usual, [0.25, 0.75])
    outlier = distance > max(high + 3 * (high - low), np.quantile(usual, 0.95))

    frame = pd.DataFrame({"row": table.rows[described], "line": table.lines[described]})
    columns, mislabelled = (_classes if table.classes else _numbers)(table, tally, described, near)
    frame = frame.assign(**columns)
    frame["kind"] = np.select([outlier, mislabelled], ["outlier", "likely wrong label"], "overlap")
    frame["remoteness"] = np.searchsorted(np.sort(usual), distance) / len(usual)
    frame["neighbour_rows"] = [" ".join(map(str, rows)) for rows in table.rows[near]]
    for name, ids in table.ids(described, frame.columns).items():
        frame.insert(2, name, ids)
    values = pd.DataFrame({table.columns[i].name: cells(table, i, described) for i in features})
    values = values.rename(columns=lambda name: f"{name} (feature)" if name in frame else name)

    own = described[shown]
    neighbours = iter(shown_rows(table, near[shown, :SHOWN_NEIGHBOURS].ravel()))
    places = _principal_plane(points[sample], points[own])
    return pd.concat([frame, values], axis=1)[: len(hard)], HardRows(
        tested=tested.sum(),
        networks=tally.networks.max(),
        count=len(ranked),
        beyond=beyond,
        listed=len(hard),
        kinds=Counter(frame.kind[: len(hard)]),
        confusion=confusion(y[tested], table.task.encode(taken[tested])).tolist()
        if table.classes
        else [],
        rows=[
            HardRow(
                **dict(row),
                line=table.lines[i],
                kind=kind,
                predicted=table.classes[taken[i]] if table.classes else tally.predicted[i],
                hardness=tally.hardness[i],
                networks=tally.networks[i],
                networks_missing=tally.networks_missing[i],
                neighbours=[*islice(neighbours, min(SHOWN_NEIGHBOURS, near.shape[1]))],
            )
            for i, kind, row in zip(own, frame.kind[shown], shown_rows(table, own), strict=True)
        ],
        id_name=next((column.name for column in table.columns if column.is_id), None),
        feature_names=[table.columns[i].name for i in features[:SHOWN_COLUMNS]],
        features=len(features),
        slices=slices(table, tally.hardness),
        by_depth=by_depth(study),
        map=RowMap(
            sample=places[: len(sample)], target=y[sample].tolist(), hard=places[len(sample) :]
        ),
    )


def _neighbours(points: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest other rows, and its mean distance to the nearer half of them."""
    searched = np.sort(np.random.default_rng(1).permutation(len(points))[:SEARCHED_ROWS])
    count = min(NEIGHBOURS, len(searched) - 1)
    search = NearestNeighbors(n_neighbors=count + 1, algorithm="brute").fit(points[searched])
    distances, nearest = search.kneighbors(points[queries])
    # Of the one too many, the query itself goes, or else the furthest.
    others = np.argsort(searched[nearest] == queries[:, None], kind="stable")[:, :count]
    distances, nearest = (np.take_along_axis(found, others, 1) for found in (distances, nearest))
    return searched[nearest], distances[:, : (count + 1) // 2].mean(axis=1, dtype=float)


def _classes(
    table: Table, tally: Tally, hard: np.ndarray, near: np.ndarray
) -> tuple[dict[str, Any], np.ndarray]:
    """A label is doubted when networks and neighbours agree on another, in a calm region, or
    both rule it out."""
    y, labels = table.y, np.array(table.classes, object)
    probabilities = tally.predicted[hard]
    chosen = probabilities.argmax(axis=1)
    around = tally.predicted[near, chosen[:, None]]  # NaN for a row that was never tested
    tested = ~np.isnan(tally.hardness)
    found = np.bincount(y[tested], 1 - tally.hardness[tested], len(labels))
    recognised = found >= RECOGNISED * np.bincount(y[tested], minlength=len(labels))
    own, class_rows = probabilities[np.arange(len(hard)), y[hard]], np.bincount(y)[y[hard]]
    outvoted = (
        recognised[y[hard]]
        & (own < 0.2)
        & ((y[near] == chosen[:, None]).mean(axis=1) >= 0.8)
        & (np.nan_to_num(around, nan=1).mean(axis=1) >= 0.85)
    )
    ruled_out = (own < RULED_OUT * class_rows / len(y)) & (y[near] != y[hard, None]).all(axis=1)
    mislabelled = (chosen != y[hard]) & (outvoted | ruled_out) & (class_rows > NEIGHBOURS)
    columns = {
        "actual": labels[y[hard]],
        "predicted": labels[chosen],
        "taken_for": labels[np.where(np.eye(len(labels))[y[hard]], -1, probabilities).argmax(1)],
        "miss_rate": tally.hardness[hard],
        "networks_missing": tally.networks_missing[hard],
        "networks": tally.networks[hard],
        **{f"probability_{label}": probabilities[:, i] for i, label in enumerate(labels)},
        "neighbours": [
            "; ".join(f"{label} ×{n}" for label, n in Counter(row).most_common())
            for row in labels[y[near]]
        ],
    }
    return columns, mislabelled


def _numbers(
    table: Table, tally: Tally, hard: np.ndarray, near: np.ndarray
) -> tuple[dict[str, Any], np.ndarray]:
    """A value is doubted when networks and neighbours agree on another, far from it."""
    y, around = table.y[hard], table.y[near]
    typical = np.nanmedian(tally.hardness)
    middle = np.median(around, axis=1)
    scatter = np.median(np.abs(around - middle[:, None]), axis=1)
    mislabelled = (
        (tally.hardness[hard] > 8 * typical)
        & (np.abs(y - middle) > 6 * scatter)
        & (np.abs(tally.predicted[hard] - middle) < tally.hardness[hard] / 2)
    )
    columns = {
        "actual": y,
        "predicted": tally.predicted[hard],
        "residual": y - tally.predicted[hard],
        "mean_absolute_residual": tally.hardness[hard],
        "neighbours": ["; ".join(f"{value:.6g}" for value in row) for row in around],
    }
    return columns, mislabelled


def _principal_plane(sample: np.ndarray, further: np.ndarray) -> list[tuple[float, float]]:
    """The places of both on the sample's first two principal components."""
    points = np.pad(np.concatenate([sample, further]), [(0, 0), (0, 1)])  # one input has no plane
    with np.errstate(invalid="ignore"):
        places = PCA(2, random_state=0).fit(points[: len(sample)]).transform(points)
    return places.astype(float).round(3).tolist()
