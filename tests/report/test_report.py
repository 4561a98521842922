"""The default config's results, and the page in a browser."""

import re
import shutil
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from studies import SNAKEMAKE, Project, blobs, frame_of, run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report")]

# Epochs, and training, validation and test loss, as logged by Keisuke Sato
# (github.com/ksk0629/comparison_of_dnn, MIT licence).
IRIS_ARTICLE = {
    "4": (565, 0.1658, 0.136, 0.157),
    "8": (542, 0.0856, 0.0222, 0.0392),
    "16": (346, 0.086, 0.033, 0.0426),
    "32": (312, 0.0901, 0.0237, 0.0473),
    "16-9": (171, 0.1037, 0.0179, 0.0689),
    "14-9-4": (217, 0.1225, 0.0504, 0.1152),
    "12-8-6-4": (119, 0.0894, 0.0166, 0.0752),
    "10-8-6-4-4": (72, 0.1376, 0.0429, 0.1192),
    "10-6-6-6-4-4": (131, 0.091, 0.0232, 0.0467),
    "8-6-6-6-4-4-4": (6, 1.0988, 1.0986, 1.0986),
    "8-6-6-4-4-4-4-4": (6, 1.0988, 1.0986, 1.0986),
}
AWKWARD = ["<script>alert(1)</script>", "$x^$", "=1+1", "花びらの長さ"]


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("default"))
    run([*SNAKEMAKE, "--cores", "4"], project.folder)
    return project


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder, (x, y) = tmp_path_factory.mktemp("awkward"), blobs(classes=4, distance=2)
    frame = frame_of(x, np.array(AWKWARD)[y])
    frame.set_axis([*AWKWARD, "{{ y }}"], axis=1).to_csv(folder / "t.csv", index=False)
    study = {
        "title": AWKWARD[0],
        "data": {"source": "t.csv", "target": "{{ y }}"},
        "training": {"epochs": 20, "watch_test": True},
        "networks": [{"layers": [4 + i], "name": name} for i, name in enumerate(AWKWARD)]
        + [
            {
                "layers": [3],
                "name": "../up",
                "training": {"optimizer": "sgd", "learning_rate": 1e30},
            }
        ],
    }
    return Project(folder, {"studies": {"s": study}}).run()


def test_the_iris_article_replays(default):
    runs = default.runs("iris_article").droplevel("replicate").loc[list(IRIS_ARTICLE)]
    ours = runs[["epochs", "train_loss", "validation_loss", "test_loss"]]
    np.testing.assert_allclose(ours, list(IRIS_ARTICLE.values()), atol=0.001, rtol=0)
    assert list(runs.cause.fillna("")) == [""] * 9 + ["dead layer"] * 2
    assert "row 72 (6.3, 2.5, 4.9, 1.5): it is wrong in 8 of the 9 networks" in default.report
    assert default.json("iris_article/verdict.json")["evidence"] == "single split"


def test_the_tables_agree_with_each_other(default):
    folder, runs = default.results / "diabetes", default.runs("diabetes")
    lines = pd.read_parquet(folder / "predictions.parquet")
    errors = ((lines.actual - lines.predicted) ** 2).groupby([lines.model, lines.replicate]).mean()
    np.testing.assert_allclose(errors, runs.test_loss)
    summary = pd.read_csv(folder / "summary.csv", dtype={"model": str}).set_index("model")
    np.testing.assert_allclose(
        summary.test_loss.sort_index(), runs.test_loss.groupby("model").mean()
    )
    epochs = pd.read_parquet(folder / "history.parquet").groupby(["model", "replicate"]).epoch.max()
    np.testing.assert_array_equal(epochs, runs.epochs.dropna())
    assert summary.parameters["8-8-8"] == 11 * 8 + 9 * 8 + 9 * 8 + 9
    assert summary.test_r2["linear"] > 0.45 and summary.test_r2["boosting"] > 0.35
    assert len(default.report.encode()) < 5e6


def test_snakemakes_own_report(default):
    run([*SNAKEMAKE, "--report", "snakemake.html"], default.folder)
    assert "summary.csv" in (default.folder / "snakemake.html").read_text()


@pytest.mark.parametrize("name", ["default", "awkward"])
def test_the_page_in_a_browser(name, request):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    url, problems = (request.getfixturevalue(name).results / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda r: r.url.startswith((url, "data:")) or problems.append(r.url))
        page.goto(url)

        table = page.locator("#study-1-models table")
        for reverse in (False, True):
            table.get_by_role("button", name="Parameters").click()
            cells = table.locator("tbody td:nth-child(3)").all_inner_texts()
            sizes = [int(cell.replace(",", "")) for cell in cells if cell != "–"]
            assert len(sizes) > 4 and sizes == sorted(sizes, reverse=reverse)

        section = page.locator("#study-1-networks details").first
        assert not section.locator("img").first.is_visible()
        section.locator("summary").click()
        assert section.locator("img").first.is_visible()
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.evaluate("[...document.images].every(one => one.alt && one.naturalWidth)")
        assert page.locator("script").count() == 1
        assert name == "default" or all(text in page.inner_text("body") for text in AWKWARD)
    assert problems == []


def test_users_text_stays_text(awkward):
    folder = awkward.results / "s"
    for name in ("confusion", "inputs"):
        texts = set(ElementTree.parse(folder / f"figures/{name}.svg").getroot().itertext())
        assert set(AWKWARD[1:]) <= texts
    assert "<script>" not in unquote("".join(re.findall(r'src="([^"]*)"', awkward.report)))
    for path in folder.glob("*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack().dropna()
        assert "'=1+1" in set(cells) and not cells.str.startswith("=").any()
    assert len(list(folder.glob("figures/networks/*_loss.svg"))) == 5


def test_failed_replicates_count_and_never_win(awkward):
    assert not re.search(r"told apart from[^.]*\.\./up", awkward.report)
    runs, verdict = awkward.runs("s").loc["../up"], awkward.json("s/verdict.json")
    assert "ok" not in set(runs.status) and (runs.test_loss > 1.3).all()
    assert verdict["models"]["../up"]["test_loss"] == pytest.approx(runs.test_loss.mean())
    assert "../up" not in (verdict["best"], verdict["recommended"])
