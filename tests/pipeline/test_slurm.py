import os
import re

import pandas as pd
import pytest

from layerlab import environment
from layerlab.config.networks import expand
from layerlab.data.dimensions import Dimensions
from layerlab.models.costs import work
from layerlab.pipeline import resources
from studies import ROOT, small_project, study_of


def test_requests_follow_the_work():
    study = study_of(networks=[{"layers": [4], "training": {"epochs": 5}}, {"layers": [512] * 4}])
    small, big = (work(n, Dimensions(200_000, 50, 50, 2), study.split) for n in expand("s", study))
    assert small.seconds < resources.SMALL_SECONDS < big.seconds
    assert [resources.threads(one, 1, small.seconds + big.seconds) for one in (small, big)] == [
        1,
        8,
    ]
    for request in (resources.memory_mb, resources.minutes):
        assert request(small, 1, 1) < request(big, 8, 1) < request(big, 8, 2)


def test_a_control_groups_limit_bounds_the_memory(tmp_path):
    for name, text in {
        "proc/self/cgroup": "0::/job/step\n",
        "sys/fs/cgroup/job/memory.max": "300000000\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert resources.machine_mb(tmp_path) == 300


def test_the_users_xla_flags_are_kept_and_ours_do_not_linger(monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--xla_mine")
    before = dict(os.environ)
    with environment.job_environment({"FURTHER": "1"}):
        assert os.environ["XLA_FLAGS"].split() == [environment.XLA_FLAGS, "--xla_mine"]
    assert dict(os.environ) == before


@pytest.mark.slow
def test_local_jobs_wait_for_memory(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import psutil\nreal = psutil.virtual_memory()\n"
        "psutil.virtual_memory = lambda: real._replace(available=5e8)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    project = small_project(tmp_path / "project").run("results/s/runs.csv", cores=4)
    [log] = project.folder.glob(".snakemake/log/*")
    events = re.findall(r"^(?:local)?rule train|^Finished .*Rule: train", log.read_text(), re.M)
    assert ["Finished" in event for event in events] == [False, True, False, True]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "groups"),
    [
        ([], 1),
        (["--set-resources", "train:gpu=1"], 0),
        (["--set-resources", "train:gres=gpu"], 0),
        (["--default-resources", "gpu=1"], 0),
    ],
)
def test_jobs_with_a_gpu_are_not_grouped(finished, flags, groups):
    finished.study |= {"networks": [{"layers": [n]} for n in (7, 8, 9)]}
    cluster = "--executor cluster-generic --cluster-generic-submit-cmd false --jobs 9"
    finished.run(*cluster.split(), "--group-components", "small=25", "--dry-run", *flags)
    assert finished.output.count("roup job small") == groups
    assert "gpu=3" not in finished.output and finished.output.count("rule train:") == 3


@pytest.mark.slow
@pytest.mark.skipif("LAYERLAB_SLURM" not in os.environ, reason="needs SLURM: see .ci/with-slurm")
def test_a_cluster_gives_the_local_results(tmp_path):
    local, cluster = (small_project(tmp_path / name) for name in ("local", "a ç"))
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
    # One job for all the small models, one for the learning curve and the winner, and the export.
    [log] = cluster.folder.glob(".snakemake/log/*")
    assert log.read_text().count("has been submitted with SLURM jobid") == 3
