"""The workflow through Snakemake: what reruns, and what stays the same."""

import shutil

import pandas as pd
import pytest

from studies import ROOT, SNAKEMAKE, blobs, frame_of, run, small_project

pytestmark = pytest.mark.slow


def append(path, text):
    path.write_text(path.read_text() + text)


def modified(project, pattern):
    return {path: path.stat().st_mtime for path in project.results.glob(pattern)}


@pytest.fixture
def checkout(tmp_path):
    """A copy to edit."""
    for folder in ("workflow", "report", "profiles"):
        shutil.copytree(ROOT / folder, tmp_path / "check out" / folder)
    shutil.copy(ROOT / "Snakefile", tmp_path / "check out")
    return tmp_path / "check out"


def test_a_first_run_trains_each_network_and_names_the_report(undisturbed):
    assert undisturbed.trained == ["4", "6-3"]
    assert f"Report: {undisturbed.results / 'report.html'}" in undisturbed.output
    assert [path.name for path in undisturbed.results.glob("[!.]*/")] == ["s"]


def test_a_touched_table_and_an_edited_docstring_change_nothing(finished, checkout):
    (finished.folder / "données 1.csv").touch()
    engine = checkout / "workflow/layerlab/models/training/engine.py"
    engine.write_text(engine.read_text().replace('"""Train a', '"""Fit\n\na') + "# a remark\n")
    assert "Nothing to be done" in finished.run("-s", str(checkout / "Snakefile")).output


def test_a_renamed_table_trains_nothing(finished):
    finished.run("--forceall")  # so that Snakemake has something to remember
    (finished.folder / "données 1.csv").rename(finished.folder / "{other} name.csv")
    finished.study["data"]["source"] = "{other} name.csv"
    trained = modified(finished, "s/work/[nbm]*")
    assert finished.run().trained == [] and "{other} name.csv" in finished.report
    assert modified(finished, "s/work/[nbm]*") == trained


def test_a_network_is_added_and_removed_and_cleaned_away(finished, undisturbed):
    finished.study["networks"].append({"layers": [7], "name": "newcomer"})
    assert finished.run().trained == ["newcomer"] and "newcomer" in finished.report
    pd.testing.assert_frame_equal(finished.runs("s").drop("newcomer"), undisturbed.runs("s"))

    finished.study["networks"].pop()
    shutil.rmtree(finished.folder / ".snakemake")
    assert finished.run().trained == [] and finished.report == undisturbed.report

    mine = [finished.results / "s" / name for name in ("notes.txt", "work/network-mine.npz")]
    for path in mine:
        path.write_text("mine")
    finished.run("clean")
    assert len(modified(finished, "s/work/network-*.npz")) == 4 and all(p.exists() for p in mine)
    assert "Nothing to be done" in finished.run().output


def test_a_title_or_template_rewrites_the_report_alone(finished, checkout):
    finished.config["title"] = "A new title"
    append(checkout / "report/sections/data.html.j2", "a new sentence")
    before = modified(finished, "s/**/*.*")
    finished.run("-s", str(checkout / "Snakefile"))
    assert "A new title" in finished.report and "a new sentence" in finished.report
    assert modified(finished, "s/**/*.*") == before


def test_a_run_that_names_one_target_follows_the_config_there_and_back(finished, undisturbed):
    finished.study["networks"][0]["training"] = {"epochs": 5}
    assert finished.run("results/s/runs.csv").trained == ["4"]
    assert set(finished.runs("s").loc["4"].epochs) == {5} and "out of date" in finished.report

    del finished.study["networks"][0]["training"]
    shutil.rmtree(finished.folder / ".snakemake")
    assert finished.run("results/s/runs.csv").trained == []
    pd.testing.assert_frame_equal(finished.runs("s"), undisturbed.runs("s"))
    assert finished.run().report == undisturbed.report


@pytest.mark.parametrize("pattern", ["s/work/read-*.npz", "s/work/summary-*"])
def test_a_checkpoint_that_has_lost_an_output_is_run_again(finished, undisturbed, pattern):
    for path in [*finished.results.glob(pattern), finished.results / "s/verdict.json"]:
        path.unlink()
    finished.config["title"] = "A new title"
    assert finished.run().trained == [] and "A new title" in finished.report
    assert finished.json("s/verdict.json") == undisturbed.json("s/verdict.json")
    assert "Nothing to be done" in finished.run().output


def test_edited_code_reruns_its_own_stage(finished, checkout):
    append(checkout / "workflow/layerlab/models/training/forward.py", "EDITED = True\n")
    baselines = modified(finished, "s/work/baseline-*")
    finished.run("results/s/runs.csv", "-s", str(checkout / "Snakefile"))
    assert finished.trained == ["4", "6-3"] and modified(finished, "s/work/baseline-*") == baselines


def test_a_new_row_reaches_a_named_target(finished):
    append(finished.folder / "données 1.csv", "0,0,0,0,1\n")
    finished.run("results/s/runs.csv", "results/s/dataset.json")
    assert finished.trained == ["4", "6-3"] and finished.json("s/dataset.json")["rows"] == 91


def test_a_renamed_network_has_its_new_name_everywhere(finished):
    finished.study |= {"gradients": {"network": "before", "iterations": 2}}
    finished.study["networks"] = [{"layers": [4], "name": "before"}]
    finished.run()
    finished.study["networks"][0]["name"] = finished.study["gradients"]["network"] = "after"
    assert finished.run().trained == []
    assert (
        "gradient of network <b>after<" in finished.report and "<b>before<" not in finished.report
    )
    assert finished.json("s/model/model.json")["network"]["name"] == "after"


def test_results_do_not_depend_on_cores_or_order(tmp_path):
    one, four = small_project(tmp_path / "1"), small_project(tmp_path / "4")
    for project in (one, four):
        project.study["networks"].append({"layers": [256, 256], "training": {"epochs": 30}})
        project.study["baselines"] = ["linear", "boosting"]
        frame_of(*blobs(distance=1)).to_csv(project.folder / "données 1.csv", index=False)
    four.study["networks"].reverse()
    four.config = {"studies": {"s": dict(reversed(four.study.items()))}}
    one.run("results/s/runs.csv", cores=1), four.run("results/s/runs.csv", cores=4)
    pd.testing.assert_frame_equal(one.runs("s"), four.runs("s"), check_exact=True, check_like=True)


@pytest.mark.parametrize(
    ("change", "message", "early"),
    [
        ({"trainig": {}}, "Did you mean 'training'", True),
        ({"networks": [{"budget": {"parameters": 20, "depths": [8]}}]}, "cannot meet 20", True),
        ({"data": {"source": "données 1.csv", "target": "x9"}}, "no column 'x9'", False),
    ],
)
def test_a_mistake_gives_one_message(tmp_path, change, message, early):
    project = small_project(tmp_path)
    project.study.update(change)
    assert project.run(succeed=False).output.count(message) == 1
    assert project.results.exists() != early


def test_command_line_settings_override_the_file(tmp_path):
    project = small_project(tmp_path, [[4]])
    project.run("results/s/runs.csv", "--config", "studies={s: {training: {epochs: 2}}}")
    assert set(project.runs("s").loc["4"].epochs) == {2}


def test_lint_finds_only_the_documented_exceptions(tmp_path):
    output = run([*SNAKEMAKE, "--lint"], tmp_path, succeed=False)
    lints = {line.strip(" *:.") for line in output.splitlines() if line.startswith("    * ")}
    assert lints and all(lint in (ROOT / "docs/architecture.md").read_text() for lint in lints)
