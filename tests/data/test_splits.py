from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import RobustScaler, StandardScaler

from layerlab.config.schema import Split
from layerlab.data.preparation import Preparation
from layerlab.data.splits import make_splits
from layerlab.data.table import Column
from layerlab.errors import LayerlabError
from studies import blobs, table_of


def with_role(table, role):
    return replace(table, columns=[replace(table.columns[0], role=role), *table.columns[1:]])


def sides(replicate):
    return replicate.train, replicate.validation, replicate.test


@given(st.integers(30, 200), st.integers(2, 6), st.integers(2, 5), st.integers(0, 99))
def test_folds_partition_and_stratify(rows, folds, classes, seed):
    table = table_of(*blobs(rows, classes, seed=seed))
    replicates = make_splits(table, Split(folds=folds, repeats=1), seed).replicates
    assert sorted(np.concatenate([r.test for r in replicates])) == list(range(rows))
    for replicate in replicates:
        assert sorted(np.concatenate(sides(replicate))) == list(range(rows))
    counts = np.array([np.bincount(table.y[r.test], minlength=classes) for r in replicates])
    assert np.ptp(counts, axis=0).max() <= 1


@pytest.mark.parametrize("method", ["kfold", "holdout"])
def test_groups_stay_on_one_side(method):
    x, y = blobs(200)
    x[:, 0] = np.arange(200) % 23
    table = with_role(table_of(x, y), "group")
    for replicate in make_splits(table, Split(method=method, group=0), 1).replicates:
        assert sum(len(set(x[rows, 0])) for rows in sides(replicate)) == 23


def test_time_runs_from_training_to_validation_to_test():
    x, y = blobs(200)
    x[:, 0] = np.random.default_rng(0).integers(40, size=200)
    replicates = make_splits(
        with_role(table_of(x, y), "time"), Split(method="time", time=0), 1
    ).replicates
    assert len(replicates) == 5
    for train, validation, test in map(sides, replicates):
        assert (
            x[train, 0].max() < x[validation, 0].min() <= x[validation, 0].max() < x[test, 0].min()
        )


def test_copies_stay_together_unless_repeats_are_natural():
    x, y = blobs(60)
    for replicate in make_splits(
        table_of(np.tile(x, (2, 1)), np.tile(y, 2)), Split(), 0
    ).replicates:
        assert sum(len(set(rows % 60)) for rows in sides(replicate)) == 60
    assert make_splits(table_of((x[:, :2] > 1) * 1.0, y), Split(), 0).units.max() == 59


@pytest.mark.parametrize(
    ("vary", "splits", "streams"), [("both", 3, 3), ("weights", 1, 3), ("split", 3, 1)]
)
def test_repeats_vary_what_is_asked(vary, splits, streams):
    split = Split(method="holdout", repeats=3, vary=vary)
    replicates = make_splits(table_of(*blobs()), split, 0).replicates
    assert len({tuple(r.test) for r in replicates}) == len({r.split for r in replicates}) == splits
    assert len({r.stream for r in replicates}) == streams


def test_too_few_rows_are_refused():
    with pytest.raises(LayerlabError, match="too few"):
        make_splits(table_of(*blobs(4)), Split(), 0)


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("standard", StandardScaler), ("robust", RobustScaler)]
)
def test_scaling_agrees_with_scikit_learn(scaling, scaler):
    x, y = blobs(150)
    table = table_of(x, y)
    ours = Preparation.fit(table, np.arange(101), scaling).apply(table.values)
    np.testing.assert_allclose(ours, scaler().fit(x[:101]).transform(x), atol=1e-5)


def test_gaps_outliers_and_rare_categories():
    x, y = blobs(100, columns=2)
    x[:, 1] = np.arange(100) % 2
    x[0], x[1], x[99, 1] = (np.nan, 2), (1e15, 0), 3
    table = table_of(x, y)
    table.columns[1] = Column("kind", "category", levels=["a", "b", "rare", "unseen"])
    inputs = Preparation.fit(table, np.arange(99), "standard").apply(table.values)
    assert inputs[2:, 0].std() > 0.4 and inputs[1, 0] < 10
    assert inputs[[0, 2, 3, 99], 1:].tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]]


def test_a_dates_trend_stops_where_training_did():
    table = table_of(np.array([[*range(100), 5000]], float).T, np.zeros(101))
    table.columns[0] = Column("day", "date", date_parts=["day"])
    inputs = Preparation.fit(table, np.arange(100), "standard").apply(table.values)
    assert inputs[100, 0] == inputs[99, 0] and inputs[100, 1] != inputs[99, 1]


def answers(rows, columns, seed=0):
    """Yes or no to each, with a shared leaning, and a target that follows none."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + 0.7 * random.normal(size=(rows, 1))
    return (x > 0) * 1.0, random.integers(2, size=rows)


@pytest.mark.parametrize("copies", [[4] * 100, [1, 1, 2] * 50, [1, 3, 5, 8] * 25])
def test_copies_stay_together_in_a_table_of_yes_and_no(copies):
    x, y = answers(len(copies), 10)
    source = np.repeat(np.arange(len(copies)), copies)
    for replicate in make_splits(table_of(x[source], y[source]), Split(), 0).replicates:
        assert not {*source[replicate.test]} & {*source[replicate.seen]}


@pytest.mark.parametrize(("rows", "columns"), [(1000, 4), (400, 8), (400, 10)])
def test_answers_that_repeat_by_chance_are_no_copies(rows, columns):
    assert make_splits(table_of(*answers(rows, columns)), Split(), 0).units.max() == rows - 1


def test_folds_of_mixed_groups_have_the_tables_shares_of_the_classes():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(50), 20)
    y = (random.random(1000) < np.where(groups < 10, 0.9, 0.05)) * 1
    y[19::20] = 0  # a group's last row says nothing of it
    table = with_role(table_of(np.column_stack([groups, random.random(1000)]), y), "group")
    shares = [y[r.test].mean() for r in make_splits(table, Split(group=0), 0).replicates]
    assert shares == pytest.approx([y.mean()] * 10, abs=0.02)


def products(levels, rows_each, effect):
    random = np.random.default_rng(0)
    product = random.permutation(np.repeat(np.arange(levels), rows_each))
    y = effect * random.normal(size=levels)[product] + random.normal(0, 0.1, len(product))
    table = table_of(product[:, None] * 1.0, y)
    table.columns[0] = Column("product", "category", levels=[*map(str, range(levels))])
    return table, make_splits(table, Split(method="holdout", validation=0), 0).replicates[0]


def test_many_levels_become_one_input_that_tells_the_target():
    table, replicate = products(20_000, 8, effect=1)
    inputs = Preparation.fit(table, replicate.train, "standard").inputs(table, replicate.train)
    assert inputs.shape[1] == 1
    for rows in (replicate.train, replicate.test):
        assert np.corrcoef(inputs[rows, 0], table.y[rows])[0, 1] ** 2 > 0.97


def test_no_rows_own_target_is_among_its_inputs():
    table, replicate = products(500, 4, effect=1)
    before = Preparation.fit(table, replicate.train, "standard").inputs(table, replicate.train)
    table.values[replicate.test, 1] = 99
    again = Preparation.fit(table, replicate.train, "standard").inputs(table, replicate.train)
    np.testing.assert_array_equal(again, before)

    table, replicate = products(2000, 3, effect=0)
    inputs = Preparation.fit(table, replicate.train, "standard").inputs(table, replicate.train)
    assert abs(np.corrcoef(inputs[replicate.train, 0], table.y[replicate.train])[0, 1]) < 0.05
