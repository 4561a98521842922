"""Remove working files that the config no longer leads to."""

import re
from pathlib import Path

from layerlab.files import PARTIAL

OURS = re.compile(
    rf"[a-z_]+((?:-[0-9a-f]{{16}}(?:_[0-9x]+)?)+)\.\w+|{re.escape(PARTIAL)}[0-9a-f]{{12}}\.\w+"
)


def clean(study: Path, wanted: set[str]) -> str:
    """Touches only files with names that layerlab makes, and a digest that is not `wanted`."""
    removed = size = 0
    for folder in (study.parent, *(study / name for name in ("", "work", "logs", "model"))):
        for path in folder.glob("*" if folder.name in ("work", "logs") else f"{PARTIAL}*"):
            if (name := OURS.fullmatch(path.name)) and not wanted.issuperset(
                part[:16] for part in (name[1] or "-").split("-")[1:]
            ):
                removed, size = removed + 1, size + path.lstat().st_size
                path.unlink()
    return f"{study}: removed {removed} files ({size / 1e6:.1f} MB) that are no longer needed."
