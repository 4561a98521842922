"""Put a finished model in the place of its predecessor."""

import shutil
from dataclasses import replace
from pathlib import Path

from layerlab.errors import LayerlabError
from layerlab.files import checksum, replacing
from layerlab.predict.description import NETWORK_FILE, Description


def install(
    weights: Path, description: Path, name: str, model_keras: Path, model_json: Path
) -> str | None:
    """A network that failed never replaces one that works. Returns a warning if it failed."""
    new, folder = Description.load(description.parent, description.name), model_json.parent
    warning = None
    if (status := new.network["status"]) != "ok":
        warning = f"Warning: network {name!r} {status} when trained on all rows."
        if model_keras.exists() and _works(folder):
            return f"{warning} {folder} keeps the model of an earlier run."
    # Both files are whole before either takes its name.
    with replacing(model_json) as described, replacing(model_keras) as copied:
        shutil.copyfile(weights, copied)
        network = {"kind": "network", "name": name, **new.network}
        replace(new, network=network, network_sha256=checksum(copied)).save(described)
    return warning


def _works(folder: Path) -> bool:
    try:
        model = Description.load(folder)
        return model.network["status"] == "ok" and model.belongs_to(folder / NETWORK_FILE)
    except LayerlabError:
        return False
