"""One run of a hook: from the event's bytes to the reply, with a record of how each step went."""

import json
import os
import sys

from wakeiq_client import adapters, events, health, local, spool
from wakeiq_client.adapters.base import Adapter
from wakeiq_client.connection import Connection, ServerError, profile_path
from wakeiq_client.deadline import Deadline
from wakeiq_client.handlers import Handler
from wakeiq_client.wrappers import defused

# A longer queue is left to the hooks that run in the background.
_MOST_SENT_WHILE_THE_AGENT_WAITS = 3


class HookRun:
    def __init__(self, client: str | None, data_folder: str | None, deadline: Deadline) -> None:
        self.client, self.deadline = client, deadline
        self.connection = Connection(client, data_folder)
        self.payload: dict = {}
        self.adapter = adapters.BY_NAME.get(client or "") or adapters.BY_NAME["claude-code"]
        self.handler: Handler | None = None
        self.step = health.READING
        # For each step that had something to do, what went wrong, or None.
        self.problems: dict[str, str | None] = {}

    def answer(self, sent: bytes) -> None:
        if not self.deadline.run(lambda: self._work(sent)):
            self.problems[self.step] = (
                f"It gave up after {self.deadline.seconds:g} s. {self._about_the_start()}".strip()
            )
        if self.handler and (text := self.handler.text):
            reply = self.adapter.reply(self.payload, defused(text))
            if self.handler.announcement:
                reply |= self.adapter.announcement(self.handler.announcement)
            print(json.dumps(reply), flush=True)
        self._record(dict(self.problems))

    def _work(self, sent: bytes) -> None:
        try:
            self._handle_event(sent)
        except Exception as error:  # no fault of ours may get in the agent's way
            self.problems[self.step] = self._explained(error)
        if self.handler:
            self._send_what_waits(None if self.step == events.STOP else _MOST_SENT_WHILE_THE_AGENT_WAITS)

    def _handle_event(self, sent: bytes) -> None:
        self.payload = json.loads(sent)
        self.adapter = adapters.sender(self.payload, self.client)
        if self._another_hook_answers(self.adapter):
            return
        self.step = self.adapter.events.get(self.payload["hook_event_name"], self.step)
        if event := self.adapter.read(self.payload):
            self.handler = Handler(self.adapter, self.payload, event, self.connection, self.deadline)
            self.handler.handle()
            if self.handler.had_work:
                self.problems[self.step] = None

    def _send_what_waits(self, most: int | None) -> None:
        for entry in spool.waiting(self.connection)[:most]:
            self.step = spool.hook_of(entry)
            try:
                if spool.send(self.connection, entry, self.deadline.patience):
                    self.problems.setdefault(self.step, None)
            except TimeoutError:  # the server is busy with another write, and a later hook sends it again
                return
            except OSError as error:
                self.problems[self.step] = f"{self._explained(error)} What it captured is kept on disk."
                return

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

    def _about_the_start(self) -> str:
        folder = self.connection.folder
        if self.connection.is_ours and local.is_starting(folder):
            return f"The server was still starting, or could not: see {os.path.join(folder, 'server.log')}."
        return ""

    def _record(self, problems: dict[str, str | None]) -> None:
        name = self.client or self.adapter.name
        for step, problem in problems.items():
            if problem and os.environ.get("WAKEIQ_LOG_LEVEL", "").upper() == "DEBUG":
                print(f"wakeiq hook: {problem}", file=sys.stderr)
            health.record(self.connection.folder, name, step, problem)
        if problems and not any(problems.values()) and not self.connection.is_ours:
            self.deadline.run(lambda: health.share(self.connection, name))
