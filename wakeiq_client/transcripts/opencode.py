"""OpenCode's database. A session has messages, a message has parts, and a subagent has a session of its own."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from wakeiq_client.adapters.base import files_named
from wakeiq_client.adapters.opencode import OpenCode
from wakeiq_client.transcripts.database import DatabaseReader, Listed, parsed, time_of
from wakeiq_client.transcripts.stretch import INTERRUPTION, REJECTION, answered

_SESSIONS = """
    SELECT *, (SELECT count(*) || ' ' || max(time_updated) FROM part WHERE session_id = session.id) AS last_change
    FROM session WHERE parent_id IS NULL ORDER BY time_created
"""
_PARTS = """
    SELECT message.id AS message_id, message.time_created, message.data AS message, part.id, part.data AS part
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_REJECTED = "The user rejected permission"
_BEFORE_THEIR_WORDS = "with the following feedback: "


class OpenCodeReader(DatabaseReader):
    client = "opencode"
    tables = frozenset(("session", "message", "part"))

    @classmethod
    def sessions(cls, database: sqlite3.Connection, file: Path) -> Iterator[Listed]:
        for session in map(dict, database.execute(_SESSIONS)):
            yield Listed(session["id"], f"{session['last_change']} {session.get('revert')}", session)

    def rows(self, header: dict) -> Iterator[tuple[str, dict]]:
        yield "its header", header
        yield from self._parts(header["id"])

    def _parts(self, session: str) -> Iterator[tuple[str, dict]]:
        return ((f"part {row['id']}", dict(row)) for row in self.database.execute(_PARTS, [session]))

    def take(self, row: dict) -> None:
        if "directory" in row:
            self._take_header(row)
            return
        message, part = parsed(row["message"]), parsed(row["part"])
        self.stretch.time = time_of(row["time_created"])
        self.notes["is_undone"] = self.notes.get("is_undone") or row["message_id"] == self.notes.get("undone_from")
        said_before = len(self.stretch.turns)
        if part["type"] == "tool":
            self._take_call(part["tool"], part["state"])
        elif part["type"] == "text" and not self.is_subagent:
            self._take_text(message, part)
        if message.get("error", {}).get("name") == "MessageAbortedError":
            self.next_prompt_follows = self.next_prompt_follows or INTERRUPTION
        if self.notes["is_undone"]:
            self.stretch.rewound += [turn["key"] for turn in self.stretch.turns[said_before:]]

    def _take_header(self, session: dict) -> None:
        self.stretch.began_in(session["directory"])
        # `opencode run` forbids the agent to ask, since nobody would answer.
        rules = parsed(session.get("permission") or "[]")
        self.stretch.is_headless = {"permission": "question", "pattern": "*", "action": "deny"} in rules
        self.notes["undone_from"] = parsed(session.get("revert") or "{}").get("messageID")

    def _take_text(self, message: dict, part: dict) -> None:
        """What OpenCode or a plugin added is marked, and so is the summary of a compaction."""
        if part.get("synthetic") or part.get("ignored"):
            return
        if message["role"] == "user":
            self.prompt(part["text"], self.stretch.time, self._key)
        elif not message.get("summary"):
            self.answer(part["text"], self.stretch.time, self._key)

    @property
    def _key(self) -> str:
        """A fork repeats messages under new ids, with their times."""
        return f"opencode {self.stretch.time}"

    def _take_call(self, tool: str, state: dict) -> None:
        stretch, given, told = self.stretch, state.get("input", {}), state.get("metadata", {})
        command = given.get("command", "") if tool in OpenCode.shell_tools else ""
        stretch.starts(command, given.get("workdir") or given.get("path") or "")
        if (error := state.get("error", "")).startswith(_REJECTED):
            self.next_prompt_follows = REJECTION
            stretch.was_rejected(command)
            self.prompt(error.partition(_BEFORE_THEIR_WORDS)[2], stretch.time, self._key)
        elif tool == "task":
            self._take_subagent(told.get("sessionId", ""), state.get("output", ""))
        elif command and error:
            stretch.was_refused(command, error)
        elif state["status"] != "completed":
            return
        elif command:
            stretch.ran(command, state["output"], told.get("exit"))
        elif tool in OpenCode.reading_tools or tool in OpenCode.editing_tools:
            for path in files_named(given):
                stretch.touched(path, changed=tool in OpenCode.editing_tools, call=given.get("patchText") or given)
        elif tool == "question":
            questions, answers = (one["question"] for one in given["questions"]), map(", ".join, told["answers"])
            self.prompt(answered(zip(questions, answers, strict=False)), stretch.time, self._key)

    def _take_subagent(self, session: str, output: str) -> None:
        """Its work comes first, since its report needs the consent of wherever it went."""
        called_at, was_subagent = self.stretch.time, self.is_subagent
        if session not in self.notes.setdefault("subagents", [self.stretch.session]):
            self.notes["subagents"].append(session)
            self.is_subagent = True
            for place, row in self._parts(session):
                self.take_or_report(row, place)
        self.stretch.time, self.is_subagent = called_at, was_subagent
        if not self.is_subagent:
            self.answer(_report(output), called_at, self._key)


def _report(output: str) -> str:
    """Earlier versions put no tags around it, and the subagent's id after it."""
    inside = output.partition("<task_result>")[2].rpartition("</task_result>")[0]
    return inside if "<task_result>" in output else output.partition("<task_metadata>")[0]
