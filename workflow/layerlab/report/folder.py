"""A study's figures as SVG and PDF files for papers."""

from base64 import b64decode
from pathlib import Path

from layerlab.files import checksum, read_json, safe_name, write_bytes, write_json
from layerlab.report.facts import StudyFacts

MANIFEST = ".layerlab.json"


def write_folder(study: StudyFacts, folder: Path) -> None:
    """Of what is there already, only files that layerlab wrote, and no one changed, are removed."""
    drawings = study.figures | {
        f"networks/{safe_name(network)}_{name}": drawing
        for network, own in study.network_figures.items()
        for name, drawing in own.items()
    }
    files = {f"{name}.svg": drawing.svg.encode() for name, drawing in drawings.items()}
    files |= {f"{name}.pdf": b64decode(drawing.pdf) for name, drawing in drawings.items()}

    written = read_json(folder / MANIFEST) if (folder / MANIFEST).exists() else {}
    for path in folder.glob("**/*.*"):
        name = path.relative_to(folder).as_posix()
        if name in written.keys() - files.keys() and written[name] == checksum(path):
            path.unlink()
    for name, content in files.items():
        write_bytes(folder / name, content)
    write_json(folder / MANIFEST, {name: checksum(folder / name) for name in files})
