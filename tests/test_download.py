import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from layerlab.config.schema import Data
from layerlab.errors import LayerlabError
from layerlab.table.source import download
from studies import blobs, frame_of, small_project

BODY = frame_of(*blobs()).to_csv(index=False).encode()


@pytest.fixture
def server(monkeypatch):
    """Answers with each of `replies` in turn, then with the last for ever."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = host.replies.pop(0) if len(host.replies) > 1 else host.replies[0]
            self.send_response(503 if reply == "busy" else 200)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write(BODY if reply == "whole" else BODY[:100])

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    host = HTTPServer(("127.0.0.1", 0), Handler)
    host.url = f"http://127.0.0.1:{host.server_port}/my%20table.csv"
    threading.Thread(target=host.serve_forever, daemon=True).start()
    yield host
    host.shutdown()


def test_errors_and_truncation_are_retried(server, tmp_path):
    server.replies = ["busy", "cut", "whole"]
    data = Data(source=server.url, target="y", sha256=hashlib.sha256(BODY).hexdigest())
    download(data, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == BODY


def test_a_wrong_checksum_leaves_no_file(server, tmp_path):
    server.replies = ["whole"]
    with pytest.raises(LayerlabError, match="checksum"):
        download(Data(source=server.url, target="y", sha256="a" * 64), tmp_path / "t.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_failed_download_can_be_supplied_by_hand(server, tmp_path):
    server.replies = ["cut"]
    project = small_project(tmp_path, [[4]])
    project.study["data"]["source"] = server.url
    output = project.run(succeed=False).output
    assert f"Could not download {server.url}" in output
    place = tmp_path / output.partition("save it as ")[2].partition(", or")[0]
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_bytes(BODY)
    assert project.run().json("s/dataset.json")["rows"] == 90
