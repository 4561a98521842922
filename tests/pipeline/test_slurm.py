import os

import pandas as pd
import pytest

from layerlab.config.loading import validate
from layerlab.config.schema import Config
from layerlab.data.dimensions import Dimensions
from layerlab.pipeline.plan import Plan, StudyPlan
from layerlab.pipeline.resources import Needs
from studies import ROOT, run, small_project


def test_requests_follow_the_work(monkeypatch):
    monkeypatch.setattr(StudyPlan, "dimensions", Dimensions(200_000, 50, 50, 2))
    networks = [{"layers": [4], "training": {"epochs": 5}}, {"layers": [512] * 4, "name": "big"}]
    keys = {
        "studies": {"s": {"data": {"source": "sklearn:iris", "target": 4}, "networks": networks}}
    }
    plan = Plan(validate(Config, keys))
    needs, study = Needs(plan, cores=1), plan.studies["s"]
    assert [needs.group(study, name) for name in ("4", "big")] == ["small", None]
    assert [needs.threads(study, name) for name in ("4", "big")] == [1, 8]
    for request in (needs.memory_mb, needs.minutes):
        assert request(study, "4", 1, 1) < request(study, "big", 8, 1) < request(study, "big", 8, 2)


@pytest.mark.slow
@pytest.mark.skipif("LAYERLAB_SLURM" not in os.environ, reason="needs SLURM: see .ci/with-slurm")
def test_a_cluster_gives_the_local_results(tmp_path):
    local, cluster = (
        small_project(tmp_path / n, [[3], [4], [5], [6, 3]]) for n in ("local", "a ç")
    )
    local.run()
    quick = [
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks",
        "2",
    ]
    cluster.run("--profile", str(ROOT / "profiles/slurm"), *quick)
    pd.testing.assert_frame_equal(cluster.runs("s"), local.runs("s"), check_exact=True)
    assert cluster.report == local.report
    # One job for all the small models, and one for the export.
    assert run(["squeue", "--noheader", "--states=COMPLETED"], tmp_path).count("\n") == 2
