"""The search's decisions, on error surfaces that are known."""

import numpy as np
import pytest

from imagined import Imagined
from layerlab.config import schema
from layerlab.config.schema import Split
from layerlab.data.dimensions import Dimensions
from layerlab.evaluation.rounds import Round
from layerlab.evaluation.search import next_round
from layerlab.evaluation.tables import predictions, scores
from layerlab.evaluation.verdict import make_verdict
from layerlab.limits import PARAMETERS
from layerlab.models.shapes import equal_size, opening


def searched(folder, surface, effort="standard", **keys):
    """The last round, and its verdict."""
    study = Imagined(folder, **keys)
    last, repeats = Round.first(study.size), study.splits.repeats
    while not last.stopped:
        networks = [way.shaped(*shape) for shape in last.shapes for way in study.networks]
        runs = {
            one.name: study.runs(
                one,
                surface(one.depth, one.layers[0]),
                "all" if one.name in last.repeated else "first",
            )
            for one in networks
        }
        results = study.saved(runs)
        last = next_round(
            results, last, study.networks, study.size, schema.Verdict(), effort, repeats
        )
    assert [len(one) for one in predictions(results, [])] == [
        len(r.predicted) for r in runs.values()
    ]
    return last, make_verdict(results, scores(results), schema.Verdict(), [], networks, last)


def bowl(depth, width):
    return lambda d, w: 1.01 + 0.3 * np.log2(d / depth) ** 2 + 0.3 * np.log2(w / width) ** 2


@pytest.mark.parametrize(("depth", "width"), [(8, 32), (2, 128), (1, 512), (2, 2), (4, 64)])
def test_it_walks_to_the_lowest_point_and_past_it(tmp_path, depth, width):
    last, verdict = searched(tmp_path, bowl(depth, width), "thorough")
    assert verdict.models[verdict.best].layers == (width,) * depth
    assert verdict.search.stopped == "flat"
    widths = [shape.width for shape in last.shapes if shape.depth == depth]
    assert min(widths) < width < max(widths) and depth < max(s.depth for s in last.shapes)


def test_a_flat_surface_ends_it_within_the_first_grid(tmp_path):
    _, verdict = searched(tmp_path, lambda d, w: 1.001)
    assert (verdict.search.stopped, verdict.search.added) == ("flat", [])
    assert {one.replicates for one in verdict.networks} == {15}


def test_an_endless_slope_spends_the_effort_and_more_effort_goes_on_from_there(tmp_path):
    quick, standard, thorough = (
        searched(tmp_path, lambda d, w: 1 + 1e4 / w / d, effort)[0]
        for effort in ("quick", "standard", "thorough")
    )
    assert {*quick.shapes} < {*standard.shapes} < {*thorough.shapes}
    assert all(one.stopped == "budget" and one.untried for one in (quick, standard, thorough))


def test_a_hopeless_network_gets_no_second_repeat(tmp_path):
    _, verdict = searched(tmp_path, lambda d, w: 3 if w < 10 else 1.01 + 0.1 * (d > 1))
    assert {"8-8", "8-8-8-8"} <= {*verdict.search.dropped} <= {"4", "8", "8-8", "8-8-8-8"}
    assert {verdict.models[name].replicates for name in verdict.search.dropped} == {5}
    assert verdict.models["8-8"].gap_mean == pytest.approx(2, abs=0.5)
    assert verdict.effects[0].finding == "helps" and verdict.recommended not in ("4", "8")


def test_every_shape_is_tried_with_each_swept_value(tmp_path):
    last, verdict = searched(tmp_path, lambda d, w: 1.01, training={"dropout": [0, 0.1]})
    assert len(verdict.networks) == 2 * len(last.shapes) and "32-32 dropout=0.1" in verdict.models


@pytest.mark.parametrize("inputs", [1, 8, 300, 100_000])
@pytest.mark.parametrize("rows", [30, 1_000, 50_000, 5_000_000])
def test_the_opening_has_three_depths_of_one_size(rows, inputs):
    table = Dimensions(rows, inputs, inputs, 3)
    family = [equal_size(depth, table) for depth in (1, 2, 4)]
    sizes = [shape.size(table) for shape in family]
    assert {*family} <= {*opening(table)} and max(sizes) <= 1.25 * min(sizes)
    assert max(shape.size(table) for shape in opening(table)) < PARAMETERS / 5


def test_small_tables_are_repeated_more():
    auto = Split(repeats="auto")
    assert [auto.sized(rows).repeats for rows in (150, 1_800, 9_000, 50_000)] == [4, 3, 2, 1]
    assert Split(method="holdout", repeats="auto").sized(150).repeats == 1
