"""Rank the rows that networks miss, and say of each why it is likely hard."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from layerlab.data.preparation import Preparation
from layerlab.data.table import Table
from layerlab.evaluation.findings import HardRows, RowMap
from layerlab.evaluation.study_runs import StudyRuns

LISTED = (1_000, 0.05)  # hard_rows.csv holds the larger of this many rows and this share
SHOWN = 50  # in the report
NEIGHBOURS = 10
RECOGNISED = 0.75  # share of a class that networks must get right before its labels are doubted
SEARCHED_ROWS = 30_000
MAPPED_ROWS = 1_500


@dataclass(frozen=True)
class Tally:
    """Per row of the table, over the replicates that worked."""

    hardness: np.ndarray  # share of predictions missed, or mean absolute residual; NaN if untested
    predicted: np.ndarray  # mean prediction
    networks: np.ndarray
    networks_missing: np.ndarray  # those that miss it in most of their replicates


def hard_rows(study: StudyRuns) -> tuple[pd.DataFrame, HardRows]:
    """hard_rows.csv, and what the report shows of it."""
    table, y, tally = study.table, study.table.y, _tally(study)
    doubt = -tally.predicted[np.arange(len(y)), y] if table.classes else tally.hardness
    ranked = np.lexsort((-doubt, -tally.hardness))
    ranked = ranked[tally.hardness[ranked] > 0]
    hard = ranked[: max(LISTED[0], int(LISTED[1] * len(y)))]

    everything = np.arange(len(y))
    points = Preparation.fit(table, everything, "standard").inputs(table, everything)
    sample = np.sort(np.random.default_rng(0).permutation(everything)[:MAPPED_ROWS])
    near, distance = _neighbours(points, np.concatenate([hard, sample]))
    low, high = np.quantile(distance[len(hard) :], [0.25, 0.75])
    usual = distance[len(hard) :]
    near, distance = near[: len(hard)], distance[: len(hard)]
    outlier = distance > max(high + 3 * (high - low), np.quantile(usual, 0.95))

    frame = pd.DataFrame({"row": table.rows[hard], "line": table.lines[hard]})
    describe = _classes if table.classes else _numbers
    columns, mislabelled = describe(table, tally, hard, near)
    frame = frame.assign(**columns)
    frame["kind"] = np.select([outlier, mislabelled], ["outlier", "likely wrong label"], "overlap")
    frame["remoteness"] = np.searchsorted(np.sort(usual), distance) / len(usual)
    frame["neighbour_rows"] = [" ".join(map(str, rows)) for rows in table.rows[near]]
    features = pd.DataFrame(
        {table.columns[i].name: _cells(table, i, hard) for i in table.positions("feature")}
    )
    renamed = features.rename(columns=lambda name: f"{name} (feature)" if name in frame else name)
    shown = features[:SHOWN].astype(object)
    places = _principal_plane(points[sample], points[hard[:SHOWN]])
    return pd.concat([frame, renamed], axis=1), HardRows(
        count=len(ranked),
        listed=len(hard),
        kinds=Counter(frame.kind),
        rows=frame[:SHOWN].to_dict("records"),
        feature_names=list(features),
        features=shown.where(shown.notna(), None).to_numpy().tolist(),
        map=RowMap(
            sample=places[: len(sample)], target=y[sample].tolist(), hard=places[len(sample) :]
        ),
    )


def _tally(study: StudyRuns) -> Tally:
    """`study` holds the networks alone."""
    task, rows = study.table.task, len(study.table.rows)
    any_worked = any((runs.outcomes["status"] == "ok").any() for _, runs in study)
    error, tries, voters, missing = np.zeros((4, rows))
    predicted = np.zeros(task.constant(study.actual, rows).shape)
    for _, runs in study:
        own_error, own_tries = np.zeros((2, rows))
        for span, status in zip(study.spans_of(runs), runs.outcomes["status"], strict=True):
            if status == "ok" or not any_worked:
                tested = study.tested[span]
                own_error[tested] += task.miss(study.actual[span], runs.predicted[span])
                own_tries[tested] += 1
                predicted[tested] += runs.predicted[span]
        error, tries = error + own_error, tries + own_tries
        voters, missing = voters + (own_tries > 0), missing + (own_error > own_tries / 2)
    with np.errstate(invalid="ignore"):
        return Tally(
            error / tries, (predicted.T / tries).T, voters.astype(int), missing.astype(int)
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
    """A label is doubted when networks and neighbours agree on another, in a calm region."""
    y, labels = table.y, np.array(table.classes, object)
    probabilities = tally.predicted[hard]
    chosen = probabilities.argmax(axis=1)
    around = tally.predicted[near, chosen[:, None]]  # NaN for a row that was never tested
    tested = ~np.isnan(tally.hardness)
    found = np.bincount(y[tested], 1 - tally.hardness[tested], len(labels))
    recognised = found >= RECOGNISED * np.bincount(y[tested], minlength=len(labels))
    mislabelled = (
        (chosen != y[hard])
        & recognised[y[hard]]
        & (probabilities[np.arange(len(hard)), y[hard]] < 0.2)
        & ((y[near] == chosen[:, None]).mean(axis=1) >= 0.8)
        & (np.nan_to_num(around, nan=1).mean(axis=1) >= 0.85)
        & (np.bincount(y)[y[hard]] > NEIGHBOURS)
    )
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


def _cells(table: Table, position: int, rows: np.ndarray) -> np.ndarray:
    column, values = table.columns[position], table.values[rows, position]
    if column.type == "number":
        return values
    return np.array([None if np.isnan(value) else column.text(value) for value in values], object)


def _principal_plane(sample: np.ndarray, further: np.ndarray) -> list[tuple[float, float]]:
    """The places of both on the sample's first two principal components."""
    points = np.pad(np.concatenate([sample, further]), [(0, 0), (0, 1)])  # one input has no plane
    with np.errstate(invalid="ignore"):
        places = PCA(2, random_state=0).fit(points[: len(sample)]).transform(points)
    return places.astype(float).round(3).tolist()
