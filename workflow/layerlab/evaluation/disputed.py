"""The rows that deep networks get right and shallow ones wrong, and the reverse."""

from operator import itemgetter

import numpy as np

from layerlab.evaluation.misses import ByDepth, Disputed
from layerlab.evaluation.study_runs import StudyRuns
from layerlab.evaluation.tally import shown_rows, tally_of

SIDE_NETWORKS, SHOWN_DISPUTED = 3, 10  # of the shallow and of the deep ones


def by_depth(study: StudyRuns) -> ByDepth | None:
    """The best of the shallowest networks against the best of the deeper ones. An ensemble's or
    embedding's gain is not depth's, so those take part only where all have them."""
    found = [
        (runs.network, study.scores(runs.predicted, "loss").mean(), name)
        for name, runs in study
        if runs.network and (runs.outcomes["status"] == "ok").all()
    ]
    plain = [
        one for one in found if one[0].settings.ensemble == 1 and not one[0].settings.embedding
    ]
    depths = {
        name: len(facts.layers) for facts, _, name in sorted(plain or found, key=itemgetter(1))
    }
    if len({*depths.values()}) < 2:
        return None
    least = min(depths.values())
    sides = [[n for n in depths if (depths[n] > least) == deep] for deep in (False, True)]
    sides = [side[: min(SIDE_NETWORKS, *map(len, sides))] for side in sides]
    shallow, deep = (tally_of(study, side).hardness for side in sides)
    gain = np.nan_to_num(shallow - deep)
    if study.table.classes:
        clear = np.abs(gain) > 0.5
    else:
        clear = np.abs(gain) > np.fmax(np.fmin(shallow, deep), np.nanmean(shallow))
    order = [row for row in np.argsort(-np.abs(gain), kind="stable") if clear[row]]
    wins, losses = ([row for row in order if sign * gain[row] > 0] for sign in (1, -1))
    rows = np.array(wins[:SHOWN_DISPUTED] + losses[:SHOWN_DISPUTED], int)
    return ByDepth(
        shallow=[depths[name] for name in sides[0]],
        deep=[depths[name] for name in sides[1]],
        deep_right=len(wins),
        shallow_right=len(losses),
        rows=[
            Disputed(**dict(row), shallow=shallow[i], deep=deep[i])
            for i, row in zip(rows, shown_rows(study.table, rows), strict=True)
        ],
    )
