"""Each rule for a column: what it reads, what it leaves alone, and the line that overrules it."""

import re

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from layerlab.errors import LayerlabError
from studies import read

RANDOM = np.random.default_rng(0)
WHOLE = RANDOM.permutation(np.arange(11, 131, 2)).tolist()  # 60 distinct
SMOOTH = RANDOM.uniform(1, 9, 60).round(2).tolist()
DAYS = pd.date_range("2021-03-01", periods=60)


def each(pattern):
    return [pattern.format(n) for n in WHOLE]


def mixed(**counts):
    return [name for name, count in counts.items() for _ in range(count)]


@pytest.fixture
def column(tmp_path):
    def first(cells, name="x", target=False, **options):
        frame = pd.DataFrame({name: list(cells)}, dtype=object)
        frame = frame.assign(z=np.sin(frame.index), other=np.cos(frame.index))
        frame.to_csv(tmp_path / "t.csv", index=False)
        table = read(tmp_path / "t.csv", name if target else "other", **options)
        first.values = table.values[:, 0]
        return table.columns[0]

    return first


def offered(error):
    """The lines of config in a message."""
    lines = re.findall(r"`(\w+: [^`]+)`", str(error.value))
    return [YAML(typ="safe").load(line.replace("FACTOR", "0.5")) for line in lines]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (mixed(BB=40, Bb=15, bb=2), 3),
        (["A/A", "A/a", "a/a"] * 9, 3),
        (mixed(AaBb=9, aaBb=9, AABB=9, aabb=9), 4),
        (mixed(k=20, K=20, q=20), 3),
        (mixed(Paris=20, PARIS=20, paris=20, Rome=20), 2),
        (mixed(PayPal=20, Paypal=20, paypal=9, Cash=9), 2),
        (mixed(M=20, m=20, F=20, f=20), 2),
        (mixed(CA=20, ca=9, NY=20, ny=9), 2),
        (mixed(A=30, a=1, B=30), 2),
        (["1", "1,000", "1.0", "many", "few", "some"] * 5, 5),
        (["TX", "TX.", "\uff34\uff38", "NY"] * 5, 2),
        (["True", "1", "FALSE", "0"] * 5, 2),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_which_spellings_are_one_category(column, cells, levels):
    found = column(cells)
    assert (found.role, len(found.levels)) == ("feature", levels)


def test_letter_case_can_be_overruled_and_is_asked_for_when_unclear(column):
    assert len(column(mixed(Shh=9, SHH=9, Wnt=9), match_case="x").levels) == 3
    assert len(column(mixed(k=20, K=20, q=20), ignore_case="x").levels) == 2
    cells = mixed(a=20, A=20, b=20, B=20)
    with pytest.raises(LayerlabError, match=r"line 22.*'A' could be 'a'") as error:
        column(cells)
    assert [len(column(cells, **line).levels) for line in offered(error)] == [2, 4]


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (mixed(cat=40, dog=40, NA=3, null=2, NaN=30) + ["#N/A"] * 30, ["cat", "dog"]),
        (mixed(YES=20, NO=20, NA=20), ["NO", "YES"]),
        (mixed(Low=30, High=30, **{"None": 25, "#REF!": 2}), ["High", "Low", "None"]),
        (mixed(EMEA=30, NA=30), ["EMEA", "NA"]),
        (mixed(Na=20, Mg=20, Ca=20), ["Ca", "Mg", "Na"]),
        (["007", "=b", "NA"] * 9, ["007", "=b", "NA"]),
        (["+", "-"] * 9, ["+", "-"]),
    ],
)
def test_words_for_no_value_among_classes(column, cells, classes):
    assert column(cells, target=True).levels == classes


@pytest.mark.parametrize("cells", [mixed(EU=40, US=40, NA=2), mixed(cat=30, dog=30, NA=30)])
def test_an_unclear_class_is_asked_for(column, cells):
    with pytest.raises(LayerlabError, match="'NA' could be a class") as error:
        column(cells, target=True)
    assert [len(column(cells, target=True, **line).levels) for line in offered(error)] == [2, 3]
    assert "NA" in column(cells).levels


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ([*SMOOTH, -200, -200], [-200]),
        ([*SMOOTH, -999], [-999]),
        ([*SMOOTH, -99, -99, -999.9, 9999, 9999], [-999.9, -99, 9999]),
        ([*(n * 1000 for n in WHOLE), -999, -999], [-999]),
        ([*(n - 5 for n in SMOOTH), -9999, -9999], [-9999]),
        ([*range(18, 99), 99, 99, 999, 999], [999]),
        ([1, 2, 3, 4, 5] * 9 + [98, 99, 99], [98, 99]),
        ([*each("{} kg"), "-999 kg", "-999 kg"], [-999]),
        ([*SMOOTH, 5000, 5000], []),
        ([*SMOOTH, 99], []),
        ([*WHOLE, *[0] * 200], []),
        ([*WHOLE, *[-1] * 200], []),
        ([*range(-190, 200, 7), -200, -200], []),
        ([*[0] * 300, *range(100, 40_000, 900), 99_999, 99_999], []),
        ([9, 19, 29, 49, 79, 149, 999] * 3, []),
        ([0, 999] * 9, []),
    ],
)
def test_codes_for_no_value(column, cells, codes):
    found = column(cells, keep="x")
    assert found.missing_codes == codes
    assert found.missing == sum(float(str(cell).split()[0]) in codes for cell in cells)
    assert ("taken as missing" in found.reason) == bool(codes)
    assert not column(cells, not_missing=codes).missing


def test_an_unusual_code_is_asked_for(column):
    cells = [*SMOOTH, *[-500] * 4]
    with pytest.raises(LayerlabError, match=r"line 62.*'-500'") as error:
        column(cells)
    assert [column(cells, **line).missing for line in offered(error)] == [4, 0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["EUR 12.50", "EUR -3.00", "€4", "-EUR 1,200.00", *each("EUR {}")], [12.5, -3, 4, -1200]),
        (["12,50 CHF", "7.- CHF", *each("{} CHF")], [12.5, 7]),
        (["R$ 1.234,50", *each("R$ {}")], [1234.5]),
        (["$1.2M", "$350k", "($2bn)", *each("${}")], [1.2e6, 3.5e5, -2e9]),
        (["1.5 million", "2 billion", *each("{} thousand")], [1.5e6, 2e9]),
        (["1.2M views", *each("{}K views")], [1.2e6]),
        (["2.5M USD", *each("{}K USD")], [2.5e6]),
        (["1,200.50-", "$3.25-", "4 -", *WHOLE], [-1200.5, -3.25, -4]),
        (["12\u2009345", "1\u202f000", "2\u2007500", *WHOLE], [12345, 1000, 2500]),
        (["12\xa0345\xa0km", "1 000 km", *each("{} km")], [12345, 1000]),
        (["1.5 km", "250 m", *each("{}m")], [1.5, 0.25]),
        (["1 year", "2 years", *each("{} years")], [1, 2]),
        (["36 months", "60 months"] * 9, [36, 60]),
        (["1,200 sq ft", *each("{} sq ft")], [1200]),
        (["80", "72 kg", *each("{} kg")], [80, 72]),
        (["5m", *each("{}m")], [5]),
        (["12.50+", "3.00-", "–4", *WHOLE], [12.5, -3, -4]),
        (["1K", "1M"] * 9, [1e3, 1e6]),
        (["1:02.5", "2:00.25"] * 9, [62.5, 120.25]),
        (["1.02:00:00", "03:00:00"] * 9, [93600, 10800]),
        (["21st", "102nd", *each("{}th")], [21, 102]),
        (["12.5%", "-3 %", "0", "45", *each("{}%")], [0.125, -0.03, 0, 0.45]),
        (["1h 20m", "2h", "45m", "1d 2h 3m 4s", *each("{}m")], [4800, 7200, 2700, 93784]),
        (["1 hr 5 mins", "2 hours, 30 minutes", *each("{} min")], [3900, 9000]),
        (["1.5 h", "90 sec", *each("{} min")], [5400, 90]),
        (["PT1H20M", "P1DT2S", *each("PT{}M")], [4800, 86402]),
        (["0 days 01:20:00.5", "-1 days +23:00:00", "1 day, 0:00:01"] * 3, [4800.5, -3600, 86401]),
        (["31:02", "1:02:03", "9:59.5", *each("{}:00")], [1862, 3723, 599.5]),
    ],
    ids=lambda value: value[0],
)
def test_quantities_written_as_text(column, cells, expected):
    found = column(cells)
    assert (found.type, found.role) == ("number", "feature")
    np.testing.assert_allclose(column.values[: len(expected)], expected)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (each("{} kg") + each("{} lb"), "mixes kg and lb"),
        (each("${}") + each("€{}"), "mixes usd and eur"),
        (each("{} kmpl") + each("{} km/kg"), "mixes kmpl and km/kg"),
        (each("{} mW") + each("{} MW"), "mixes mW and mw"),
        (each("5 ft {} in"), "cannot read"),
        (each("5'{}\""), "cannot read"),
        (each("{} years 3 months"), "cannot read"),
        (each("approx. {} kg"), "cannot read"),
        (each("$10-${}"), "cannot read"),
        (each("{}.5 out of 200"), "cannot read"),
        (each("{}:30 min"), "cannot read"),
        (each("XOF {}.50"), "cannot read"),
    ],
    ids=lambda value: value[0],
)
def test_other_quantities_stop_with_a_line_that_settles_them(column, cells, cause):
    with pytest.raises(LayerlabError, match=rf"line \d+, column 'x'.*{cause}") as error:
        column(cells)
    for line in offered(error):
        column(cells, **line)
        if "units" in line:
            assert column.values.tolist() == [*WHOLE, *(n / 2 for n in WHOLE)]
    assert offered(error)


@pytest.mark.parametrize(
    "cells",
    [
        ["3G", "4G", "5G"],
        ["4K", "8K", "2K"],
        ["2D", "3D"],
        ["1st", "2nd", "3rd"],
        ["1-", "2+", "3", "2-"],
        ["0-9 kg", "10-19 kg", "20+ kg"],
        ["< 1 year", "1 year", "10+ years", *(f"{n} years" for n in range(2, 10))],
        [f"{n}{'ABCDEF'[n // 2 % 6]}" for n in WHOLE],
        [f"{n}{'AB'[n // 2 % 2]}" for n in WHOLE],
        [f"{n} {['Main St', 'Oak Road', 'Elm Ave'][n % 3]}" for n in WHOLE],
        each("SKU {}"),
        each("P{}D"),
        each("rs{}"),
        each("iOS 14.{}"),
        each("2.{}.1"),
        [f"{2000 + n // 12}M{n % 12 + 21}" for n in range(60)],
        each("555-01{}"),
        each("10.0.0.{}"),
        each("{:x}f3a"),
    ],
    ids=lambda cells: cells[0],
)
def test_names_that_only_resemble_quantities(column, cells):
    assert sorted(column(cells * 3, keep="x").levels) == sorted(cells)


def test_a_clock_is_a_time_of_day_unless_it_is_named_or_set_otherwise(column):
    cells = ["1:20:00", "9:05:00", "23:00:00"] * 3
    assert column(cells, "start").date_parts == ["clock"]
    for name, keys in (("call_duration", {}), ("x", {"numeric": "x"})):
        assert column(cells, name, **keys).unit == "s" and column.values[0] == 4800
    assert column(["1:20", "38:00"] * 3, durations="hours:minutes") and column.values[0] == 4800


SECONDS = DAYS.as_unit("s").astype(int)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", DAYS.strftime("%Y%m%d")),
        ("x", DAYS.strftime("%Y%m%d%H")),
        ("x", DAYS.strftime("%Y%m%d%H%M%S")),
        ("x", DAYS.strftime("%Y%m%dT%H%M%S")),
        ("date", DAYS.strftime("%d%m%Y")),
        ("date", DAYS.strftime("%m%d%Y")),
        ("x", SECONDS),
        ("x", SECONDS * 1000),
        ("createdAt", SECONDS + RANDOM.uniform(0, 0.4, 60)),
        ("order date", SECONDS // 86400 + 25569),
        ("x", DAYS.strftime("%F %T+09:00")),
        ("x", DAYS.strftime("%FT%T.000-0330")),
        ("x", DAYS.strftime("%d/%m/%Y %H:%M CEST")),
        ("x", DAYS.tz_localize("Europe/Berlin")),
    ],
)
def test_dates_by_the_local_clock(column, name, cells):
    found = column(cells, name)
    assert (found.type, found.role) == ("date", "feature")
    np.testing.assert_allclose(column.values, SECONDS / 86400, rtol=0, atol=1e-5)


def test_a_zone_or_numeric_overrules_a_date(column):
    for cells in (SECONDS, DAYS.strftime("%FT%TZ")):
        column(cells, time_zone="Europe/Berlin")
        assert (column.values[[0, -1]] % 1 * 24).round().tolist() == [1, 2]
    assert column(SECONDS, numeric="x").type == "number"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("revenue", np.sort(RANDOM.integers(10**9, 2 * 10**9, 60))),
        ("budget", np.array(WHOLE) * 3 * 10**6 + 10**9),
        ("price", RANDOM.integers(19_000_000, 21_000_000, 60)),
        ("price", RANDOM.integers(195_000, 205_000, 60)),
        ("time", RANDOM.integers(20_000, 50_000, 60)),
        ("sales to date", RANDOM.integers(20_000, 50_000, 60)),
        ("hour", [f"{n % 24:02}" for n in range(60)]),
        ("amount", each("{:06}")),
        ("x", each("{:06.1f}")),
        ("x", ["05", *WHOLE]),
    ],
)
def test_numbers_that_only_resemble_dates_or_codes(column, name, cells):
    found = column(cells, name)
    assert (found.type, found.role) == ("number", "feature")


def test_leading_zeros_make_codes(column):
    codes = ["02134", "10001", "94105"] * 9
    assert column(codes).levels == column(codes, target=True).levels == codes[:3]
    assert column(codes, numeric="x").type == "number" and column.values[0] == 2134
    assert column(codes, target=True, task="regression").type == "number"
    assert column(each("{:08}")).role == "dropped"


def repeated(first, *rows):
    return np.repeat(np.arange(len(rows)) + first, rows)


@pytest.mark.parametrize(
    "cells", [repeated(0, 50, 70, 50, 25, 9, 3), repeated(0, 200, 50, 9, 2), RANDOM.poisson(4, 300)]
)
def test_counts_are_no_classes(column, cells):
    assert column(cells, "n_visits", target=True).type == "number"
    assert column(cells, "stage", target=True).type == "category"
    with pytest.raises(LayerlabError, match="as counts do") as error:
        column(cells, target=True)
    types = [column(cells, target=True, **line).type for line in offered(error)]
    assert types == ["number", "category"]


@pytest.mark.parametrize(
    "cells",
    [
        repeated(0, *[20] * 10),
        repeated(0, 200, 30, 4),
        repeated(3, 4, 30, 200, 300, 100, 30, 2),
        repeated(1, 9, 20, 60, 25, 8),
        repeated(0, 90, 10, 70, 8, 50, 9),
    ],
)
def test_classes_that_only_resemble_counts(column, cells):
    assert column(cells, target=True).type == "category"
