import bz2
import datetime as dt
import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from layerlab import limits
from layerlab.config.schema import Split
from layerlab.config.table import Data
from layerlab.data.hazards import hazards
from layerlab.data.reading import study_table
from layerlab.errors import LayerlabError
from studies import bundled, read

RANDOM = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "size": RANDOM.integers(100, 400_000, 30) / 100,
        "day": [dt.date(2024, 1, 1) + dt.timedelta(int(d)) for d in RANDOM.integers(0, 300, 30)],
        "town": RANDOM.choice(["Köln", "Oslo", "NA"], 30),
        "y": RANDOM.choice(["no", "yes"], 30),
    }
)
TEXT = CLEAN.to_csv(index=False)
HEADER, *LINES = TEXT.splitlines()
SALES = "k,x,y\n" + "".join(f"{'ab'[i % 2]},{i},{i // 5}\n" for i in range(10))


def saved(frame=CLEAN, **options):
    return frame.to_csv(index=False, **options)


def column(cells, **options):
    """A file whose column `x` holds these cells."""
    frame = pd.DataFrame({"x": list(cells)})
    return saved(frame.assign(z=frame.index % 3, y=frame.index % 2), **options)


def dated(pattern):
    return CLEAN.assign(day=[day.strftime(pattern) for day in CLEAN.day])


def read_text(tmp_path, text, target="y", **options):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read(tmp_path / "t.csv", target, **options)


def assert_is_clean(table):
    days = [(day - dt.date(1970, 1, 1)).days for day in CLEAN.day]
    towns = CLEAN.town.map({"Köln": 0, "NA": 1, "Oslo": 2})
    expected = np.column_stack([CLEAN["size"], days, towns, CLEAN.y == "yes"])
    np.testing.assert_allclose(table.values, expected)
    assert [column.type for column in table.columns] == ["number", "date", "category", "category"]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(text, id=name)
        for name, text in {
            "clean": TEXT,
            "tabs": saved(sep="\t"),
            "aligned": CLEAN.to_string(index=False),
            "decimal commas": saved(dated("%d.%m.%Y"), sep=";", decimal=","),
            "quoted decimal commas": saved(decimal=","),
            "thousands": saved(CLEAN.assign(size=[f"${size:,.2f}" for size in CLEAN["size"]])),
            "BOM and CRLF": "\ufeff" + TEXT.replace("\n", "\r\n"),
            "title": "Survey, spring\n\n" + TEXT,
            "padded title": "Survey,,,\n,,,\n" + TEXT,
            "footnote": TEXT + "\nSource: our own survey\n",
            "empty rows and columns": "".join(f",{x},,\n,,,,,,\n" for x in TEXT.splitlines()),
            "header ends in separator": "\n".join([HEADER + ",", *LINES]),
            "rows end in separator": "\n".join([HEADER, *(line + "," for line in LINES)]),
            "spaces": TEXT.replace(",", " , "),
            "letter case": "\n".join([HEADER.upper(), *map(str.upper, LINES[:9]), *LINES[9:]]),
            "repeated header": "\n".join([HEADER, *LINES[:9], HEADER, *LINES[9:]]),
            "two files joined": "\n".join(
                [HEADER, *LINES[:9], "\ufeff" + HEADER.upper(), *LINES[9:]]
            ),
            "a unit": saved(CLEAN.assign(size=[f"{size} m²" for size in CLEAN["size"]])),
            "aligned, with decimal commas": CLEAN.to_string(index=False, decimal=","),
            "day first": saved(dated("%d/%m/%Y")),
            "month first": saved(dated("%m/%d/%y")),
            "month names": saved(dated("%b %d, %Y")),
        }.items()
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert_is_clean(read_text(tmp_path, text))


def test_every_format(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    (tmp_path / "t.csv.bz2").write_bytes(bz2.compress(TEXT.encode()))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", TEXT)
    CLEAN.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        pd.DataFrame({"notes": ["none"]}).to_excel(workbook, sheet_name="About")
        key = pd.DataFrame({"column": CLEAN.columns, "meaning": "see the paper"})
        key.to_excel(workbook, sheet_name="Key", index=False)
        CLEAN.to_excel(workbook, sheet_name="Data", index=False, startrow=2, startcol=1)
    old = xlwt.Workbook()
    sheet = old.add_sheet("Data")
    for (row, column), cell in np.ndenumerate(np.vstack([CLEAN.columns, dated("%F")])):
        sheet.write(row, column, cell)
    old.save(tmp_path / "t.xls")
    for path in tmp_path.iterdir():
        assert_is_clean(read(path))


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_no_header(tmp_path, options):
    assert_is_clean(read_text(tmp_path, saved(header=False, **options), target=3))


def test_a_workbook_tells_numbers_from_text(tmp_path):
    columns = {"true": [1.268, 2.5], "text": ["1.268", "2.500"], "price": ["1,5", "2,25"]}
    pd.DataFrame({"y": ["a", "b"], **columns}).to_excel(tmp_path / "t.xlsx", index=False)
    table = read(tmp_path / "t.xlsx", decimal=",")
    assert table.values[:, 1:].tolist() == [[1.268, 1268, 1.5], [2.5, 2500, 2.25]]


def test_decimal_commas_are_no_separators(tmp_path):
    table = read_text(tmp_path, "5,1;3,5;a\n4,9;3,2;b\n" * 6, target=2)
    assert table.values[:2].tolist() == [[5.1, 3.5, 0], [4.9, 3.2, 1]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_name_their_key(tmp_path, encoding):
    with pytest.raises(LayerlabError, match="`encoding`"):
        read_text(tmp_path, TEXT.encode(encoding))
    assert_is_clean(read_text(tmp_path, TEXT.encode(encoding), encoding=encoding))


@given(st.lists(st.floats(-1e12, 1e12), min_size=3, max_size=9), st.sampled_from(".,"))
def test_any_number_survives(tmp_path_factory, numbers, decimal):
    frame = pd.DataFrame({"x": [0.25, 0.5, *numbers]}).assign(y=lambda f: f.index % 2)
    table = read_text(tmp_path_factory.mktemp("n"), saved(frame, sep=";", decimal=decimal))
    assert table.values[:, 0].tolist() == frame.x.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\tz\ty\n950\t1.299,50\ta\n1.250\t2.400,00\tb\n", [950, 1250]),
        ("x;z;y\n7.672 €;5,5 %;a\n1.250 €;6,5 %;b\n", [7672, 1250]),
        ('x,z,y\n"1,574",$3.50,a\n$(2),$4.25,b\n', [1574, -2]),
        ("x;name;y\n45,8;Doe, Mr. John;a\n7,25;Roe, Mrs. Jane;b\n", [45.8, 7.25]),
        ('x,text,y\n1,"Good, cheap, fast, tidy.\nThanks",a\n5,fine,b\n', [1, 5]),
        ("x,y\nJan 1970,a\nMar 1970,b\n", [0, 59]),
        ("x,y\n01/1970,a\n03/1970,b\n", [0, 59]),
    ],
)
def test_the_rest_of_a_file_settles_a_column(tmp_path, text, expected):
    assert read_text(tmp_path, text, keep="x").values[:, 0].tolist() == expected


def test_what_only_resembles_a_summary_a_row_or_a_year(tmp_path):
    extents = ["Partial", "Total", "Subtotal"] * 4 + ["Average", "Partial"]
    assert len(read_text(tmp_path, column(extents)).rows) == 14
    month_ends = pd.date_range("2015", periods=60, freq="ME").strftime("%d/%m/%y")
    assert read_text(tmp_path, column(month_ends)).columns[0].date_order == "day-first"
    text = "y,a,b,c\n" + "has left,1,2,3\nhas stayed,4,5,6\n" * 3 + "Exported by Ann,,,\n"
    for title in ("", "Report,,,2024-01-02\n"):
        assert read_text(tmp_path, title + text, target=0).classes == ["has left", "has stayed"]


def test_aligned_decimal_commas_need_no_header(tmp_path):
    table = read_text(tmp_path, "1,5  2,25 0\n3,5  4,75 1\n", target=2)
    assert table.values.tolist() == [[1.5, 2.25, 0], [3.5, 4.75, 1]]


def test_missing_values_and_targets(tmp_path):
    text = "x,kind,y\n1.5,None,a\n?,,b\n-200,NA,a\n\ninf,None,b\n2.5,NA,\nNA,k,None\n7,k, A\n"
    table = read_text(tmp_path, text, missing=[-200])
    assert (table.source_rows, table.classes) == (7, ["a", "b", "None"])
    assert (table.rows.tolist(), table.lines.tolist()) == ([0, 1, 2, 3, 5, 6], [2, 3, 4, 6, 8, 9])
    assert [column.missing for column in table.columns] == [4, 1, 1]
    assert table.columns[1].levels == ["k", "NA", "None"]


@pytest.mark.parametrize(
    ("text", "expected", "fix"),
    [
        (
            "x,y\n01/02/2024,a\n03/04/2024,b\n",
            r"line 2.*'01/02/2024'.*`dates",
            {"dates": "day-first"},
        ),
        ('x,y\n"1,234",a\n"5,678",b\n', r"line 2.*'1,234'.*`decimal", {"decimal": "."}),
        (
            TEXT + "unknown,2024-01-01,Oslo,no\n",
            r"line 32.*'unknown'.*`missing`",
            {"missing": "unknown"},
        ),
        (TEXT + "1,2024-01-01,Oslo,no,extra\n", r"line 32 has 5 cells.*`skip`", {"skip": [32]}),
        (TEXT + "1,2024-01-01\n", "line 32 has 2 cells", {"skip": 32}),
        ("k,x,y\na,1,1\na,3,2\nb,4,2\nTotal,8,5\n", "line 5.*summary", {"skip": [5]}),
        (SALES + "Total,45,4\nMedian,4.5,0\n", r"skip: \[12, 13\]", {"skip": [12, 13]}),
        (SALES + "Total sales,45,\n", "line 12.*summary", {"skip": [12]}),
        (SALES + ",45,5\n", "line 12.*summary", {"skip": [12]}),
        (SALES + "Subtotal,45,5\n" + "a,1,0\n" * 9, "line 12.*summary", {"skip": [12]}),
        (column(f"24-01-{day:02}" for day in range(1, 21)), "two ways", {"dates": "year-first"}),
        (column(f"03/15/{year}" for year in range(60, 80)), "either century", {"drop": "x"}),
        (column([*["unknown"] * 30, *range(20)]), "'unknown'", {"missing": "unknown"}),
        (column([*range(99), *(f"<{i}" for i in range(12))]), "'<0'", {"drop": "x"}),
    ],
    ids=lambda value: value[-12:] if isinstance(value, str) else "",
)
def test_an_ambiguous_file_names_the_line_and_the_key(tmp_path, text, expected, fix):
    with pytest.raises(LayerlabError, match=expected):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, **fix).features


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("", {}, "is empty"),
        ("x,y\n", {}, "no rows"),
        ("x,y\n1,a\n2,A\n", {}, "only one class"),
        (TEXT, {"target": "twon"}, "no column 'twon'. Did you mean 'town'"),
        ("x,Sale Price\n1,2\n3,5\n", {"target": "Price"}, "Did you mean 'Sale Price'"),
        (TEXT, {"sha256": "0" * 64}, "checksum"),
        (TEXT.replace("Oslo", '"Oslo', 1), {}, "line .*not closed"),
        ('x,z,y\n1,",a\n2,",b\n3,k,a\n', {}, "line 2.*not closed"),
        ('x, y, z\n1, a, "5 inch\n2, b, k\n3, a, k', {}, "line 2.*not closed"),
        ("x,y,y\n1,a,b\n2,b,a\n", {}, "two columns"),
        ("y,x\n" + "".join(f"c{i},{i % 3}\n" for i in range(201)), {}, "limit is 200"),
        ("y" + ",x" * 10**5 + "\n" + ("1" + ",2" * 10**5 + "\n") * 2, {}, "100,000 columns"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message(tmp_path, text, options, expected):
    with pytest.raises(LayerlabError, match=expected):
        read_text(tmp_path, text, **options)


def test_too_many_rows_are_refused_before_parsing(tmp_path):
    with pytest.raises(LayerlabError, match="5,000,000 rows"):
        read_text(tmp_path, "x,y\n" + "1\n" * (limits.ROWS + 1))


def test_columns_that_are_no_features_are_dropped(tmp_path):
    iris = bundled("iris")
    frame = pd.DataFrame(iris.values[:, :4]).add_prefix("x")
    frame = frame.assign(
        Id=range(1, 151),
        code=[f"F{i * 7919 % 1000}" for i in range(150)],
        site="north",
        remark=[f"picked near the old gate, day {i % 60}" for i in range(150)],
        hour=np.arange(150) % 24,
        y=iris.y,
    )
    table = read_text(tmp_path, saved(frame))
    dropped = {c.name: c.reason.split(":")[0] for c in table.columns if c.role == "dropped"}
    assert dropped == {
        "Id": "a row counter; names the rows in the outputs",
        "code": "an identifier",
        "site": "constant",
        "remark": "free text",
    }
    assert read_text(tmp_path, saved(frame), keep=["id"]).columns[4].role == "feature"


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_the_index_that_pandas_saves_is_no_feature(tmp_path, name):
    frame = pd.DataFrame({"x": RANDOM.normal(size=100), "y": np.arange(100) // 50})
    getattr(frame.sample(80, random_state=0), f"to_{name[2:]}")(tmp_path / name)
    assert [feature.name for feature in read(tmp_path / name).features] == ["x"]


def test_a_quantity_is_no_counter_or_subject_for_its_order_or_name(tmp_path):
    numbers = {name: RANDOM.integers(12, size=200) for name in ("Customer_Age", "key")}
    frame = pd.DataFrame({"salary": np.arange(200) * 350, **numbers, "y": RANDOM.normal(size=200)})
    table = read_text(tmp_path, saved(frame))
    assert len(table.features) == 3
    assert (
        study_table(Data(source="t", target="y"), Split(), tmp_path / "t.csv").columns
        == table.columns
    )


def test_a_time_column_is_an_input_if_it_is_a_date_or_is_kept(tmp_path):
    frame = pd.DataFrame({"day": pd.date_range("2024", periods=200), "t": np.arange(200) / 3})
    text = saved(frame.assign(y=RANDOM.normal(size=200)))
    for time, keys, inputs in [
        ("day", {}, ["day", "t"]),
        ("day", {"drop": "day"}, ["t"]),
        ("t", {}, ["day"]),
        ("t", {"keep": "t"}, ["day", "t"]),
    ]:
        table = read_text(tmp_path, text, keys={"time": time}, **keys)
        assert [column.name for column in table.features] == inputs
        assert table.positions("time") == [list(frame).index(time)]


def test_the_task_is_inferred_and_can_be_overruled(tmp_path):
    assert [bundled(name).task.name for name in ("digits", "diabetes")] == [
        "classification",
        "regression",
    ]
    text = saved(CLEAN.assign(y=np.arange(30) % 3))
    assert read_text(tmp_path, text).classes == ["0", "1", "2"]
    assert read_text(tmp_path, text, task="regression").task.name == "regression"


@pytest.mark.parametrize(
    ("name", "target", "shape", "warnings"),
    [
        ("iris.data", 4, (150, 5), {}),
        ("cal_housing.data", 8, (20_640, 9), {"capped_target": ["column 8"]}),
        ("penguins_raw.csv", "Species", (344, 17), {}),
        ("winequality-white.csv", "quality", (4_898, 12), {}),
        ("adult.data", 14, (32_561, 15), {}),
        ("ENB2012_data.xlsx", "Y1", (768, 10), {}),
        ("ecoli.data", 8, (336, 9), {"rare_class": ["column 8"]}),
        ("hour.csv", "cnt", (17_379, 17), {}),
        ("parkinsons_updrs.data", "total_UPDRS", (5_875, 22), {}),
        (
            "AirQualityUCI.csv",
            "C6H6(GT)",
            (9_357, 15),
            {},
        ),
    ],
)
def test_public_tables(public_tables, name, target, shape, warnings):
    table = read(public_tables / name, target)
    assert (table.source_rows, len(table.columns)) == shape
    assert {h.code: h.columns for h in hazards(table, 5)} == warnings
