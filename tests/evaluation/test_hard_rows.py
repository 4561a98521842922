"""Which rows count as hard, where errors gather, and what depth gets right."""

from dataclasses import replace

import numpy as np

from imagined import Imagined
from layerlab.evaluation.hard_rows import hard_rows
from layerlab.evaluation.slices import slices
from studies import table_of


def test_only_planted_slices_are_listed():
    random = np.random.default_rng(0)
    x = random.uniform(size=(2000, 30))
    x[:150, 7] = np.nan
    table, luck = table_of(x, x[:, 0]), random.random(2000)
    assert slices(table, 1.0 * (luck < 0.2)) == []
    found = slices(table, 1.0 * (luck < 0.1 + 0.3 * (x[:, 3] > 0.8) + 0.3 * np.isnan(x[:, 7])))
    assert [one.column for one in found] == ["x3", "x7"]
    assert 0.77 < float(found[0].low) < 0.83 and found[1].low is None and found[1].rows == 150


def test_few_rows_are_hard_and_those_that_depth_mends_are_named(tmp_path):
    study = Imagined(tmp_path, networks=[{"layers": [4]}, {"layers": [4, 4]}])
    tested = np.concatenate([one.test for one in study.splits.replicates])
    noise, runs = np.random.default_rng(1).normal(size=600)[tested], {}
    for network, missed in zip(study.networks, ([5, 6, 7], [5]), strict=True):
        predicted = study.table.y[tested] + noise + 20 * np.isin(tested, missed)
        runs[network.name] = replace(study.runs(network, 1.1), predicted=predicted)
    lines, shown = hard_rows(study.saved(runs))
    assert lines.row[0] == 5 and {*lines.row[1:3]} == {6, 7} and len(lines) < 30
    assert {row.row for row in shown.by_depth.rows} == {6, 7} and shown.by_depth.shallow_right == 0
