"""A digest of the code behind a stage, so that editing that code reruns the stage."""

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from layerlab.files import checksum, digest

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^\s*from layerlab([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _imported_by(file: Path) -> set[Path]:
    files = set()
    for module, names in IMPORT.findall(file.read_text(encoding="utf-8")):
        path = PACKAGE.joinpath(*module.split("."))
        files |= {path.with_suffix(".py"), *(path / f"{n}.py" for n in re.findall(r"\w+", names))}
    return {path for path in files if path.is_file()}


def files_behind(module: str) -> set[Path]:
    """The module's file, and all of the package that it imports, directly or not."""
    found, pending = set(), {PACKAGE / f"{module.replace('.', '/')}.py"}
    while pending:
        found.add(file := pending.pop())
        pending |= _imported_by(file) - found
    return found


@cache
def code_digest(module: str, *libraries: str) -> str:
    return digest(
        [checksum(f) for f in sorted(files_behind(module))], list(map(version, libraries))
    )


def workflow_folder() -> Path:
    """The folder that holds the Snakefile, in a checkout or an installation."""
    checkout = PACKAGE.parents[1]
    return checkout if (checkout / "Snakefile").exists() else PACKAGE.parent / "layerlab_workflow"
