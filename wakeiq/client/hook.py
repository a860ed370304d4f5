"""`wakeiq hook`: reads an agent's hook event on stdin, and may print something to add to its context.

It never blocks the agent: whatever happens, it exits with 0 within a second, or ten if it has to start the server.
`wakeiq status` shows what went wrong.
"""

import json
import os
import sys
from contextlib import suppress

from wakeiq.client import adapters, events, health, spool
from wakeiq.client.adapters.base import Adapter
from wakeiq.client.connection import Connection, ServerError, profile_path
from wakeiq.client.deadline import Deadline
from wakeiq.client.handlers import Handler


class Hook:
    """One run: from the event's bytes to the reply, with a note of how each step went."""

    def __init__(self, client: str | None, data_folder: str | None) -> None:
        self.client = client
        self.connection = Connection(client, data_folder)
        self.deadline = Deadline()
        self.payload: dict = {}
        self.adapter = adapters.BY_NAME.get(client or "") or adapters.BY_NAME["claude-code"]
        self.handler: Handler | None = None
        self.step = health.READING
        # For each step that had something to do, what went wrong, or None.
        self.problems: dict[str, str | None] = {}

    def run(self) -> None:
        if not self.deadline.run(self._work):
            self.problems[self.step] = f"It gave up after {self.deadline.seconds:g} s."
        if self.handler and (text := self.handler.text):
            print(json.dumps(self.adapter.reply(self.payload, text)), flush=True)
        self._record(dict(self.problems))

    def _work(self) -> None:
        try:
            self._handle_event()
        except Exception as error:  # no fault of ours may get in the agent's way
            self.problems[self.step] = self._explained(error)
        if self.handler and spool.is_waiting(self.connection):
            self.step = events.COMPACTION
            try:
                spool.send(self.connection, self.deadline.seconds)
                self.problems[self.step] = None
            except Exception as error:
                self.problems[self.step] = f"{self._explained(error)} The summary is kept on disk."

    def _handle_event(self) -> None:
        # Not through sys.stdin, whose lock this thread might still hold at exit.
        self.payload = json.loads(b"".join(iter(lambda: os.read(0, 2**20), b"")))
        self.adapter = adapters.sender(self.payload, self.client)
        if self._another_hook_answers(self.adapter):
            return
        self.step = self.adapter.events.get(self.payload["hook_event_name"], self.step)
        if event := self.adapter.read(self.payload):
            self.handler = Handler(event, self.connection, self.deadline)
            self.handler.handle(first_prompt_starts_session=self.adapter.first_prompt_starts_session)
            if self.handler.had_work:
                self.problems[self.step] = None

    def _another_hook_answers(self, sender: Adapter) -> bool:
        """An agent may run our hook once for each agent whose settings it reads. Only the first of those answers."""
        if self.client not in sender.also_runs_hooks_of:
            return False
        order = [sender.name, *sender.also_runs_hooks_of]
        earlier = order[: order.index(self.client)]
        return any(os.path.exists(profile_path(self.connection.folder, name)) for name in earlier)

    def _explained(self, error: Exception) -> str:
        if isinstance(error, ServerError):
            return f"The server refused: {error}"
        if isinstance(error, ConnectionError | TimeoutError):
            return f"The server cannot be reached at {self.connection.url}."
        if isinstance(error, OSError):
            return f"{error}."
        return f"It could not read what it was sent ({type(error).__name__}: {error})."

    def _record(self, problems: dict[str, str | None]) -> None:
        name = self.client or self.adapter.name
        for step, problem in problems.items():
            if problem and os.environ.get("WAKEIQ_LOG_LEVEL", "").upper() == "DEBUG":
                print(f"wakeiq hook: {problem}", file=sys.stderr)
            health.record(self.connection.folder, name, step, problem)
        if problems and not any(problems.values()) and not self.connection.is_ours:
            self.deadline.run(lambda: health.share(self.connection, name))


def hook(arguments: list[str]) -> None:
    if "--help" in arguments:
        print(f"usage: wakeiq hook [--client NAME] [--data-dir FOLDER]\n\n{__doc__}")
        return
    options = dict(zip(arguments[::2], arguments[1::2], strict=False))
    with suppress(Exception):  # a closed pipe or a full disk
        Hook(options.get("--client"), options.get("--data-dir")).run()
    os._exit(0)  # without waiting for work that was left behind
