"""Remove working files that the config no longer leads to."""

import re

from layerlab.files import PARTIAL
from layerlab.pipeline.plan import RESULTS, Plan

KINDS = "table|splits|network|baseline|panels|final|scatter|gradients|descent"
OURS = re.compile(
    rf"({KINDS})-(?P<key>[0-9a-f]{{16}})\.(npz|json|log)|{re.escape(PARTIAL)}[0-9a-f]{{12}}\.\w+"
)


def clean(plan: Plan) -> str:
    """Touches only files with names that layerlab makes, in the configured studies' folders."""
    removed = size = 0
    for study in plan.studies.values():
        wanted = {
            path.stem.rpartition("-")[2] for path in (*study.products, *study.finals.values())
        }
        for folder in (RESULTS, *(study.folder / name for name in ("", "work", "logs", "model"))):
            for path in folder.glob("*"):
                if (name := OURS.fullmatch(path.name)) and name["key"] not in wanted:
                    removed, size = removed + 1, size + path.lstat().st_size
                    path.unlink()
    return f"Removed {removed} files ({size / 1e6:.1f} MB) that the config no longer needs."
