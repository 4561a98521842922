"""The reference tables and the JSON Schema, both from the config's model."""

import json
import sys
from pathlib import Path

from pydantic import BaseModel

from layerlab.config import schema
from layerlab.config.mistakes import section_in
from layerlab.config.section import choices
from layerlab.config.table import Data

MARK = "<!-- `make reference` writes all below this line. -->\n"
SECTIONS: dict[str, type[BaseModel]] = {
    "The top level": schema.Config,
    "`studies.NAME`": schema.Study,
    "`data`": Data,
    "`split`": schema.Split,
    "`training`": schema.Training,
    "An item of `networks`": schema.Entry,
    "`grid`": schema.Grid,
    "`budget`": schema.Budget,
    "An item of `baselines`": schema.Estimator,
    "`verdict`": schema.Verdict,
    "An item of `references`": schema.Reference,
    "`gradients`": schema.Gradients,
    "`tracking`": schema.Tracking,
}


def tables() -> str:
    lines = []
    for heading, section in SECTIONS.items():
        lines += ["", f"## {heading}", "", "| Key | Default | Meaning |", "|---|---|---|"]
        for key, field in sorted(
            section.model_fields.items(), key=lambda f: not f[1].is_required()
        ):
            default = "required" if field.is_required() else ""
            if not (default or field.default is None or section_in(field.annotation)):
                default = f"`{json.dumps(field.default)}`".replace('"', "")
            names = ", ".join(f"`{choice}`" for choice in choices(field.annotation))
            meaning = f"{field.description} Names: {names}." if names else field.description
            lines.append(f"| `{key}` | {default} | {meaning} |")
    return "\n".join(lines) + "\n"


def documents(docs: Path) -> dict[Path, str]:
    page = docs / "configuration.md"
    return {
        page: page.read_text(encoding="utf-8").partition(MARK)[0] + MARK + tables(),
        docs / "config.schema.json": json.dumps(schema.Config.model_json_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in documents(Path(sys.argv[1])).items():
        path.write_text(text, encoding="utf-8")
