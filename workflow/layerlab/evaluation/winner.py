"""The most accurate model of a study: one contender, or a blend of several."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from layerlab.evaluation.blending import Blend, Judge, blend
from layerlab.evaluation.findings import NetworkSummary, Verdict, Winner
from layerlab.evaluation.patterns import calibration
from layerlab.evaluation.selection import (
    TOLERATED_FAILURES,
    Candidates,
    corrected_estimate,
    promise,
)
from layerlab.evaluation.study_runs import StudyRuns

PARTS = 5
MOST_VALUES = 200_000  # predicted numbers that a blend learns from; it has few weights to set
MOST_LINES = 40_000


def winner(study: StudyRuns, verdict: Verdict, unstorable: Sequence[str] = ()) -> Winner:
    weighted = any(network.settings.class_weight != "none" for network in verdict.networks)
    balanced = weighted and verdict.metric in ("balanced_accuracy", "f1")
    final, unseen = choose_and_score(study, _kinds(verdict, unstorable), verdict.metric, balanced)
    calibrated = study.table.classes and not balanced
    alone = Candidates(["winner"], np.zeros(1), np.zeros(1))
    draws = corrected_estimate(study, alone, verdict.metric, lambda _: unseen)
    return Winner(
        members=final.weights,
        sharpness=final.sharpness,
        balanced=balanced,
        calibration=calibration(study.actual, unseen).tolist() if calibrated else [],
        unstorable=list(unstorable),
        **dict(promise(study, draws, unseen)),
    )


def _kinds(verdict: Verdict, unstorable: Sequence[str]) -> list[list[str]]:
    """Models of one kind make the same mistakes, so only the best of each kind contends."""
    kinds, whole = defaultdict(list), verdict.models[verdict.recommended].replicates
    for name, model in sorted(verdict.models.items()):
        sound = model.failed <= TOLERATED_FAILURES * whole or name == verdict.recommended
        if sound and model.replicates == whole and name not in unstorable:
            kind = bool(model.settings.embedding) if isinstance(model, NetworkSummary) else name
            kinds[kind].append(name)
    return list(kinds.values())


def choose_and_score(
    study: StudyRuns, kinds: list[list[str]], metric: str, balanced: bool = False
) -> tuple[Blend, np.ndarray]:
    """The blend that all rows choose; and for each row, the predictions of one that was picked,
    weighed and calibrated without that row's part of the table."""
    actual, random = study.actual, np.random.default_rng(0)
    units = study.splits.units[study.tested]
    parts = random.permutation(units.max() + 1)[units] % PARTS
    if study.design.by_time and len({*study.design.split}) > 1:
        parts = study.design.split[study.replicate]
    shuffled = random.permutation(len(actual))
    most = min(MOST_LINES, max(MOST_VALUES // study.table.task.outputs, MOST_LINES // 8))
    held = [parts == part for part in np.unique(parts)]
    # The last learns from all parts, as does one whose part is the only one.
    learnt = [*(shuffled[~own[shuffled] | own.all()][:most] for own in held), shuffled[:most]]

    def judge_of(lines: np.ndarray) -> Judge:
        shares = 1 / np.bincount(actual[lines])[actual[lines]] if balanced else np.ones(len(lines))
        return Judge(actual[lines], units[lines], shares, metric)

    judges, load = [*map(judge_of, learnt)], lru_cache(len(kinds) + 1)(study.predicted)
    errors = {
        name: [judge.error(load(name)[lines]) for judge, lines in zip(judges, learnt, strict=True)]
        for names in kinds
        for name in names
    }
    blends, unseen = [], np.zeros(load(kinds[0][0]).shape)
    for place, (judge, lines) in enumerate(zip(judges, learnt, strict=True)):
        names = [min(names, key=lambda name: errors[name][place]) for names in kinds]
        calibrate = bool(study.table.classes) and not balanced
        blends.append(blend({name: load(name)[lines] for name in names}, judge, calibrate))
        if place < len(held):
            own = held[place]
            unseen[own] = blends[-1].of({name: load(name)[own] for name in blends[-1].weights})
    return blends[-1], unseen
