"""One ASGI app for pages, REST, MCP and websockets, with background work in its lifespan."""

import asyncio
import os
from collections.abc import AsyncIterator
from concurrent.futures import Executor
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib import import_module
from io import BytesIO
from typing import Any, cast

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "wakeiq.settings"
django.setup()

# These need Django to be set up.
# ruff: noqa: E402
from a2wsgi import WSGIMiddleware
from a2wsgi.wsgi import build_environ
from channels.auth import AuthMiddlewareStack
from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler
from django.http.request import split_domain_port, validate_host
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from wakeiq import limits, live
from wakeiq.api.mcp.server import McpApp
from wakeiq.api.operations import all_operations
from wakeiq.config import config
from wakeiq.errors import BODY_TOO_LARGE
from wakeiq.index import embedding
from wakeiq.jobs import background, schedule
from wakeiq.storage import threads
from wakeiq_client.shared import PROTOCOL

_UPLOADS = "/settings/data"


class ApiHandler(WSGIHandler):
    """Django with no middleware: the API uses tokens, not sessions, and middleware would double a call's time."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        self._middleware_chain = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]

    async def serve(self, scope: Any, receive: Receive, send: Send) -> None:
        """Bodies here are small. Taking each whole needs one trip to a thread, where streaming needs four."""
        with suppress(ClientDisconnect):
            body = await Request(scope, receive).body()
            response = await threads.in_thread(self._answer, scope, body, writes=_writes(scope))
            await response(scope, receive, send)

    def _answer(self, scope: Any, body: bytes) -> Response:
        environ: Any = build_environ(scope, cast(Any, BytesIO(body)))
        answer: Any = self.get_response(self.request_class(environ))
        return Response(answer.content, answer.status_code, answer.headers)


@cache
def _reading_routes() -> set[tuple[str, str]]:
    return {(one.method, f"/api/v1{one.path}") for one in all_operations().values() if one.effect == "reads"}


def _writes(scope: Scope) -> bool:
    """Searches and most hooks are POSTs that only read."""
    return scope["method"] not in ("GET", "HEAD") and (scope["method"], scope["path"]) not in _reading_routes()


def _pages_on(pool: Executor) -> ASGIApp:
    pages: Any = WSGIMiddleware(cast(Any, WSGIHandler()))
    pages.executor = pool
    return pages


class Application:
    def __init__(self) -> None:
        self.mcp = McpApp()
        import_module(settings.ROOT_URLCONF)  # now, rather than during the first request
        self.api = ApiHandler().serve
        self.pages, self.forms = _pages_on(threads.readers), _pages_on(threads.writers)
        self.sockets = AuthMiddlewareStack(live.PageSocket.as_asgi())
        self.lifespan = Router(lifespan=self._running)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._route(scope)(scope, receive, send)

    def _route(self, scope: Scope) -> ASGIApp:
        if scope["type"] == "lifespan":
            return self.lifespan
        path, headers = scope["path"], Headers(scope=scope)
        host = headers.get("host", "")
        if path == "/healthz" and scope["type"] == "http":
            return JSONResponse({"status": "ok", "service": "wakeiq", "protocol": PROTOCOL})
        known_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        if scope["type"] == "websocket":
            # Port and all: any other page on localhost would be sent our cookie too.
            own_page = headers.get("origin") in (f"http://{host}", *settings.CSRF_TRUSTED_ORIGINS)
            return self.sockets if path == "/live" and known_host and own_page else WebSocketClose()
        if not known_host:
            return _refusal(421, "This host name is not allowed. Set WAKEIQ_PUBLIC_URL to serve under it.")
        size = int(headers.get("content-length", 0))
        if path == _UPLOADS and size > limits.IMPORT_BYTES:
            return _refusal(413, "The upload is larger than the limit of 2 GiB.")
        if path != _UPLOADS and size > limits.BODY_BYTES:
            return _refusal(413, BODY_TOO_LARGE)
        if config.public_url == f"https://{host}":  # the proxy in front of us has ended TLS
            scope["scheme"] = "https"
        if path in ("/mcp", "/mcp/"):
            return self.mcp
        if "transfer-encoding" in headers:  # Django would read such a body as empty
            return _refusal(411, "Send the body with a Content-Length header.")
        if path.startswith("/api/v1/"):
            return self.api
        return self.forms if _writes(scope) else self.pages

    @asynccontextmanager
    async def _running(self, app: Any) -> AsyncIterator[None]:
        live.attach(asyncio.get_running_loop())
        background.start()
        embedding.start_loading(then=schedule.resume_pending)
        if not config.uses_redis:
            schedule.start_schedule()
        try:
            async with self.mcp.sessions.run():
                yield
        finally:
            live.attach(None)
            await asyncio.to_thread(background.stop)


def _refusal(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)


application = Application()
