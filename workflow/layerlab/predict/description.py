"""An exported model's folder: the model's own file, and model.json for all around it.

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
from layerlab.files import checksum, read_json, write_json

# 1 had no `separator` or `renamed`, and no `unit` or `kept` for its columns.
# 2 had no `network_sha256`, `target_floor` or means of levels, and is read as `Column.legacy` says.
# 3 had no `target_log`, `class_factors` or `plain` numbers, and held only networks.
FORMAT_VERSION = 4
NETWORK_FILE = "model.keras"
FILES = {"network": NETWORK_FILE, "trees": "model.cbm", "linear": "model.npy"}  # by kind
DESCRIPTION_FILE = "model.json"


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
    network_sha256: str = ""  # of the model's own file
    target_log: Logarithm | None = None  # if centre + spread × output is a logarithm
    class_factors: list[float] = field(default_factory=list)  # that rebalance the probabilities

    @property
    def kind(self) -> str:
        return self.network.get("kind", "network")

    @property
    def file(self) -> str:
        return FILES[self.kind]

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.target_centre, self.target_spread, self.target_floor, self.target_log)

    @property
    def legacy(self) -> bool:
        return self.columns[0].legacy

    def belongs_to(self, network: Path) -> bool:
        return not self.network_sha256 or self.network_sha256 == checksum(network)

    @property
    def features(self) -> dict[int, Column]:
        """By their position among the columns."""
        return {i: column for i, column in enumerate(self.columns) if column.is_input}

    def save(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def load(cls, folder: Path, name: str = DESCRIPTION_FILE) -> Self:
        with _stored(folder, name) as (stored, version):
            if version < 3:
                stored["columns"] = [{**column, "legacy": True} for column in stored["columns"]]
                stored["reading"]["time_zone"] = "UTC"
            stored["columns"] = [Column(**column) for column in stored["columns"]]
            stored["preparation"] = Preparation.from_json(stored["preparation"])
            stored["target_log"] = (log := stored.get("target_log")) and Logarithm(**log)
            if stored["network"].get("kind", "network") not in FILES:
                raise ValueError("its kind is unknown")
            return cls(**stored)


@dataclass(frozen=True)
class Member:
    name: str
    weight: float
    folder: str


@dataclass(frozen=True)
class Mixture:
    members: list[Member]
    sharpness: float = 1.0  # the power to which the mean of the probabilities is raised

    def save(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def load(cls, folder: Path) -> Self:
        """A single model's folder is a mixture of itself."""
        with _stored(folder, DESCRIPTION_FILE) as (stored, _):
            if "members" not in stored:
                return cls([Member("", 1.0, "")])
            members = [Member(**member) for member in stored["members"]]
            if not members or not all(member.folder.isalnum() for member in members):
                raise ValueError("its members are not its own folders")
            return cls(members, float(stored["sharpness"]))


@contextmanager
def _stored(folder: Path, name: str) -> Iterator[tuple[dict[str, Any], int]]:
    try:
        stored = read_json(folder / name)
        if (version := stored.pop("format_version")) > FORMAT_VERSION:
            raise LayerlabError(
                f"{folder} has format version {version}, and this layerlab reads up to "
                f"{FORMAT_VERSION}. Upgrade layerlab."
            )
        yield stored, version
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise LayerlabError(
            f"{folder} holds no whole layerlab model ({error}). "
            "Give a study's folder, such as results/STUDY, or its model/ or winner/."
        ) from None
