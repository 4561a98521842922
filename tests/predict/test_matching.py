"""New rows are read as the training table was, and none is lost or shifted."""

import numpy as np
import pandas as pd
import pytest

from layerlab.config.table import Reading
from layerlab.errors import LayerlabError
from layerlab.predict import matching
from layerlab.predict.description import Description
from studies import all_rows, read

NAMED = "name;a;b;kind;y\n" + "Ann Lee;1,5;2;01234;p\nBob Ray;2,5;7;Average;q\n" * 2
BARE = "1.5,2,3,0\n4.5,6,7,1\n" * 2
NAMES_ONLY = "red,big,p\nblue,small,q\n" * 2


@pytest.fixture
def rows(tmp_path):
    def features(training, new, target="y", **options):
        (tmp_path / "t.csv").write_text(training)
        table = read(tmp_path / "t.csv", target, **options)
        header, separator, renamed = (
            table.layout.header,
            table.layout.separator,
            table.layout.renamed,
        )
        network = {"settings": {"class_weight": "none"}}
        stored = {"decimal": options.get("decimal")}
        model = Description(
            network, "", [], 0, 1, header, stored, table.columns, None, separator, renamed
        )
        if isinstance(new, str):
            (tmp_path / "new.csv").write_text(new)
            new = tmp_path / "new.csv"
        found = all_rows(model, new, Reading())
        features.notes = " ".join(found.notes)
        return np.nan_to_num(found.values[:, list(model.features)], nan=-1).tolist()

    return features


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("name,a,b,kind\nAnn Lee,1.234,2.125,1234\n", [[0, 1.234, 2.125, 0]]),
        ("name;a;b;kind\nAnn Lee;1.234;2,125;\n", [[0, 1234, 2.125, -1]]),
        ("kind,name,a,b\nAverage,Bob Ray,1,2\n", [[1, 1, 2, 1]]),
        ("name;a;b;kind;version\nAnn Lee;1.234;2;;2.1\n", [[0, 1234, 2, -1]]),
        ("name,a,b,kind\nBob Ray,1,2,\nSource: our survey,,,\n", [[1, 1, 2, -1]]),
        (
            pd.DataFrame([["Ann Lee", 1.234, None, 1234, 0, 0]], columns=[*"nabkxx"]).rename(
                columns={"n": "name", "k": "kind"}
            ),
            [[0, 1.234, -1, 0]],
        ),
    ],
    ids=["points", "commas", "no summary", "points elsewhere", "a footnote", "a frame"],
)
def test_named_columns(rows, new, expected):
    assert rows(NAMED, new, decimal=",") == expected


def test_skipped_lines_and_unseen_categories_are_told(rows):
    assert len(rows(NAMED, "name,a,b,kind\nAnn Lee,1,2,\n,,,\nCy Doe,1,2,\n\n")) == 2
    assert "no prediction: 3." in rows.notes and "'Cy Doe', in 1 of 2 rows" in rows.notes
    assert "'kind' is missing in 2 of 2 rows" in rows.notes


def test_a_comma_in_another_kind_of_file_is_not_taken_for_thousands(rows):
    training = "a,b,y\n" + "1.5,2,p\n5.25,9,q\n" * 2
    assert rows(training, 'a,b\n"33,915",1\n') == [[33915, 1]]
    assert rows(training, "a;b\n33.915;1\n") == [[33.915, 1]]
    with pytest.raises(LayerlabError, match="two ways"):
        rows(training, "a;b\n33,915;1\n")


def test_a_header_that_was_renamed_matches_by_either_name(rows):
    for header in ("u,v", "A,b"):
        new = f"{header}\n7,8\n"
        assert rows("a,b,c\n" + "1,2,p\n5,9,q\n" * 2, new, columns=[*"uvy"]) == [[7, 8]]
    swapped = "a,b,c\n" + "1,2,p\n5,9,q\n" * 2
    assert rows(swapped, swapped, columns=[*"bay"])[0] == [1, 2]


def test_twin_and_single_columns(rows):
    twins = "a,a,y\n" + "1,2,p\n5,9,q\n" * 2
    assert rows(twins, "v,u\n7,8\n", columns=[*"uvy"]) == [[8, 7]]
    with pytest.raises(LayerlabError, match="two columns are named 'a'"):
        rows(twins, "a,a\n7,8\n", columns=[*"uvy"])
    assert rows("a,y\n" + "1,p\n5,q\n" * 2, "a,a\n7,7\n") == [[7]]
    assert rows("Years Worked,y\n" + "1,p\n5,q\n" * 2, "Years Worked\n7\n8\n") == [[7], [8]]
    with pytest.raises(LayerlabError, match="two columns are named 'a'"):
        rows("a,y\n" + "1,p\n5,q\n" * 2, "a,a\n7,8\n")


@pytest.mark.parametrize("new", ["1,,3", "1,?,3,0", "1,?,3,"])
def test_a_gap_shifts_no_column_of_a_file_without_a_header(rows, new):
    assert rows(BARE, new, target=3) == [[1, -1, 3]]


def test_a_gap_that_could_shift_columns_is_refused(rows):
    with pytest.raises(LayerlabError, match="two ways"):
        rows(BARE, "1,,3,0", target=3)


def test_a_frame_may_be_sparse_or_indexed(rows):
    frame = pd.DataFrame({"a": [2e10], "b": pd.arrays.SparseArray([0.5])})
    training = "a,b,y\n" + "20000000000,2,p\n5,9,q\n" * 2
    for new in (frame, frame.set_index("a"), frame.rename_axis("id")):
        assert rows(training, new, categorical="a") == [[0, 0.5]]


def test_a_sparse_first_row_is_no_title(rows):
    training = "u,1,2,3,4,0\nv,5,6,7,8,1\n" * 2
    assert len(rows(training, "u,,,,4\n" + "v,5,6,7,8\n" * 3, target=5)) == 4


def test_a_first_row_of_names_is_no_header(rows):
    for title in ("", "New rows,\n"):
        assert rows(NAMES_ONLY, title + "red,big\nblue,small\n", target=2) == [[1, 0], [0, 1]]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(matching, "BLOCK_CELLS", 1)  # which leaves 500 rows a block


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_reads_the_same_in_blocks(rows, tmp_path, suffix, monkeypatch):
    days = pd.Series(["13/02/2024"] * 400 + ["01/02/2024"] * 1300)  # later blocks are ambiguous
    new = pd.DataFrame({"day": days, "kind": ["p"] * 1690 + ["new"] * 10, "x": range(1700)})
    path = tmp_path / f"new.{suffix}"
    getattr(new, f"to_{suffix}")(path, index=False)
    training = "day,kind,x,y\n" + "02/13/2024,p,1,a\n02/14/2024,q,2000,b\n" * 2
    whole, notes = rows(training, path), rows.notes
    monkeypatch.setattr(matching, "BLOCK_CELLS", 1)
    assert rows(training, path) == whole and rows.notes == notes
    assert whole[-1] == [19754, 2, 1699] and "'new', in 10 of 1,700 rows" in notes


def test_late_rows_that_belie_the_first_stop_the_reading(rows, small_blocks):
    training = "day,y\n" + "02/13/2024,a\n02/14/2024,b\n" * 2
    with pytest.raises(LayerlabError, match=r"'day' reads in one way.*from line 502"):
        rows(training, "day,n\n" + "01/02/2024,1\n" * 700 + "13/02/2024,1\n" * 3)


def test_a_column_without_a_name_may_fill_late(rows, small_blocks):
    assert rows(BARE, "1,,3\n" * 700 + "1,2,3\n", target=3)[-2:] == [[1, -1, 3], [1, 2, 3]]
