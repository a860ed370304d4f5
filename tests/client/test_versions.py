"""A client and a server that were not released together."""

import json
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.client.hooks import Hooks
from wakeiq_client import PROTOCOL

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=[("too old", {}), ("too new", {"protocol": PROTOCOL + 1})], ids=["old", "new"])
def stranger(request):
    """What the client must call it, and its address. It has none of our routes."""
    verdict, health = request.param

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self, status=200):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps({"status": "ok", "service": "wakeiq"} | health).encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield verdict, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_connect_a_command_and_a_hook_name_it(install, stranger, repository):
    verdict, url = stranger
    wakeiq, said = install(), f"The server at {url} is {verdict} for this client."
    assert said in wakeiq.run("connect", "claude-code", "--url", url, "--token", "any", succeeds=False)
    assert said in wakeiq.run("show", "1234", succeeds=False)
    assert said in Hooks(wakeiq, repository, "claude-code").start()


def test_a_refusal_by_a_server_of_the_same_age_blames_nothing_else(connected):
    refusal = connected.run("observe", "--project", "x" * 5000, input="3 passed in 0.1s", succeeds=False)
    assert "project" in refusal
    assert "for this client" not in refusal


def test_the_product_has_all_that_the_client_needs():
    client, product = (
        set(tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"])
        for folder in (ROOT / "wakeiq_client", ROOT)
    )
    assert client <= product
