"""Numbers with a currency, a magnitude or a unit, brought to one unit."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from layerlab.data.reader.doubt import Doubt
from layerlab.data.reader.durations import SECONDS

SYMBOLS = {"$": "usd", "us$": "usd", "€": "eur", "£": "gbp", "¥": "jpy", "₹": "inr", "rs": "inr"}
_CODES = (
    "USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|RUB|UAH|TRY|"
    "BRL|MXN|ARS|CLP|COP|PEN|ZAR|NGN|KES|EGP|MAD|AED|SAR|QAR|ILS|KRW|HKD|SGD|TWD|THB|MYR|IDR|PHP|"
    "VND|PKR|BDT|LKR|BTC"
)
CURRENCY = rf"(?-i:{_CODES}|usd|eur|gbp|[A-Z]{{0,2}}[$€£¥₹₩₽₺₪₫₦₱฿]|(?:Rs|Rp|[kK]r|Fr|zł|Kč)\.?)"
MAGNITUDES = {
    **dict.fromkeys(["k", "thousand"], 1e3),
    **dict.fromkeys(["m", "mn", "mio", "million"], 1e6),
    **dict.fromkeys(["b", "bn", "billion"], 1e9),
    **dict.fromkeys(["t", "tn", "trillion"], 1e12),
}
ALSO_UNITS = {"m", "b", "B", "t", "T", " m", " b", " B", " t", " T", " K", " M"}
FAMILIES: list[Mapping[str, float]] = [
    {"mg": 1, "g": 1e3, "kg": 1e6},
    {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6},
    {"ml": 1, "cl": 10, "dl": 100, "l": 1e3},
    SECONDS,
]
_OTHERS = (
    "lb lbs oz st ton tons tonne tonnes gram grams µg mcg in inch inches ft feet yd mi mile miles "
    "meter meters metre metres sq sqft m2 m² ha acre acres gal cc mph km/h kmh m/s kb mb gb tb w "
    "kw mw kwh hp hz khz mhz ghz pa kpa bar psi v mv kcal kj °c °f ° mo month months y yr yrs year "
    "years lakh crore cr dr % ' \" ’ ”"
)
UNITS = {*_OTHERS.split(), *MAGNITUDES, *(unit for family in FAMILIES for unit in family)}
QUANTITY = (
    rf"^(?P<sign>[-+(]?) ?(?P<before>{CURRENCY}|%|) ?"
    r"(?P<number>[-+(]?(?:\d[\d.,'’ ]*\d|[.,]?\d+)(?:[eE][-+]?\d+)?(?:[.,]?-|\)|\.)?)"
    r"(?P<after> ?[\pL\p{Sc}°%/][^\d()-]{0,15}?[23]?|)(?P<end>[-)]?)$"
)
_WORD = "|".join(map(re.escape, sorted(UNITS)))
_AMOUNT = r"[\d.,:/½¼¾]*[\d½¼¾]"
_FILLER = rf"(?:{_AMOUNT}|[-–+<>≤≥~≈±x×/,.() ]|to|and|per|about|approx|ca|{CURRENCY}|{_WORD})*"
MEASURE = (
    rf"(?i)^{_FILLER}(?:{_AMOUNT} ?(?:{_WORD}|{CURRENCY})|(?:{CURRENCY}|[~≈±]|about|approx\.?|ca\.)"
    rf" ?{_AMOUNT}|\d \d/\d){_FILLER}$|^\pL{{1,3}} [\d,]+\.\d\d$|^\d{{2,3}}/\d{{2,3}}$"
    r"|^\d+(:[0-5]\d){3}$"
)
# A fraction followed by anything, or a whole number followed by words that name no street.
LEADING = re.compile(
    r"[^\w]{0,2}(?:[\d,]+\.\d+|[\d.]+,\d+|\d+(?= [^\W\d])(?! [A-Z]\w* [A-Z]))([^\d.,].*|)"
)


@dataclass(frozen=True)
class Quantities:
    numbers: pa.Array  # the cells without their units
    factors: np.ndarray  # per cell, into `unit`; NaN if it is in another
    marked: np.ndarray  # per cell, whether it names a unit
    unit: str
    certain: bool  # that the letters are a unit, as they are not in 4G or 12B
    rivals: list[str]  # the units, if they are several and cannot be converted


def are_measures(sample: pa.Array) -> bool:
    """Whether cells are amounts in any form, such as 5 ft 10 in, whether or not it can be read."""
    plain = pc.replace_substring_regex(sample, r"\p{Zs}", " ")
    periods = pc.match_substring_regex(plain, r"^(19|20)\d\d[MW]\d\d?$")  # such as 2020M01
    measures = pc.and_not(pc.match_substring_regex(plain, MEASURE), periods)
    tails = [match[1] for text in plain.to_pylist() if (match := LEADING.fullmatch(text))]
    alike = len(tails) > 0.9 * len(sample) and len({*tails}) <= 2
    return bool(alike or pc.mean(measures).as_py() > 0.75)


def split_units(cells: pa.Array, given: Mapping[str, float], trained: str | None) -> Quantities:
    """`given` holds factors by unit. `trained` is the unit that a model needs."""
    text = pc.replace_substring_regex(
        pc.replace_substring_regex(cells, r"\p{Zs}", " "), "[−–]", "-"
    )
    found = pc.extract_regex(text, QUANTITY)

    def joined(*groups: str, separator: str = "") -> pa.Array:
        parts = (pc.struct_field(found, group) for group in groups)
        return pc.binary_join_element_wise(*parts, pa.scalar(separator, cells.type))

    encoded = joined("before", "after", separator="\n").fill_null("\n").dictionary_encode()
    which = encoded.indices.to_numpy()
    affixes = [_currency_and_rest(*text.split("\n", 1)) for text in encoded.dictionary.to_pylist()]
    scaled = _are_magnitudes(affixes, trained)
    named = [_unit_and_factor(*affix, scaled, given) for affix in affixes]
    rows: Counter[str] = Counter()
    for (name, _), count in zip(named, np.bincount(which).tolist(), strict=True):
        rows[name] += count
    units = [name for name, _ in rows.most_common() if name]

    unit = trained or next(iter(units), "")
    if trained is None:
        unit = max(units, key=lambda other: np.nan_to_num(_ratio(other, unit)), default="")
    ratios = {name: _ratio(name, unit) for name in units}
    money = all(currency or not rest for currency, rest in affixes)
    if trained == "" and not money and unit != "%":
        ratios, unit = dict.fromkeys(units, np.nan), ""
    rests = [rest for currency, rest in affixes if rest and not currency]
    known = all(rest.strip().lower() in UNITS or rest.strip() in given for rest in rests)
    ladder = scaled and len({rest.lower() for rest in rests}) > 1
    certain = known and (ladder or all(len(rest) > 1 or rest == "%" for rest in rests))
    if not (known or trained) and rows[""] - cells.null_count > sum(rows[name] for name in units):
        ratios = dict.fromkeys(units, np.nan)  # a few house numbers, such as 12a
    spaced = len(units) <= 3 and all(rest[0] == " " and not rest.istitle() for rest in rests)
    mixed = len(units) > 1 and np.isnan([*ratios.values()]).any() and (certain or spaced)
    return Quantities(
        pc.coalesce(joined("sign", "number", "end"), cells),
        np.array([factor * ratios.get(name, 1) for name, factor in named], float)[which],
        np.array([bool(name) for name, _ in named])[which],
        unit,
        certain,
        units if mixed else [],
    )


def _currency_and_rest(before: str, after: str) -> tuple[str, str]:
    if not before and (match := re.fullmatch(rf"( ?\w+ |[kKM]| ?)({CURRENCY})", after)):
        before, after = match[2], match[1].rstrip()
    if before == "%":
        return "", before
    currency = before.lower().rstrip(".")
    return SYMBOLS.get(currency, currency), after


def _are_magnitudes(affixes: list[tuple[str, str]], trained: str | None) -> bool:
    """Whether every unit starts with one, as in 350K and 1.2M views."""
    rests = [rest for _, rest in affixes if rest.strip()]
    heads = {rest.split()[0].lower() for rest in rests} & MAGNITUDES.keys()
    tails = {" ".join(word for word in rest.lower().split() if word not in heads) for rest in rests}
    if not heads or len(tails) > 1:
        return False
    if trained is not None:
        return trained not in heads and not any(trained in family for family in FAMILIES)
    return len(heads) > 1 or any(currency for currency, _ in affixes) or not {*rests} <= ALSO_UNITS


def _unit_and_factor(
    currency: str, rest: str, scaled: bool, given: Mapping[str, float]
) -> tuple[str, float]:
    if rest in ("st", "nd", "rd", "th"):
        return "", 1
    head, _, tail = (rest := rest.strip()).partition(" ")
    factor = 1.0
    if scaled and head.lower() in MAGNITUDES and rest not in given:
        factor, rest = MAGNITUDES[head.lower()], tail
    # Only milli and mega are told apart by their case.
    name = f"{currency} {rest if re.match('m[A-KM-Z]', rest) else rest.lower()}".strip()
    for spelling, size in sorted(given.items(), key=lambda item: item[0] != name):
        if name and name in (spelling, SYMBOLS.get(spelling, spelling.lower())):
            return "", factor * size
    return name, factor


def _ratio(name: str, unit: str) -> float:
    if name == unit or (
        min(len(name), len(unit)) > 1 and (name == f"{unit}s" or unit == f"{name}s")
    ):
        return 1
    sizes = next((family for family in FAMILIES if name in family and unit in family), None)
    return sizes[name] / sizes[unit] if sizes else np.nan


def percent_scale(numbers: np.ndarray, span: list[float], has_sign: bool) -> float:
    """What to divide by, where only these numbers or only those of `span` had a per cent sign."""
    if not len(sizes := np.abs(numbers[np.abs(numbers) > 0])):
        return 1
    typical, largest = np.median(sizes), max(map(abs, span))  # so that no one row decides
    if not has_sign:
        return 100 if typical > min(max(1, 2 * largest), 10 * largest) else 1
    if largest > 10:
        return 1
    if largest <= 1 or typical > 10 * largest:
        return 100
    raise Doubt(
        ~np.isnan(numbers),
        "has a per cent sign, unlike the training rows. If those were fractions, set "
        '`units: {"%": 0.01}`, and otherwise `units: {"%": 1}`.',
    )
