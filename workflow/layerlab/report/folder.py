"""A study's figures as SVG files for papers."""

import re
from pathlib import Path

from layerlab.files import checksum, digest, read_json, write_json, write_text
from layerlab.report.facts import StudyFacts

MANIFEST = ".layerlab.json"


def write_folder(study: StudyFacts, folder: Path) -> None:
    """Of what is there already, only files that layerlab wrote, and no one changed, are removed."""
    figures = {f"{name}.svg": svg for name, svg in study.figures.items()}
    for network, own in study.network_figures.items():
        safe = re.sub(r"[^\w=.-]+", "_", network).strip(".")[:60]
        # Names that had to change, or differ only in case, must not share a file.
        suffix = "" if safe == network.lower() else f"_{digest(network)[:6]}"
        figures |= {f"networks/{safe}{suffix}_{name}.svg": svg for name, svg in own.items()}

    written = read_json(folder / MANIFEST) if (folder / MANIFEST).exists() else {}
    for path in folder.glob("**/*.svg"):
        name = path.relative_to(folder).as_posix()
        if name in written.keys() - figures.keys() and written[name] == checksum(path):
            path.unlink()
    for name, svg in figures.items():
        write_text(folder / name, svg)
    write_json(folder / MANIFEST, {name: checksum(folder / name) for name in figures})
