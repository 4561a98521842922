"""The jobs that export. Each imports its own code, so that a Snakefile is quick."""

from pathlib import Path

from layerlab.config.networks import Network
from layerlab.config.schema import BuiltIn, Config
from layerlab.config.table import Data, Reading
from layerlab.files import write_bytes


def refit(
    table: Path,
    splits: Path,
    runs: Path,
    network: Network,
    reading: Reading,
    graph: Path,
    description: Path,
    threads: int,
    keras: list[Path],
    facts: list[Path],
) -> None:
    """A winner's member has no file under `keras` or `facts`, and averages more networks."""
    from layerlab.data.splits import Splits
    from layerlab.data.table import Table
    from layerlab.export.network import enlarged, final_model
    from layerlab.models.runs import ModelRuns
    from layerlab.models.training.compile_cache import set_up

    set_up(threads)
    own, units, folds = Table.load(table), Splits.load(splits).units, ModelRuns.load(runs)
    network = network if keras else enlarged(network, folds)
    final = final_model(network, reading, own, units, folds, threads)
    final.save(graph, description)
    for file, told in zip(keras, facts, strict=True):
        final.save_keras(file)
        final.facts(own).save(told)


def baseline_member(
    table: Path,
    splits: Path,
    runs: Path,
    name: BuiltIn,
    reading: Reading,
    graph: Path,
    description: Path,
) -> None:
    from layerlab.data.splits import Splits
    from layerlab.data.table import Table
    from layerlab.export.baseline import final_baseline
    from layerlab.models.runs import ModelRuns

    units = Splits.load(splits).units
    content, facts = final_baseline(name, reading, Table.load(table), units, ModelRuns.load(runs))
    write_bytes(graph, content)
    facts.save(description)


def finish(
    table: Path,
    splits: Path,
    answer: Path,
    runs: list[Path],
    graphs: list[Path],
    descriptions: list[Path],
    keras: list[Path],
    names: list[str],
    role: str,
    costs: dict[str, float],
    archive: Path,
    facts: Path,
) -> None:
    """The lists have a file for each of `names`, but `keras` only for a network on its own."""
    from layerlab.evaluation.findings import Verdict
    from layerlab.evaluation.study_runs import StudyRuns
    from layerlab.export.product import Trained, make_product

    members = {
        name: Trained(graph, description, *keras)
        for name, graph, description in zip(names, graphs, descriptions, strict=True)
    }
    study = StudyRuns.of(table, splits, names, runs)
    make_product(study, members, Verdict.load(answer), role, costs, archive).save(facts)


def install(archive: Path, facts: Path, folder: Path) -> str | None:
    """Returns a warning if a network failed."""
    from layerlab.export import folder as installing
    from layerlab.files import read_json

    return installing.install(archive, read_json(facts)["failed"], folder)


def read_test(table: Path, source: Path, expected: str, data: Data, rows: Path) -> None:
    """`expected` is the checksum that the output is named for."""
    from layerlab.data.table import Table
    from layerlab.errors import LayerlabError
    from layerlab.export.testing import read_values
    from layerlab.files import checksum, write_arrays

    values = read_values(Table.load(table), data, source)
    if checksum(source) != expected:
        raise LayerlabError(f"{source} changed after this run began. Run again.")
    write_arrays(rows, None, {"values": values})


def score_test(table: Path, rows: Path, answer: Path, archives: list[Path], tested: Path) -> None:
    """`archives` hold the recommended network and the winner."""
    from layerlab.data.table import Table
    from layerlab.evaluation.findings import Tested, Verdict
    from layerlab.export import testing
    from layerlab.export.folder import unpacked, works
    from layerlab.files import read_arrays
    from layerlab.predict.model import Model

    own, values, scores = Table.load(table), read_arrays(rows)["values"], {}
    for role, archive in zip(("model", "winner"), archives, strict=True):
        with unpacked(archive) as folder:
            scores[role] = testing.scores(Model(folder, 1), own, values) if works(folder) else {}
    found = Tested(rows=len(values), copies=testing.copies(own, values), **scores)
    Verdict.load(answer).model_copy(update={"test": found}).save(tested)


def track(
    tables: list[Path],
    verdicts: list[Path],
    histories: list[Path],
    config: Config,
    model_keys: list[list[str]],
) -> None:
    """Each list has an item per study. `model_keys` are the digests of its networks, in order."""
    from layerlab.config.networks import resolved
    from layerlab.data.jobs import TableFacts
    from layerlab.evaluation.findings import Verdict
    from layerlab.export.tracking import send

    assert config.tracking
    for name, table, verdict, history, own in zip(
        config.studies, tables, verdicts, histories, model_keys, strict=True
    ):
        found, read = Verdict.load(verdict), TableFacts.load(table).digest
        runs = {one.model: read + key for one, key in zip(found.networks, own, strict=True)}
        send(config.tracking, name, resolved(name, config.studies[name]), found, history, runs)
