"""The jobs that export. Each imports its own code, so that a Snakefile is quick."""

from pathlib import Path

from layerlab.config.networks import Network
from layerlab.config.schema import Config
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

    model, described, final = final_model(
        network,
        reading,
        Table.load(table),
        Splits.load(splits).units,
        ModelRuns.load(runs),
        threads,
    )
    with replacing(weights) as scratch:
        model.save(scratch)
    described.save(description)
    final.save(facts)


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
