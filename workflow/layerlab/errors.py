"""The error that users see without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LayerlabError(Exception):
    """A problem that the user can fix. The message says where it is and what to do."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """Name the choice nearest to a misspelt word, or else list the choices."""
    spellings = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(str(word).casefold(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]!r}?"
    shown = ", ".join(list(spellings.values())[:30])
    return f"Choose from: {shown}{', ...' if len(spellings) > 30 else '.'}"
