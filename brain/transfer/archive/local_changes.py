"""Keep an export's rows from undoing, doubling or contradicting what the workspace has done since an earlier import."""

from typing import Any

from brain.transfer.archive.tables import Table
from brain.transfer.items import Report
from contexts.models import Context
from playbooks.models import Bullet, Revision
from timeline import entities, quantities
from timeline.models import Entity
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

_NUMBERS = {"observation": ("number",), "bucket": ("total", "low", "high")}
_OF_A_CONTEXT = ("link", "version", "premise", "flag")


class Held:
    def __init__(self, caller: Caller, report: Report) -> None:
        self.caller, self.report = caller, report
        self.differing = 0
        self._scales: dict[int, float] = {}  # by entity, into the unit that it has here
        self._changed_contexts: set[int] = set()
        self._bullets: set[tuple[int, str]] = set()
        self._changed_playbooks: set[int] = set()

    def fit(self, table: Table, rows: list[Any]) -> None:
        """Before they are matched with what is held."""
        for row in rows:
            if table.name == "project_name":
                row.workspace_id = self.caller.workspace_id
            elif table.name == "entity":
                self._fit_entity(row)
            elif table.name in _NUMBERS and (scale := self._scales.get(row.entity_id)):
                vars(row).update(
                    {name: getattr(row, name) and getattr(row, name) * scale for name in _NUMBERS[table.name]}
                )

    def still_to_add(self, table: Table, rows: list[Any], fresh: list[Any]) -> list[Any]:
        """Where the two sides have gone their own ways, the file's links and history no longer apply."""
        held = {row.id: row for row in rows if row.id}
        if table.name == "context" and held:
            self._compare(Context, held, self._changed_contexts, "id", ("content", "rationale"))
            edited = Context.objects.filter(id__in=held).exclude(edited_at=None)
            self._changed_contexts.update(edited.values_list("id", flat=True))
        elif table.name == "bullet" and held:
            self._bullets.update((row.playbook_id, row.uid) for row in held.values())
            state = ("content", "retired", "helpful_count", "harmful_count")
            self._compare(Bullet, held, self._changed_playbooks, "playbook_id", state)
        elif table.name in _OF_A_CONTEXT:
            return [row for row in fresh if row.context_id not in self._changed_contexts]
        elif table.name == "revision":
            return [row for row in fresh if self._applies(row)]
        return fresh

    def _compare(self, model: Any, held: dict[int, Any], changed: set[int], owner: str, state: tuple[str, ...]) -> None:
        for here in model.objects.filter(id__in=held).values("id", *{owner, *state} - {"id"}):
            if any(here[name] != getattr(held[here["id"]], name) for name in state):
                self.differing += 1
                changed.add(here[owner])

    def _applies(self, revision: Revision) -> bool:
        if not any((revision.playbook_id, uid) in self._bullets for uid in revision.changes):
            return True
        if Revision.objects.filter(playbook_id=revision.playbook_id, number=revision.number).exists():
            self._changed_playbooks.add(revision.playbook_id)
        return revision.playbook_id not in self._changed_playbooks

    def _fit_entity(self, row: Entity) -> None:
        if not row.project_id or not (namesake := entities.lookup(Project(id=row.project_id), row.key)):
            return
        scale = quantities.factor(row.unit or namesake.unit, namesake.unit or row.unit)
        if namesake.value_types == row.value_types and scale is not None:
            row.key = namesake.key  # it may have been merged into another here
            self._scales[namesake.id] = scale
        else:
            self.report.on_notice(
                f"`{row.name}` measures something else here, so the file's is `{row.name} (imported)`"
            )
            row.name = f"{row.name[:180]} (imported)"
            row.key = projects.key_of(row.name)
