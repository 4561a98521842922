"""Subjects, drift and leaks are found, and what only resembles them is left alone."""

import numpy as np
import pandas as pd
import pytest

from layerlab.config.schema import Split
from layerlab.config.table import Data
from layerlab.data.reading import study_table
from layerlab.data.splits import make_splits, settled
from layerlab.errors import LayerlabError


@pytest.fixture
def read(tmp_path):
    def read(frame, split=None, **data):
        frame.to_csv(tmp_path / "t.csv", index=False)
        keys = Data(source="t.csv", target="y", **data)
        return study_table(keys, Split(**split or {}), tmp_path / "t.csv")

    return read


def keys_of(table):
    return {c.role: c.name for c in table.columns if c.role in ("group", "time")}


def visits(name, labels=None, count=60, noise=0.1, seed=0):
    """Six rows each, whose target and measurements belong to the one who was visited."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.repeat(np.arange(count), 6))
    measures = random.normal(random.normal(size=(count, 4))[who], noise).round(3)
    frame = pd.DataFrame(measures).add_prefix("m")
    frame[name] = who + 100 if labels is None else [labels.format(one) for one in who]
    return frame.assign(y=random.normal(random.normal(size=count)[who], 0.3).round(3))


@pytest.mark.parametrize(
    ("name", "labels", "noise"),
    [
        ("patient_id", "P{:03}", 9),
        ("CustomerID", None, 9),
        ("userid", None, 9),
        ("subject#", None, 9),
        ("device", "dev-{}", 9),
        ("id", None, 9),
        ("Versuchsperson", "vp{}", 0.1),
        ("tag", None, 0.1),
    ],
)
def test_a_subjects_rows_stay_on_one_side(read, name, labels, noise):
    frame = visits(name, labels, noise=noise)
    table = read(frame)
    assert keys_of(table) == {"group": name} and name not in [c.name for c in table.features]
    for replicate in make_splits(table, Split(), 0).replicates:
        sides = replicate.train, replicate.validation, replicate.test
        assert sum(frame[name][rows].nunique() for rows in sides) == 60


def test_subjects_are_found_among_many_rows_and_when_dropped_or_incomplete(read):
    assert keys_of(read(visits("tag", "t{}", count=6000))) == {"group": "tag"}
    frame = visits("patient", "P{}")
    assert keys_of(read(frame, drop="patient")) == {"group": "patient"}
    frame.loc[:9, "patient"] = None
    assert make_splits(read(frame), Split(), 0).units.max() + 1 == 70


@pytest.mark.parametrize(
    ("name", "labels", "noise"),
    [("product_id", None, 0), ("StoreNo", None, 9), ("city", "c{}", 0), ("colour", "c{}", 9)],
)
def test_a_category_that_new_rows_share_is_an_input(read, name, labels, noise):
    table = read(visits(name, labels, noise=noise))
    assert keys_of(table) == {} and len(table.features[-1].levels) == 60


def test_the_subject_that_tells_the_target_is_the_group(read):
    frame = visits("patient_id").assign(device_id=np.arange(360) % 20)
    assert keys_of(read(frame)) == {"group": "patient_id"}
    frame["session_id"] = 2 * frame.patient_id + frame.groupby("patient_id").cumcount() // 3
    assert keys_of(read(frame)) == {"group": "patient_id"}


def test_what_only_resembles_a_subject(read):
    random = np.random.default_rng(0)
    age = random.integers(20, 60, 600)
    frame = pd.DataFrame(random.normal(age[:, None], 3, (600, 4))).add_prefix("m")
    frame = frame.assign(
        age=age,
        device=random.choice(["phone", "tablet", "desktop", "tv", "watch", "console"], 600),
        visits_per_user=random.integers(30, size=600),
        sensor_1=random.integers(30, size=600),
        paid=random.integers(30, size=600),
        customer_id=random.permutation(5000)[:600],
        y=random.normal(age, 4),
    )
    assert keys_of(read(frame)) == {}


@pytest.mark.parametrize("frame", [visits("batch_id", noise=9), visits("lot", "L{}", noise=0)])
def test_an_unclear_column_is_asked_about_and_each_answer_settles_it(read, frame):
    name = frame.columns[-2]
    with pytest.raises(LayerlabError, match=rf'group: "{name}".*categorical: \["{name}"\]'):
        read(frame)
    assert keys_of(read(frame, {"group": name})) == {"group": name}
    assert keys_of(read(frame, {"group": None})) == {}
    assert len(read(frame, categorical=name).features[-1].levels) == 60


def series(days=200, drift=1.0, seed=0):
    random = np.random.default_rng(seed)
    y = drift * random.normal(size=days).cumsum() + random.normal(size=days)
    dates = pd.date_range("2023-01-01", periods=days)
    return pd.DataFrame({"day": dates, "x": random.normal(size=days), "y": y.round(3)})


def panel(name):
    shared = series(80)
    members = [shared.assign(**{name: f"m{i}"}, y=shared.y + 90 * (i % 5)) for i in range(12)]
    frame = pd.concat(members, ignore_index=True)
    return frame.assign(y=np.random.default_rng(1).normal(frame.y, 8).round(2))


@pytest.mark.parametrize(
    "frame",
    [
        series(),
        series()[::-1],
        series().sample(frac=1, random_state=0),
        series()
        .assign(y=lambda f: np.where(f.y > f.y.median(), "up", "down"))
        .sample(150, random_state=0)
        .sort_index()
        .assign(y=lambda f: f.y.where(f.x < 1.3, "flat")),
        series().assign(day=lambda f: f.day.dt.strftime("%Y%m%d")),
        series().assign(day=lambda f: f.day.dt.as_unit("s").astype(int)),
        panel("store"),
        panel("device_id"),
    ],
    ids=["in order", "newest first", "shuffled", "classes", "20230101", "Unix", "shops", "devices"],
)
def test_rows_that_drift_are_split_by_time_and_keep_their_date(read, frame):
    table = read(frame)
    assert keys_of(table) == {"time": "day"} and "day" in [c.name for c in table.features]
    replicates, times = make_splits(table, Split(), 0).replicates, table.values[:, 0]
    assert len(replicates) == 5 and all(
        times[r.seen].max() < times[r.test].min() for r in replicates
    )


def test_what_only_resembles_drift(read):
    assert not any(keys_of(read(series(drift=0, seed=seed))) for seed in range(20))
    weekly = series(400, drift=0).assign(y=lambda f: f.y + 9 * (f.day.dt.day_of_week > 4))
    assert keys_of(read(weekly)) == {}
    assert keys_of(read(series().rename(columns={"day": "date_of_birth"}))) == {}
    enrolled = visits("patient_id").sort_values("patient_id")
    enrolled["day"] = pd.date_range("2023-01-01", periods=len(enrolled))
    assert keys_of(read(enrolled)) == {"group": "patient_id"}


def test_a_subject_that_tells_nothing_yields_to_time(read):
    frame = series(600).assign(customer_id=np.random.default_rng(0).integers(100, size=600))
    assert keys_of(read(frame)) == {"time": "day"}


def test_years_and_quarters_are_times(read):
    quarters = series(60).assign(day=[f"{2000 + n // 4}Q{n % 4 + 1}" for n in range(60)])
    assert keys_of(table := read(quarters.assign(y=quarters.y + quarters.index))) == {"time": "day"}
    assert np.all(np.diff(table.values[:, 0]) > 0)
    years = series(400, drift=0).drop(columns="day").assign(year=2000 + np.arange(400) // 20)
    assert keys_of(read(years.assign(y=years.y + years.year / 3))) == {"time": "year"}


def test_a_time_split_survives_many_rows_on_the_first_date(read):
    frame = series(300)
    frame.loc[:120, "day"] = frame.day[0]
    table = read(frame, {"time": "day"})
    for r in make_splits(table, Split(time="day"), 0).replicates:
        times = [table.values[rows, 0] for rows in (r.train, r.validation, r.test)]
        assert times[0].max() < times[1].min() <= times[1].max() < times[2].min()


def test_an_explicit_method_or_group_wins(read):
    frame = panel("store")
    assert keys_of(read(frame, {"method": "kfold"})) == {}
    assert keys_of(table := read(frame, {"group": "store"})) == {"group": "store"}
    assert settled(Split(group="store"), table).method == "kfold"
    assert settled(Split(repeats=3), read(frame)).repeats == 3
    assert [c.name for c in read(frame, drop="day").features] == ["x", "store"]


RANDOM = np.random.default_rng(0)
A, B, NOISE = RANDOM.gamma(3, 10, (3, 300)).round(2)
TOLD = np.where(A > 30, "yes", "no")


@pytest.mark.parametrize(
    ("columns", "y", "leaking"),
    [
        ({"a": A, "b": B}, np.log(A), ["a"]),
        ({"a": A, "b": B}, A + B, ["a", "b"]),
        ({"a": np.where(np.arange(300) % 40, A, np.nan), "b": B}, (A - B).round(1), ["a", "b"]),
        ({"a": A}, TOLD, ["a"]),
        ({"a": np.where(A > 30, "left", "stayed")}, TOLD, ["a"]),
        ({"a": np.where(A > 30, B, np.nan)}, TOLD, ["a"]),
        (
            {"a": A, "b": B, **{f"g{i}": RANDOM.normal(size=300) for i in range(400)}},
            A + B,
            ["a", "b"],
        ),
    ],
    ids=["a function", "a sum", "with gaps", "a threshold", "renamed", "its gaps", "wide"],
)
def test_a_leak_stops_until_it_is_dropped_or_kept(read, columns, y, leaking):
    frame, line = pd.DataFrame({**columns, "x": NOISE, "y": y}), str(leaking).replace("'", '"')
    with pytest.raises(LayerlabError) as stop:
        read(frame)
    assert f"`drop: {line}`" in str(stop.value) and f"`keep: {line}`" in str(stop.value)
    assert len(read(frame, keep=leaking).features) == len(columns) + 1
    assert len(read(frame, drop=leaking).features) == len(columns) + 1 - len(leaking)


@pytest.mark.parametrize(
    ("a", "y"),
    [
        (A, RANDOM.normal(A, 0.06 * A.std())),
        (A, RANDOM.normal(A + NOISE, 0.03 * A.std())),
        (RANDOM.normal(9.0 * (TOLD == "yes")), TOLD),
        (np.r_[A[1:], 1e6], np.r_[B[1:], 1e6]),
    ],
    ids=["R² 0.996", "a sum with noise", "classes far apart", "one shared outlier"],
)
def test_a_strong_honest_predictor_is_no_leak(read, a, y):
    assert len(read(pd.DataFrame({"a": a, "x": NOISE, "y": y})).features) == 2


def test_a_column_that_is_right_in_95_percent_of_the_rows_is_no_leak(read):
    frame = pd.DataFrame({"a": A, "x": NOISE, "y": np.where(np.arange(300) % 20, A, B)})
    assert len(read(frame).features) == 2


def test_the_benchmark_tables_need_only_a_target(public_tables):
    from layerlab.config.loading import read_yaml

    for name, facts in read_yaml(public_tables / "tabarena/tables.yaml").items():
        path = public_tables / f"tabarena/{name}.csv.gz"
        table = study_table(Data(source=name, target=facts["target"]), Split(), path)
        assert keys_of(table) == {} and len(table.rows) == facts["rows"], name
        assert (table.task.name == "regression") == (facts["task"] == "regression"), name


@pytest.mark.parametrize(
    ("name", "target", "leaking", "keys"),
    [
        ("iris.data", 4, [], {}),
        ("cal_housing.data", 8, [], {}),
        ("penguins_raw.csv", "Species", [], {}),
        ("winequality-white.csv", "quality", [], {}),
        ("adult.data", 14, [], {}),
        ("ENB2012_data.xlsx", "Y1", [], {}),
        ("ecoli.data", 8, [], {}),
        ("hour.csv", "cnt", ["casual", "registered"], {"time": "dteday"}),
        ("parkinsons_updrs.data", "total_UPDRS", [], {"group": "subject#"}),
        ("AirQualityUCI.csv", "C6H6(GT)", ["PT08.S2(NMHC)"], {"time": "Date"}),
    ],
)
def test_the_public_tables_splits_and_leaks(public_tables, name, target, leaking, keys):
    def table(**further):
        return study_table(
            Data(source=name, target=target, **further), Split(), public_tables / name
        )

    if leaking:
        with pytest.raises(LayerlabError) as stop:
            table()
        assert stop.value.columns == leaking
    assert keys_of(table(drop=leaking)) == keys
