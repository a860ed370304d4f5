"""What the hooks of one conversation remember from one event to the next."""

import json
import os
import time
import zlib
from contextlib import suppress

from wakeiq_client import local

_KEPT_DAYS = 14
_MOST_GIVEN = 1000


class Session:
    """A subagent has its own, since it sees nothing that its parent was given."""

    def __init__(self, data_folder: str, project: str, name: str, agent_id: str) -> None:
        self._folder = os.path.join(data_folder, "sessions")
        key = json.dumps([project, name, agent_id]).encode()
        self._path = os.path.join(self._folder, f"{zlib.crc32(key):08x}")
        stored = local.read_json(self._path)
        self.is_new = not stored
        self.given: list[str] = stored.get("given", [])
        self.owes_briefing: bool = stored.get("owes_briefing", False)
        self.waited_for_server: bool = stored.get("waited_for_server", False)
        self.files: list[str] = stored.get("files", [])  # digests of those whose notes have been asked for
        self.is_headless: bool | None = stored.get("is_headless")  # known from its first prompt on
        self.branch: str | None = stored.get("branch")  # as of the last event that the agent waited for
        self.failing_tests: list[str] = stored.get("failing_tests", [])  # where no transcript has them
        self.attempts: dict = stored.get("attempts", {})  # likewise: the failures that are not put right yet
        self._seen = {*self.given, *self.files}

    def save(self) -> None:
        # An agent reads several files at once, so other hooks may have saved since this one loaded.
        meanwhile = local.read_json(self._path)
        self.given += [one for one in meanwhile.get("given", []) if one not in self._seen]
        self.files += [one for one in meanwhile.get("files", []) if one not in self._seen]
        self._seen |= {*self.given, *self.files}
        stored = {
            "given": list(dict.fromkeys(self.given))[-_MOST_GIVEN:],
            "files": self.files[-_MOST_GIVEN:],
            "is_headless": self.is_headless,
            "branch": self.branch,
            "failing_tests": self.failing_tests,
            "attempts": self.attempts,
            "owes_briefing": self.owes_briefing,
            "waited_for_server": self.waited_for_server,
        }
        with suppress(OSError):  # on a full disk, a note given twice is better than none
            local.write_private(self._path, json.dumps(stored))

    def forget_old_ones(self) -> None:
        with suppress(FileNotFoundError):  # another session's hook is doing the same
            for entry in os.scandir(self._folder):
                if time.time() - entry.stat().st_mtime > _KEPT_DAYS * 86_400:
                    os.remove(entry.path)
