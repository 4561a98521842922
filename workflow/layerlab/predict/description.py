"""An exported model's folder: model.keras, and model.json for all around the network."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from layerlab.data.preparation import Preparation
from layerlab.data.table import Column
from layerlab.data.task import Scaling
from layerlab.errors import LayerlabError
from layerlab.files import checksum, read_json, write_json

# 1 had no `separator` or `renamed`, and no `unit` or `kept` for its columns.
# 2 had no `network_sha256`, `target_floor` or means of levels, and is read as `Column.legacy` says.
FORMAT_VERSION = 3
NETWORK_FILE = "model.keras"
DESCRIPTION_FILE = "model.json"


@dataclass(frozen=True)
class Description:
    network: dict[str, Any]  # name, layers, parameters, settings, epochs, status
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
    network_sha256: str = ""  # of the model.keras that belongs to it

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.target_centre, self.target_spread, self.target_floor)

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
        try:
            stored = read_json(folder / name)
            if (version := stored.pop("format_version")) > FORMAT_VERSION:
                raise LayerlabError(
                    f"{folder} has format version {version}, and this layerlab reads up to "
                    f"{FORMAT_VERSION}. Upgrade layerlab."
                )
            if version < 3:
                stored["columns"] = [{**column, "legacy": True} for column in stored["columns"]]
                stored["reading"]["time_zone"] = "UTC"
            stored["columns"] = [Column(**column) for column in stored["columns"]]
            stored["preparation"] = Preparation.from_json(stored["preparation"])
            return cls(**stored)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise LayerlabError(
                f"{folder} holds no whole layerlab model ({error}). "
                "Give a results/STUDY/model folder."
            ) from None
