"""Which server a client talks to and with what token, and the calls themselves."""

import json
import os
import sys
import time

from wakeiq_client import PROTOCOL, local, transport

_START_SECONDS = 40
_USUAL_SECONDS = 60
# The profile that a command or the bridge makes for itself, where no agent is connected.
_OF_NO_AGENT = "local"
# How a server answers to a route, or an argument, that it does not have.
_NOT_UNDERSTOOD = (404, 405, 422)


class ServerError(OSError):
    def __init__(self, status: int, body: bytes, cause: str = "") -> None:
        self.status = status
        try:
            said = json.loads(body)["detail"]
        except (ValueError, LookupError, TypeError):
            said = f"the server answered {status}."
        if status == 401:
            said = "its token is not valid. `wakeiq connect` sets the agent up again."
        super().__init__(f"{said} {cause}".rstrip())


def profile_path(folder: str, client: str) -> str:
    return os.path.join(folder, "clients", f"{client}.json")


def profiles(folder: str) -> dict[str, dict]:
    """What `wakeiq connect` stored for each client."""
    names = local.json_names(os.path.join(folder, "clients"))
    return {name: local.read_json(profile_path(folder, name)) for name in names}


def run_locally(folder: str, *arguments: str, given: str = "") -> str:
    """A command that needs the database."""
    import subprocess

    local.require_server()
    done = subprocess.run(
        [*local.program(), *arguments], env=local.environment(folder), capture_output=True, text=True, input=given
    )
    if done.returncode:
        raise OSError(done.stderr.strip())
    return done.stdout.strip()


class Connection:
    """From WAKEIQ_URL and WAKEIQ_TOKEN, else from what `wakeiq connect` stored for the client, or for any client."""

    def __init__(self, client: str | None = None, folder: str | None = None, url: str = "", token: str = "") -> None:
        self.folder = local.data_dir(folder)
        url = url or os.environ.get("WAKEIQ_URL", "")
        if not client and not url:
            stored = profiles(self.folder)
            # This machine's server before a team's, which others read.
            client = min(stored, key=lambda name: bool(stored[name].get("url")), default=None)
        self.client = client
        # A stored token is never sent to a server other than its own.
        own_profile = local.read_json(profile_path(self.folder, client)) if client else {}
        profile = {} if url else own_profile
        url = url or profile.get("url", "")
        self.is_ours = not url  # and so ours to start
        self.url: str = transport.server_of(url or local.last_url(self.folder))
        self.token: str = token or os.environ.get("WAKEIQ_TOKEN") or profile.get("token", "")
        is_near = transport.is_loopback(self.url)
        self.captures: bool = profile.get("capture", is_near)
        # From when on conversations may be kept, in Unix time; None if they may not. `wakeiq connect` records it.
        self.conversations_since: float | None = profile.get("conversations_since")
        if os.environ.get("WAKEIQ_URL") and is_near:
            self.conversations_since = own_profile.get("conversations_since") if own_profile else 0
        self._terms = (own_profile if is_near else profile, is_near)

    @property
    def errors_since(self) -> float | None:
        """As `conversations_since`, for failed commands."""
        from wakeiq_client.failures import permission

        profile, is_near = self._terms
        return permission.since(self.folder, profile, is_near=is_near)

    def ensure_token(self) -> None:
        if not self.token and not self.is_ours:
            raise OSError(f"Set WAKEIQ_TOKEN to a token for {self.url}.")
        if not self.token:
            self.token = run_locally(self.folder, "token", "create", _OF_NO_AGENT, "--replace", "--no-destroy")
            local.write_private(profile_path(self.folder, _OF_NO_AGENT), json.dumps({"token": self.token}))

    def request(self, method: str, path: str, body: bytes | None, timeout: float, **headers: str) -> tuple[int, bytes]:
        headers |= {"Authorization": f"Bearer {self.token.strip()}", "Content-Type": "application/json"}
        return transport.request(self.url, method, path, headers, body or b"", timeout)

    def post(self, path: str, arguments: dict, timeout: float = _USUAL_SECONDS) -> dict:
        return self._result("POST", f"/api/v1{path}", arguments, timeout)

    def call(self, route: str, arguments: dict) -> dict:
        """Any operation, by its route, such as "GET /contexts/{snapshot_id}". An argument that is None is left out."""
        from urllib.parse import quote, urlencode

        method, template = route.split()
        given = {name: value for name, value in arguments.items() if value is not None}
        parts = [quote(given.pop(one[1:-1]), safe="") if one.startswith("{") else one for one in template.split("/")]
        path = "/api/v1" + "/".join(parts)
        if method in ("GET", "DELETE"):
            return self._result(method, f"{path}?{urlencode(given, doseq=True)}", None, _USUAL_SECONDS)
        return self._result(method, path, given, _USUAL_SECONDS)

    def call_tool(self, tool: str, arguments: dict, options: str) -> str:
        """The text that an agent would get. `options` is the query of the MCP route."""
        call = {"name": tool, "arguments": {name: value for name, value in arguments.items() if value is not None}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
        reply = self._result("POST", f"/mcp?{options}", message, _USUAL_SECONDS, **headers)
        text = reply["error"]["message"] if "error" in reply else reply["result"]["content"][0]["text"]
        if "error" in reply or reply["result"].get("isError"):
            raise ServerError(422, json.dumps({"detail": text}).encode())
        return text

    def _result(self, method: str, path: str, sent: dict | None, timeout: float, **headers: str) -> dict:
        body = None if sent is None else json.dumps(sent).encode()
        status, reply = self.request(method, path, body, timeout, **headers)
        if status != 200:
            raise ServerError(status, reply, self.mismatch() if status in _NOT_UNDERSTOOD else "")
        return json.loads(reply)

    def is_listening(self) -> bool:
        """True as soon as the local server has its port, when requests still wait for it to load."""
        try:
            transport.open_loopback(self.url, 2).close()
        except OSError:
            return False
        return True

    def is_up(self) -> bool:
        try:
            return b"wakeiq" in self.request("GET", "/healthz", None, 2)[1]
        except OSError:
            return False

    def mismatch(self) -> str:
        """What to tell the person if the server is too old or too new for this client. Otherwise nothing."""
        try:
            health = json.loads(self.request("GET", "/healthz", None, 2)[1])
            protocol = int(health.get("protocol", 0)) if health["service"] == "wakeiq" else PROTOCOL
        except (OSError, ValueError, LookupError, TypeError):
            return ""
        if protocol > PROTOCOL:
            return f"The server at {self.url} is too new for this client. Upgrade WakeIQ on this machine."
        if protocol < PROTOCOL:
            remedy = "Run `wakeiq stop`, and the new one takes over." if self.is_ours else "Upgrade WakeIQ there."
            return f"The server at {self.url} is too old for this client. {remedy}"
        return ""

    def ensure_up(self) -> None:
        """Start the local server if it is down, and wait for it."""
        transport.require_an_address(self.url)
        deadline = time.monotonic() + _START_SECONDS
        while not self.is_up():
            if not self.is_ours or time.monotonic() > deadline:
                hint = f" See {os.path.join(self.folder, 'server.log')}." if self.is_ours else ""
                raise ConnectionError(f"WakeIQ cannot be reached at {self.url}.{hint}")
            if not self.is_listening():
                local.start(self.folder)
            time.sleep(0.1)


def of_the_agents() -> Connection:
    """To the server that this machine's agents use. If they use several, this machine's comes before a team's."""
    if os.environ.get("WAKEIQ_URL"):
        return Connection()
    servers = _servers_of_agents(local.data_dir())
    # Without the full product, an agent that is still set up for this machine has no server.
    return Connection(min(servers, key=lambda name: bool(servers[name]) == local.has_server(), default=None))


def _servers_of_agents(folder: str) -> dict[str, str]:
    """The address that each agent was given. It is empty for this machine's own server."""
    return {name: profile.get("url", "") for name, profile in profiles(folder).items() if name != _OF_NO_AGENT}


def for_a_command() -> Connection:
    return ready_for_a_command(of_the_agents())


def ready_for_a_command(connection: Connection) -> Connection:
    """Starts the server if it is ours and down. Says which it is, unless it is ours and the only one."""
    connection.ensure_token()
    connection.ensure_up()
    if os.environ.get("WAKEIQ_URL"):
        print(f"Using {connection.url}, from WAKEIQ_URL.", file=sys.stderr)
    elif len(set(_servers_of_agents(connection.folder).values())) > 1:
        print(f"Using {connection.url}, as {connection.client} does. Other agents use another.", file=sys.stderr)
    elif not connection.is_ours:
        print(f"Using {connection.url}, as your agents do.", file=sys.stderr)
    if mismatch := connection.mismatch():
        print(f"wakeiq: {mismatch}", file=sys.stderr)
    return connection
