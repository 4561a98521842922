"""An exported model's folder: the model's own files, and model.json for all around them.

A winner's folder holds one such folder for each member, and a model.json that blends them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from layerlab.data.preparation import Preparation
from layerlab.data.table import Column
from layerlab.data.task import Logarithm, Scaling
from layerlab.errors import LayerlabError
from layerlab.files import checksum, digest, plain, read_json, write_json
from layerlab.predict.usage import Usage

# 1 had no `separator` or `renamed`, and no `unit` or `kept` for its columns.
# 2 had no checksum, `target_floor` or means of levels, and is read as `Column.legacy` says.
# 3 had no `target_log`, `class_factors` or `plain` numbers, and held only networks.
# 4 had no graph, `usage` or `seal`, and one `network_sha256` in place of `files`.
FORMAT_VERSION = 5
DESCRIPTION_FILE, GRAPH_FILE, NETWORK_FILE = "model.json", "model.onnx", "model.keras"
EARLIER_FILES = {"network": NETWORK_FILE, "trees": "model.cbm", "linear": "model.npy"}  # by kind


@dataclass(frozen=True)
class Description:
    network: dict[str, Any]  # kind, name and status; and a network's layers, settings and epochs
    task: str
    classes: list[str]  # in the order of the network's outputs
    target_centre: float  # a numeric prediction is centre + spread × output
    target_spread: float
    header: bool  # whether the training file named its columns
    reading: dict[str, Any]  # the reading keys that hold for new files too
    columns: list[Column]
    preparation: Preparation
    separator: str | None = None  # of the training file; empty if it had none
    renamed: dict[str, str] = field(default_factory=dict)  # by `data.columns`: the header's names
    target_floor: float | None = None  # below which no number is predicted
    files: dict[str, str] = field(default_factory=dict)  # beside it, with their SHA-256
    target_log: Logarithm | None = None  # if centre + spread × output is a logarithm
    class_factors: list[float] = field(default_factory=list)  # that rebalance the probabilities
    usage: Usage | None = None  # a winner's members have the winner's

    @property
    def kind(self) -> str:
        return self.network.get("kind", "network")

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.target_centre, self.target_spread, self.target_floor, self.target_log)

    @property
    def legacy(self) -> bool:
        return self.columns[0].legacy

    @property
    def features(self) -> dict[int, Column]:
        """By their position among the columns."""
        return {i: column for i, column in enumerate(self.columns) if column.is_input}

    def save(self, path: Path) -> str:
        """Returns its seal."""
        return _save(path, self)

    @classmethod
    def load(cls, folder: Path, name: str = DESCRIPTION_FILE) -> Self:
        with _stored(folder, name) as (stored, version):
            if version < 3:
                stored["columns"] = [{**column, "legacy": True} for column in stored["columns"]]
                stored["reading"]["time_zone"] = "UTC"
            if version < 5:
                file = EARLIER_FILES[stored["network"].get("kind", "network")]
                stored["files"] = {file: stored.pop("network_sha256", "")}
            stored["columns"] = [Column(**column) for column in stored["columns"]]
            stored["preparation"] = Preparation.from_json(stored["preparation"])
            stored["target_log"] = (log := stored.get("target_log")) and Logarithm(**log)
            stored["usage"] = (usage := stored.get("usage")) and Usage.from_json(usage)
            return cls(**stored)

    def check(self, folder: Path) -> None:
        for name, expected in self.files.items():
            if not (file := folder / name).is_file():
                raise LayerlabError(
                    f"{file} cannot be loaded: it is missing. Copy the whole folder."
                )
            if expected and expected != checksum(file):
                raise mismatch(file)


@dataclass(frozen=True)
class Member:
    name: str
    weight: float
    folder: str  # the seal of its description


@dataclass(frozen=True)
class Mixture:
    members: list[Member]
    sharpness: float = 1.0  # the power to which the mean of the probabilities is raised
    usage: Usage | None = None

    def save(self, path: Path) -> None:
        _save(path, self)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """A single model's folder is a mixture of itself."""
        with _stored(folder, DESCRIPTION_FILE) as (stored, version):
            usage = (usage := stored.get("usage")) and Usage.from_json(usage)
            if "members" not in stored:
                return cls([Member("", 1.0, "")], usage=usage)
            members = [Member(**member) for member in stored["members"]]
            if not members or not all(member.folder.isalnum() for member in members):
                raise ValueError("its members are not its own folders")
            for member in members if version >= 5 else []:
                file = folder / member.folder / DESCRIPTION_FILE
                if read_json(file).get("seal") != member.folder:
                    raise mismatch(file)
            return cls(members, float(stored["sharpness"]), usage)


def mismatch(file: Path) -> LayerlabError:
    return LayerlabError(
        f"{file} is not the model that {DESCRIPTION_FILE} describes: it is from another run, or "
        "damaged. Copy the whole folder from one run, or run the study again."
    )


def _save(path: Path, value: Description | Mixture) -> str:
    stored = plain({"format_version": FORMAT_VERSION, **asdict(value)})
    write_json(path, {**stored, "seal": digest(stored)})
    return digest(stored)


@contextmanager
def _stored(folder: Path, name: str) -> Iterator[tuple[dict[str, Any], int]]:
    try:
        stored = read_json(folder / name)
        if (version := stored["format_version"]) > FORMAT_VERSION:
            raise LayerlabError(
                f"{folder} has format version {version}, and this layerlab reads up to "
                f"{FORMAT_VERSION}. Upgrade layerlab."
            )
        seal = stored.pop("seal", None)
        if (seal or version >= 5) and seal != digest(stored):
            raise LayerlabError(
                f"{folder / name} has been edited or damaged since it was exported. Copy the whole "
                "folder again, or change the config and run the study again."
            )
        del stored["format_version"]
        yield stored, version
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise LayerlabError(
            f"{folder} holds no whole layerlab model ({error}). "
            "Give a study's folder, such as results/STUDY, or its model/ or winner/."
        ) from None
