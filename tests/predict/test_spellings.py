"""A value means the same to a model however new rows spell it, and old models do not change."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook

from layerlab.config.table import Reading
from layerlab.errors import LayerlabError
from layerlab.files import read_json, write_json
from layerlab.predict.description import Description
from studies import ROOT, all_rows, read

TOKYO = ["1970-01-02 06:00:00+09:00", "1970-01-03 18:00:00+09:00"]
NAIVE = [time[:-6] for time in TOKYO]
UNIX = [10**9 + 3600 * n for n in range(12)]


@pytest.fixture
def values(tmp_path):
    def predicted(training, new, **keys):
        frame = pd.DataFrame({"x": training * 3})
        frame.assign(y=frame.index % 2).to_csv(tmp_path / "t.csv", index=False)
        columns = read(tmp_path / "t.csv").columns
        network = {"settings": {"class_weight": "none"}}
        model = Description(network, "", [], 0, 1, True, {"decimal": None}, columns, None, ",")
        predicted.rows = all_rows(model, pd.DataFrame({"x": new}), Reading(**keys))
        return np.nan_to_num(predicted.rows.values[:, 0], nan=-1).round(6).tolist()

    return predicted


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        (["AA", "Aa", "aa"], ["aa", "Aa", "aA"], [2, 1, 3]),
        (["1", "1,000", "a", "b", "c"], ["1,000", "1.0"], [1, 0]),
        (["red", "blue"], ["RED", "#N/A"], [1, -1]),
        (["007", "010"], [10, 7], [1, 0]),
        ([0, 1], [True, False], [1, 0]),
        ([False, True], [1, 0], [1, 0]),
        ([1.5, 2.5, 3.5, -999], [-999, 2], [-1, 2]),
        (["5%", "40%"], [0.125], [0.125]),
        (["5%", "40%"], [12.5], [0.125]),
        ([0.01, 0.4], ["12.5%", "0.3%"], [0.125, 0.003]),
        ([0.0, 40.5], ["12.5%"], [12.5]),
        ([0.0, 40.5], ["100%"], [100]),
        (["0%", "29%"], [0.2, 0.6], [0.2, 0.6]),
        (["0%", "29%"], [0.1, 0.2, 35], [0.1, 0.2, 35]),
        (["0%", "29%"], [0, 0, 0, 2, 35], [0, 0, 0, 0.02, 0.35]),
        (["1.5 kg", "3 kg"], ["800 g", "2"], [0.8, 2]),
        ([5000, 900], ["$1.2K"], [1200]),
        (["1h 20m", "5m"], ["1:20:00", "2 h", "90 s"], [4800, 7200, 90]),
        (["45 min", "5 min"], pd.to_timedelta([80], unit="min"), [80]),
        (["06:00:00", "18:00:00"], pd.to_timedelta([12], unit="h"), [0.5]),
        (["31:02", "1:05:00"], ["28:00"], [1680]),
        (TOKYO, NAIVE, [1.25, 2.75]),
        (NAIVE, TOKYO, [1.25, 2.75]),
        (TOKYO, ["1970-01-02 06:00:00+10:00"], [1.25]),
        (NAIVE, [19700105], [4]),
        (UNIX, [12_000 * 86_400_000], [12_000]),
        (UNIX, ["1970-01-02 15:00:00+09:00"], [1.25]),
    ],
)
def test_another_spelling_of_a_value(values, training, new, expected):
    assert values(training, new) == expected


@pytest.mark.parametrize(
    ("training", "new", "cause", "keys", "expected"),
    [
        (TOKYO, ["1970-01-01T21:00:00Z"], "`time_zone", {"time_zone": "Asia/Tokyo"}, 1.25),
        (NAIVE, ["1970-01-02T06:00:00Z"], "`time_zone", {"time_zone": "UTC"}, 1.25),
        (["$1", "$5"], ["€2"], "in usd", {"units": {"€": 1.5}}, 3),
        (["1 kg", "5 kg"], ["2 lb"], "in kg", {"units": {"lb": 0.5}}, 1),
        ([0.0, 5.5], ["2%"], "per cent", {"units": {"%": 1}}, 2),
        (["2h 5m", "30m"], ["1:20"], "`durations", {"durations": "hours:minutes"}, 4800),
        ([2, 50], ["True"], "not a number", {"missing": "true"}, -1),
    ],
)
def test_a_value_that_may_mean_something_else(values, training, new, cause, keys, expected):
    with pytest.raises(LayerlabError, match=cause):
        values(training, new)
    assert values(training, new, **keys) == [expected]


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        ([0.5, 2.5], [1.234, None], [1.234, -1]),
        ([0.5, 2.5], [1.0, 2.0], [1, 2]),
        (["01", "02"], [2, None], [1, -1]),
        ([0, 1], [True, None], [1, -1]),
        (["a", "b"], pd.Categorical(["b", None]), [1, -1]),
        (["1h 20m", "5m"], pd.to_timedelta([80, None], unit="min"), [4800, -1]),
        (NAIVE, pd.to_datetime(TOKYO), [1.25, 2.75]),
    ],
)
def test_a_frame_backed_by_arrow(values, training, new, expected):
    assert values(training, pd.arrays.ArrowExtensionArray(pa.array(new))) == expected


def test_only_rows_far_outside_the_training_range_get_a_note(values):
    values([30, 80, 200], [100, 230, None, 5000, -400])
    assert [bool(note) for note in values.rows.row_notes] == [False, False, False, True, True]
    assert "x is 5000 (trained on 30 to 200)" in values.rows.row_notes[3]


@pytest.fixture
def old(tmp_path):
    """The values that a model of format 2 takes from a file, given its one feature."""

    def taken(path, **column):
        stored = read_json(ROOT / "tests/models/format-2/model.json")
        stored["columns"] = [{"name": "x", "decimal": ".", **column}]
        write_json(tmp_path / "model.json", stored | {"renamed": {}})
        model = Description.load(tmp_path)
        found = all_rows(model, path, Reading(**model.reading)).values[:, 0]
        return np.nan_to_num(found, nan=-1).tolist()

    return taken


@pytest.mark.parametrize(
    ("column", "cells", "expected"),
    [
        ({"type": "number"}, ["12.5%", "-999", "€3"], [12.5, -999, 3]),
        ({"type": "number", "unit": "k"}, ["350K"], [350]),
        ({"type": "category", "levels": ["1", "Aa"]}, ["aa", "1,000", "NA", "true"], [1, 0, 2, 2]),
        ({"type": "date", "date_parts": ["day", "clock"]}, TOKYO, [0.875, 2.375]),
    ],
)
def test_an_old_model_reads_text_as_it_did(old, column, cells, expected):
    assert old(pd.DataFrame({"x": cells}), **column) == expected


def test_an_old_model_reads_durations_and_merged_cells_as_it_did(old, tmp_path):
    durations = pd.to_timedelta([6], unit="h").as_unit("ms")
    pd.DataFrame({"x": durations}).to_parquet(tmp_path / "t.parquet")
    assert old(tmp_path / "t.parquet", type="number") == [21_600_000]
    book = Workbook()
    for row in (["x", "z"], [durations[0], 1], [None, 2]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    assert old(tmp_path / "t.xlsx", type="date", date_parts=["clock"]) == [0.25, -1]


def test_one_date_cannot_swap_the_day_and_month_of_others(values):
    training = ["13/01/1970", "02/03/1970"]
    assert values(training, ["01/02/1970"]) == [31]
    assert values(training, ["01/02/1970", "01/13/1970", "01/14/1970", "01/15/1970"])[0] == 1
    with pytest.raises(LayerlabError, match="two ways"):
        values(training, ["01/02/1970", "01/13/1970"])
