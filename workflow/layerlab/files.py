"""Result files, written so that a half-written one is never seen under its final name."""

import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

PARTIAL = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def copy(source: Path, path: Path) -> None:
    with replacing(path) as scratch:
        shutil.copyfile(source, scratch)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def plain(value: object) -> Any:
    """As strict JSON holds it, in which a number that is not finite is null."""
    text = json.dumps(value, default=lambda numpy_value: numpy_value.tolist())
    return json.loads(text, parse_constant=lambda _: None)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(plain(value), indent=1, ensure_ascii=False) + "\n")


def safe_name(name: str) -> str:
    """For a file. Names that had to change, or differ only in case, stay apart."""
    safe = re.sub(r"[^\w= .-]+", "_", name)[:60].strip(". ")
    return safe if safe == name.lower() else f"{safe}_{digest(name)[:6]}"


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_arrays(path: Path, facts: object, arrays: dict[str, Any]) -> None:
    """Write arrays, with JSON facts about them, as one .npz file."""
    with replacing(path) as scratch:
        np.savez(scratch, facts=np.frombuffer(json.dumps(facts).encode(), np.uint8), **arrays)


def read_facts(path: Path) -> Any:
    with np.load(path) as stored:
        return json.loads(stored["facts"].tobytes())


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as stored:
        return {name: stored[name] for name in stored if name != "facts"}


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*values: object) -> str:
    """A short name for JSON values, which does not depend on the order of their keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
