"""The database of Cursor's editor. It calls a session a composer, and a message a bubble.

The file holds the person's sign-in too. Only the rows of conversations are read.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wakeiq_client import local
from wakeiq_client.adapters.base import files_named
from wakeiq_client.transcripts import database as databases
from wakeiq_client.transcripts.cursor import typed_in
from wakeiq_client.transcripts.database import DatabaseReader, Listed, parsed, time_of
from wakeiq_client.transcripts.reader import UnknownType
from wakeiq_client.transcripts.stretch import REJECTION

# ";" comes just after ":", so this goes by the index.
_SESSIONS = "SELECT key, value FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;' AND value <> ''"
_PERSON = 1
_AGENT = 2
_SHELL_TOOLS = ("run_terminal_cmd", "run_terminal_command_v2")
_READING_TOOLS = ("read_file", "read_file_v2")
_EDITING_TOOLS = ("edit_file", "edit_file_v2", "search_replace", "write", "apply_patch", "delete_file")
_FILE_ARGUMENTS = ("targetFile", "target_file", "relativeWorkspacePath")
_UNSOUND = (ValueError, LookupError, TypeError, AttributeError)


class CursorEditorReader(DatabaseReader):
    client = "cursor"
    tables = frozenset(("cursorDiskKV",))

    @classmethod
    def sessions(cls, database: sqlite3.Connection, file: Path) -> Iterator[Listed]:
        folders = _folders(database, file)
        for key, stored in database.execute(_SESSIONS):
            session = key.partition(":")[2]
            try:
                chat = parsed(stored)
                messages = list(chat.get("fullConversationHeadersOnly") or chat.get("conversation") or [])
                folder = _folder_named_in(chat, folders) or folders.get(session, "")
            except _UNSOUND:
                yield Listed(session, "", {"damaged": stored})
                continue
            if messages and not chat.get("subagentInfo"):
                header = {"folder": folder, "chat": chat, "messages": messages}
                # Its transcript words the answers in another way, so they would be kept twice.
                version = f"{len(messages)} {chat.get('lastUpdatedAt')}"
                yield Listed(session, version, header, outranks_its_transcript=bool(folder))

    def rows(self, header: dict) -> Iterator[tuple[str, dict]]:
        yield "its header", {"header": header}
        for number, message in enumerate(header.get("messages", []), 1):
            yield f"message {number}", {"message": message}

    def take(self, row: dict) -> None:
        if "header" in row:
            self._take_header(row["header"])
            return
        message = self._whole(row["message"])
        if at := message.get("createdAt"):  # else it goes with the one before it
            self.notes["time"] = at if isinstance(at, str) else time_of(at)
        self.stretch.time = self.notes["time"]
        text, key = message.get("text") or "", message.get("bubbleId", "")
        if message["type"] == _PERSON:
            self.prompt(typed_in(text), self.stretch.time, key)
        elif message["type"] == _AGENT:
            self.answer(text, self.stretch.time, key)
            self._take_call(message.get("toolFormerData") or {})
        else:
            raise UnknownType(message["type"])

    def _take_header(self, header: dict) -> None:
        chat = header.get("chat") or parsed(header["damaged"])
        self.stretch.branch = chat.get("createdOnBranch") or ""
        self.stretch.began_in(header["folder"])
        self.notes["time"] = time_of(chat["createdAt"])

    def _whole(self, message: dict) -> dict:
        """Earlier versions kept a session's messages inside it, and later ones keep only their ids there."""
        if "text" in message:
            return message
        key = f"bubbleId:{self.stretch.session}:{message['bubbleId']}"
        stored = self.database.execute("SELECT value FROM cursorDiskKV WHERE key = ?", [key]).fetchone()
        if not (stored and stored["value"]):
            raise ValueError("Cursor no longer has it")
        return message | parsed(stored["value"])

    def _take_call(self, call: dict) -> None:
        tool, stretch = call.get("name"), self.stretch
        is_rejected = call.get("userDecision") == "rejected"
        if is_rejected:
            self.next_prompt_follows = REJECTION
        if tool in _SHELL_TOOLS:
            given, result = _unpacked(call.get("params")), _unpacked(call.get("result"))
            stretch.starts(command := given.get("command", ""), given.get("cwd") or "")
            if is_rejected:
                stretch.was_rejected(command)
            elif result:
                stretch.ran(command, result.get("output", ""), result.get("exitCodeV2", result.get("exitCode")))
        elif (tool in _READING_TOOLS or tool in _EDITING_TOOLS) and not is_rejected:
            given = _unpacked(call.get("params"))
            for path in [given[name] for name in _FILE_ARGUMENTS if given.get(name)] or files_named(given):
                stretch.touched(path, changed=tool in _EDITING_TOOLS, call=_unpacked(call.get("rawArgs")))


def _unpacked(value: dict | str | None) -> dict:
    """A call's arguments and its result are mostly JSON within the JSON."""
    if isinstance(value, str):
        return parsed(value) if value.startswith("{") else {}
    return value or {}


def _folder_named_in(chat: dict, folders: dict[str, str]) -> str:
    workspace = chat.get("workspaceIdentifier") or {}
    return (workspace.get("uri") or {}).get("fsPath") or folders.get(workspace.get("id", ""), "")


def _folders(database: sqlite3.Connection, file: Path) -> dict[str, str]:
    """By the ids of workspaces and of their sessions. Each generation of Cursor keeps that link in another place."""
    folders = {}
    for workspace in file.absolute().parent.parent.glob("workspaceStorage/*/"):
        address = str(local.read_json(str(workspace / "workspace.json")).get("folder", ""))
        folders[workspace.name] = folder = unquote(urlsplit(address).path)
        with suppress(sqlite3.Error, *_UNSOUND), databases.opened(workspace / "state.vscdb") as own:
            (listing,) = own.execute("SELECT value FROM ItemTable WHERE key = 'composer.composerData'").fetchone()
            folders |= {one["composerId"]: folder for one in parsed(listing)["allComposers"]}
    if "composerHeaders" in databases.tables_of(database):
        for session, stored in database.execute("SELECT composerId, value FROM composerHeaders"):
            with suppress(*_UNSOUND):
                folders[session] = _folder_named_in(parsed(stored), folders) or folders[session]
    return folders
