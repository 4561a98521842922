"""When two pieces of text are the same name, and which mean "no value"."""

import json
import re
import unicodedata

BLANKS = ("", "?")
# These mean "no value" among numbers and dates, but can be real names among categories.
NOT_A_NUMBER = (
    *("na", "n/a", "n.a.", "n.a", "nan", "nat", "<na>", "null", "none", "nil", "missing", "\\n"),
    *("-", "--", "\N{EN DASH}", "\N{EM DASH}", "."),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
)
TRUTHS = {
    **dict.fromkeys(["true", "yes", "1"], 1),
    **dict.fromkeys(["false", "no", "0"], 0),
}
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
WHOLE = re.compile(r"(-?\d+)[.,]0+")


def tidied(text: str) -> str:
    """Text without extra spaces, or the zero decimals of a whole number. 1,000 keeps its zeros."""
    plain = " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())
    whole = WHOLE.fullmatch(plain)
    return whole[1] if whole and not THOUSANDS.fullmatch(plain) else plain


def folded(text: str) -> str:
    """Tidied text without its letter case."""
    return tidied(text).casefold()


def words(name: str) -> set[str]:
    """Those of a column's name, in lower case: `createdAt` has two."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def as_listed(*values: object) -> str:
    """As a list that can be pasted into a config."""
    return json.dumps(values, ensure_ascii=False)


def looks_like_data(cell: str) -> bool:
    """Whether a cell is a number, date or time, as a column's name seldom is."""
    return re.fullmatch(r"[-+$€£(]*[.,]?\d[\d.,:/ eETZ+-]*[%)]?", cell.strip()) is not None
