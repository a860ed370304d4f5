"""Tell which of an export's rows were erased here."""

from datetime import datetime
from functools import cache
from typing import Any

from brain.sessions import identity
from brain.tasks.lifecycle import ERASED_TASK
from brain.transfer.archive.reader import Export
from brain.transfer.archive.tables import Table
from contexts.models import Origin
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.models import Project
from wakeiq.projects import erasures

_BY_UID = {"context": "context", "task": ERASED_TASK, "session": identity.ERASED_SESSION}


class ErasedHere:
    """What has no id of its own can be made again, so it stays out only if the file is older than the erasure."""

    def __init__(self, caller: Caller, export: Export) -> None:
        self._workspace_id, self._written_after = caller.workspace_id, export.newest
        self._speaker = cache(identity.Speaker.of)
        self._sessions: set[tuple[int, int | None, str]] = set()  # the project, member and label of those erased

    def among(self, table: Table, rows: list[Any]) -> list[Any]:
        """Bullets are not judged here: the playbook erases them again once their revisions are in too."""
        erased = []
        if kind := _BY_UID.get(table.name):
            uids = erasures.among(self._workspace_id, kind, [row.uid for row in rows])
            erased, rows = [row for row in rows if row.uid in uids], [row for row in rows if row.uid not in uids]
        if table.name in ("session", "context", "entity"):
            erased += self._under_another_id(table, rows)
        if table.name == "session":
            self._sessions.update((row.project_id, row.member_id, row.label) for row in erased)
        return erased

    def forget(self, table: Table, rows: list[Any]) -> None:
        """For rows that are brought back on purpose."""
        if kind := _BY_UID.get(table.name):
            erasures.forget(self._workspace_id, kind, [row.uid for row in rows])

    def _under_another_id(self, table: Table, rows: list[Any]) -> list[Any]:
        erased = []
        for project_id in {row.project_id for row in rows}:
            own = [row for row in rows if row.project_id == project_id]
            stored = projects.by_ids([project_id])
            project = stored[0] if stored else Project(workspace_id=self._workspace_id)
            if table.name == "entity":
                times = erasures.times_in(project, "entity", {row.key for row in own})
                erased += [row for row in own if self._is_since(times.get(row.key))]
            elif table.name == "session":
                erased += [row for row in own if self._is_erased_session(project, row)]
            else:
                erased += self._erased_turns(project, [row for row in own if row.origin == Origin.CAPTURED])
        return erased

    def _is_erased_session(self, project: Project, session: Any) -> bool:
        return self._is_since(identity.session_erased_at(project, self._speaker(session.member_id), session.label))

    def _erased_turns(self, project: Project, turns: list[Any]) -> list[Any]:
        singly = {turn.uid for turn, at in identity.erased_turns(project, turns) if self._is_since(at)}
        return [
            turn
            for turn in turns
            if turn.uid in singly or (turn.project_id, turn.member_id, turn.session) in self._sessions
        ]

    def _is_since(self, erased_at: datetime | None) -> bool:
        return erased_at is not None and erased_at > self._written_after
