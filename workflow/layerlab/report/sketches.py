"""The few points from which the page draws each network's curves and errors."""

import numpy as np

from layerlab.evaluation import patterns
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.models.runs import ModelRuns
from layerlab.report.facts import Sketch

CURVE_POINTS, SCATTERED = 40, 200


def sketch(study: StudyRuns, runs: ModelRuns) -> Sketch:
    curves = {
        kind: {
            part: _points(own.epochs, own.mean)
            for part, values in patterns.parts_of(runs.history, kind).items()
            if (own := patterns.curve(values, CURVE_POINTS))
        }
        for kind in study.table.task.curves
    }
    if study.table.classes:
        return Sketch(curves=curves, predictions=[])
    lines = np.random.default_rng(0).permutation(len(runs.predicted))[:SCATTERED]
    return Sketch(curves=curves, predictions=_points(study.actual[lines], runs.predicted[lines]))


def _points(x: np.ndarray, y: np.ndarray) -> list[tuple[float, float]]:
    return np.column_stack([x, y])[np.isfinite(y)].tolist()
