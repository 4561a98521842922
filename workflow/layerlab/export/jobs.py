"""The jobs that export. Each imports its own code, so that a Snakefile is quick."""

from pathlib import Path

from layerlab.config.networks import Network
from layerlab.config.schema import BuiltIn, Config
from layerlab.config.table import Reading
from layerlab.files import replacing


def refit(
    table: Path,
    splits: Path,
    runs: Path,
    network: Network,
    reading: Reading,
    weights: Path,
    description: Path,
    facts: Path,
    threads: int,
) -> None:
    from layerlab.data.splits import Splits
    from layerlab.data.table import Table
    from layerlab.export.network import final_model
    from layerlab.models.runs import ModelRuns

    own, units = Table.load(table), Splits.load(splits).units
    final = final_model(network, reading, own, units, ModelRuns.load(runs), threads)
    final.save(weights, description)
    final.facts(own).save(facts)


def network_member(
    table: Path,
    splits: Path,
    runs: Path,
    network: Network,
    reading: Reading,
    weights: Path,
    description: Path,
    threads: int,
) -> None:
    from layerlab.data.splits import Splits
    from layerlab.data.table import Table
    from layerlab.export.network import enlarged, final_model
    from layerlab.models.runs import ModelRuns

    folds, units = ModelRuns.load(runs), Splits.load(splits).units
    final = final_model(enlarged(network, folds), reading, Table.load(table), units, folds, threads)
    final.save(weights, description)


def baseline_member(
    table: Path,
    splits: Path,
    runs: Path,
    name: BuiltIn,
    reading: Reading,
    weights: Path,
    description: Path,
) -> None:
    from layerlab.data.splits import Splits
    from layerlab.data.table import Table
    from layerlab.export.baseline import final_baseline
    from layerlab.models.runs import ModelRuns

    units = Splits.load(splits).units
    model, facts = final_baseline(name, reading, Table.load(table), units, ModelRuns.load(runs))
    with replacing(weights) as scratch:
        model.save(scratch)
    facts.save(description)


def install_winner(
    weights: list[Path], descriptions: list[Path], verdict: Path, folder: Path
) -> str | None:
    """Each list has a file for each member. Returns a warning if a network failed."""
    from layerlab.evaluation.findings import Verdict
    from layerlab.export.folder import install_mixture

    winner = Verdict.load(verdict).winner
    assert winner
    return install_mixture(winner, weights, descriptions, folder)


def install_model(weights: Path, description: Path, verdict: Path, files: list[Path]) -> str | None:
    """`files` are model.keras and model.json. Returns a warning if the network failed."""
    from layerlab.evaluation.findings import Verdict
    from layerlab.export.folder import install

    return install(weights, description, Verdict.load(verdict).recommended, *files)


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
