"""A rerun never leaves a wrong model, no model, or a report on other results than its own."""

import os
import resource
import signal
import threading

import numpy as np
import pytest

import layerlab
from studies import blobs, frame_of, run, small_project

pytestmark = pytest.mark.slow


def test_a_url_whose_table_has_changed_gives_a_model_of_the_new_table(server, tmp_path):
    project, x = small_project(tmp_path, [[8]]), blobs(200)[0]
    project.study["data"] |= {"source": f"{server.url}/t.csv", "keep": ["x0", "x1"]}
    for sign, flags in ((1, []), (-1, ["--forceall"])):
        table = frame_of(x, sign * x[:, 0] + x[:, 1] / 2)
        server.replies = [{"body": table.to_csv(index=False).encode()}]
        project.run(*flags)
        predicted = layerlab.predict(project.results / "s/model", table).predicted
        assert np.corrcoef(predicted, table.y)[0, 1] > 0.9


def test_a_table_swapped_after_launch_is_not_taken_for_the_first(tmp_path):
    project = small_project(tmp_path, [[4]])
    table, target = tmp_path / "données 1.csv", "results/s/dataset.json"
    original = table.read_text()
    process = project.start(target)
    project.wait_for("s/logs")  # the file has its digest, and the reader is yet to start
    table.write_text(original + "0,0,0,0,1\n")
    process.wait(60)
    table.write_text(original)
    assert project.run(target).json("s/dataset.json")["rows"] == 90
    assert "changed after" in (tmp_path / "console").read_text()


def test_ctrl_c_during_an_export_keeps_the_model_and_marks_the_report(finished):
    model = finished.model
    finished.study["networks"] = [{"layers": [9]}]
    finished.run("results/s/verdict.json")
    process = finished.start()
    finished.wait_for("s/logs/export-*.log", 2)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) != 0
    assert finished.model == model and "This report is out of date" in finished.report
    assert "was interrupted" in (finished.folder / "console").read_text()
    assert "out of date" not in finished.run().report and finished.model != model


def test_a_full_disk_keeps_the_model_and_the_report(finished):
    model, finished.study["networks"] = finished.model, [{"layers": [400, 400]}]

    def too_small_for_the_model():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000,) * 2)

    command = finished.command("--keep-going")
    output = run(command, finished.folder, False, preexec_fn=too_small_for_the_model)
    assert "The disk is full" in output and finished.model == model
    assert finished.json("s/verdict.json")["best"] == "400-400" and "out of date" in finished.report


def test_the_model_is_there_throughout_a_rerun(finished):
    before, seen, done = finished.model, [], threading.Event()

    def watch():
        while not done.wait(0.001):
            if (model := finished.model) not in seen:
                seen.append(model)

    finished.study["networks"] = [{"layers": [9]}]
    threading.Thread(target=watch, daemon=True).start()
    after = finished.run().model
    done.set()
    assert before != after and before in seen
    assert all(one.get(name) in (before[name], after[name]) for one in seen for name in before)


def test_a_failed_network_replaces_no_model_and_predicts_nothing(finished, tmp_path):
    model, rows = finished.model, frame_of(*blobs())
    finished.study["training"] |= {"optimizer": "sgd", "learning_rate": 1e30}
    assert finished.run().model == model
    assert (
        "keeps the model of an earlier run" in finished.output
        and "replaces no working model" in finished.report
    )
    assert "Nothing to be done" in finished.run().output

    for path in finished.results.glob("s/model/*"):
        path.unlink()
    with pytest.raises(layerlab.LayerlabError, match="diverged"):
        layerlab.predict(finished.run().results / "s/model", rows)


def test_only_layerlabs_own_figures_are_removed(finished):
    figures = finished.results / "s/figures"
    mine = [figures / "mine.svg", figures / "networks/notes.txt", figures / "networks/6-3_loss.svg"]
    for path in mine:
        path.write_text("mine")
    finished.study["networks"].pop()
    finished.run()
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert {path.name for path in figures.glob("networks/*.svg")} == {
        "4_loss.svg",
        "4_accuracy.svg",
        "6-3_loss.svg",
    }
