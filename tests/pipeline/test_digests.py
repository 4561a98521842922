import ast
import io
import tokenize
from importlib import metadata

from layerlab.data import jobs as data
from layerlab.installation import PACKAGE
from layerlab.models import jobs as models
from layerlab.pipeline import code
from layerlab.report import jobs as report

JOBS = {
    "read": data.read,
    "train": models.train,
    "baseline": models.baseline,
    "plot": report.plot_data,
}


def changed_by(monkeypatch, name, replacement):
    def digests():
        code.code_digest.cache_clear()
        return {stage: code.code_digest(job) for stage, job in JOBS.items()}

    before = digests()
    with monkeypatch.context() as patch:
        patch.setattr(code, name, replacement)
        after = digests()
    code.code_digest.cache_clear()
    return {stage for stage in JOBS if before[stage] != after[stage]}


def test_a_stage_depends_on_its_own_code_only(monkeypatch):
    code_of = code.code_of
    for file, stages in {
        "forward.py": {"train"},
        "baselines.py": {"baseline"},
        "cells.py": {"read"},
        "canvas.py": {"plot"},
        "page.py": set(),
    }.items():
        edited = lambda path, file=file: code_of(path) + "\npass" * (path.name == file)  # noqa: E731
        assert changed_by(monkeypatch, "code_of", edited) == stages, file


def test_a_stage_depends_on_the_libraries_that_it_imports(monkeypatch):
    for library, stages in {
        "pandas": {"read", "baseline"},
        "pyarrow": {"read"},
        "keras": {"train"},
        "matplotlib": {"plot"},
    }.items():
        upgraded = lambda name, new=library: metadata.version(name) + ".1" * (name == new)  # noqa: E731
        assert changed_by(monkeypatch, "_version", upgraded) == stages, library


def test_only_prose_is_left_out_of_a_digest():
    """Python's own parser says what is code."""

    def tokens(text, skipped_lines=()):
        found = tokenize.generate_tokens(io.StringIO(text).readline)
        kept = (t for t in found if t.type != tokenize.COMMENT and t.start[0] not in skipped_lines)
        return [token.string.split() for token in kept if token.string.strip()]

    for file in PACKAGE.rglob("*.py"):
        statements = [n for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.Expr)]
        prose = {n.lineno for n in statements if isinstance(getattr(n.value, "value", None), str)}
        assert tokens(code.code_of(file)) == tokens(file.read_text(), prose), file
