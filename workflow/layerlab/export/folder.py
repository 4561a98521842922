"""Put a finished model in the place of its predecessor."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from layerlab.errors import LayerlabError
from layerlab.files import replacing
from layerlab.predict.description import (
    DESCRIPTION_FILE,
    EARLIER_FILES,
    GRAPH_FILE,
    Description,
    Mixture,
)


@contextmanager
def unpacked(archive: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(archive, folder, "tar", filter="data")
        yield Path(folder)


def install(archive: Path, failed: list[str], folder: Path) -> str | None:
    """A model that failed never replaces one that works. Returns a warning if a network failed.

    All files are whole before any takes its name, and model.json comes last. A winner's members
    are named for their content, so its folder always holds one whole winner.
    """
    warning = f"Warning: network {failed[0]!r} failed when trained on all rows." if failed else None
    earlier = _members(folder)
    with unpacked(archive) as new, ExitStack() as renames:
        if failed and works(new):
            warning = f"{warning} The winner goes without it."
        elif failed and works(folder):
            return f"{warning} {folder} keeps the model of an earlier run."
        files = sorted(new.rglob("*.*"), key=lambda file: file != new / DESCRIPTION_FILE)
        for file in files:
            shutil.copyfile(file, renames.enter_context(replacing(folder / file.relative_to(new))))
    for stale in earlier - _members(folder) - {folder}:
        for name in (DESCRIPTION_FILE, GRAPH_FILE, *EARLIER_FILES.values()):
            (stale / name).unlink(missing_ok=True)
        with suppress(OSError):  # the user has put files of their own there
            stale.rmdir()
    return warning


def works(folder: Path) -> bool:
    try:
        members = {own: Description.load(own) for own in _members(folder)}
        for own, member in members.items():
            member.check(own)
    except LayerlabError:
        return False
    return {member.network["status"] for member in members.values()} == {"ok"}


def _members(folder: Path) -> set[Path]:
    try:
        return {folder / member.folder for member in Mixture.load(folder).members}
    except LayerlabError:
        return set()
