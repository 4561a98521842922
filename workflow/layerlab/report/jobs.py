"""The jobs that draw and report. Each imports its own code, so that a Snakefile is quick."""

from pathlib import Path

from layerlab.config.schema import Study
from layerlab.files import read_json, write_json, write_text

OUTDATED = (
    '<p class="warning" role="alert"><b>This report is out of date.</b> A later run has replaced '
    "some of the results beside it. Run the whole pipeline again for a report on those.</p>"
)


def plot_data(table: Path, figures: Path) -> None:
    from layerlab.data.table import Table
    from layerlab.report.figures.canvas import write_bundle
    from layerlab.report.figures.data import data_figures

    write_bundle(figures, data_figures(Table.load(table)))


def plot_network(table: Path, splits: Path, runs: Path, figures: Path) -> None:
    from layerlab.evaluation.study_runs import StudyRuns
    from layerlab.report.figures.canvas import write_bundle
    from layerlab.report.figures.network import network_figures

    write_bundle(figures, network_figures(StudyRuns(table, splits, {"": runs})))


def plot_comparison(dimensions: Path, verdict: Path, figures: Path) -> None:
    from layerlab.data.dimensions import Dimensions
    from layerlab.evaluation.findings import Verdict
    from layerlab.report.figures.canvas import write_bundle
    from layerlab.report.figures.comparison import comparison_figures

    task = Dimensions.load(dimensions).task
    write_bundle(figures, comparison_figures(Verdict.load(verdict), task))


def plot_learning(dimensions: Path, verdict: Path, figures: Path) -> None:
    from layerlab.data.dimensions import Dimensions
    from layerlab.evaluation.findings import Verdict
    from layerlab.report.figures.canvas import write_bundle
    from layerlab.report.figures.curves import learning_figures

    task = Dimensions.load(dimensions).task
    write_bundle(figures, learning_figures(Verdict.load(verdict), task))


def plot_errors(table: Path, splits: Path, runs: Path, hard: Path, figures: Path) -> None:
    """`runs` are the recommended network's."""
    from layerlab.evaluation.misses import HardRows
    from layerlab.evaluation.study_runs import StudyRuns
    from layerlab.report.figures.answer import error_figures
    from layerlab.report.figures.canvas import write_bundle

    write_bundle(figures, error_figures(StudyRuns(table, splits, {"": runs}), HardRows.load(hard)))


def plot_model(final: Path, figures: Path) -> None:
    from layerlab.export.facts import FinalNetwork
    from layerlab.report.figures.answer import model_figures
    from layerlab.report.figures.canvas import write_bundle

    write_bundle(figures, model_figures(FinalNetwork.load(final)))


def plot_winner(product: Path, figures: Path) -> None:
    from layerlab.export.facts import Product
    from layerlab.report.figures.canvas import write_bundle
    from layerlab.report.figures.winner import winner_figures

    write_bundle(figures, winner_figures(Product.load(product)))


def plot_sketches(table: Path, splits: Path, runs: list[Path], sketches: Path) -> None:
    from layerlab.evaluation.study_runs import StudyRuns
    from layerlab.report.sketches import sketch

    study = StudyRuns.of(table, splits, [*map(str, range(len(runs)))], runs)
    write_json(sketches, [sketch(study, own).model_dump() for _, own in study])


def plot_gradients(comparison: Path, figures: Path) -> None:
    from layerlab.models.gradients.facts import GradientComparison
    from layerlab.report.figures.answer import gradient_figures
    from layerlab.report.figures.canvas import write_bundle

    write_bundle(figures, gradient_figures(GradientComparison.load(comparison)))


def tabulate(dimensions: Path, verdict: Path, markdown: Path, latex: Path) -> None:
    from layerlab.data.dimensions import Dimensions
    from layerlab.evaluation.findings import Verdict
    from layerlab.report import tables

    rows = tables.model_rows(Verdict.load(verdict), Dimensions.load(dimensions).task)
    write_text(markdown, tables.markdown(rows))
    write_text(latex, tables.latex(rows))


def gather(
    dataset: Path,
    verdict: Path,
    hard: Path,
    final: Path,
    products: list[Path],
    gradients: list[Path],
    sketches: Path,
    figures: list[Path],
    winner: Path,
    network_figures: list[Path],
    drawn: list[str],
    name: str,
    study: Study,
    facts: Path,
) -> None:
    """`products` are the recommended network's and the winner's. `gradients` holds one file or
    none, and `network_figures` one for each network that is `drawn`."""
    from layerlab.config.networks import resolved
    from layerlab.data.dataset import Dataset
    from layerlab.evaluation.findings import Verdict
    from layerlab.report.advice import advice
    from layerlab.report.facts import StudyFacts

    found, table = Verdict.load(verdict), Dataset.load(dataset)
    networks = [network.model for network in found.networks]
    StudyFacts(
        name=name,
        config=resolved(name, study),
        dataset=table,
        verdict=found,
        advice=advice(study, table, found),
        hard=read_json(hard),
        final=read_json(final),
        model=read_json(products[0]),
        winner=read_json(products[1]),
        gradients=read_json(gradients[0]) if gradients else None,
        sketches=dict(zip(networks, read_json(sketches), strict=True)),
        figures={
            key: one for bundle in [*figures, winner] for key, one in read_json(bundle).items()
        },
        network_figures=dict(zip(drawn, map(read_json, network_figures), strict=True)),
    ).save(facts)


def unpack_figures(facts: Path, folder: Path) -> None:
    from layerlab.report.facts import StudyFacts
    from layerlab.report.folder import write_folder

    write_folder(StudyFacts.load(facts), folder)


def report(studies: list[Path], templates: list[Path], title: str, html: Path) -> None:
    from layerlab.report.facts import StudyFacts
    from layerlab.report.page import page

    folder = min(templates, key=lambda path: len(path.parts)).parent
    write_text(html, page(title, [*map(StudyFacts.load, studies)], folder))


def mark_outdated(html: Path) -> bool:
    """Make a report say that a later run has changed the files beside it, if it does not yet."""
    if html.exists() and OUTDATED not in (text := html.read_text(encoding="utf-8")):
        write_text(html, text.replace("<body>", f"<body>{OUTDATED}", 1))
        return True
    return False
