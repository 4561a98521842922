"""The manual's examples run, and its reference follows the code."""

import os
import re
import shutil

import jsonschema
import pandas as pd
import pytest
from ruamel.yaml import YAML

from layerlab import limits
from layerlab.config.loading import read_yaml
from layerlab.config.mistakes import validate
from layerlab.config.networks import expand
from layerlab.config.reference import documents
from layerlab.config.schema import Config
from layerlab.files import read_json
from studies import BIN, ROOT, blobs, frame_of, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "benchmarks/README.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_reference_is_up_to_date():
    for path, text in documents(ROOT / "docs").items():
        assert path.read_text() == text, "run `make reference`"


def test_every_config_is_valid_for_the_model_and_the_json_schema():
    configs = [read_yaml(path) for path in (ROOT / "config.yaml", *ROOT.glob("examples/*.yaml"))]
    for text in (text for page in PAGES for text in blocks(page, "yaml")):
        keys = YAML(typ="safe").load(text)
        data = {"source": "t.csv", "target": "y"}
        if "studies" not in keys:  # a part of a study, or of the top level
            top, study = (keys, {}) if "tracking" in keys else ({}, keys)
            keys = {**top, "studies": {"s": {"data": data, **study}}}
        configs.append(keys)
    for keys in configs:
        jsonschema.validate(keys, read_json(ROOT / "docs/config.schema.json"))
        assert all(expand(*study) for study in validate(Config, keys).studies.items())


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page, link)


def test_the_limits_are_documented():
    page = (ROOT / "docs/data.md").read_text()
    listed = re.findall(r"\| ([\d,]+) \|\n", page.partition("## Limits")[2])
    assert listed == [f"{value:,}" for name, value in vars(limits).items() if name.isupper()]


@pytest.mark.slow
def test_the_readmes_commands_for_your_own_table(tmp_path):
    frame = frame_of(*blobs(120, 2, distance=0.5)).rename(columns={"y": "Churn"})
    frame.to_csv(tmp_path / "churn.csv", index=False)
    frame.drop(columns="Churn").to_csv(tmp_path / "new.csv", index=False)
    [script] = [text for text in blocks(PAGES[0], "sh") if "layerlab init" in text]
    environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
    run(["bash", "-ec", script], tmp_path, env=environment)
    assert len((tmp_path / "predictions.csv").read_text().splitlines()) == 121
    for page in ("results", "predicting"):
        [code] = blocks(ROOT / f"docs/{page}.md", "python")
        assert "predicted" in run([BIN / "python", "-c", code], tmp_path)


def worked(name, folder):
    """The verdict, the predictions and the rows that they are for."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    [script] = blocks(ROOT / f"docs/examples/{name}.md", "sh")
    run(["bash", "-ec", script], folder, env={**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"})
    rows, output = (pd.read_csv(folder / file) for file in re.findall(r"\S+\.csv", script))
    return read_json(folder / f"results/{name}/verdict.json"), output.merge(rows, validate="1:1")


@pytest.mark.slow
def test_churn_with_costs(tmp_path):
    _, offers = worked("churn", tmp_path)
    assert (
        len(offers) == 50
        and ((offers.predicted == "yes") == (offers.probability_yes > 1 / 6)).all()
    )
    callers = offers[offers.reason_1.str.startswith("support_calls") & (offers.support_calls > 2)]
    assert len(callers) and (callers.effect_1 > 0).all()
    assert "What each threshold would do" in (tmp_path / "results/report.html").read_text()


@pytest.mark.slow
def test_prices_with_intervals(tmp_path):
    verdict, valued = worked("prices", tmp_path)
    assert len(valued) == 20 and 0.86 < verdict["test"]["winner"]["coverage"] < 0.94
    share = ((valued.high - valued.low) / valued.predicted).groupby(valued.built < 1950).mean()
    assert share[True] > 1.3 * share[False]


@pytest.mark.slow
def test_demand_over_time(tmp_path):
    _, stock = worked("demand", tmp_path)
    by_weekend = stock.predicted.groupby(pd.to_datetime(stock.date).dt.day_of_week > 4).mean()
    assert len(stock) == 14 and by_weekend[True] > 1.2 * by_weekend[False]
    assert ((stock.low < stock.predicted) & (stock.predicted < stock.high)).all()
