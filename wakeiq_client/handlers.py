"""What WakeIQ does on each kind of event, whichever agent sent it."""

import errno
import os
import time
from contextlib import suppress

from wakeiq_client import conversation, events, health, local, spool
from wakeiq_client.adapters.base import Adapter
from wakeiq_client.connection import Connection, ServerError
from wakeiq_client.deadline import Deadline
from wakeiq_client.events import Command, Event
from wakeiq_client.place import GIT_SECONDS, Place

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_COLD_START_SECONDS = 9.5
_COMMAND_CHARS = 1000
_ERROR_CHARS = 600
_PROMPT_CHARS = 8000
_OUTPUT_CHARS = 200_000
_SUMMARY_CHARS = 250_000


class Handler:
    """`text` is at every moment what the agent should get if time ran out then."""

    def __init__(
        self, adapter: Adapter, payload: dict, event: Event, connection: Connection, deadline: Deadline
    ) -> None:
        self.adapter, self.payload, self.event = adapter, payload, event
        self.connection, self.deadline = connection, deadline
        self.place = Place(adapter.name, event, connection)
        self.text = ""
        self.announcement = ""  # for the person
        self.had_work = False

    def handle(self) -> None:
        handlers = {
            events.START: self.on_start,
            events.PROMPT: self.on_prompt,
            events.TOOL: self.on_tool,
            events.STOP: self._note_conversation,
            events.COMPACTION: self.on_compaction,
        }
        handlers[self.event.kind]()

    def starts_session(self) -> bool:
        if self.event.kind == events.PROMPT and self.adapter.first_prompt_starts_session:
            return self.place.session.is_new and not self.event.agent_id
        return self.event.kind == events.START

    def on_start(self) -> None:
        self._begin_context()
        self._note_conversation()
        self._give_first_briefing()

    def on_prompt(self) -> None:
        session, is_subagent = self.place.session, bool(self.event.agent_id)
        is_first = self.starts_session()
        if is_first:
            self._begin_context()
        if self.place.has_consent and session.is_headless is None:
            session.is_headless = is_subagent or self.adapter.is_headless(self.payload)
            session.save()
        self._note_conversation()
        if is_first:
            self._give_first_briefing()
        elif session.owes_briefing:
            self._wake_server()
            self._brief()
        is_typed = self.place.keeps_conversations and session.is_headless is False and not self.event.is_pasted
        self._recall(self.event.prompt, _PROMPT_CHARS, {"is_typed": is_typed})

    def on_tool(self) -> None:
        self._note_conversation()
        if command := self.event.command:
            self._after_command(command)
        else:
            self._give_notes_on(list(self.event.files))

    def on_compaction(self) -> None:
        """A summary quotes the prompts, so it needs the consent that they need."""
        if self.place.keeps_conversations and (text := _fit_to_send(self.event.summary, _SUMMARY_CHARS)):
            from datetime import UTC, datetime

            from wakeiq_client.repository import Repository

            project = Repository(self.place.home.home, self.connection.folder).identity(GIT_SECONDS)
            summary = {"summary": text, "timestamp": datetime.now(UTC).isoformat(), "session": self.place.session_name}
            spool.add(self.connection, events.COMPACTION, "/sessions/summary", project | summary)

    def _note_conversation(self) -> None:
        try:
            conversation.note(self.event, self.place, self.connection)
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            # The agent still gets its notes, and a later hook catches up.
            health.note_unwritable(self.connection.folder, self.connection.client or self.adapter.name)

    # The briefing

    def _begin_context(self) -> None:
        session = self.place.session
        if self.event.is_resumed:
            session.is_headless = None
        else:  # a new or compacted context has nothing of what was given
            session.given, session.files = [], []
        session.owes_briefing, session.waited_for_server = True, False
        session.save()

    def _give_first_briefing(self) -> None:
        about = f"WakeIQ (project `{self.place.repository.project}`)"
        self.text = f"{about} cannot be reached, so there is no briefing yet."
        if self._wake_server():
            self.text = f"{about} was not running and is starting. Its briefing follows with the next prompt."
        try:
            self._brief()
        except ServerError as error:
            self.text = f"{about} gave no briefing: {error}"
            raise
        self.place.session.forget_old_ones()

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
        session = self.place.session
        if self.connection.is_ours and local.is_starting(self.connection.folder) and not session.waited_for_server:
            session.waited_for_server = True
            session.save()
            self.deadline.extend_to(_COLD_START_SECONDS)
            while not self.connection.is_listening():
                time.sleep(0.05)

    def _brief(self) -> None:
        from wakeiq_client import default_branch, manifests, working_copy

        self._wait_for_server()
        with suppress(OSError):  # a briefing without the latest is better than none
            conversation.catch_up(self.connection, self.deadline.patience)
        repository, versions = self.place.repository, {}
        if self.place.captures and repository.is_git:
            versions = manifests.versions(repository, self.connection.folder)
        work = {"versions": versions, "files": working_copy.changed_files(repository, GIT_SECONDS)}
        reply = self._post("/sessions/start", self._who() | work)
        self.text, self.place.session.owes_briefing = "", False
        self._give(reply)
        if self.place.captures:
            default_branch.report_later(self.connection, repository)

    # Recall

    def _after_command(self, command: Command) -> None:
        from wakeiq_client import commands

        if command.exit_status != 0 or "|" in command.line:  # a pipe may hide a failure
            from wakeiq_client import failures

            self._recall(failures.error_lines(command), _ERROR_CHARS, {"is_error": True})
        showing = [one for one in commands.commands(command.line) if one.tool in commands.SHOWS_FILES]
        shown = [word for one in showing for word in one.arguments]
        self._give_notes_on([word for word in shown if os.path.isfile(os.path.join(self.event.folder, word))])
        line = commands.reportable(command.line, self.event.folder) if command.output.strip() else ""
        if line and self.place.captures:
            output = _masked(command.output[-_OUTPUT_CHARS:])
            printed = {"command": _masked(line)[:_COMMAND_CHARS], "output": output, "exit_status": command.exit_status}
            self._post("/sessions/output", printed)

    def _recall(self, text: str, most_chars: int, kind: dict) -> None:
        if text := _fit_to_send(text, most_chars):
            asked = {"text": text, "given": self.place.session.given}
            self._give(self._post("/sessions/recall", self._who() | kind | asked))

    def _give_notes_on(self, paths: list[str]) -> None:
        if not paths:
            return
        from wakeiq_client import working_copy
        from wakeiq_client.git_settings import short_hash

        session = self.place.session
        files = working_copy.relative(self.place.repository, self.event.folder, paths)
        # As digests, since this is written to disk even where capture is off.
        if fresh := [file for file in files if short_hash(file) not in session.files]:
            reply = self._post("/sessions/files", self._who() | {"files": fresh, "given": session.given})
            session.files += map(short_hash, fresh)
            self._give(reply)

    def _who(self) -> dict:
        return {"client": self.adapter.name, "branch": self.place.repository.branch}

    def _post(self, path: str, arguments: dict) -> dict:
        self.had_work = True
        return self.connection.post(path, self.place.arguments | arguments)

    def _give(self, reply: dict) -> None:
        self.text = f"{self.text}\n\n{reply['text']}".strip()
        self.announcement = reply.get("announcement") or self.announcement
        self.place.session.given += reply["given"]
        self.place.session.save()


def _fit_to_send(text: str, most_chars: int) -> str:
    """Masked before it is cut, since half a credential is not recognised."""
    if not text.strip():
        return ""
    from wakeiq_client.private import without_private

    return _masked(without_private(text)[: 2 * most_chars])[:most_chars].strip()


def _masked(text: str) -> str:
    from wakeiq_client.masking import mask

    return mask(text)[0]
