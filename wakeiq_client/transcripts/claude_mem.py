"""claude-mem's database. It has a session's prompts, and in place of the answers what a model noted of the work.

Those notes were drawn from conversations, so they come in as the agent's turns, and are as private.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from wakeiq_client import local
from wakeiq_client.adapters.base import in_home
from wakeiq_client.adapters.claude_code import is_notice, without_wrappers
from wakeiq_client.transcripts.database import DatabaseReader, Listed, tables_of
from wakeiq_client.transcripts.reader import SLASH_COMMAND

FILE_NAME = "claude-mem.db"
_NOTED = ("observations", "session_summaries")
# Its own repairs show that notes can outlast the row of their session.
_ORPHANS = """
    SELECT memory_session_id, project FROM {table} WHERE memory_session_id NOT IN
    (SELECT memory_session_id FROM sdk_sessions WHERE memory_session_id IS NOT NULL) GROUP BY memory_session_id
"""
_OF_A_SUMMARY = {
    "request": "Asked",
    "investigated": "Investigated",
    "learned": "Learned",
    "completed": "Completed",
    "next_steps": "Next steps",
    "notes": "Notes",
}
# By column, whether the files were changed.
_FILES = {"files_read": False, "files_modified": True, "files_edited": True}
_ONLY_AN_IMAGE = "[media prompt]"
_MANUAL = "Manual memory"
# A project is only a name there. One whose paths do not show its folder is taken for a folder that is gone.
_NOWHERE = "/claude-mem"


class ClaudeMemReader(DatabaseReader):
    client = "claude-code"
    tables = frozenset(("sdk_sessions", "observations"))

    @classmethod
    def sessions(cls, database: sqlite3.Connection, file: Path) -> Iterator[Listed]:
        tables = tables_of(database)
        folders = _folders(database)
        found = [dict(row) for row in database.execute("SELECT * FROM sdk_sessions")]
        orphans = (row for table in _NOTED if table in tables for row in database.execute(_ORPHANS.format(table=table)))
        found += {row["memory_session_id"]: dict(row) for row in orphans}.values()
        for session in found:
            rows = _rows_of(database, tables, session)
            project = _project_of(next((row for row in rows if row.get("merged_into_project")), session))
            header = session | {"rows": rows, "folder": folders.get(project) or f"{_NOWHERE}/{project}"}
            label = session.get("content_session_id") or session["memory_session_id"]
            yield Listed(label, f"{len(rows)} {[row.get('created_at') for row in rows[-1:]]}", header)

    def rows(self, header: dict) -> Iterator[tuple[str, dict]]:
        yield "its header", header
        yield from ((f"{row['table']}, row {row.get('id')}", row) for row in header["rows"])

    def take(self, row: dict) -> None:
        if "table" not in row:
            self._take_header(row)
        elif row["table"] == "user_prompts":
            self._take_prompt(row)
        else:
            text = _observation(row) if row["table"] == "observations" else _summary(row)
            self.answer(text, row["created_at"], f"claude-mem {row['created_at']}")

    def _take_header(self, session: dict) -> None:
        """The files come first: they are all that shows whether the session entered a repository that opted out."""
        if (agent := session.get("platform_source") or "claude") != "claude":
            self.stretch.client = agent
        self.stretch.began_in(session["folder"])
        for row in session["rows"]:
            for column, is_changed in _FILES.items():
                for path in _listed(row.get(column)):
                    self.stretch.touched(path, changed=is_changed)

    def _take_prompt(self, row: dict) -> None:
        """In the words that the session's transcript gives, and with no key, so that each is kept once."""
        text = row["prompt_text"]
        if command := SLASH_COMMAND.match(text):
            text = text[command.end() :]
        if text != _ONLY_AN_IMAGE and not is_notice(text):
            self.prompt(without_wrappers(text), row["created_at"])


def default_file() -> Path:
    settings = local.read_json(in_home(".claude-mem", "settings.json"))
    chosen = os.environ.get("CLAUDE_MEM_DATA_DIR") or settings.get("CLAUDE_MEM_DATA_DIR")
    return Path(os.path.expanduser(str(chosen or "~/.claude-mem")), FILE_NAME)


def _rows_of(database: sqlite3.Connection, tables: set[str], session: dict) -> list[dict]:
    links = {"user_prompts": "content_session_id"} | dict.fromkeys(_NOTED, "memory_session_id")
    rows = [
        dict(row, table=table)
        for table, column in links.items()
        if table in tables
        for row in database.execute(f"SELECT * FROM {table} WHERE {column} = ?", [session.get(column)])
    ]
    return sorted(rows, key=lambda row: str(row.get("created_at")))


def _project_of(row: dict) -> str:
    """A worktree's is named `repository/worktree`."""
    return str(row.get("merged_into_project") or row["project"]).partition("/")[0]


def _folders(database: sqlite3.Connection) -> dict[str, str]:
    """By project. It is named after its repository's folder, which the whole paths of its files show."""
    folders: dict[str, str] = {}
    for row in map(dict, database.execute("SELECT * FROM observations")):
        if (project := _project_of(row)) not in folders:
            for path in (path for column in _FILES for path in _listed(row.get(column))):
                before, found, _ = path.replace("\\", "/").partition(f"/{project}/")
                if found and (path.startswith("/") or path[1:2] == ":"):
                    folders[project] = f"{before}/{project}"
    return folders


def _observation(row: dict) -> str:
    title, story = row.get("title") or "", row.get("narrative") or row.get("text") or ""
    if row.get("subtitle") == _MANUAL:  # its title may be no more than the start of its text
        return story if story.startswith(title.removesuffix("...")) else f"{title}\n\n{story}"
    facts = "\n".join(f"- {fact}" for fact in _listed(row.get("facts")))
    return "\n\n".join(filter(None, [title, row.get("subtitle"), story, facts]))


def _summary(row: dict) -> str:
    return "\n\n".join(f"{label}: {row[column]}" for column, label in _OF_A_SUMMARY.items() if row.get(column))


def _listed(stored: str | None) -> list[str]:
    """A JSON array. Earlier versions wrote a single value as it was."""
    try:
        found = json.loads(stored or "[]")
    except (ValueError, TypeError, RecursionError):
        found = stored
    return [str(one) for one in (found if isinstance(found, list) else [found]) if one]
