"""Which server a client talks to and with what token, and the calls themselves."""

import http.client
import json
import os
import sys
import time

from wakeiq.client import local

_START_SECONDS = 40


class ServerError(OSError):
    def __init__(self, status: int, body: bytes) -> None:
        self.status = status
        try:
            super().__init__(json.loads(body)["detail"])
        except (ValueError, LookupError, TypeError):
            super().__init__(f"the server answered {status}")


def profile_path(folder: str, client: str) -> str:
    return os.path.join(folder, "clients", f"{client}.json")


def run_locally(folder: str, *arguments: str, given: str = "") -> str:
    """A command that needs the database."""
    import subprocess

    done = subprocess.run(
        [*local.program(), *arguments], env=local.environment(folder), capture_output=True, text=True, input=given
    )
    if done.returncode:
        sys.exit(done.stderr.strip())
    return done.stdout.strip()


class Connection:
    """From WAKEIQ_URL and WAKEIQ_TOKEN, else from what `wakeiq connect` stored for the client, or for any client."""

    def __init__(self, client: str | None = None, folder: str | None = None) -> None:
        self.folder = local.data_dir(folder)
        profiles = os.path.dirname(profile_path(self.folder, ""))
        if not client and os.path.isdir(profiles):
            names = sorted(name[:-5] for name in os.listdir(profiles) if name.endswith(".json"))
            # This machine's server before a team's, which others read.
            client = min(
                names, key=lambda name: bool(local.read_json(profile_path(self.folder, name)).get("url")), default=None
            )
        url = os.environ.get("WAKEIQ_URL")
        # A stored token is never sent to a server other than its own.
        profile = local.read_json(profile_path(self.folder, client)) if client and not url else {}
        url = url or profile.get("url")
        self.is_ours = not url  # and so ours to start
        self.url: str = (url or local.last_url(self.folder)).rstrip("/")
        self.token: str = os.environ.get("WAKEIQ_TOKEN") or profile.get("token", "")
        host = self.url.partition("://")[2].rpartition(":")[0]
        self.captures: bool = profile.get("capture", host in ("127.0.0.1", "localhost", "[::1]"))

    def ensure_token(self) -> None:
        if not self.token and not self.is_ours:
            sys.exit(f"Set WAKEIQ_TOKEN to a token for {self.url}.")
        if not self.token:
            self.token = run_locally(self.folder, "token", "create", "local", "--replace")
            local.write_private(profile_path(self.folder, "local"), json.dumps({"token": self.token}))

    def request(self, method: str, path: str, body: bytes | None, timeout: float, **headers: str) -> tuple[int, bytes]:
        scheme, _, host = self.url.partition("://")
        opened = (http.client.HTTPSConnection if scheme == "https" else http.client.HTTPConnection)(
            host, timeout=timeout
        )
        try:
            opened.request(
                method,
                path,
                body,
                {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json", **headers},
            )
            response = opened.getresponse()
            return response.status, response.read()
        except http.client.HTTPException as error:
            raise ConnectionError(f"the reply from {self.url} broke off") from error
        finally:
            opened.close()

    def post(self, path: str, arguments: dict, timeout: float = 60) -> dict:
        status, body = self.request("POST", f"/api/v1{path}", json.dumps(arguments).encode(), timeout)
        if status != 200:
            raise ServerError(status, body)
        return json.loads(body)

    def is_up(self) -> bool:
        try:
            return b"wakeiq" in self.request("GET", "/healthz", None, 2)[1]
        except OSError:
            return False

    def ensure_up(self) -> None:
        """Start the local server if it is down, and wait for it."""
        deadline = time.monotonic() + _START_SECONDS
        while not self.is_up():
            if not self.is_ours or time.monotonic() > deadline:
                hint = f" See {os.path.join(self.folder, 'server.log')}." if self.is_ours else ""
                raise ConnectionError(f"WakeIQ cannot be reached at {self.url}.{hint}")
            local.start(self.folder)
            time.sleep(0.1)
