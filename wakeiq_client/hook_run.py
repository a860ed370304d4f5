"""One run of a hook: from the event's bytes to the reply, with a record of how each step went."""

import json
import os
import sys

from wakeiq_client import adapters, events, health, local, plugin, spool
from wakeiq_client.adapters.base import PASS_ON, Adapter
from wakeiq_client.connection import Connection, ServerError, profile_path
from wakeiq_client.deadline import Deadline
from wakeiq_client.handlers import Handler
from wakeiq_client.wrappers import defused

# A longer queue is left to the hooks that run in the background.
_MOST_SENT_WHILE_THE_AGENT_WAITS = 3


class HookRun:
    def __init__(self, client: str | None, data_folder: str | None, deadline: Deadline, origin: str | None) -> None:
        self.client, self.deadline = client, deadline
        self.is_plugins = origin == plugin.PLUGIN
        self.notice = ""  # for the person, about the set-up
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
        text, announcement = (self.handler.text, self.handler.announcement) if self.handler else ("", "")
        if self.notice and not self.adapter.announcement(self.notice):
            text = f"{text}\n\n{PASS_ON}{self.notice}".strip()
        reply = self.adapter.reply(self.payload, defused(text)) if text else {}
        if announcement := f"{announcement} {self.notice}".strip():
            reply |= self.adapter.announcement(announcement)
        if reply:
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
        if self._another_hook_answers(self.adapter) or (self.is_plugins and plugin.is_replaced(self.connection)):
            return
        self.step = self.adapter.events.get(self.payload["hook_event_name"], self.step)
        if event := self.adapter.read(self.payload):
            if self.is_plugins and not plugin.profile(self.connection) and not self._set_the_plugin_up(event.kind):
                return
            self.handler = Handler(self.adapter, self.payload, event, self.connection, self.deadline)
            if self.is_plugins and self.handler.starts_session():
                self.notice = plugin.request_for_consent(self.connection)
            self.handler.handle()
            if self.handler.had_work:
                self.problems[self.step] = None

    def _set_the_plugin_up(self, kind: str) -> bool:
        """Whether the event can be handled now."""
        folder = self.connection.folder
        if not self.connection.is_ours:  # WAKEIQ_URL names a server, which is no consent to keep anything there
            self.connection.conversations_since = None
            return True
        if kind != (events.PROMPT if self.adapter.first_prompt_starts_session else events.START):
            return False
        if not local.has_server():
            self.notice = local.NEEDS_A_SERVER
            return False
        self.deadline.extend_to(plugin.ENROLLING_SECONDS)
        plugin.enrol_from_a_hook(folder, self.adapter.name)
        self.connection = Connection(self.adapter.name, folder)
        if not self.connection.token:
            raise OSError(f"The plugin has no token yet: see {os.path.join(folder, 'server.log')}")
        return True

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
