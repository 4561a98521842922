"""Where a table comes from: a file, a URL, or scikit-learn."""

from pathlib import Path

from layerlab.config.table import Data
from layerlab.errors import LayerlabError, suggest

SKLEARN = "sklearn:"
BUNDLED = ("iris", "wine", "breast_cancer", "digits", "diabetes")
FETCHED = ("california_housing",)


def local_path(data: Data) -> Path | None:
    named = not (data.is_url or data.source.startswith(SKLEARN))
    return Path(data.source).expanduser() if named else None


def check_source(data: Data, key: str, may_be_elsewhere: bool = False) -> None:
    source, known = data.source, [SKLEARN + name for name in (*BUNDLED, *FETCHED)]
    if source.startswith(SKLEARN) and source not in known:
        raise LayerlabError(f"{key}: there is no {source!r}. {suggest(source, known)}")
    if (path := local_path(data)) and not (path.is_file() or may_be_elsewhere):
        nearby = [str(other) for other in path.parent.glob("*") if other.is_file()]
        raise LayerlabError(
            f"{key}: there is no file {source!r} (paths start from {Path.cwd()}). "
            + (suggest(source, nearby) if nearby else "")
        )


def check_test(data: Data, key: str, may_be_elsewhere: bool = False) -> None:
    if data.test:
        own = data.model_copy(update={"source": data.test})
        if not local_path(own):
            raise LayerlabError(f"{key}: give the path of a file. Download it first.")
        check_source(own, key, may_be_elsewhere)


def file_at(path: Path | None) -> Path | None:
    """A download is a folder, as only the server knows the name of the file in it."""
    if not (path and path.is_dir()):
        return path
    if len(files := list(path.glob("[!.]*"))) != 1:
        raise LayerlabError(f"{path} must hold one table. Remove the folder to download it again.")
    return files[0]


def verify(checksum: str, data: Data) -> None:
    if data.sha256 and checksum != data.sha256.lower():
        raise LayerlabError(
            f"The checksum of {data.shareable} is {checksum}, but `data.sha256` is "
            f"{data.sha256}. Get the file again or, if it has changed on purpose, update "
            "`data.sha256`."
        )
