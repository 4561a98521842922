"""A search through Snakemake, on a table that needs width."""

import os
import signal

import numpy as np
import pandas as pd
import pytest

from studies import ROOT, Project, frame_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("searching")]


def searching(folder, **keys):
    project, random = Project(folder), np.random.default_rng(0)
    x = random.normal(size=(290, 3))
    y = np.abs(x @ random.normal(size=(3, 12))) @ np.resize([1, -1], 12)
    frame_of(x, y + random.normal(0, 0.1, len(y))).to_csv(folder / "t.csv", index=False)
    project.study = {
        "data": {"source": "t.csv", "target": "y"},
        "split": {"folds": 4, "repeats": 2},
        "training": {"epochs": 40},
        "baselines": ["linear"],
        **keys,
    }
    project.config = {"studies": {"s": project.study}}
    return project


def trained(project):
    return {path: path.stat().st_mtime for path in project.results.glob("s/work/network-*.npz")}


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    return searching(tmp_path_factory.mktemp("searched")).run()


def test_it_goes_wider_and_finds_that_width_and_rows_help(searched):
    verdict = searched.json("s/verdict.json")
    assert verdict["search"]["added"] and verdict["learning"]["finding"] == "helps"
    assert "Width helps" in searched.report and "More rows would likely help" in searched.report
    assert verdict["strong"]["after"]["model"].startswith("strong ")
    assert "strong" not in verdict["best"] + str(verdict["curves"])
    assert "The strong recipe" in searched.report
    assert searched.json("s/model/model.json")["network"]["name"] == verdict["recommended"]
    assert "Nothing to be done" in searched.run().output
    searched.run("clean")
    assert "Nothing to be done" in searched.run().output


def test_a_killed_search_resumes_and_more_effort_reuses_less_on_any_cores(searched, tmp_path):
    project = searching(tmp_path, effort="quick")
    process = project.start()
    project.wait_for("s/work/search-*_1.json")
    os.killpg(process.pid, signal.SIGKILL), process.wait()
    before = trained(project)
    project.run("--unlock").run("results/s/verdict.json", cores=4)
    assert project.json("s/verdict.json")["search"]["stopped"] == "budget"
    assert before.items() < trained(project).items()

    before, project.study["effort"] = trained(project), "standard"
    project.run(cores=3)
    assert before.items() < trained(project).items()
    pd.testing.assert_frame_equal(project.runs("s"), searched.runs("s"), check_exact=True)
    assert project.json("s/verdict.json") == searched.json("s/verdict.json")


@pytest.mark.skipif("LAYERLAB_SLURM" not in os.environ, reason="needs SLURM: see .ci/with-slurm")
def test_a_cluster_searches_alike(tmp_path):
    checks = "--slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2"
    local, cluster = (searching(tmp_path / name, effort="quick") for name in ("local", "cluster"))
    local.run("results/s/runs.csv")
    cluster.run("results/s/runs.csv", "--profile", str(ROOT / "profiles/slurm"), *checks.split())
    pd.testing.assert_frame_equal(cluster.runs("s"), local.runs("s"), check_exact=True)
    assert len(cluster.runs("s").loc["64"]) == 8
