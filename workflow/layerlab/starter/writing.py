"""Pieces of a commented config."""

import json
import re

from layerlab.config.table import Data


def flow(value: object) -> str:
    """JSON is valid YAML, and quotes whatever a user's text holds."""
    return json.dumps(value, ensure_ascii=False)


def study_head(name: str, data: Data) -> str:
    safe = re.sub(r"\W+", "_", name)[:60].strip("_") or "study"
    keys = {"source": None, "target": None, **data.model_dump(exclude_unset=True)}
    lines = [f"      {key}: {flow(value)}" for key, value in keys.items()]
    key = safe if re.fullmatch(r"(?i)(?!(null|true|false)$)[a-z]\w*", safe) else flow(safe)
    return "\n".join(
        ["studies:", f"  {key}:  # results go to results/{safe}/", "    data:", *lines]
    )
