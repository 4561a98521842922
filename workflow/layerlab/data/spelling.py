"""When two pieces of text are the same name, and which mean "no value"."""

import re
import unicodedata

BLANKS = ("", "?")
# These mean "no value" among numbers and dates, but can be real names among categories.
NOT_A_NUMBER = (
    *("na", "n/a", "n.a.", "n.a", "nan", "nat", "<na>", "null", "none", "nil", "missing", "\\n"),
    *("-", "--", "\N{EN DASH}", "\N{EM DASH}", "."),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
)


def folded(text: str) -> str:
    """Text without its letter case, extra spaces, or the zero decimals of a whole number."""
    plain = " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").casefold().split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain)


def looks_like_data(cell: str) -> bool:
    """Whether a cell is a number, date or time, as a column's name seldom is."""
    return re.fullmatch(r"[-+$€£(]*[.,]?\d[\d.,:/ eETZ+-]*[%)]?", cell.strip()) is not None
