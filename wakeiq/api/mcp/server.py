"""The protocol, by the official SDK, behind a check of the bearer token."""

import json
import re
from typing import Any

import pydantic_core
from django.conf import settings
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware, TransportSecuritySettings
from mcp.shared.exceptions import MCPError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from wakeiq import __version__, limits
from wakeiq.accounts.access import Caller, caller_for_header
from wakeiq.api.mcp import briefing, short_cut, tools
from wakeiq.config import config
from wakeiq.errors import NEEDS_TOKEN, TOO_DEEP, Refused
from wakeiq.storage import threads

Context = ServerRequestContext[Any, Request]
_DISCOVERY = f' resource_metadata="{config.public_url}/.well-known/oauth-protected-resource/mcp"'
_CHALLENGE = f"Bearer{_DISCOVERY if config.public_url else ''}"

_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(?P<half>ud[89a-f]\w\w))", re.IGNORECASE)


async def _list_tools(context: Context, params: Any) -> types.ListToolsResult:
    assert context.request
    try:
        return types.ListToolsResult.model_validate({"tools": tools.listing(context.request.query_params)})
    except Refused as error:
        raise MCPError(types.INVALID_PARAMS, str(error)) from None


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    assert context.request
    caller, options = context.request.scope["caller"], context.request.query_params
    result = await threads.in_thread(
        tools.call, caller, params.name, params.arguments or {}, options, writes=tools.writes(params.name)
    )
    return types.CallToolResult.model_validate(result)


class McpApp:
    """An ASGI app. `sessions.run()` must be open while it serves."""

    def __init__(self) -> None:
        server = Server(
            "wakeiq",
            version=__version__,
            instructions=tools.INSTRUCTIONS,
            get_tool_input_schema=lambda name: tools.definition(name)["inputSchema"] if name in tools.tools() else None,
            on_list_tools=_list_tools,
            on_call_tool=_call_tool,
            **briefing.HANDLERS,
        )
        server.middleware.clear()  # tracing, which nothing here collects
        hosts = [f"{host}{port}" for host in settings.ALLOWED_HOSTS for port in ("", ":*")]
        origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
        security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
        self.sessions = StreamableHTTPSessionManager(
            server, stateless=True, json_response=True, security_settings=security
        )
        self._limited = RequestBodyLimitMiddleware(self._serve, limits.BODY_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._limited(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            body = _with_whole_characters(await request.body())
            unread = [{"type": "http.request", "body": body}]
            call = short_cut.plain_call(request, body)
            outcome = await threads.in_thread(
                _admit, request, body, call, writes=bool(call and tools.writes(call.tool))
            )
        except ClientDisconnect:
            return None
        except Refused as error:
            outcome = JSONResponse({"detail": str(error)}, error.status)
        if isinstance(outcome, Response):
            return await outcome(scope, receive, send)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self.sessions.handle_request({**scope, "caller": outcome}, receive_again, send)


def _with_whole_characters(body: bytes) -> bytes:
    """A JavaScript client that cuts a string may send half an emoji, for which the whole call would be refused."""
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found["half"] else found[0], body)


def _admit(request: Request, body: bytes, call: short_cut.PlainCall | None) -> Caller | Response:
    """The caller for the SDK to serve, or the whole answer."""
    caller = caller_for_header(request.headers.get("authorization", ""), for_mcp=True)
    if not caller:
        return JSONResponse({"detail": NEEDS_TOKEN}, 401, {"WWW-Authenticate": _CHALLENGE})
    if call:
        return short_cut.answer(caller, call, request)
    if request.method == "POST" and (refusal := _parse_error(body)):
        return refusal
    return caller


def _parse_error(body: bytes) -> Response | None:
    """The SDK would answer "Parse error" and no more."""
    try:
        pydantic_core.from_json(body)
    except ValueError as error:
        why = TOO_DEEP if "recursion limit" in str(error) else f"The body is not JSON: {error}."
        refusal = {"code": types.PARSE_ERROR, "message": why}
        return JSONResponse({"jsonrpc": "2.0", "id": _request_id(body), "error": refusal}, 400)
    return None


def _request_id(body: bytes) -> int | str | None:
    """Python's own parser reads deeper. Without its id, a client could not tell which call has failed."""
    try:
        return types.JSONRPCRequest.model_validate(json.loads(body) | {"params": None}).id
    except (ValueError, TypeError, RecursionError):
        return None
