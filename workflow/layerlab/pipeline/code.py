"""A digest of the code and libraries behind a job, so that changing them reruns it."""

import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from layerlab.files import digest
from layerlab.installation import PACKAGE

LIBRARIES = {  # that can change a result, by the name they are imported under
    **{name: name for name in ("numpy", "pandas", "pyarrow", "scipy", "matplotlib", "jinja2")},
    **{name: name for name in ("tensorflow", "keras", "catboost", "python_calamine", "onnx")},
    "sklearn": "scikit-learn",
}
STRING = r"""\"{3}.*?\"{3}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
PROSE = re.compile(rf'(?ms)^ *""".*?"""$| *#[^\n]*|({STRING})')
IMPORT = re.compile(r"(?m)^ *(?:import (\w+)|from ([\w.]+) import (\([^)]*\)|.*))")
_version = cache(version)


@cache
def code_of(file: Path) -> str:
    """Without docstrings, comments and blank lines. Parsing would slow every start."""
    return re.sub(r"\n\s*\n", "\n", PROSE.sub(r"\1", file.read_text(encoding="utf-8"))).strip()


@cache
def _imports(code: str) -> frozenset[Path | str]:
    """The package's own files, and the libraries."""
    found: set[Path | str] = set()
    for plain, module, names in IMPORT.findall(code):
        library, *inner = (plain or module).split(".")
        if library == "layerlab":
            path = PACKAGE.joinpath(*inner)
            files = [
                path.with_suffix(".py"),
                *(path / f"{n}.py" for n in re.findall(r"\w+", names)),
            ]
            found.update(file for file in files if file.is_file())
        elif library in LIBRARIES:
            found.add(LIBRARIES[library])
    return frozenset(found)


@cache
def code_digest(job: Callable[..., object]) -> str:
    """Of the job and all that it imports, but not of the other jobs in its file."""
    shared, *functions = code_of(Path(job.__code__.co_filename)).split("\ndef ")
    own = "\n".join([shared, *(f for f in functions if f.startswith((f"{job.__name__}(", "_")))])
    found: set[Path | str] = set()
    pending = set(_imports(own))
    while pending:
        found.add(one := pending.pop())
        pending |= _imports(code_of(one)) - found if isinstance(one, Path) else set()
    return digest(own, sorted(code_of(x) if isinstance(x, Path) else _version(x) for x in found))
