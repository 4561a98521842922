"""Errors as users see them, without a traceback."""

import errno
import traceback
from collections.abc import Iterable
from contextlib import suppress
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


def explained(error: Exception) -> str:
    """What to tell the user of a job's error. Only an unforeseen one prints its traceback."""
    if isinstance(error, LayerlabError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The disk is full ({error}). Free some space and run again; finished results are kept."
        )
    if isinstance(error, MemoryError) or type(error).__name__ == "ResourceExhaustedError":
        return (
            "Out of memory. Run again with fewer cores or more memory; finished results are kept."
        )
    if isinstance(error, PermissionError):
        return f"{error}. Run from a folder that you can write to."
    with suppress(OSError):
        traceback.print_exception(error)
    return f"Unexpected {type(error).__name__}: {error}"
