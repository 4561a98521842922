import gzip
import hashlib
import time
import zlib

import pytest

from layerlab.config.table import Data
from layerlab.data.download import download
from layerlab.errors import LayerlabError
from studies import blobs, frame_of, read, small_project

BODY = frame_of(*blobs()).to_csv(index=False).encode()
PACKED = gzip.compress(BODY)
CUT = {"body": BODY[:100], "Content-Length": len(BODY)}


def fetch(server, folder, name="my%20table.csv", **keys):
    return download(Data(source=f"{server.url}/{name}", target="y", **keys), folder)


def test_errors_and_truncation_are_retried(server, tmp_path):
    server.replies = [
        {"status": 503},
        CUT,
        {"body": PACKED[:99], "Content-Encoding": "gzip"},
        {"body": zlib.compress(BODY), "Content-Encoding": "deflate"},
    ]
    assert fetch(server, tmp_path, sha256=hashlib.sha256(BODY).hexdigest()).read_bytes() == BODY


def test_a_wrong_checksum_leaves_no_file(server, tmp_path):
    server.replies = [{"body": BODY}]
    with pytest.raises(LayerlabError, match="checksum"):
        fetch(server, tmp_path, sha256="a" * 64)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "sent", "saved"),
    [
        ("t.csv", PACKED, BODY),
        ("t.csv.gz", PACKED, PACKED),
        ("t.csv.gz", gzip.compress(PACKED), PACKED),
    ],
    ids=["packed for the journey", "packed on the server", "packed twice"],
)
def test_gzip_encoding_gives_the_file_that_the_name_says(server, tmp_path, name, sent, saved):
    server.replies = [{"body": sent, "Content-Encoding": "gzip"}]
    path = fetch(server, tmp_path, name)
    assert path.read_bytes() == saved and len(read(path).rows) == 90


@pytest.mark.parametrize("given", ['filename="../t.csv.gz"', "filename*=UTF-8''%74.csv.gz"])
def test_the_server_may_name_the_file(server, tmp_path, given):
    server.replies = [{"body": PACKED, "Content-Disposition": f"attachment; {given}"}]
    assert fetch(server, tmp_path, "get.php?id=7") == tmp_path / "t.csv.gz"


@pytest.mark.parametrize("start", [b"\n<!DOCTYPE html>", b'<?xml version="1.0"?>', b"<meta>"])
def test_a_login_page_is_no_table(server, tmp_path, start):
    server.replies = [{"body": start + b"<html><form>Password</form></html>"}]
    with pytest.raises(LayerlabError, match="web page"):
        fetch(server, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_busy_server_is_given_the_time_it_asks_for(server, tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.replies = [{"status": 429, "Retry-After": 17}, {"body": BODY}]
    assert fetch(server, tmp_path).read_bytes() == BODY and waits == [17]


@pytest.mark.slow
def test_a_failed_download_can_be_supplied_by_hand_and_no_file_holds_its_token(server, tmp_path):
    server.replies = [CUT]
    project = small_project(tmp_path, [[4]])
    project.study["data"]["source"] = f"{server.url}/t.csv?token=s3cret"
    failure = project.run(succeed=False).output
    assert f"Could not download {server.url}/t.csv" in failure
    assert_no_token(project)
    place = tmp_path / failure.partition("save it as ")[2].partition(", or")[0]
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_bytes(BODY)
    assert project.run().json("s/dataset.json")["rows"] == 90
    assert_no_token(project)


def assert_no_token(project):
    files = [path for path in project.folder.glob("*/**/*") if path.is_file()]
    assert "s3cret" not in project.output
    assert files and not [path for path in files if b"s3cret" in path.read_bytes()]
