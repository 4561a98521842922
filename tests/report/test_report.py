"""The default config's results, and the page in a browser."""

import re
import shutil
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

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
SHORTER = [
    "--config",
    "studies={digits: {effort: quick, training: {epochs: 15}, baselines: [constant, linear]}, "
    "diabetes: {split: {repeats: 1}}}",
]
AWKWARD = ["<script>alert(1)</script>", "$x^$", "=1+1", "花びらの長さ"]


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("default"))
    run([*SNAKEMAKE, "--cores", "1", *SHORTER], project.folder)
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
        "split": {"repeats": 1},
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
    run([*SNAKEMAKE, "--report", "snakemake.html", *SHORTER], default.folder)
    assert "summary.csv" in (default.folder / "snakemake.html").read_text()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a project's report. Any message, dialog or request on the way fails the test."""
    problems, pages = [], []

    def opened(project, width=1280, **options):
        url = (project.results / "report.html").as_uri()
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda r: r.url.startswith((url, "data:")) or problems.append(r.url))
        page.goto(url)
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert problems == []


def brightness(page):
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    return np.mean([*map(int, re.findall(r"\d+", colour))])


@pytest.mark.parametrize("how", ["pointer", "keyboard"])
@pytest.mark.parametrize(
    ("width", "theme"), [(1280, "light"), (1280, "dark"), (390, "light"), (390, "dark")]
)
def test_the_controls(default, visit, width, theme, how):
    page = visit(
        default, width, color_scheme=theme, permissions=["clipboard-read", "clipboard-write"]
    )
    study = page.locator("#study-1")

    def use(control, key="Enter"):
        control.click() if how == "pointer" else control.press(key)

    assert (brightness(page) < 50) == (theme == "dark")
    use(study.get_by_role("button", name="theme"))
    assert (brightness(page) < 50) == (theme == "light")
    use(study.get_by_role("button", name="theme"))
    use(study.get_by_role("button", name="Copy").first)
    expect(study.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith(
        "layerlab predict results/digits "
    )

    panel, table = study.locator(".panels > details:visible"), study.locator("table.sortable").first
    use(study.locator(".landscape a").first)
    expect(panel).to_contain_text("One hidden layer of 4 units")
    use(table.get_by_role("link", name="64-64", exact=True))
    expect(panel).to_contain_text("Two hidden layers of 64 units")
    expect(panel.locator("svg.plot").first).to_be_in_viewport()
    use(table.get_by_role("button", name="Shortfall", exact=True))
    gaps = table.locator("tbody td:nth-child(5)").all_inner_texts()
    gaps = [float(gap.strip("%").replace("−", "-").replace(",", "")) for gap in gaps]
    assert 0 in gaps and gaps == sorted(gaps)
    use(table.get_by_role("button", name="Shortfall", exact=True))
    expect(table.locator("tbody th").first).to_contain_text("constant")
    table.evaluate("table => table.parentNode.scrollLeft = 999")
    assert table.locator("tbody th").first.bounding_box()["x"] >= 0

    use(study.get_by_role("link", name="Errors"))
    expect(study.locator(".contents")).to_be_in_viewport()
    hard, rows = (
        pd.read_csv(default.results / "digits/hard_rows.csv"),
        study.locator(".rows tbody:visible"),
    )
    expect(rows).to_have_count(len(hard))
    (true, taken), count = next(hard.value_counts(["actual", "taken_for"]).items())
    use(study.get_by_role("button", name=f"{count} of class {true} taken for {taken}"))
    expect(rows).to_have_count(count)
    use(rows.first.get_by_role("checkbox"), "Space")
    expect(rows.first.locator("tr:visible")).to_have_count(4)
    study.locator("select[name=taken]").select_option("")
    expect(rows).to_have_count(sum(hard.actual == true))
    use(study.get_by_role("button", name="Show all"))
    expect(study.locator("output")).to_contain_text(f"{len(hard)} of {len(hard)}")


def test_each_dot_chooses_its_own_network_and_print_has_no_controls(default, visit):
    page = visit(default, 1280)
    for dot in page.locator("#study-3 .landscape a").all():
        dot.locator(".halo").click(force=True)
        expect(page.locator(dot.get_attribute("href"))).to_be_visible()
    page.emulate_media(media="print")
    expect(page.locator(".contents:visible")).to_have_count(0)


def test_the_answer_fits_one_screen_and_a_folded_study_five(default, visit):
    page = visit(default)
    for part in (*page.locator("#study-1 .big").all(), page.locator(".command").first):
        expect(part).to_be_in_viewport(ratio=1)
    assert all(study.bounding_box()["height"] < 5 * 800 for study in page.locator("article").all())
    expect(page.locator("#study-1-data")).to_be_hidden()
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate("document.getElementById('study-1-data').checkVisibility()")
    assert brightness(page) > 250


def test_the_page_reads_without_its_script(default, visit):
    page = visit(default, java_script_enabled=False)
    page.locator("#study-1 summary", has_text="One hidden layer of 4 units").click()
    expect(page.locator("#study-1-network-1 svg.plot").first).to_be_visible()
    page.locator("#study-1 summary", has_text="Misclassified rows").click()
    page.locator("#study-1 .rows input").first.check()
    expect(page.locator("#study-1 .near").first).to_be_visible()


@pytest.mark.parametrize("name", ["default", "awkward"])
def test_the_unfolded_page_fits_a_phone(name, request, visit):
    page = visit(request.getfixturevalue(name), 390)
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.images].every(one => one.alt && one.naturalWidth)")
    assert page.locator("script").count() == 1
    text = page.inner_text("body")
    assert name == "default" or all(own in text for own in AWKWARD)
    assert not re.search(r"\d(,\d{3}){3}|\bnan\b|\bNone\b", text)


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
