"""A WakeIQ server in its own process, and a client that keeps its connection open."""

import http.client
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

PROGRAM = str(Path(sys.executable).with_name("wakeiq"))


class Client:
    def __init__(self, port: int, token: str) -> None:
        self._connection, self._used_at = http.client.HTTPConnection("127.0.0.1", port, timeout=600), 0.0
        self.headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": "2025-06-18",
        }

    def send(self, method: str, path: str, body: Any = None) -> bytes:
        if time.monotonic() - self._used_at > 3:  # the server has dropped an idle connection by now
            self._connection.close()
        self._connection.request(method, path, None if body is None else json.dumps(body).encode(), self.headers)
        response = self._connection.getresponse()
        data, self._used_at = response.read(), time.monotonic()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {data[:300]!r}")
        if "wakeiq_session" in (cookies := str(response.headers.get_all("Set-Cookie"))):
            self.headers["Cookie"] = cookies[cookies.index("wakeiq_session") :].partition(";")[0]
        return data

    def rest(self, method: str, path: str, /, **arguments: Any) -> Any:
        if method in ("GET", "DELETE"):
            return json.loads(self.send(method, f"/api/v1{path}?{urlencode(arguments, doseq=True)}"))
        return json.loads(self.send(method, f"/api/v1{path}", arguments))

    def tool(self, name: str, options: str = "", /, **arguments: Any) -> str:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        result = json.loads(self.send("POST", f"/mcp{options}", call))["result"]
        if result.get("isError"):
            raise RuntimeError(f"{name}: {result['content'][0]['text']}")
        return result["content"][0]["text"]

    def result(self, name: str, /, **arguments: Any) -> Any:
        return json.loads(self.tool(name, "?format=json", **arguments))

    def save_all(self, project: str, contexts: list[dict[str, Any]]) -> list[str]:
        batches = (contexts[start : start + 250] for start in range(0, len(contexts), 250))
        return [
            one["id"]
            for batch in batches
            for one in self.rest("POST", "/contexts/batch", project=project, contexts=batch)["contexts"]
        ]

    def await_index(self, project: str) -> None:
        while self.result("get_memory_stats", project=project)["pending_index"]:
            time.sleep(0.2)


def unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, folder: Path, **environment: str) -> None:
        self.folder, self.port = folder, unused_port()
        self.environment = (
            os.environ | {"WAKEIQ_DATA_DIR": str(folder), "DATABASE_URL": "", "LLM_PROVIDER": ""} | environment
        )
        self.environment["WAKEIQ_RATE_LIMIT"] = str(10**9)
        self.token = self.command("token", "create", f"benchmark-{self.port}").strip()

    def command(self, *arguments: object) -> str:
        return subprocess.check_output([PROGRAM, *map(str, arguments)], env=self.environment, text=True)

    def start(self) -> Client:
        command = [PROGRAM, "serve", "--port", str(self.port)]
        self.process = subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            try:
                self.client().send("GET", "/healthz")
                return self.client()
            except OSError:
                time.sleep(0.01)
        raise RuntimeError("The server did not start.")

    def client(self) -> Client:
        return Client(self.port, self.token)

    def browser(self) -> Client:
        client = self.client()
        client.send("GET", "/login/" + self.command("login").strip().rpartition("/")[2])
        return client

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.process.pid)

    def resident_mb(self) -> int:
        return resident_mb(self.process.pid)


def cpu_seconds(pid: int) -> float:
    """By Linux's clock for that process, since /proc counts in hundredths of a second."""
    return time.clock_gettime(~pid << 3 | 2)


def resident_mb(pid: int) -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) // 1024


@contextmanager
def running(**environment: str) -> Iterator[Server]:
    with TemporaryDirectory() as folder:
        server = Server(Path(folder), **environment)
        server.start()
        try:
            yield server
        finally:
            server.stop()


def milliseconds(call: Callable[[Any], object], inputs: Iterable[Any]) -> list[float]:
    taken = []
    for one in inputs:
        began = time.perf_counter()
        call(one)
        taken.append(1000 * (time.perf_counter() - began))
    return taken


def median_ms(call: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    return round(median(milliseconds(call, inputs)), 2)
