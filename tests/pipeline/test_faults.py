"""Whatever stops a run, running again gives the results of an undisturbed one."""

import os
import resource
import signal
import subprocess
import time

import pandas as pd
import psutil
import pytest

from studies import run, small_project

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("faults")]
NETWORKS = [[4], [6, 3], [5]]
# The first one's file appears a moment before Snakemake counts it as finished.
SECOND_NETWORK = "s/logs/network-*.log", 2


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return small_project(tmp_path_factory.mktemp("undisturbed"), NETWORKS).run()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def started(project, pattern, count=1):
    with (project.folder / "console").open("w") as console:
        process = subprocess.Popen(
            project.command(cores=1),
            cwd=project.folder,
            stdout=console,
            stderr=console,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    wait_until(
        lambda: len(list(project.results.glob(pattern))) >= count or process.poll() is not None
    )
    return process


def processes_in(folder):
    return [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(folder)]


def assert_recovers(project, undisturbed):
    wait_until(lambda: not processes_in(project.folder))
    finished = {p: p.stat().st_mtime for p in project.results.glob("s/work/network-*.npz")}
    if list(project.folder.glob(".snakemake/locks/*")):
        assert "--unlock" in project.run(succeed=False).output
        project.run("--unlock")
    project.run()
    assert {path: path.stat().st_mtime for path in finished} == finished
    pd.testing.assert_frame_equal(project.runs("s"), undisturbed.runs("s"), check_exact=True)
    assert project.report == undisturbed.report


@pytest.mark.parametrize(
    ("moment", "kill", "number"),
    [
        (("s/logs/table-*.log", 1), os.killpg, signal.SIGKILL),
        (SECOND_NETWORK, os.kill, signal.SIGKILL),
        (SECOND_NETWORK, os.killpg, signal.SIGINT),
        (("s/logs/export.log", 1), os.killpg, signal.SIGKILL),
    ],
    ids=["all, reading", "snakemake alone, training", "Ctrl-C, training", "all, exporting"],
)
def test_a_killed_run(tmp_path, undisturbed, moment, kill, number):
    project = small_project(tmp_path, NETWORKS)
    process = started(project, *moment)
    kill(process.pid, number)
    assert process.wait(60) != 0 or not (project.results / "report.html").exists()
    assert_recovers(project, undisturbed)


def test_a_killed_job(tmp_path, undisturbed):
    project = small_project(tmp_path, NETWORKS)
    process = started(project, "s/logs/network-*.log")
    for job in psutil.Process(process.pid).children(recursive=True):
        if job.ppid() != process.pid:
            job.kill()
    assert process.wait(60) != 0 and "out of memory" in (tmp_path / "console").read_text()
    assert_recovers(project, undisturbed)


def test_a_second_run_is_refused(tmp_path):
    project = small_project(tmp_path, NETWORKS)
    process = started(project, "s/logs/table-*.log")
    process.send_signal(signal.SIGSTOP)
    output = project.run(succeed=False).output
    process.send_signal(signal.SIGCONT)
    assert "cannot be locked" in output and process.wait(120) == 0


def test_a_disk_that_fills(tmp_path, undisturbed):
    project = small_project(tmp_path, NETWORKS)

    def too_small_for_the_report():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(undisturbed.report) - 1000,) * 2)

    output = run(project.command(), tmp_path, succeed=False, preexec_fn=too_small_for_the_report)
    assert "The disk is full" in output and not (project.results / "report.html").exists()
    assert_recovers(project, undisturbed)


def test_a_damaged_compile_cache_heals(tmp_path, undisturbed, monkeypatch):
    monkeypatch.setenv("LAYERLAB_CACHE", str(tmp_path / "cache"))
    small_project(tmp_path / "first", NETWORKS).run("results/s/runs.csv")
    entries = sorted((tmp_path / "cache").iterdir())
    sound = [entry.read_bytes() for entry in entries]
    entries[0].write_bytes(sound[0][:500])
    entries[1].write_bytes(
        sound[1][:3000] + bytes(b ^ 1 for b in sound[1][3000:4000]) + sound[1][4000:]
    )
    before = [entry.stat().st_mtime for entry in entries]
    second = small_project(tmp_path / "second", NETWORKS).run("results/s/runs.csv")
    rewritten = [e.stat().st_mtime != then for e, then in zip(entries, before, strict=True)]
    assert rewritten == [True, True, False]
    pd.testing.assert_frame_equal(second.runs("s"), undisturbed.runs("s"), check_exact=True)
