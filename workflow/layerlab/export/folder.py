"""Put a finished model in the place of its predecessor."""

import shutil
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from layerlab.errors import LayerlabError
from layerlab.evaluation.findings import Winner
from layerlab.files import checksum, digest, replacing
from layerlab.predict.description import DESCRIPTION_FILE, FILES, Description, Member, Mixture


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
    _write(weights, new, name, model_keras, model_json)
    return warning


def install_mixture(
    winner: Winner, weights: list[Path], descriptions: list[Path], folder: Path
) -> str | None:
    """Members are named for their content, and model.json comes last. So the folder always holds
    one whole winner. Returns a warning if a member failed."""
    new = {
        name: (file, Description.load(path.parent, path.name))
        for name, file, path in zip(winner.members, weights, descriptions, strict=True)
    }
    warning, members, earlier = None, [], _members(folder)
    sound = [name for name, (_, one) in new.items() if one.network["status"] == "ok"]
    if failed := [name for name in new if name not in sound]:
        warning = f"Warning: network {failed[0]!r} failed when trained on all rows."
        if not sound and earlier and all(map(_works, earlier)):
            return f"{warning} {folder} keeps the winner of an earlier run."
        warning += " The winner goes without it." * bool(sound)
    total = sum(winner.members[name] for name in sound or new)
    for name in sound or new:
        file, one = new[name]
        own = folder / digest(name, checksum(file), asdict(one))
        _write(file, one, name, own / one.file, own / DESCRIPTION_FILE)
        members.append(Member(name, round(winner.members[name] / total, 12), own.name))
    Mixture(members, winner.sharpness).save(folder / DESCRIPTION_FILE)
    for stale in earlier - _members(folder):
        for file_name in (DESCRIPTION_FILE, *FILES.values()):
            (stale / file_name).unlink(missing_ok=True)
        with suppress(OSError):  # the user has put files of their own there
            stale.rmdir()
    return warning


def _write(weights: Path, new: Description, name: str, file: Path, model_json: Path) -> None:
    # Both files are whole before either takes its name.
    with replacing(model_json) as described, replacing(file) as copied:
        shutil.copyfile(weights, copied)
        network = {"name": name, **new.network}
        replace(new, network=network, network_sha256=checksum(copied)).save(described)


def _members(folder: Path) -> set[Path]:
    try:
        return {folder / member.folder for member in Mixture.load(folder).members if member.folder}
    except LayerlabError:
        return set()


def _works(folder: Path) -> bool:
    try:
        model = Description.load(folder)
        return model.network["status"] == "ok" and model.belongs_to(folder / model.file)
    except LayerlabError:
        return False
