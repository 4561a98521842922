"""The jobs of workflow/rules/evaluate.smk. Each imports its own code, so that a Snakefile is quick.

`runs` holds a file for each of `names`.
"""

from pathlib import Path

from layerlab.config.networks import Network
from layerlab.config.schema import Reference, Study, Verdict
from layerlab.evaluation.rounds import Round
from layerlab.files import replacing


def evaluate(
    table: Path, splits: Path, runs: list[Path], names: list[str], scores: Path, csv: Path
) -> None:
    """`scores` is runs.csv in a form that keeps types and names exactly."""
    from layerlab.evaluation import tables
    from layerlab.evaluation.study_runs import StudyRuns
    from layerlab.spreadsheet import write_csv

    lines = tables.scores(StudyRuns.of(table, splits, names, runs))
    with replacing(scores) as scratch:
        lines.to_parquet(scratch)
    write_csv(csv, lines.drop(columns="train_error"))


def collect(
    table: Path,
    splits: Path,
    runs: list[Path],
    names: list[str],
    costs: dict[str, float],
    history: Path,
    predictions: Path,
) -> None:
    from pyarrow import parquet

    from layerlab.data.task import class_costs
    from layerlab.evaluation import tables
    from layerlab.evaluation.study_runs import StudyRuns

    study = StudyRuns.of(table, splits, names, runs)
    with replacing(history) as scratch:
        parquet.write_table(tables.history(study), scratch)
    models = tables.predictions(study, class_costs(costs, study.table.classes))
    first = next(models)
    with (
        replacing(predictions) as scratch,
        parquet.ParquetWriter(scratch, first.schema, use_dictionary=first.column_names[:5]) as file,
    ):
        file.write_table(first)
        for model in models:
            file.write_table(model)


def search(
    table: Path,
    dimensions: Path,
    splits: Path,
    runs: list[Path],
    names: list[str],
    last: Round,
    ways: list[Network],
    study: Study,
    contends: bool,
    following: Path,
) -> str:
    """Returns a line of progress."""
    from layerlab.data.dimensions import Dimensions
    from layerlab.data.splits import Splits
    from layerlab.evaluation.search import next_round, progress
    from layerlab.evaluation.study_runs import StudyRuns

    repeats = 1 if study.searches_once else Splits.load(splits).repeats
    trained, size = StudyRuns.of(table, splits, names, runs), Dimensions.load(dimensions)
    found = next_round(trained, last, ways, size, study.verdict, study.effort, repeats, contends)
    found.save(following)
    return progress(last, found)


def judge(
    table: Path,
    splits: Path,
    runs: list[Path],
    scores: Path,
    names: list[str],
    settings: Verdict,
    references: list[Reference],
    networks: list[Network],
    search: Round | None,
    own: list[str],
    verdict: Path,
    summary: Path,
) -> None:
    """`own` are the user's estimators."""
    import pandas as pd

    from layerlab.evaluation.study_runs import StudyRuns
    from layerlab.evaluation.verdict import make_verdict, summary_table
    from layerlab.evaluation.winner import winner
    from layerlab.spreadsheet import write_csv

    study = StudyRuns.of(table, splits, names, runs)
    found = make_verdict(study, pd.read_parquet(scores), settings, references, networks, search)
    found = found.model_copy(update={"winner": winner(study, found, own)})
    found.save(verdict)
    write_csv(summary, summary_table(found))


def conclude(
    table: Path, splits: Path, verdict: Path, runs: list[Path], fewer: list[Path], answer: Path
) -> None:
    """`runs` and `fewer` are of the recommended network and the best baseline, or of none."""
    from layerlab.evaluation import findings
    from layerlab.evaluation.learning import with_learning
    from layerlab.evaluation.study_runs import StudyRuns
    from layerlab.models.runs import ModelRuns

    found = findings.Verdict.load(verdict)
    if names := [found.recommended, str(found.best_baseline)][: len(runs)]:
        thinned = dict(zip(names, map(ModelRuns.load, fewer), strict=True))
        found = with_learning(found, StudyRuns.of(table, splits, names, runs), thinned)
    found.save(answer)


def rank_rows(table: Path, splits: Path, runs: list[Path], csv: Path, details: Path) -> None:
    from layerlab.evaluation.hard_rows import hard_rows
    from layerlab.evaluation.study_runs import StudyRuns
    from layerlab.spreadsheet import write_csv

    lines, shown = hard_rows(StudyRuns.of(table, splits, [*map(str, range(len(runs)))], runs))
    write_csv(csv, lines)
    shown.save(details)
