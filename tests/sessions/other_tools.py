"""Files as OpenCode, Cursor and claude-mem write them, with only the columns and fields that WakeIQ reads."""

import itertools
import json
import re
import sqlite3
from contextlib import closing

MARCH_9 = 1_773_050_400_000  # 2026-03-09 10:00 UTC, in milliseconds


class Database:
    schema: str

    def __init__(self, path):
        self.path, self.numbers = path, itertools.count(1000)
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as database:
            database.executescript(self.schema)

    def insert(self, table, **row):
        values = [json.dumps(value) if isinstance(value, dict | list) else value for value in row.values()]
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)
        return self


class OpenCode(Database):
    schema = """
        CREATE TABLE session (id, parent_id, directory, permission, revert, time_created);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, time_updated, data);
    """

    def session(self, name="monday", folder="/home/dev/shop", **more):
        self.name = name
        return self.insert("session", id=name, directory=str(folder), time_created=next(self.numbers), **more)

    def message(self, role, part, at=None, **more):
        number = next(self.numbers)
        at, own = at or MARCH_9 + number, {"session_id": self.name}
        message = more.pop("id", f"msg_{number}")
        self.insert("message", id=message, time_created=at, data={"role": role} | more, **own)
        return self.insert("part", id=f"prt_{number}", message_id=message, time_updated=at, data=part, **own)

    def say(self, role, text, **more):
        return self.message(role, {"type": "text", "text": text}, **more)

    def tool(self, name, given, **state):
        state = {"status": "error" if "error" in state else "completed", "input": given} | state
        return self.message("assistant", {"type": "tool", "tool": name, "state": state})


class CursorEditor(Database):
    schema = "CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"

    def session(self, name, messages, folder="/home/dev/shop", **more):
        headers = [{"bubbleId": f"{name}-{place}", "type": one["type"]} for place, one in enumerate(messages)]
        for header, message in zip(headers, messages, strict=True):
            self.insert("cursorDiskKV", key=f"bubbleId:{name}:{header['bubbleId']}", value=message)
        chat = {"createdAt": MARCH_9, "fullConversationHeadersOnly": headers}
        if folder:
            chat["workspaceIdentifier"] = {"id": "a1", "uri": {"fsPath": str(folder)}}
        return self.insert("cursorDiskKV", key=f"composerData:{name}", value=chat | more)


def cursor_transcript(home, folder, rows, name="monday/monday.jsonl"):
    """A row is a role, a text and any calls."""
    spelled = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    path = home / ".cursor/projects" / spelled / "agent-transcripts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for role, text, *calls in rows:
            uses = [{"type": "tool_use", "name": tool, "input": given} for tool, given in calls]
            content = [{"type": "text", "text": text}, *uses]
            print(json.dumps({"role": role, "message": {"content": content}}), file=file)
        print(json.dumps({"type": "turn_ended", "status": "success"}), file=file)
    return path


class ClaudeMem(Database):
    schema = """
        CREATE TABLE sdk_sessions (content_session_id, memory_session_id, project, platform_source);
        CREATE TABLE user_prompts (id INTEGER PRIMARY KEY, content_session_id, prompt_text, created_at);
        CREATE TABLE observations (id INTEGER PRIMARY KEY, memory_session_id, project, merged_into_project, title,
            subtitle, narrative, text, facts, files_read, files_modified, created_at);
        CREATE TABLE session_summaries (id INTEGER PRIMARY KEY, memory_session_id, project, request, learned,
            next_steps, created_at);
    """

    def session(self, name="monday", project="shop", **more):
        self.name, self.own = name, {"memory_session_id": f"memory-{name}", "project": project}
        return self.insert("sdk_sessions", content_session_id=name, **self.own, **more)

    def prompt(self, text):
        return self.insert("user_prompts", content_session_id=self.name, prompt_text=text, created_at=self._later())

    def note(self, table="observations", **row):
        return self.insert(table, **self.own | {"created_at": self._later()} | row)

    def _later(self):
        return f"2026-03-09T10:00:00.{next(self.numbers)}Z"
