"""Clients for the doors, and a server in a process of its own."""

import http.client
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import pytest

from tests.forks import Fork
from wakeiq import cli

WAKEIQ = str(Path(sys.executable).with_name("wakeiq"))
HF_HOME = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))


class ToolRefused(Exception):
    pass


def missing(what):
    """Skip on a machine that lacks something; CI must have it all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat()


def eventually(check, seconds=30):
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (outcome := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(pause)
        pause = min(pause * 1.3, 0.15)  # asking takes the processor from what is awaited
    return outcome


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Agent:
    """Calls tools as methods, for JSON results: `agent.load_context(limit=1)`. `project` defaults to "shop"."""

    NO_PROJECT = ("snapshot_id", "snapshotId", "context_id")

    # By port, for the server inside the test process: what does its background indexing.
    indexers = {}

    def __init__(self, port, token):
        self.port, self.token = port, token

    def http(self, method, path, body=None, **headers):
        sent = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": "2025-06-18",
        } | headers
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)
        try:
            connection.request(
                method, path, body if body is None or isinstance(body, bytes) else json.dumps(body), sent
            )
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def rest(self, method, path, status=200, /, **arguments):
        in_url = method in ("GET", "DELETE")
        url = f"/api/v1{path}?{urlencode(arguments, doseq=True)}" if in_url else f"/api/v1{path}"
        answered, text = self.http(method, url, None if in_url else arguments)
        assert answered == status, text
        return json.loads(text)

    def rpc(self, method, params=None, options=""):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        status, text = self.http("POST", f"/mcp?{options}", message)
        assert status == 200, text
        return json.loads(text)

    def text(self, tool, options="", /, **arguments):
        if not set(arguments) & set(self.NO_PROJECT):
            arguments.setdefault("project", "shop")
        result = self.rpc("tools/call", {"name": tool, "arguments": arguments}, options)["result"]
        if result["isError"]:
            raise ToolRefused(result["content"][0]["text"])
        return result["content"][0]["text"]

    def __getattr__(self, tool):
        if tool.startswith("_"):
            raise AttributeError(tool)
        return lambda **arguments: json.loads(self.text(tool, "format=json", **arguments))

    def save(self, content, **arguments):
        return self.save_context(content=content, **arguments)["id"]

    def save_all(self, contexts, project="shop"):
        rows = [{"content": one} if isinstance(one, str) else one for one in contexts]
        return ids(self.rest("POST", "/contexts/batch", project=project, contexts=rows))

    def search(self, query, **arguments):
        return ids(self.search_context(query=query, **arguments))

    def load(self, **arguments):
        return ids(self.load_context(**{"limit": 100} | arguments))

    def observe(self, entity, value, kind="metric", **arguments):
        return self.add_observation(entity=entity, value=value, observation_type=kind, **arguments)

    def observe_all(self, entity, values, kind="metric", minutes_apart=1.0, project="shop", **arguments):
        """The last of the values is observed now."""
        now, step = datetime.now(UTC), timedelta(minutes=minutes_apart)
        rows = [
            {"entity": entity, "observation_type": kind, "value": value, "observed_at": (now - back * step).isoformat()}
            | arguments
            for back, value in zip(range(len(values) - 1, -1, -1), values, strict=True)
        ]
        return self.rest("POST", "/observations", project=project, observations=rows)

    def edit(self, *deltas, playbook="shop"):
        """A bare text is a bullet to add."""
        deltas = [{"operation": "ADD", "bullet": one} if "operation" not in one else one for one in deltas]
        return self.ace_update_playbook(context_id=playbook, delta_operations=deltas)

    def add(self, *bullets, playbook="shop"):
        return [one["bullet_id"] for one in self.edit(*bullets, playbook=playbook)["applied"]]

    def bullets(self, playbook="shop"):
        held = self.ace_get_playbook(context_id=playbook)["bullets"]
        return {one["content"]: (one["helpful_count"], one["harmful_count"]) for one in held}

    def indexed(self, project="shop"):
        if self.port in self.indexers:
            self.indexers[self.port]()
        eventually(lambda: not self.get_memory_stats(project=project)["pending_index"], 60)


def git(folder, *arguments):
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com", "-c", "init.defaultBranch=main"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def commit(folder, message, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for step in (["init"], ["add", "-A"], ["commit", "-m", message]):
        git(folder, *step)
    return folder


def ids(result, key="contexts"):
    return [entry["id"] for entry in result[key]]


class Installation:
    """The `wakeiq` command on a folder of its own."""

    def __init__(self, folder, **environment):
        self.folder, self.port, self.process = Path(folder), unused_port(), None
        self.folder.mkdir(exist_ok=True)
        self.data_dir, self.log = self.folder / "data", self.folder / "server.log"
        # A hook would miss its usual deadline on a busy machine.
        defaults = {"WAKEIQ_DATA_DIR": str(self.data_dir), "DATABASE_URL": "", "WAKEIQ_HOOK_TIMEOUT": "30"}
        self.environment = os.environ | defaults | environment
        # Never this machine's own client settings.
        self.home = self.folder / "home"
        self.home.mkdir()
        moved = (
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "COPILOT_HOME",
            "GEMINI_CLI_HOME",
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
        )
        self.environment |= dict.fromkeys(moved, "") | {"HOME": str(self.home), "HF_HOME": HF_HOME}
        self.program, self.token = WAKEIQ, None

    @property
    def database(self):
        return self.data_dir / "wakeiq.sqlite3"

    def begin_with(self, template):
        self.data_dir.mkdir(0o700)
        shutil.copy(template, self.database)
        # Installations are told apart by when they were first migrated.
        self.sql("UPDATE django_migrations SET applied = ?", str(datetime.now(UTC).replace(tzinfo=None)))

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.database, timeout=30, isolation_level=None)) as database:
            return database.execute(statement, parameters).fetchall()

    def run(self, *arguments, succeeds=True, **options):
        arguments = list(map(str, arguments))
        if options or not self._may_fork(arguments[0]):
            options = {"cwd": self.folder, "env": self.environment, "timeout": 180} | options
            done = subprocess.run([self.program, *arguments], capture_output=True, text=True, check=False, **options)
        else:
            done = self._run_in_a_fork(arguments)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout if succeeds else done.stderr

    def _may_fork(self, command):
        """The client's commands start quickly anyway, and Python reads its own settings only as it starts."""
        changed = [name for name, value in self.environment.items() if value != os.environ.get(name)]
        return self.program == WAKEIQ and command not in cli.OF_THE_CLIENT and "PYTHON" not in " ".join(changed)

    def _run_in_a_fork(self, arguments):
        with tempfile.NamedTemporaryFile("r") as stdout, tempfile.NamedTemporaryFile("r") as stderr:
            status = Fork(arguments, self.environment, self.folder, stdout.name, stderr.name).wait(180)
            return subprocess.CompletedProcess(arguments, status, stdout.read(), stderr.read())

    def spawn(self, *arguments):
        """A command that goes on running, and writes to the log."""
        with self.log.open("a") as log:
            if self._may_fork(arguments[0]):
                return Fork(arguments, self.environment, self.folder, self.log, self.log)
            return subprocess.Popen(
                [self.program, *arguments], env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )

    def start(self, **environment):
        self.environment |= environment
        self.token = self.token or self.run("token", "create", f"tests-{self.port}").strip()
        self.process = self.spawn("serve", "--port", str(self.port))
        eventually(self.is_up, 60)
        return Agent(self.port, self.token)

    def is_up(self):
        assert not self.process or self.process.poll() is None, self.log.read_text()
        try:
            return Agent(self.port, "").http("GET", "/healthz")[0] == 200
        except OSError:
            return False

    def stop(self, kill=False):
        if process := self.process:
            self.process = None
            process.kill() if kill else process.terminate()
            process.wait(60)
        elif (self.data_dir / "server.log").exists():  # a hook or the bridge started it
            self.run("stop")

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file())
