"""Tell which of an export's rows were erased here."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from brain.handoff.tasks import ERASED_TASK
from brain.sessions.capture import ERASED_SESSION, erasure_key
from brain.transfer.archive.reader import Export
from brain.transfer.archive.tables import Table
from contexts.models import Origin
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.models import Project
from wakeiq.storage import erasures


class ErasedHere:
    """A name can be used again, so what is known by its name stays out only if the file is older than the erasure."""

    def __init__(self, caller: Caller, export: Export) -> None:
        self._workspace_id, self._written_after = caller.workspace_id, export.newest

    def has_project(self, names: list[str]) -> bool:
        times = erasures.times(self._workspace_id, "project", map(projects.key_of, names))
        return bool(self._since_the_export(times))

    def among(self, table: Table, rows: list[Any]) -> list[Any]:
        """Bullets are not judged here: the playbook erases them again once their revisions are in too."""
        if table.name == "context":
            uids = erasures.among(self._workspace_id, "context", [row.uid for row in rows])
            turns = [row for row in rows if row.uid not in uids and row.origin == Origin.CAPTURED]
            of_erased_sessions = self._by_name(
                turns, ERASED_SESSION, lambda row: erasure_key(row.member_id, row.session)
            )
            return [*(row for row in rows if row.uid in uids), *of_erased_sessions]
        if table.name == "task":
            uids = erasures.among(self._workspace_id, ERASED_TASK, [row.uid for row in rows])
            return [row for row in rows if row.uid in uids]
        if table.name == "session":
            return self._by_name(rows, ERASED_SESSION, lambda row: erasure_key(row.member_id, row.label))
        if table.name == "entity":
            return self._by_name(rows, "entity", lambda row: row.key)
        return []

    def _by_name(self, rows: list[Any], kind: str, key_of: Callable[[Any], str]) -> list[Any]:
        erased = []
        for project in Project.objects.filter(id__in={row.project_id for row in rows}):
            own = [row for row in rows if row.project_id == project.id]
            keys = self._since_the_export(erasures.times_in(project, kind, {key_of(row) for row in own}))
            erased += [row for row in own if key_of(row) in keys]
        return erased

    def _since_the_export(self, times: dict[str, datetime]) -> set[str]:
        return {key for key, at in times.items() if at > self._written_after}
