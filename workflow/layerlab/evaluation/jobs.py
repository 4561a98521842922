"""The jobs of workflow/rules/evaluate.smk. Each imports its own code, so that a Snakefile is quick.

`runs` holds a file for each of `names`.
"""

from pathlib import Path

from layerlab.config.schema import Reference, Verdict
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.files import replacing


def evaluate(
    table: Path, splits: Path, runs: list[Path], names: list[str], scores: Path, csv: Path
) -> None:
    """`scores` is runs.csv in a form that keeps types and names exactly."""
    from layerlab.evaluation import tables
    from layerlab.spreadsheet import write_csv

    lines = tables.scores(StudyRuns.of(table, splits, names, runs))
    with replacing(scores) as scratch:
        lines.to_parquet(scratch)
    write_csv(csv, lines.drop(columns="train_error"))


def collect(
    table: Path, splits: Path, runs: list[Path], names: list[str], history: Path, predictions: Path
) -> None:
    from pyarrow import parquet

    from layerlab.evaluation import tables

    study = StudyRuns.of(table, splits, names, runs)
    with replacing(history) as scratch:
        parquet.write_table(tables.history(study), scratch)
    models = tables.predictions(study)
    first = next(models)
    with (
        replacing(predictions) as scratch,
        parquet.ParquetWriter(scratch, first.schema, use_dictionary=first.column_names[:5]) as file,
    ):
        file.write_table(first)
        for model in models:
            file.write_table(model)


def judge(
    table: Path,
    splits: Path,
    runs: list[Path],
    scores: Path,
    names: list[str],
    settings: Verdict,
    references: list[Reference],
    verdict: Path,
    summary: Path,
) -> None:
    import pandas as pd

    from layerlab.evaluation.verdict import make_verdict, summary_table
    from layerlab.spreadsheet import write_csv

    study = StudyRuns.of(table, splits, names, runs)
    found = make_verdict(study, pd.read_parquet(scores), settings, references)
    found.save(verdict)
    write_csv(summary, summary_table(found))


def rank_rows(table: Path, splits: Path, runs: list[Path], csv: Path, details: Path) -> None:
    from layerlab.evaluation.hard_rows import hard_rows
    from layerlab.spreadsheet import write_csv

    lines, shown = hard_rows(StudyRuns.of(table, splits, [*map(str, range(len(runs)))], runs))
    write_csv(csv, lines)
    shown.save(details)
