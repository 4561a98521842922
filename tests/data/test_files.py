"""What a file's format must not change, and what is wrong with a file as a whole."""

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from layerlab.errors import LayerlabError
from studies import read


def test_a_merged_cell_fills_its_rows_but_a_title_stays_one(tmp_path):
    book = Workbook()
    rows = [["Survey"], ["site", "a", "b", "y"], ["north", 1, 2, 0], [None, 3, None, 1]]
    for row in [*rows, [None, 5, 6, 0], ["south", 7, 8, 1]]:
        book.active.append(row)
    for cells in ("A1:D1", "A3:A4", "B4:C4"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    expected = [[0, 1, 2], [0, 3, 3], [np.nan, 5, 6], [1, 7, 8]]
    np.testing.assert_array_equal(read(tmp_path / "t.xlsx", 3).values[:, :3], expected)


def test_a_duration_is_the_same_in_every_format(tmp_path):
    frame = pd.DataFrame({"x": pd.to_timedelta([80, 5, 600], unit="min"), "y": [0, 1, 0]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    for unit in ("s", "ms", "ns"):
        frame.assign(x=frame.x.dt.as_unit(unit)).to_parquet(tmp_path / f"{unit}.parquet")
    book = Workbook()
    for row in [["x", "y"], *frame.itertuples(index=False)]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    for path in tmp_path.iterdir():
        assert read(path).values[:, 0].tolist() == [4800, 300, 36000], path


@pytest.mark.parametrize("line", [3, 280])
def test_a_nul_byte_is_named(tmp_path, line):
    lines = ["x,y", *["red,1", "blue,2"] * 150]
    lines[line - 1] = "blue\0,2"
    (tmp_path / "t.csv").write_text("\n".join(lines))
    with pytest.raises(LayerlabError, match=rf"line {line} holds a NUL.*`skip: \[{line}\]`"):
        read(tmp_path / "t.csv")
    assert read(tmp_path / "t.csv", skip=line).columns[0].levels == ["blue", "red"]


@pytest.mark.parametrize(
    ("line", "width"), [('{0}.5   {0}1\t"a b"', 3), ("{0}\t{0}1 000\tflat  {0}  2 a{1}", 3)]
)
def test_aligned_numbers_beside_a_tab(tmp_path, line, width):
    lines = (line.format(n % 7 + 1, " b" * (n % 2)) for n in range(30))
    (tmp_path / "t.txt").write_text("\n".join(lines))
    assert len(read(tmp_path / "t.txt", 0, header=False).columns) == width


def test_rows_of_parquet_can_be_skipped(tmp_path):
    pd.DataFrame({"x": [5, 6, 8, 9], "y": [0, 1, 0, 1]}).to_parquet(tmp_path / "t.parquet")
    table = read(tmp_path / "t.parquet", skip=[1])
    assert (table.values[:, 0].tolist(), table.lines.tolist()) == ([6, 8, 9], [2, 3, 4])


def test_a_name_for_two_columns(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,a,y\n" + "1,2,p\n5,9,q\n" * 2)
    with pytest.raises(LayerlabError, match=r"'a', at positions 0 and 1.*`drop: \[1\]`"):
        read(path)
    assert len(read(path, drop=[1]).features) == 1
    path.write_text("a,a,y\n" + "1,1,p\n5,5,q\n" * 2)
    assert [column.role for column in read(path).columns] == ["feature", "dropped", "target"]


def test_a_line_of_units_is_no_row(tmp_path):
    text = "mass,site,y\n[kg],,[s]\n" + "".join(f"{n}.5,{'ab'[n % 2]},{n}.25\n" for n in range(12))
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(LayerlabError, match=r"line 2.*`skip"):
        read(tmp_path / "t.csv")
    assert read(tmp_path / "t.csv", skip=2).task.name == "regression"


def test_a_wide_table_keeps_every_cell_in_its_place(tmp_path):
    numbers = np.random.default_rng(0).integers(-4, 5, (270, 2_100)) / 2
    header = ",".join(["y", *(f"g{n}" for n in range(1, 2_100))])
    np.savetxt(tmp_path / "t.csv", numbers, "%g", ",", header=header, comments="")
    np.testing.assert_array_equal(read(tmp_path / "t.csv").values, numbers)
