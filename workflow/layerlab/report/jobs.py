"""The jobs that draw and report. Each imports its own code, so that a Snakefile is quick."""

from pathlib import Path

from layerlab.config.schema import Study
from layerlab.files import read_json, write_text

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
    from layerlab.evaluation.findings import HardRows
    from layerlab.evaluation.study_runs import StudyRuns
    from layerlab.report.figures.answer import error_figures
    from layerlab.report.figures.canvas import write_bundle

    write_bundle(figures, error_figures(StudyRuns(table, splits, {"": runs}), HardRows.load(hard)))


def plot_model(final: Path, figures: Path) -> None:
    from layerlab.export.facts import FinalNetwork
    from layerlab.report.figures.answer import model_figures
    from layerlab.report.figures.canvas import write_bundle

    write_bundle(figures, model_figures(FinalNetwork.load(final)))


def plot_gradients(comparison: Path, figures: Path) -> None:
    from layerlab.models.gradients.facts import GradientComparison
    from layerlab.report.figures.answer import gradient_figures
    from layerlab.report.figures.canvas import write_bundle

    write_bundle(figures, gradient_figures(GradientComparison.load(comparison)))


def gather(
    dataset: Path,
    verdict: Path,
    hard: Path,
    final: Path,
    members: list[Path],
    gradients: list[Path],
    figures: list[Path],
    network_figures: list[Path],
    name: str,
    study: Study,
    facts: Path,
) -> None:
    """`gradients` holds one file or none, and `network_figures` one for each network.
    `members` describe the winner's."""
    from layerlab.config.networks import resolved
    from layerlab.evaluation.findings import Verdict
    from layerlab.report.facts import StudyFacts

    found = Verdict.load(verdict)
    assert found.winner
    own = (read_json(member)["network"]["status"] for member in members)
    statuses = zip(found.winner.members, own, strict=True)
    networks = [network.model for network in found.networks]
    StudyFacts(
        name=name,
        config=resolved(name, study),
        dataset=read_json(dataset),
        verdict=found,
        hard=read_json(hard),
        final=read_json(final),
        failed_members=[name for name, status in statuses if status != "ok"],
        gradients=read_json(gradients[0]) if gradients else None,
        figures={key: svg for bundle in figures for key, svg in read_json(bundle).items()},
        network_figures=dict(zip(networks, map(read_json, network_figures), strict=True)),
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
