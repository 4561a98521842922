"""Typed values that jobs hand on as JSON files."""

import math
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict

from layerlab.files import write_text

# JSON has no NaN or infinity, so both are written as null and read as NaN.
Number = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]


class Facts(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def save(self, path: Path) -> None:
        """Fields that were never given are left out."""
        write_text(path, self.model_dump_json(indent=1, exclude_unset=True) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())
