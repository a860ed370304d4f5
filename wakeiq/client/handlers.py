"""What WakeIQ does on each kind of event, whichever agent sent it."""

import time
from contextlib import suppress
from functools import cached_property

from wakeiq.client import events, local, spool
from wakeiq.client.connection import Connection, ServerError
from wakeiq.client.deadline import Deadline
from wakeiq.client.events import Event
from wakeiq.client.session import Session

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from wakeiq.client.repository import Repository

_COLD_START_SECONDS, _GIT_SECONDS = 9.5, 0.2
_REQUEST_SECONDS = 60  # the deadline ends a hook long before this
_SESSION_CHARS, _COMMAND_CHARS, _ERROR_CHARS, _PROMPT_CHARS = 200, 1000, 600, 8000
_OUTPUT_CHARS, _SUMMARY_CHARS = 200_000, 250_000


class Handler:
    """`text` is at every moment what the agent should get if time ran out then."""

    def __init__(self, event: Event, connection: Connection, deadline: Deadline) -> None:
        self.event, self.connection, self.deadline = event, connection, deadline
        self.text = ""
        self.had_work = False

    def handle(self, *, first_prompt_starts_session: bool) -> None:
        kind = self.event.kind
        if kind == events.PROMPT and first_prompt_starts_session and self._session.is_new:
            self.on_start()
        handlers = {
            events.START: self.on_start,
            events.PROMPT: self.on_prompt,
            events.COMMAND: self.on_command,
            events.COMPACTION: self.on_compaction,
        }
        handlers[kind]()

    def on_start(self) -> None:
        session = self._session
        if not self.event.is_resumed:
            session.given = []  # a new or compacted context has none of it
        session.owes_briefing, session.waited_for_server = True, False
        session.save()
        about = f"WakeIQ (project `{self._repository.project}`)"
        self.text = f"{about} cannot be reached, so there is no briefing yet."
        if self._wake_server():
            self.text = f"{about} was not running and is starting. Its briefing follows with the next prompt."
        try:
            self._brief()
        except ServerError as error:
            self.text = f"{about} gave no briefing: {error}"
            raise
        session.forget_old_ones()

    def on_prompt(self) -> None:
        if self._session.owes_briefing:
            self._wake_server()
            self._brief()
        self._recall(self.event.prompt, _PROMPT_CHARS, is_error=False)

    def on_command(self) -> None:
        if not (command := self.event.command):
            return
        from wakeiq.client import commands, failures

        self._recall(failures.error_lines(command), _ERROR_CHARS, is_error=True)
        line = commands.reportable(command.line) if command.output.strip() else ""
        if line and self._captures:
            printed = {"command": _masked(line)[:_COMMAND_CHARS], "output": _masked(command.output[-_OUTPUT_CHARS:])}
            self._post("/sessions/output", printed | {"exit_status": command.exit_status})

    def on_compaction(self) -> None:
        if self.event.summary and self._captures:
            from datetime import UTC, datetime

            now = datetime.now(UTC).isoformat()
            summary = {"summary": _masked(self.event.summary)[:_SUMMARY_CHARS], "timestamp": now}
            place = self._place | {"session": self._place["session"] or now}
            spool.add(self.connection, "/sessions/summary", place | summary)

    def _wake_server(self) -> bool:
        """Whether the local server is on its way up. Only a briefing starts it, so `wakeiq stop` holds until then."""
        connection = self.connection
        if not (connection.is_ours and connection.token):
            return False
        if not connection.is_listening():
            local.start(connection.folder)
        return local.is_starting(connection.folder)

    def _wait_for_server(self) -> None:
        """Once in a session: a server that cannot start must not hold up every prompt."""
        if (
            self.connection.is_ours
            and local.is_starting(self.connection.folder)
            and not self._session.waited_for_server
        ):
            self._session.waited_for_server = True
            self._session.save()
            self.deadline.extend_to(_COLD_START_SECONDS)
            while not self.connection.is_listening():
                time.sleep(0.05)

    def _brief(self) -> None:
        from wakeiq.client import manifests

        self._wait_for_server()
        with suppress(ServerError):  # a summary that waited belongs in the briefing
            spool.send(self.connection, _REQUEST_SECONDS)
        versions = {}
        if self._captures and self._repository.is_git:
            versions = manifests.versions(self._repository, self.connection.folder)
        reply = self._post("/sessions/start", {"versions": versions})
        self.text = reply["text"]
        self._session.owes_briefing = False
        self._note_given(reply)

    def _recall(self, text: str, most_chars: int, *, is_error: bool) -> None:
        if not text.strip():
            return
        # Masked before it is cut, since half a credential is not recognised.
        asked = {"text": _masked(text[: most_chars * 2])[:most_chars], "is_error": is_error}
        reply = self._post("/sessions/recall", asked | {"given": self._session.given})
        if reply["text"]:
            self.text = f"{self.text}\n\n{reply['text']}".strip()
            self._note_given(reply)

    def _note_given(self, reply: dict) -> None:
        self._session.given += reply["given"]
        self._session.save()

    def _post(self, path: str, arguments: dict) -> dict:
        self.had_work = True
        return self.connection.post(path, self._place | arguments, _REQUEST_SECONDS)

    # Most commands need none of these, so each is worked out when it is first used.

    @cached_property
    def _repository(self) -> "Repository":
        from wakeiq.client.repository import Repository

        return Repository(self.event.folder, cache_dir=self.connection.folder)

    @cached_property
    def _captures(self) -> bool:
        return self._repository.captures(self.connection.captures)

    @cached_property
    def _place(self) -> dict:
        return self._repository.identity(_GIT_SECONDS) | {"session": self.event.session[:_SESSION_CHARS]}

    @cached_property
    def _session(self) -> Session:
        return Session(self.connection.folder, self._repository.project, self.event.session, self.event.agent_id)


def _masked(text: str) -> str:
    from wakeiq.text.masking import mask

    return mask(text)[0]
