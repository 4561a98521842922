"""Where a table comes from: a file, a URL, or scikit-learn."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from layerlab.config.schema import Data
from layerlab.errors import LayerlabError, suggest
from layerlab.files import checksum, replacing

SKLEARN = "sklearn:"
BUNDLED = ("iris", "wine", "breast_cancer", "digits", "diabetes")
FETCHED = ("california_housing",)
RETRIES = 3
TIMEOUT = 30  # seconds without a byte


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_bundled(source: str) -> bool:
    return source in [SKLEARN + name for name in BUNDLED]


def shareable(source: str) -> str:
    """The source without the password or access token that a URL may carry."""
    if not is_url(source):
        return source
    url = urlsplit(source)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}{'?...' if url.query else ''}"


def local_path(source: str) -> Path | None:
    return None if is_url(source) or source.startswith(SKLEARN) else Path(source).expanduser()


def check_source(source: str, key: str) -> None:
    known = [SKLEARN + name for name in (*BUNDLED, *FETCHED)]
    if source.startswith(SKLEARN) and source not in known:
        raise LayerlabError(f"{key}: there is no {source!r}. {suggest(source, known)}")
    if (path := local_path(source)) and not path.is_file():
        nearby = [str(other) for other in path.parent.glob("*") if other.is_file()]
        raise LayerlabError(
            f"{key}: there is no file {source!r} (paths start from {Path.cwd()}). "
            + (suggest(source, nearby) if nearby else "")
        )


def download_name(url: str) -> str:
    """The URL's file name, whose ending tells the format, made safe for a path."""
    name = PurePosixPath(unquote(urlsplit(url).path)).name
    return re.sub(r"[^A-Za-z0-9.-]+", "_", name)[-80:].strip(".") or "table.csv"


def download(data: Data, output: Path) -> None:
    import requests
    from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

    attempts = Retrying(
        retry=retry_if_exception_type(requests.RequestException),
        stop=stop_after_attempt(1 + RETRIES),
        wait=wait_exponential(0.5),
        reraise=True,
    )

    def fetch(path: Path) -> None:
        with requests.get(data.source, stream=True, timeout=TIMEOUT) as response:
            response.raise_for_status()
            with path.open("wb") as file:
                file.writelines(response.iter_content(1 << 20))

    with replacing(output) as scratch:
        try:
            attempts(fetch, scratch)
        except requests.RequestException as error:
            raise LayerlabError(
                f"Could not download {data.source} in {1 + RETRIES} tries: {error}\n"
                f"To supply it by hand, save it as {output}, or set `data.source` to its path."
            ) from None
        verified_checksum(scratch, data)


def verified_checksum(path: Path, data: Data) -> str:
    actual = checksum(path)
    if data.sha256 and actual != data.sha256.lower():
        raise LayerlabError(
            f"The checksum of {data.source} is {actual}, but `data.sha256` is {data.sha256}. "
            "Get the file again or, if it has changed on purpose, update `data.sha256`."
        )
    return actual
