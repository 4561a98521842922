"""What a user is told before a run, and while it goes on."""

import os
import pty
import re
import subprocess
import termios
from contextlib import suppress

import pytest

from layerlab import progress
from layerlab.config.schema import Config
from layerlab.data.dimensions import Dimensions
from layerlab.evaluation.rounds import Round
from layerlab.pipeline import forecast
from layerlab.pipeline.waiting import Pace
from studies import plans_of, small_project, study_of

COST = r"s: (\d+) models? to train on 90 rows, in roughly \d+ s on 1 core"


def test_the_time_left_follows_a_machine_that_is_slower_than_forecast():
    pace, jobs = Pace(cores=2), dict.fromkeys(map(str, range(100)), 10.0)
    assert pace.left(dict(jobs), 0) == 500
    for done in range(1, 51):  # each core takes 30 s over a job
        jobs.popitem()
        left = pace.left(dict(jobs), 15 * done)
    assert left == pytest.approx(750, rel=0.05)
    assert pace.left(dict(jobs), 760) == pytest.approx(left - 10)
    assert pace.left(dict(jobs), 10_000) > 1_000


def test_a_forecast_counts_a_searchs_repeats_and_grows_with_the_rows():
    def jobs(rows, **keys):
        plan, size = (
            plans_of(Config(studies={"s": study_of(**keys)}))["s"],
            Dimensions(rows, 9, 9, 2),
        )
        return forecast.expected(plan, size, Round.first(size))

    assert {one.batch for one, _ in jobs(500, effort="quick")} == {"first"}
    assert {one.batch for one, _ in jobs(500)} == {"first", "rest", "all"}
    assert sum(one.name.startswith("strong") for one, _ in jobs(500)) == 1
    small, large = (sum(seconds for _, seconds in jobs(rows)) for rows in (20_000, 80_000))
    assert 2 < large / small < 5


def test_without_a_terminal_progress_is_a_plain_line_now_and_then(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    shown = progress.Progress("Running")
    for now[0] in range(40):
        shown.show(now[0] / 60)
    assert capsys.readouterr().err.splitlines() == [
        "Running: 25%, about 45 s left",
        "Running: 50%, about 30 s left",
    ]


@pytest.mark.slow
def test_a_run_says_its_cost_first_and_shows_a_bar_on_a_terminal(tmp_path):
    project = small_project(tmp_path)
    assert re.findall(COST, project.run("--dry-run").output) == ["3"]
    assert not list(project.results.glob("**/*.npz"))

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    run, said = subprocess.Popen(project.command(), cwd=tmp_path, stderr=terminal), b""
    os.close(terminal)
    with suppress(OSError):  # once the run has closed the terminal
        while chunk := os.read(screen, 4096):
            said += chunk
    text = said.decode()
    assert run.wait() == 0 and re.search(rf"(?s){COST}.*3 replicates", text)
    assert re.search(r"\rRunning +\d+%\|.*\| 00:\d\d, about \d+ s left", text)
    logs = "".join(log.read_text() for log in project.results.glob("s/logs/*"))
    assert not re.search(r"(?i)cuda|absl|oneDNN|rebuild TensorFlow", text + logs)

    assert not re.findall(COST, project.run("--dry-run").output)
    project.study["networks"].append({"layers": [5]})
    assert re.findall(COST, project.run("--dry-run").output) == ["1"]
