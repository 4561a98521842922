"""The answer, and summary.csv. The report's templates put it into words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from layerlab.config import schema
from layerlab.config.networks import Network, layers_text
from layerlab.errors import LayerlabError, suggest
from layerlab.evaluation import failures
from layerlab.evaluation.curves import Reading, curves, point, step
from layerlab.evaluation.effects import effects, grid_edges
from layerlab.evaluation.findings import (
    BaselineSummary,
    BesideReference,
    Choice,
    Contest,
    Diagnosis,
    Evidence,
    Gap,
    NetworkSummary,
    Search,
    Thresholds,
    Verdict,
)
from layerlab.evaluation.patterns import confusion
from layerlab.evaluation.rounds import Round
from layerlab.evaluation.scoreboard import Scoreboard
from layerlab.evaluation.selection import (
    TOLERATED_FAILURES,
    Candidates,
    choose,
    corrected_estimate,
    margin_of,
    promise,
)
from layerlab.evaluation.statistics import ALPHA, Design, adjusted, possible
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.evaluation.sweeps import sweeps
from layerlab.models import metrics
from layerlab.models.runs import DEAD_LAYER, ModelRuns

MATRIX_CLASSES = 10  # with more, only the commonest confusions are kept
Summaries = dict[str, NetworkSummary | BaselineSummary]


def make_verdict(
    study: StudyRuns,
    scores: pd.DataFrame,
    settings: schema.Verdict,
    references: Sequence[schema.Reference] = (),
    configured: Sequence[Network] = (),
    search: Round | None = None,
) -> Verdict:
    """`scores` has a line per model and replicate, and `search` is the last round."""
    metric, task = settings.metric, study.table.task
    metrics.check(metric, task, f"test_{metric}" in scores.dropna(axis=1, how="all"))
    design = study.design
    models = _summaries(study, scores, design, metric)
    board = Scoreboard.of(study, study.predictions(), metric)
    errors = board.errors
    networks = {name: one for name, one in models.items() if isinstance(one, NetworkSummary)}
    # The answer on depth and width is about plain networks. A search lists its strong one last.
    everyone = list(networks)
    strong = networks.popitem()[0] if search and search.contender else None
    # Sorted, so that ties do not depend on the order of the config.
    names = sorted(name for name in networks if networks[name].replicates == len(design.split))
    failed = {name: one.failed / one.replicates for name, one in networks.items()}
    candidates = Candidates(
        names,
        np.array([networks[name].parameters for name in names]),
        np.array([failed[name] for name in names]),
    )
    best, recommended = (
        names[i] for i in choose(np.array([errors[name] for name in names]), candidates, design)
    )
    champion = strong if strong and board.mean(strong) < board.mean(recommended) else recommended
    behind_best, baselines = (
        {name: _against(name, everyone, network, board) for name in models if name not in everyone}
        for network in (best, champion)
    )
    gaps = _gaps(everyone, best, board) | behind_best
    for name, gap in gaps.items():
        fields = {f"gap_{key}": getattr(gap, key) for key in Gap.model_fields}
        models[name] = models[name].model_copy(update=fields)

    margin = margin_of(settings, errors[best])
    splits = len(errors[best])
    draws = corrected_estimate(study, candidates, metric, study.predicted)
    shapes = curves(networks, best, board)
    repeats = study.splits.repeats
    fresh = splits == len(design.split) and not design.by_time
    reading = Reading(board, margin, len(study.table.rows), splits // repeats * fresh)
    wins = all(contest.outcome == "network wins" for contest in baselines.values())
    verdict = Verdict(
        recommended=recommended,
        best=best,
        evidence=_evidence(recommended, best, len(names), gaps, margin, board),
        champion=champion,
        **dict(promise(study, draws, study.predicted(recommended))),
        network_needed=wins if baselines and splits > 1 else None,
        best_baseline=min(baselines, key=lambda name: baselines[name].mean, default=None),
        baselines=baselines,
        reliable=networks[recommended].failed <= TOLERATED_FAILURES * len(design.split),
        task=task.name,
        metric=metric,
        margin=margin,
        splits=splits,
        test_ratio=design.test_ratio,
        effects=[*reading.effects(shapes), *effects(networks, board)],
        curves=shapes,
        sweeps=[*sweeps(configured, failed, board)],
        edge=None if search else grid_edges(networks, best),
        remedies=failures.REMEDIES,
        thresholds=Thresholds(
            alpha=ALPHA,
            tolerated_failures=TOLERATED_FAILURES,
            dead_layer=DEAD_LAYER,
            matrix_classes=MATRIX_CLASSES,
        ),
        models=models,
        references=[line for reference in references for line in _beside(reference, scores)],
    )
    found: dict[str, object] = {"search": _search(search, networks, study)} if search else {}
    if strong:
        before, after = (point(name, [name], [best], board) for name in (best, strong))
        found["strong"] = step(before, after, board)
    return verdict.model_copy(update=found)


def summary_table(verdict: Verdict) -> pd.DataFrame:
    details = {
        *Diagnosis.model_fields,
        "settings",
        "activations",
        "chosen",
        "confusion",
        "train_error",
    }
    details -= {"cause", "flags"}
    table = pd.DataFrame(
        model.model_dump(exclude=details, exclude_unset=True) for model in verdict.models.values()
    )
    table["layers"] = table.layers.map(layers_text, na_action="ignore")
    table["flags"] = table["flags"].map("; ".join, na_action="ignore")
    leading = ["model", "kind", "layers", "parameters", "depth", "replicates", "failed"]
    columns = dict.fromkeys([*leading, *table.filter(regex="^test_"), *table])
    return table[list(columns)].astype({"depth": "Int64", "parameters": "Int64"})


def _search(last: Round, networks: dict[str, NetworkSummary], study: StudyRuns) -> Search:
    assert last.stopped
    further = {(width,) * depth for depth, width in last.shapes[last.opening :]}
    return Search(
        stopped=last.stopped,
        rounds=last.number,
        repeats=study.splits.repeats,
        added=[name for name, one in networks.items() if one.layers in further],
        dropped=[name for name, one in networks.items() if one.replicates < len(study.spans)],
        untried=[[width] * depth for depth, width in last.untried],
    )


def _summaries(study: StudyRuns, scores: pd.DataFrame, design: Design, metric: str) -> Summaries:
    by_model, standings = scores.groupby("model"), failures.standings(scores, design)
    models: Summaries = {}
    rows = {ranked: study.independent_rows(ranked) for ranked in ("loss", metric)}
    for name, runs in study:
        lines = by_model.get_group(name)
        fields = {"model": name, "replicates": len(lines), "failed": sum(lines.status != "ok")}
        fields |= lines.filter(regex="^test_").mean().to_dict()
        for ranked in rows:
            interval = design.interval(design.per_split(lines[f"test_{ranked}"].to_numpy()))
            low, high = possible(ranked, interval.mean, interval.low, interval.high, rows[ranked])
            fields |= {f"test_{ranked}_low": low, f"test_{ranked}_high": high}
        if not runs.network:
            models[name] = BaselineSummary.model_validate({"kind": "baseline", **fields})
            continue
        fields |= lines.filter(regex="^(epochs|train_|validation_)").mean().to_dict()
        fields |= dict(runs.network) | dict(failures.diagnosis(runs, standings[name]))
        fields |= {"depth": len(runs.network.layers), "confusion": _confusions(study, runs)}
        fields["chosen"] = [
            Choice(learning_rate=setting.rate, weight_decay=setting.decay, replicates=taken.sum())
            for setting, taken in runs.chosen
        ]
        models[name] = NetworkSummary.model_validate({"kind": "network", **fields})
    return models


def _confusions(study: StudyRuns, runs: ModelRuns) -> list[list[int]]:
    if not study.table.classes:
        return []
    counts = confusion(study.actual[: len(runs.predicted)], runs.predicted)
    cells = np.column_stack([np.argwhere(counts), counts[counts > 0]])
    cells = cells[np.argsort(-cells[:, 2], kind="stable")]
    if len(counts) > MATRIX_CLASSES:
        cells = cells[cells[:, 0] != cells[:, 1]][:8]
    return cells.tolist()


def _gaps(names: list[str], leader: str, board: Scoreboard) -> dict[str, Gap]:
    """Each other model's error minus the leader's."""
    others = [name for name in names if name != leader]
    return dict(zip(others, adjusted([board.gap(name, leader) for name in others]), strict=True))


def _against(baseline: str, networks: list[str], network: str, board: Scoreboard) -> Contest:
    """Any network might have come first, so the p-value is adjusted for them all."""
    gap, errors = _gaps(networks, baseline, board)[network], board.errors
    return Contest(
        mean=-gap.mean,
        low=-gap.high,
        high=-gap.low,
        p=gap.p,
        outcome=("network wins" if gap.mean < 0 else "baseline wins")
        if gap.p < ALPHA
        else "not distinguishable",
        splits_led=int(np.count_nonzero(errors[network] < errors[baseline])),
    )


def _evidence(
    recommended: str,
    best: str,
    networks: int,
    gaps: dict[str, Gap],
    margin: float,
    board: Scoreboard,
) -> Evidence:
    if len(board.errors[best]) < 2:
        return "single split"
    if recommended == best:
        return "best"
    # Non-inferiority, adjusted for all the networks that might have been recommended.
    beyond = board.gap(recommended, best, less=margin)
    if beyond.mean < 0 and beyond.p * (networks - 1) < ALPHA:
        return "within margin"
    return "worse" if gaps[recommended].p < ALPHA else "not distinguishable"


def _beside(reference: schema.Reference, scores: pd.DataFrame) -> Iterator[BesideReference]:
    own = scores[scores.model == reference.model].select_dtypes("number").dropna(axis=1, how="all")
    for column, value in reference.values.items():
        if column not in own:
            raise LayerlabError(
                f"references: {reference.model!r} has no {column!r}. {suggest(column, own.columns)}"
            )
        ours = own[column].dropna().to_numpy(float)
        # Equal to the digits that were published, rounded or cut, counts as equal.
        decimals = len(np.format_float_positional(value).partition(".")[2])
        equal = np.abs(ours - value) <= 0.99 * 10.0 ** -max(decimals, 3)
        yield BesideReference(
            model=reference.model,
            source=reference.source,
            column=column,
            reference=value,
            mean=ours.mean(),
            sd=ours.std(ddof=1) if len(ours) > 1 else np.nan,
            min=ours.min(),
            max=ours.max(),
            replicates=len(ours),
            below=((ours < value) & ~equal).sum(),
            equal=equal.sum(),
        )
