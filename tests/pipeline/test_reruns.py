"""The workflow through Snakemake: what reruns, and what stays the same."""

import shutil

import pandas as pd
import pytest

from layerlab.pipeline.code import files_behind
from studies import ROOT, SNAKEMAKE, run, small_project

slow = pytest.mark.slow


def test_a_stage_depends_on_its_own_code_only():
    names = {
        stage: {f.name for f in files_behind(stage)} for stage in ("training.job", "baselines")
    }
    assert {"engine.py", "forward.py", "preparation.py", "cost.py"} <= names["training.job"]
    assert not {"report.py", "verdict.py", "canvas.py"} & names["training.job"]
    assert "engine.py" not in names["baselines"]


@slow
def test_reruns_are_exact(tmp_path):
    copy = tmp_path / "check out"
    copy.mkdir()
    shutil.copy(ROOT / "Snakefile", copy)
    for folder in ("workflow", "report", "profiles"):
        shutil.copytree(ROOT / folder, copy / folder)
    project = small_project(tmp_path / "mon étude")

    def rerun(forget=False):
        if forget:
            shutil.rmtree(project.folder / ".snakemake")
        return project.run("-s", str(copy / "Snakefile")).trained

    def append(path, text):
        path.write_text(path.read_text() + text)

    assert rerun() == ["4", "6-3"]
    assert f"Report: {project.results / 'report.html'}" in project.output
    assert [path.name for path in project.results.glob("[!.]*/")] == ["s"]
    first = project.runs("s")

    (project.folder / "données 1.csv").touch()
    assert rerun() == [] and "Nothing to be done" in project.output

    project.study["networks"].append({"layers": [7], "name": "newcomer"})
    assert rerun() == ["newcomer"] and "newcomer" in project.report
    pd.testing.assert_frame_equal(project.runs("s").drop("newcomer"), first)

    project.study["networks"].pop()
    assert rerun(forget=True) == [] and "newcomer" not in project.report

    project.config["title"] = "A new title"
    append(copy / "report/sections/data.html.j2", "a new sentence")
    model = (project.results / "s/model/model.keras").stat().st_mtime
    assert rerun(forget=True) == []
    assert "A new title" in project.report and "a new sentence" in project.report
    assert (project.results / "s/model/model.keras").stat().st_mtime == model

    project.study["networks"] = [{"layers": [4], "training": {"epochs": 5}}, {"layers": [6, 3]}]
    assert rerun(forget=True) == ["4"] and set(project.runs("s").loc["4"].epochs) == {5}

    append(copy / "workflow/layerlab/training/forward.py", "EDITED = True\n")
    assert rerun(forget=True) == ["4", "6-3"] and "baseline " not in project.output

    append(project.folder / "données 1.csv", "0,0,0,0,1\n")
    assert rerun(forget=True) == ["4", "6-3"] and project.json("s/dataset.json")["rows"] == 91

    mine = [project.results / "s" / name for name in ("notes.txt", "work/network-mine.npz")]
    for path in mine:
        path.write_text("mine")
    project.run("clean", "-s", str(copy / "Snakefile"))
    assert len(list(project.results.glob("s/work/network-*.npz"))) == 3
    assert all(path.exists() for path in mine)
    assert rerun() == [] and "Nothing to be done" in project.output


@slow
def test_results_do_not_depend_on_cores_or_order(tmp_path):
    one, four = small_project(tmp_path / "1"), small_project(tmp_path / "4")
    for project in (one, four):
        project.study["networks"].append({"layers": [256, 256], "training": {"epochs": 60}})
        project.study["baselines"] = ["linear", "boosting"]
    four.study["networks"].reverse()
    four.config = {"studies": {"s": dict(reversed(four.study.items()))}}
    one.run("results/s/runs.csv", cores=1), four.run("results/s/runs.csv", cores=4)
    pd.testing.assert_frame_equal(one.runs("s"), four.runs("s"), check_exact=True, check_like=True)


@slow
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


@slow
def test_command_line_settings_override_the_file(tmp_path):
    project = small_project(tmp_path, [[4]])
    project.run("results/s/runs.csv", "--config", "studies={s: {training: {epochs: 2}}}")
    assert set(project.runs("s").loc["4"].epochs) == {2}


@slow
def test_lint_finds_only_the_documented_exceptions(tmp_path):
    output = run([*SNAKEMAKE, "--lint"], tmp_path, succeed=False)
    lints = {line.strip(" *:.") for line in output.splitlines() if line.startswith("    * ")}
    assert lints and all(lint in (ROOT / "docs/architecture.md").read_text() for lint in lints)
