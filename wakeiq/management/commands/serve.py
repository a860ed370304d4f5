import gc
import os
import socket
import sys
from contextlib import ExitStack
from typing import Any

import uvicorn
from django.core.management.base import CommandParser

from wakeiq import memory
from wakeiq.accounts import sign_in_links
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.management import base
from wakeiq.storage import db
from wakeiq.upkeep.installation import only_server
from wakeiq_client.shared import local, processes

LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Command(base.Command):
    help = "Run the dashboard, REST API, MCP server and jobs in one process."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default=LOOPBACK[0])
        parser.add_argument("--port", type=int, default=local.DEFAULT_PORT)

    def handle(self, host: str, port: int, **options: Any) -> None:
        if host not in LOOPBACK and not config.public_url:
            raise Refused(
                f"Serving on {host} needs WAKEIQ_PUBLIC_URL, the address that people will use, "
                "such as https://memory.example.com. It sets the allowed host and origin, and secure cookies."
            )
        with ExitStack() as locks:
            if db.IS_SQLITE:
                locks.enter_context(only_server())
            listener = _listen(host, port)
            url = f"http://{'[::1]' if ':' in host else '127.0.0.1'}:{listener.getsockname()[1]}"
            if not db.IS_SQLITE:
                locks.enter_context(processes.one_of_several(str(config.data_dir), url))
            local.record(str(config.data_dir), url, os.getpid())
            self._serve(listener, url)

    def _serve(self, listener: socket.socket, url: str) -> None:
        memory.share_one_heap()
        gc.disable()  # loading makes little garbage, and collecting it takes a quarter of the time
        from wakeiq.asgi import application

        self._greet(config.public_url or url)
        # Full collections need not walk the loaded code, and a job should hand a request the interpreter quickly.
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(0.0005)
        server = uvicorn.Config(
            application, log_config=None, access_log=False, server_header=False, timeout_graceful_shutdown=5
        )
        uvicorn.Server(server).run([listener])

    def _greet(self, url: str) -> None:
        owner = base.member_named(None).user
        wakeiq = local.typed_command()
        sign_in = f"{wakeiq} login" if owner.last_login else f"{url}{sign_in_links.create(owner)}  (works once)"
        self.stdout.write(
            f"WakeIQ is at {url}, with its data in {config.data_dir}\n\n"
            f"  Sign in:           {sign_in}\n"
            f"  Connect an agent:  {wakeiq} connect\n\n"
        )
        if wakeiq != "wakeiq":
            self.stdout.write("To have `wakeiq` on your PATH, run `uv tool install .` in the checkout.\n\n")
        self.stdout.flush()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Refused(
            f"Cannot listen on {host}:{port} ({error}). Is WakeIQ running already? Else use --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
