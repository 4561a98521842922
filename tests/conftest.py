import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

from layerlab import environment

os.environ.update(environment.variables(), TF_NUM_INTRAOP_THREADS="1", ORT_DISABLE_TELEMETRY="1")
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _shared_compile_cache(tmp_path_factory):
    os.environ["LAYERLAB_CACHE"] = str(tmp_path_factory.getbasetemp().parent / "layerlab-cache")


@pytest.fixture(scope="session")
def public_tables():
    folder = Path(os.environ.get("LAYERLAB_TABLES", "absent")).resolve()
    if not folder.is_dir():
        pytest.skip("set LAYERLAB_TABLES to the folder of public tables (see benchmarks/README.md)")
    os.environ["SCIKIT_LEARN_DATA"] = str(folder / "scikit_learn_data")
    return folder


@pytest.fixture
def server(monkeypatch):
    """Answers with each of `replies` in turn, then with the last for ever."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = dict(host.replies.pop(0) if len(host.replies) > 1 else host.replies[0])
            body = reply.pop("body", b"")
            self.send_response(reply.pop("status", 200))
            for name, value in {"Content-Length": len(body), **reply}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    host = HTTPServer(("127.0.0.1", 0), Handler)
    host.url = f"http://127.0.0.1:{host.server_port}"
    threading.Thread(target=host.serve_forever, daemon=True).start()
    yield host
    host.shutdown()


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A finished project, not to be changed."""
    from studies import small_project

    return small_project(tmp_path_factory.mktemp("undisturbed")).run()


@pytest.fixture
def finished(undisturbed, tmp_path):
    return undisturbed.copy(tmp_path / "mon étude")
