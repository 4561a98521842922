"""The learning curve: whether more rows would help, and what the final model gains from its own."""

import numpy as np

from layerlab.data.splits import FEWER_ROWS
from layerlab.evaluation.curves import finding, step
from layerlab.evaluation.findings import Learning, Point, Promise, Verdict
from layerlab.evaluation.scoreboard import Scoreboard
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.models.metrics import as_error
from layerlab.models.runs import ModelRuns

SIZES = ("quarter", "half", "whole")
FURTHEST_DOUBLINGS = 4  # over which a trend is carried on


def with_learning(verdict: Verdict, study: StudyRuns, fewer: dict[str, ModelRuns]) -> Verdict:
    """`fewer` are the runs on fewer rows of the recommended network, and of the best baseline."""
    rows = [round(share * len(study.table.rows)) for share in (*FEWER_ROWS, 1)]
    predicted = {
        name: [*np.split(fewer[name].predicted, len(FEWER_ROWS)), whole]
        for name, whole in study.predictions()
    }

    def board_of(name: str, metric: str) -> Scoreboard:
        return Scoreboard.of(study, zip(SIZES, predicted[name], strict=True), metric)

    boards = {name: board_of(name, verdict.metric) for name in predicted}
    curves = {name: _curve(rows, board) for name, board in boards.items()}
    _, half, whole = curves[verdict.recommended]
    doubling = step(half, whole, boards[verdict.recommended])
    means = np.array([[one.error for one in curve] for curve in curves.values()])
    learning = Learning(
        curves=curves,
        doubling=doubling,
        finding=(found := finding(doubling, verdict.margin)),
        draws_level_at=_level_at(means, rows[-1]) if found == "helps" else None,
    )

    # The final model learns from all rows, and the folds' models from only some.
    doublings = np.log2(rows[-1] / np.mean([len(one.train) for one in study.splits.replicates]))

    def fall(name: str, metric: str) -> float:
        _, before, after = (one.error for one in _curve(rows, board_of(name, metric)))
        return float((after / before) ** min(doublings, 1)) if after < before else 1.0

    falls = {name: {m: fall(name, m) for m in study.table.task.metrics} for name in predicted}
    moved = _on_all_rows(verdict, falls[verdict.recommended], learning.finding == "helps")
    if best := verdict.winner:
        # A member without a curve of its own is taken to follow the network's.
        own = [falls.get(name, falls[verdict.recommended]) for name in best.members]
        weights = list(best.members.values())
        mean = {m: float(np.average([one[m] for one in own], weights=weights)) for m in own[0]}
        moved["winner"] = best.model_copy(
            update=_on_all_rows(best, mean, learning.finding == "helps")
        )
    return verdict.model_copy(update={"learning": learning, **moved})


def _curve(rows: list[int], board: Scoreboard) -> list[Point]:
    """By gaps to the error on all rows, which may rest on more repeats than the others."""
    whole, gaps = board.mean(SIZES[-1]), [board.gap(size, SIZES[-1]) for size in SIZES]
    return [
        Point(
            at=at,
            model=size,
            error=max(whole + gap.mean, 0),
            low=np.maximum(whole + gap.low, 0),
            high=whole + gap.high,
        )
        for at, size, gap in zip(rows, SIZES, gaps, strict=True)
    ]


def _on_all_rows(promise: Promise, falls: dict[str, float], shown: bool) -> dict[str, object]:
    """The interval's good end goes on along the curve. Curves flatten, so the estimate goes
    half as far, and only if the fall is `shown`."""
    estimate, intervals = {}, {}
    for metric, fall in falls.items():
        key = f"test_{metric}"
        error = as_error(metric, np.array(promise.estimate[key])) * fall ** (shown / 2)
        ends = np.sort(as_error(metric, np.array(promise.estimate_interval[key]))) * [fall, 1]
        estimate[key] = float(as_error(metric, error))
        intervals[key] = tuple(np.sort(as_error(metric, ends)).tolist())
    return {"estimate": estimate, "estimate_interval": intervals}


def _level_at(means: np.ndarray, rows: int) -> int | None:
    """From the network's and the baseline's errors, by the slower of the two doublings."""
    if len(means) < 2 or not (means > 0).all():
        return None
    behind = np.log(means[0] / means[1])
    closing = -np.diff(behind).max()
    if not 0 < behind[-1] < FURTHEST_DOUBLINGS * closing:
        return None
    return int(float(f"{rows * 2 ** (behind[-1] / closing):.2g}"))
