"""The keys that say which table to read, and how."""

import codecs
import re
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from layerlab.config.section import Count, Section, listed

TaskName = Literal["classification", "regression"]
ColumnName = int | str
Columns = Annotated[list[ColumnName], BeforeValidator(listed)]


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"{name!r} is no encoding; try utf-8, cp1252 or utf-16") from None


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is no time zone; try UTC or Europe/Berlin") from None


class Reading(Section):
    """How to read a file's cells. Each key settles something that a file can leave open."""

    missing: Annotated[list[str], BeforeValidator(listed)] = []
    """Further spellings of "no value", such as `-200`."""
    separator: Annotated[str, Field(pattern=r"^([^\r\n\"]|tab|\\t|whitespace)$")] | None = None
    """One character, `tab` or `whitespace`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    dates: Literal["day-first", "month-first", "year-first"] | None = None
    """How to read a date such as 01/02/2024 or 24-01-02."""
    durations: Literal["minutes:seconds", "hours:minutes"] | None = None
    """How to read a duration such as 31:02; by default, as minutes and seconds."""
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    """The zone to whose clock Unix times and times with an offset are set, such as `Asia/Tokyo`."""
    units: dict[str, float] = {}
    """What to multiply the numbers in each unit by, such as `{kg: 1, lb: 0.4536}`."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    """The text encoding, such as `cp1252` or `utf-16`."""
    sheet: ColumnName | None = None
    """A workbook's sheet, by name or 0-based position."""
    header: bool | None = None
    """Whether the table's first line names the columns."""
    columns: list[str] | None = None
    """Names for the columns, in order."""
    skip: Annotated[list[Count], BeforeValidator(listed)] = []
    """Lines to ignore, counted from 1, such as a line of units or totals."""

    @property
    def for_new_files(self) -> dict[str, Any]:
        """The keys that a model keeps, to read the rows that it predicts."""
        return self.model_dump(
            include={"missing", "separator", "decimal", "durations", "time_zone", "units"}
        )


class Data(Reading):
    """The table, and what to predict from it."""

    source: Annotated[str, Field(min_length=1, repr=False)]  # a URL can hold a token
    """A path from the working folder, an http(s) URL, or `sklearn:NAME`."""
    target: ColumnName
    """The column to predict: a name, or a 0-based position."""
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    """The file's checksum, checked when given."""
    test: Annotated[str, Field(min_length=1)] | None = None
    """A second file with the same columns, which `model/` and `winner/` are scored on once."""
    id: ColumnName | None = "auto"
    """The column that names a row in the outputs; `null` for none."""
    task: Literal["auto", "classification", "regression"] = "auto"
    """Overrules the task inferred from the target."""
    drop: Columns = []
    """Columns to leave out."""
    keep: Columns = []
    """Columns to use although they look like identifiers, subjects, free text or leaks."""
    categorical: Columns = []
    """Columns to read as categories although they look like numbers or dates."""
    numeric: Columns = []
    """Columns to read as numbers although they look like codes, dates or times of day."""
    match_case: Columns = []
    """Columns whose names differ if their letter case does."""
    ignore_case: Columns = []
    """Columns whose names are the same in any letter case."""
    not_missing: Annotated[list[str], BeforeValidator(listed)] = []
    """Values that only look like spellings of "no value", such as `-999` or `NA`."""

    @property
    def is_url(self) -> bool:
        return self.source.lower().startswith(("http://", "https://"))

    @property
    def shareable(self) -> str:
        """The source without the password or access token that a URL may carry."""
        if not self.is_url:
            return self.source
        return re.sub(r"[?#].*", "?...", re.sub("//[^/]*@", "//", self.source, count=1))
