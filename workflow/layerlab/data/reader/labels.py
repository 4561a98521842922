"""Which spellings in a column of names are one category, and which mean "no value"."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from layerlab.data.reader.doubt import Doubt
from layerlab.data.reader.spelling import NOT_A_NUMBER, TRUTHS, as_listed, folded, tidied
from layerlab.data.reader.workbooks import UNDER_A_DAY
from layerlab.data.table import Column

PAIRS = ({"yes", "no"}, {"true", "false"}, {"male", "female"}, {*"yn"}, {*"tf"}, {*"mf"})
WORDS = ("none", "nil", "missing")  # for "no value", which ordinary language uses for classes too
NAMES = ("Na", "Nan", "Nat")  # sodium, and people
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
ALLELES = re.compile(r"(?:([a-z])[/|]?\1[ /;]?)+")


@dataclass(frozen=True)
class Spellings:
    """A column as its distinct cells."""

    texts: list[str]
    indices: np.ndarray  # per row

    @classmethod
    def of(cls, cells: pa.Array) -> "Spellings":
        encoded = cells.dictionary_encode()
        return cls(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())

    def rows(self, key: str) -> np.ndarray:
        return np.array([tidied(text) == key for text in self.texts])[self.indices]


def read_labels(
    name: str,
    cells: pa.Array,
    blanks: Collection[str],
    names: Collection[str],
    match_case: bool | None,
    is_target: bool,
) -> tuple[Column, np.ndarray]:
    """`blanks` mean "no value", and `names` never do; both are folded."""
    spellings = Spellings.of(cells)
    keys = [tidied(text) for text in spellings.texts]
    typed = {*keys}
    keys = [plain if (plain := _plainer(key)) in typed and plain else key for key in keys]
    rows = np.bincount(spellings.indices).tolist()
    counts: Counter[str] = Counter()
    for key, count in zip(keys, rows, strict=True):
        if key.casefold() not in blanks:
            counts[key] += count
    absent = _absent(counts, names, spellings, is_target)
    for key in absent:
        del counts[key]

    cases = defaultdict(list)  # the commonest first
    for key, _ in counts.most_common():
        cases[key.casefold()].append(key)
    twins = [group for group in cases.values() if len(group) > 1]
    if match_case is None:
        match_case = bool(twins) and _case_matters(name, twins, cases, counts, spellings)
    level_of = {key: key if match_case else key.casefold() for key in counts}
    if cases.keys() <= {"true", "false", "1", "0"} and len(cases) > 2 and not match_case:
        level_of = {key: str(TRUTHS[key.casefold()]) for key in counts}

    # A level is shown in its commonest spelling, which is the last to be written here.
    shown = {
        level_of[keys[i]]: " ".join(spellings.texts[i].split())
        for i in np.argsort(rows, kind="stable").tolist()
        if keys[i] in level_of
    }
    levels = sorted(shown)
    code = {level: number for number, level in enumerate(levels)}
    values = np.array([code[level_of[k]] if k in level_of else np.nan for k in keys], float)
    reason = f"{len(levels):,} distinct names"
    if twins:
        pair, key = f"{twins[0][0]!r} and {twins[0][1]!r}", "ignore" if match_case else "match"
        reason += f"; {pair} are {'two' if match_case else 'one'} (`{key}_case` overrules)"
    if is_target and (kept := [key for key in counts if key.casefold() in NOT_A_NUMBER]):
        reason += f"; {kept[0]!r} is a class (`missing` overrules)"
    if absent:
        reason += f"; {', '.join(map(repr, absent))} taken as missing (`not_missing` overrules)"
    column = Column(
        name, "category", reason=reason, levels=[shown[k] for k in levels], match_case=match_case
    )
    return column, values[spellings.indices]


def _plainer(key: str) -> str:
    """Without a full stop at the end, or the wide letters of East Asian keyboards."""
    return (key if key.isascii() else key.translate(NARROW)).removesuffix(".")


def _absent(
    counts: Counter[str], names: Collection[str], spellings: Spellings, is_target: bool
) -> list[str]:
    """A word such as NA is a name if it is like the other names, and about as common."""
    suspects = [key for key in counts if key.casefold() in NOT_A_NUMBER]
    if not (suspects := [key for key in suspects if key.casefold() not in names]):
        return []
    peers: Counter[str] = Counter()
    for key, count in counts.items():
        if key not in suspects:
            peers[key.casefold()] += count
    complete = peers.keys() in PAIRS
    capitals = [key for key in counts if key not in suspects and key.isupper()]
    codes = 2 * len(capitals) > len(peers) and any(2 <= len(key) <= 4 for key in capitals)
    wordy = any(key[:1].isalpha() for key in peers)
    enough = min(min(peers.values(), default=0) / 2, counts.total() / 10)
    absent = []
    for key in suspects:
        word = key.casefold()
        common = sum(counts[other] for other in suspects if other.casefold() == word) >= enough
        fits = word in WORDS or key in NAMES or (key == "NA" and codes)
        fits |= word[0] == "-" and "+" in peers
        # Beside names that are no words either, being a full share of the rows is enough.
        fits |= not wordy and counts[key] >= 0.9 * max(peers.values(), default=0)
        by_machine = word[0] in "#<\\" or key in ("nan", "NaN", "NaT")
        if by_machine or (complete and word not in WORDS) or not (fits or common):
            absent.append(key)
        elif is_target and fits != common:
            raise Doubt(
                spellings.rows(key),
                f"could be a class, or mean that there is none ({counts[key]:,} such in all). Set "
                f"`missing: {as_listed(key)}` or `not_missing: {as_listed(key)}`.",
            )
    return absent


def _case_matters(
    name: str,
    twins: list[list[str]],
    cases: dict[str, list[str]],
    counts: Counter[str],
    spellings: Spellings,
) -> bool:
    """Words are typed in lower, upper and title case. In short codes, case can be the meaning."""
    for group in twins:
        recurring = [key for key in group if counts[key] > 1]
        mixed = [key for key in recurring if key not in (key.lower(), key.upper())]
        odd = [key for key in mixed if key not in (key.title(), key.capitalize())]
        if (mixed and ALLELES.fullmatch(group[0].lower())) or (len(odd) > 1 and " " not in odd[0]):
            return True
    letters = max(sum(map(str.isalpha, group[0])) for group in twins)
    others = [counts[key] for group in twins for key in group[1:]]
    share = sum(others) / (sum(others) + sum(counts[group[0]] for group in twins))
    if letters > 2 or cases.keys() in PAIRS or max(others) == 1:
        return False
    if len(cases) == 1:
        return True  # or the column would say nothing
    # Careless typing spares no name that is common enough.
    spared = any(
        len(group) == 1 and key != key.upper() and counts[group[0]] * share >= 5
        for key, group in cases.items()
    )
    if share < 0.05 or (not spared and (letters == 2 or share < 0.3)):
        return False
    if spared and letters == 1:
        return True
    first, second = twins[0][:2]
    raise Doubt(
        spellings.rows(second),
        f"could be {first!r} in another letter case, or a name of its own. Set "
        f"`ignore_case: {as_listed(name)}` or `match_case: {as_listed(name)}`.",
    )


def trained_labels(column: Column, cells: pa.Array, blanks: Collection[str]) -> np.ndarray:
    """Codes by a model's levels. An unseen name gets a code of its own."""

    def key_of(text: str) -> str:
        if column.legacy:
            return re.sub(r"^(-?\d+)[.,]000$", r"\1", folded(text.removeprefix(UNDER_A_DAY)))
        return tidied(text) if column.match_case else folded(text)

    known: dict[str, float] = {key_of(level): code for code, level in enumerate(column.levels)}
    # Spreadsheets and pandas drop the leading zeros of a code.
    bare = {key.lstrip("0"): code for key, code in known.items() if key.isdigit()}
    if column.legacy:
        known = bare | known
    else:
        truths = {TRUTHS.get(key): code for key, code in known.items()}
        if None not in truths and len(truths) == len(known):
            known |= {word: truths[truth] for word, truth in TRUTHS.items() if truth in truths}

    def code_of(text: str) -> float:
        if folded(text) in blanks:
            return np.nan
        if (key := key_of(text)) in known or column.legacy:
            return known.get(key, len(column.levels))
        if key.casefold() in NOT_A_NUMBER:
            return np.nan
        return known.get(_plainer(key), bare.get(key.lstrip("0"), len(column.levels)))

    spellings = Spellings.of(cells)
    return np.array([code_of(text) for text in spellings.texts], float)[spellings.indices]
