"""Unpack a study's bundles into SVG files for papers."""

import re
from pathlib import Path

from layerlab.files import digest, read_json, write_text


def write_folder(bundles: list[Path], networks: dict[str, Path], folder: Path) -> None:
    prefixes = {bundle: [""] for bundle in bundles}
    for name, bundle in networks.items():
        safe = re.sub(r"[^\w=.-]+", "_", name).strip(".")[:60]
        # Names that had to change, or differ only in case, must not share a file.
        suffix = "" if safe == name.lower() else f"_{digest(name)[:6]}"
        prefixes.setdefault(bundle, []).append(f"networks/{safe}{suffix}_")
    for bundle, starts in prefixes.items():
        for name, svg in read_json(bundle).items():
            for start in starts:
                write_text(folder / f"{start}{name}.svg", svg)
