"""Answer a plain tool call without the SDK.

For the revisions with a handshake the SDK builds a session around every request, which takes longer than most tools.
Anything out of the ordinary is left to it, and the tests hold both ways to the same answers.
"""

from typing import Any, NamedTuple

import pydantic_core
from mcp import types
from mcp.server.streamable_http import check_accept_headers
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import Request
from starlette.responses import Response

from wakeiq.accounts.access import Caller
from wakeiq.api.mcp import tools

_PROTOCOLS_OWN = "io.modelcontextprotocol/"


class PlainCall(NamedTuple):
    id: int | str
    tool: str
    arguments: dict[str, Any]


def plain_call(request: Request, body: bytes) -> PlainCall | None:
    if not _has_plain_headers(request):
        return None
    try:
        raw = pydantic_core.from_json(body)
        message = types.JSONRPCRequest.model_validate(raw)
        params = types.CallToolRequestParams.model_validate(message.params, by_name=False)
    except ValueError:
        return None
    is_plain = (
        message.method == "tools/call"
        and raw.keys() == {"jsonrpc", "id", "method", "params"}
        and raw["params"].keys() <= {"name", "arguments", "_meta"}
        and _has_plain_meta(raw["params"].get("_meta", {}))
    )
    return PlainCall(message.id, params.name, params.arguments or {}) if is_plain else None


def answer(caller: Caller, call: PlainCall, request: Request) -> Response:
    result = tools.call(caller, call.tool, call.arguments, request.query_params)
    reply = pydantic_core.to_json({"jsonrpc": "2.0", "id": call.id, "result": result})
    return Response(reply, media_type="application/json")


def _has_plain_headers(request: Request) -> bool:
    headers = request.headers
    accepts_json, _ = check_accept_headers(request)
    return (
        request.method == "POST"
        and headers.get("mcp-protocol-version") in HANDSHAKE_PROTOCOL_VERSIONS
        and headers.get("content-type") == "application/json"
        and accepts_json
        and "origin" not in headers
    )


def _has_plain_meta(meta: dict[str, Any] | None) -> bool:
    """Clients put notes of their own there, and a token for progress, which no tool reports."""
    return (
        meta is not None
        and type(meta.get("progressToken", "")) in (str, int)
        and not any(key.startswith(_PROTOCOLS_OWN) for key in meta)
    )
