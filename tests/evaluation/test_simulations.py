"""Whole studies of made-up tables, whose right answers are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from layerlab.config.schema import Split
from layerlab.data.splits import make_splits
from layerlab.evaluation.scoreboard import Scoreboard
from layerlab.evaluation.statistics import ALPHA, hochberg
from layerlab.evaluation.study_runs import StudyRuns
from studies import Project, blobs, frame_of, table_of, train

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("simulations")]
FLIPPED = np.arange(5, 600, 33)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("simulations"), np.random.default_rng(0)
    x, (separate, labels) = random.normal(size=(500, 4)), blobs(600, distance=8)
    labels[FLIPPED] = (labels[FLIPPED] + 1) % 3
    subjects = np.repeat(np.arange(30), 10)
    copies = frame_of(
        random.normal(size=(30, 4))[subjects] + random.normal(0, 0.01, (300, 4)),
        random.permutation(np.arange(30) % 2)[subjects],
    ).assign(who=[f"s{subject}" for subject in subjects])
    linear = frame_of(x, x @ [1, -2, 0.5, 0] + random.normal(size=500))
    turned = x @ np.linalg.qr(random.normal(size=(4, 4)))[0]
    tables = {
        "linear": linear,
        "millions": linear.assign(y=linear.y * 1e6, same=7),
        "xor": frame_of(x, (turned[:, 0] * turned[:, 1] > 0) * 1),
        "flipped": frame_of(separate, labels),
        "grouped": copies,
        "ungrouped": copies,
    }
    studies = {}
    for name, frame in tables.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
        studies[name] = {
            "data": {"source": f"{name}.csv", "target": "y"},
            "networks": [{"layers": [32, 32]}],
            "training": {"epochs": 50},
            "baselines": ["constant", "linear", "boosting"] if name in ("linear", "xor") else [],
        }
    studies["ungrouped"]["split"] = {"group": None}
    studies["ungrouped"]["data"]["drop"] = "who"
    unreported = {name: studies.pop(name) for name in ("millions", "flipped", "ungrouped")}
    tables = (f"results/{name}/{file}.csv" for name in unreported for file in ("runs", "hard_rows"))
    Project(folder, {"studies": unreported}).run(*tables)
    return Project(folder, {"studies": studies}).run()


def test_a_linear_problem_needs_no_network_and_xor_needs_one(project):
    assert project.json("linear/verdict.json")["network_needed"] is False
    assert project.json("linear/verdict.json")["best_baseline"] == "linear"
    assert project.json("xor/verdict.json")["network_needed"] is True
    assert "No network is needed" in project.report and "A network is worth it" in project.report


def test_the_scale_of_the_target_and_a_constant_column_change_nothing(project):
    r2 = [project.runs(name).loc["32-32"].test_r2.mean() for name in ("linear", "millions")]
    assert r2[0] > 0.7 and r2[1] == pytest.approx(r2[0], abs=1e-3)


def test_flipped_labels_top_the_hard_rows(project):
    top = pd.read_csv(project.results / "flipped/hard_rows.csv")[: len(FLIPPED)]
    assert top.row.isin(FLIPPED).mean() >= 0.9 and (top.kind == "likely wrong label").mean() >= 0.9
    assert (top.line == top.row + 2).all()


def test_subjects_score_at_chance_by_default(project):
    assert project.runs("grouped").test_accuracy.mean() < 0.68
    assert project.runs("ungrouped").test_accuracy.mean() > 0.95
    assert project.json("grouped/dataset.json")["split"]["group"] == "who"
    assert "The rows of each <b>who</b> stay on one side" in project.report


def test_networks_that_differ_only_in_seed_are_seldom_called_different(tmp_path):
    studies, seeds, rows = 40, 4, 80
    x, y = blobs(studies * rows, distance=1.5)
    table, replicates, own_splits = table_of(x, y), [], []
    for study in range(studies):  # each has rows of its own in one table, so all compile once
        own = slice(study * rows, (study + 1) * rows)
        own_splits.append(
            (table_of(x[own], y[own]), make_splits(table_of(x[own], y[own]), Split(), study))
        )
        for _ in range(seeds):
            replicates += [
                replace(
                    fold,
                    stream=len(replicates) + i,
                    units=None,
                    **{p: getattr(fold, p) + own.start for p in ("train", "validation", "test")},
                )
                for i, fold in enumerate(own_splits[-1][1].replicates)
            ]
    runs, _ = train(table, replicates=replicates, epochs=30, batch_size=16)
    alarms = 0
    for (own, splits), predicted in zip(own_splits, np.split(runs.predicted, studies), strict=True):
        own.save(tmp_path / "table.npz"), splits.save(tmp_path / "splits.npz")
        results = StudyRuns(tmp_path / "table.npz", tmp_path / "splits.npz", {})
        board = Scoreboard.of(results, zip("abcd", np.split(predicted, seeds), strict=True), "loss")
        best, *others = sorted("abcd", key=board.mean)
        alarms += hochberg([board.gap(other, best).p for other in others]).min() < ALPHA
    assert alarms <= ALPHA * studies


def test_shuffled_labels_are_estimated_at_chance(tmp_path):
    x, y = blobs(200, 2)
    frame_of(x, np.random.default_rng(0).permutation(y)).to_csv(tmp_path / "t.csv", index=False)
    study = {
        "data": {"source": "t.csv", "target": "y"},
        "training": {"epochs": 20, "patience": None},
        "networks": [{"layers": [16], "training": {"seed": list(range(20))}}],
        "baselines": [],
        "verdict": {"metric": "accuracy"},
    }
    project = Project(tmp_path, {"studies": {"s": study}}).run("results/s/verdict.json")
    verdict = project.json("s/verdict.json")
    estimate = verdict["estimate"]["test_accuracy"]
    assert estimate == pytest.approx(0.5, abs=0.06)
    assert estimate < verdict["models"][verdict["best"]]["test_accuracy"]
