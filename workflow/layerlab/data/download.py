"""Fetch a table from a URL. No message holds the URL's password or token.

Pooch would not do: it needs the file's name beforehand, ignores Retry-After, and logs the URL.
"""

import gzip
import re
import shutil
import zlib
from email.message import Message
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from layerlab.config.table import Data
from layerlab.data.source import verify
from layerlab.errors import LayerlabError
from layerlab.files import checksum, replacing

RETRIES = 3
TIMEOUT = 30  # seconds without a byte
LONGEST_WAIT = 120  # seconds that a server may ask for
GZIP = b"\x1f\x8b"
DAMAGED = (urllib3.exceptions.HTTPError, gzip.BadGzipFile, zlib.error, EOFError)
WEB_PAGE = re.compile(rb"(?i)\W*?<(!--|!doctype|\?xml|html|head|meta|title|body|script|form|div)")


def download(data: Data, folder: Path) -> Path:
    """Returns the file, whose ending tells its format."""
    # urllib3 waits for busy servers as they ask, but cannot retry a body that is cut short.
    busy = urllib3.Retry(
        RETRIES,
        status_forcelist=(408, 429, 500, 502, 503, 504),
        backoff_factor=0.5,
        retry_after_max=LONGEST_WAIT,
        raise_on_status=False,
    )
    cut_short = Retrying(
        retry=retry_if_exception_type(DAMAGED),
        stop=stop_after_attempt(1 + RETRIES),
        wait=wait_exponential(0.5),
        reraise=True,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=busy))
        try:
            return cut_short(_fetch, session, data, folder)
        except (requests.RequestException, *DAMAGED) as error:
            raise _failure(data, folder, type(error).__name__) from None


def _failure(data: Data, folder: Path, cause: str) -> LayerlabError:
    return LayerlabError(
        f"Could not download {data.shareable}: {cause}.\nTo supply it by hand, save it as "
        f"{folder / file_name(data.source)}, or set `data.source` to its path."
    )


def _fetch(session: requests.Session, data: Data, folder: Path) -> Path:
    headers = {"Accept-Encoding": "identity"}
    with session.get(data.source, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if not response.ok:
            raise _failure(
                data, folder, f"the server says {response.status_code} {response.reason}"
            )
        path = folder / _name_given(response, data.source)
        with replacing(path) as scratch:
            packed = "gzip" in response.headers.get("Content-Encoding", "").lower()
            with scratch.open("wb") as file:
                file.writelines(response.raw.stream(1 << 20, decode_content=not packed))
            if packed:
                _undo_encoding(scratch)
            with scratch.open("rb") as file:
                if WEB_PAGE.match(file.read(1000)):
                    cause = "it gives a web page, such as a login form, and not a table"
                    raise _failure(data, folder, cause)
            verify(checksum(scratch), data)
    return path


def _undo_encoding(path: Path) -> None:
    """Servers call a .gz file encoded both when they have packed it again, and when not."""
    with gzip.open(path) as decoded:
        if path.suffix.lower() != ".gz" or decoded.peek(2).startswith(GZIP):
            with replacing(path) as scratch, scratch.open("wb") as file:
                shutil.copyfileobj(decoded, file)


def _name_given(response: requests.Response, url: str) -> str:
    header = Message()
    header["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    names = [_safe(header.get_filename("")), _url_name(url), _url_name(response.url)]
    return next((name for name in names if "." in name), file_name(url))


def file_name(url: str) -> str:
    return _url_name(url) or "table.csv"


def _url_name(url: str) -> str:
    return _safe(unquote(urlsplit(url).path))


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]+", "_", PurePosixPath(name).name)[-80:].strip(".")
