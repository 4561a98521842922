"""Whatever stops a run, running again gives the results of an undisturbed one."""

import os
import resource
import signal

import pandas as pd
import psutil
import pytest

from studies import BIN, run, small_project, wait_until

pytestmark = pytest.mark.slow
# The first one's file appears a moment before Snakemake counts it as finished.
SECOND_NETWORK = "s/logs/network-*.log", 2


def started(project, pattern, count=1):
    process = project.start()
    project.wait_for(pattern, count)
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
        (("s/logs/read-*.log", 1), os.killpg, signal.SIGKILL),
        (SECOND_NETWORK, os.kill, signal.SIGKILL),
        (SECOND_NETWORK, os.killpg, signal.SIGINT),
        (("s/logs/export-*.log", 1), os.killpg, signal.SIGKILL),
    ],
    ids=["all, reading", "snakemake alone, training", "Ctrl-C, training", "all, exporting"],
)
def test_a_killed_run(tmp_path, undisturbed, moment, kill, number):
    project = small_project(tmp_path)
    process = started(project, *moment)
    kill(process.pid, number)
    assert process.wait(60) != 0 or not (project.results / "report.html").exists()
    assert "memory" not in (tmp_path / "console").read_text()
    assert_recovers(project, undisturbed)


def test_a_killed_job(tmp_path, undisturbed):
    project = small_project(tmp_path)
    process = started(project, "s/logs/network-*.log")
    for job in psutil.Process(process.pid).children(recursive=True):
        if job.ppid() != process.pid:
            job.kill()
    assert process.wait(60) != 0 and "out of memory" in (tmp_path / "console").read_text()
    assert_recovers(project, undisturbed)


def test_a_second_run_is_refused(tmp_path):
    project = small_project(tmp_path)
    process = started(project, "s/logs/read-*.log")
    process.send_signal(signal.SIGSTOP)
    output = project.run(succeed=False).output
    process.send_signal(signal.SIGCONT)
    assert "cannot be locked" in output and process.wait(120) == 0


def test_a_disk_that_fills(tmp_path, undisturbed):
    project = small_project(tmp_path)

    def too_small_for_the_report():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(undisturbed.report) - 1000,) * 2)

    output = run(project.command(), tmp_path, succeed=False, preexec_fn=too_small_for_the_report)
    assert "The disk is full" in output and not (project.results / "report.html").exists()
    assert_recovers(project, undisturbed)


def test_a_damaged_compile_cache_heals(tmp_path, undisturbed, monkeypatch):
    monkeypatch.setenv("LAYERLAB_CACHE", str(tmp_path / "cache"))
    networks = [[4], [6, 3], [100], [101]]  # the first two share a program
    small_project(tmp_path / "first", networks).run("results/s/runs.csv")
    entries = sorted((tmp_path / "cache").iterdir())
    sound = [entry.read_bytes() for entry in entries]
    entries[0].write_bytes(sound[0][:500])
    entries[1].write_bytes(
        sound[1][:3000] + bytes(b ^ 1 for b in sound[1][3000:4000]) + sound[1][4000:]
    )
    before = [entry.stat().st_mtime for entry in entries]
    second = small_project(tmp_path / "second", networks).run("results/s/runs.csv")
    rewritten = [e.stat().st_mtime != then for e, then in zip(entries, before, strict=True)]
    assert rewritten == [True, True, False]
    pd.testing.assert_frame_equal(
        second.runs("s").drop(["100", "101"]), undisturbed.runs("s"), check_exact=True
    )


def test_a_worker_that_cannot_start_is_not_blamed_on_memory(tmp_path, monkeypatch):
    (tmp_path / "keras.py").write_text("import os\nos.abort()")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    output = small_project(tmp_path / "project").run(succeed=False).output
    assert "No process could be started" in output and "memory" not in output


def test_a_users_own_modules_stay_off_the_workers_path(finished):
    (finished.folder / "numpy.py").write_text("raise SystemExit")
    finished.run("--forcerun", "describe")


def test_no_home_folder_is_needed(tmp_path):
    (tmp_path / "home").write_text("a file, so that nothing can be made in it")
    variables = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
    variables["HOME"] = str(tmp_path / "home")
    project = small_project(tmp_path, [[4]])
    run([BIN / "layerlab", "run", *project.command()[3:]], tmp_path, env=variables)
    assert "Recommended" in project.report


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("studies:\n  s:\n    data: {source: a\n  t: 1\n", "line 3"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            "aliases",
        ),
    ],
    ids=["a brace", "aliases"],
)
def test_a_bad_config_file_is_refused_with_its_line(tmp_path, text, expected):
    (tmp_path / "my.yaml").write_text(text)
    command = [BIN / "layerlab", "run", "--configfile", "my.yaml"]
    assert expected in run(command, tmp_path, succeed=False, timeout=60)
