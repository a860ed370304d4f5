"""`wakeiq mcp`: pass MCP messages between stdio and the server, starting the local one if it is down."""

import argparse
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlencode

from wakeiq_client import __version__, adapters, plugin
from wakeiq_client.connection import Connection, ServerError

_TIMEOUT_SECONDS = 600
_PARSE_ERROR = -32700
_UNKNOWN_METHOD = -32601
_INTERNAL_ERROR = -32603


class Bridge:
    def __init__(self, connection: Connection, path: str) -> None:
        self.connection, self.path = connection, path
        self.negotiated = "2025-06-18"
        self._writing = threading.Lock()

    def relay(self, line: bytes) -> None:
        try:
            message = dict(json.loads(line))
        except (ValueError, TypeError):
            return self._write(_error(None, _PARSE_ERROR, "That line is not one JSON-RPC message."))
        try:
            reply = self._forward(message, line)
        except OSError as error:
            reply = _error(message.get("id"), _INTERNAL_ERROR, str(error))
        if message.get("method") == "initialize":
            self.negotiated = reply.get("result", {}).get("protocolVersion", self.negotiated)
        return self._write(reply | {"id": message["id"]}) if "id" in message and "method" in message else None

    def _forward(self, message: dict[str, Any], line: bytes) -> dict[str, Any]:
        headers = self._headers(message)
        try:
            status, body = self.connection.request("POST", self.path, line, _TIMEOUT_SECONDS, **headers)
        except ConnectionRefusedError:  # it was never received, so sending it again is safe
            self.connection.ensure_up()
            status, body = self.connection.request("POST", self.path, line, _TIMEOUT_SECONDS, **headers)
        if b'"jsonrpc"' in body:
            return json.loads(body)
        raise ServerError(status, body)

    def _headers(self, message: dict[str, Any]) -> dict[str, str]:
        """From revision 2026-07-28 on, HTTP repeats the revision, the method and the name in headers."""
        params = message["params"] if isinstance(message.get("params"), dict) else {}
        revision = (params.get("_meta") or {}).get("io.modelcontextprotocol/protocolVersion")
        headers = {"MCP-Protocol-Version": revision or self.negotiated, "Accept": "application/json, text/event-stream"}
        if revision:
            headers |= {"Mcp-Method": message.get("method"), "Mcp-Name": params.get("name") or params.get("uri")}
        return {
            name: text
            for name, value in headers.items()
            if value and (text := str(value)).isascii() and text.isprintable()
        }

    def _write(self, reply: dict[str, Any]) -> None:
        # Bytes, since the console's own encoding may be anything.
        with self._writing:
            sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
            sys.stdout.buffer.flush()


class EmptyBridge(Bridge):
    """Offers nothing, for an agent that has the tools from its own settings already."""

    def _forward(self, message: dict[str, Any], line: bytes) -> dict[str, Any]:
        if message.get("method") == "initialize":
            about = {"name": "wakeiq", "version": __version__}
            result = {"protocolVersion": self.negotiated, "capabilities": {}, "serverInfo": about}
        elif message.get("method") == "ping":
            result = {}
        else:
            return _error(None, _UNKNOWN_METHOD, "`wakeiq connect` has given this agent WakeIQ's tools already.")
        return {"jsonrpc": "2.0", "result": result}


def _error(request_id: Any, code: int, text: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


def mcp(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("wakeiq mcp", description="Serve MCP over stdio, by way of the WakeIQ server.")
    parser.add_argument("--client", help="use what `wakeiq connect` stored for this client")
    parser.add_argument("--data-dir")
    parser.add_argument("--toolsets", help="such as memory,insights or all")
    parser.add_argument("--max-chars", type=int)
    parser.add_argument("--from", dest="origin", choices=[plugin.PLUGIN], help="what the plugin runs, with --client")
    options = parser.parse_args(arguments)
    connection, kind = Connection(options.client, options.data_dir), Bridge
    if options.origin:
        if options.client not in adapters.BY_NAME:
            parser.error("--from needs a --client that `wakeiq connect` knows")
        if plugin.is_replaced(connection) and adapters.BY_NAME[options.client].lists_both_servers:
            kind = EmptyBridge
        elif connection.is_ours and not connection.token:
            plugin.enrol(connection.folder, options.client)
            connection = Connection(options.client, options.data_dir)
    connection.ensure_token()
    query = urlencode({name: value for name in ("toolsets", "max_chars") if (value := getattr(options, name))})
    bridge = kind(connection, f"/mcp?{query}")
    with ThreadPoolExecutor(8) as pool:
        for line in sys.stdin.buffer:
            if line.strip():
                pool.submit(bridge.relay, line)
