"""Keep an export's rows from undoing, doubling or contradicting what the workspace has done since an earlier import."""

import base64
import hashlib
from typing import Any

from brain.transfer.archive.reader import Record
from brain.transfer.archive.tables import BY_NAME, Table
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
_BULLET_STATE = ("content", "retired", "helpful_count", "harmful_count")


class LocalChanges:
    def __init__(self, caller: Caller, report: Report, *, copying: bool) -> None:
        """With `copying`, a context that another project has is added to this one too, under an id of its own."""
        self.caller, self.report, self._copying = caller, report, copying
        self.differing = 0
        self._scales = [1.0]  # by an entity's number in the file, into the unit that it has here
        self._changed_contexts: set[int] = set()
        self._changed_playbooks: set[int] = set()
        # Pairs of a playbook and a bullet's id in the file.
        self._held_bullets: set[tuple[int, str]] = set()
        self._renamed_bullets: set[tuple[int, str]] = set()
        # By playbook, the new numbers of revisions that come after its own.
        self._renumbered: dict[int, dict[int, int]] = {}

    def fit(self, table: Table, rows: list[Any]) -> None:
        """Before they are matched with what is held."""
        if table.name == "context" and self._copying:
            self._fit_copies(rows)
        elif table.name == "bullet":
            self._fit_bullets(rows)
        elif table.name == "entity":
            for row in rows:
                self._fit_entity(row)

    def note_units(self, rows: list[Entity]) -> None:
        """For every entity of the file in turn, once it has its id here."""
        units = dict(Entity.objects.filter(id__in=[row.id for row in rows]).values_list("id", "unit"))
        for row in rows:
            unit = units.get(row.id, row.unit)
            self._scales.append(quantities.factor(row.unit or unit, unit or row.unit) or 1)

    def in_local_unit(self, table: Table, record: Record) -> Record:
        names = [name for name in _NUMBERS.get(table.name, ()) if record.get(name) is not None]
        return record | {name: record[name] * self._scales[record["entity"]] for name in names}

    def still_to_add(self, table: Table, rows: list[Any], fresh: list[Any]) -> list[Any]:
        """Where the two sides have gone their own ways, the file's links and history no longer apply."""
        held = {row.id: row for row in rows if row.id}
        if table.name == "context":
            self._compare_contexts(held)
        elif table.name == "bullet":
            self._compare_bullets(held)
        elif table.name in _OF_A_CONTEXT:
            return [row for row in fresh if row.context_id not in self._changed_contexts]
        elif table.name == "revision":
            return self._renumber([row for row in fresh if self._applies(row)])
        return fresh

    def _fit_copies(self, rows: list[Context]) -> None:
        copy_uids = {row.uid: f"ctx_{_derived(row.uid, row.project_id)}" for row in rows}
        held = BY_NAME["context"].of_all_members(self.caller).filter(uid__in=[*copy_uids, *copy_uids.values()])
        project_ids = dict(held.values_list("uid", "project_id"))
        for row in rows:
            is_elsewhere = project_ids.get(row.uid, row.project_id) != row.project_id
            if is_elsewhere or copy_uids[row.uid] in project_ids:
                row.uid = copy_uids[row.uid]

    def _fit_bullets(self, rows: list[Bullet]) -> None:
        """Playbooks share ids such as shr-00001, so the bullet that has one here may be another bullet."""
        here = Bullet.objects.filter(playbook_id__in={row.playbook_id for row in rows})
        namesakes = {(one.playbook_id, one.uid): one for one in here.filter(uid__in=[row.uid for row in rows])}
        for row in rows:
            namesake = namesakes.get((row.playbook_id, row.uid))
            if namesake and namesake.created_at != row.created_at and namesake.content != row.content:
                self._renamed_bullets.add((row.playbook_id, row.uid))
                # A merge of two projects may have given it another id already.
                as_old = here.filter(playbook_id=row.playbook_id, created_at=row.created_at)
                same = (
                    as_old.filter(content=row.content).first()
                    or as_old.exclude(uid__in=[one.uid for one in rows]).first()
                )
                row.uid = same.uid if same else f"b-{_derived(row.uid, row.created_at)}"

    def _fit_entity(self, row: Entity) -> None:
        if not row.project_id or not (namesake := entities.lookup(Project(id=row.project_id), row.key)):
            return
        scale = quantities.factor(row.unit or namesake.unit, namesake.unit or row.unit)
        if namesake.value_types == row.value_types and scale is not None:
            row.key = namesake.key  # it may have been merged into another here
        else:
            self.report.on_notice(
                f"`{row.name}` measures something else here, so the file's is `{row.name} (imported)`"
            )
            row.name = f"{row.name[:180]} (imported)"
            row.key = projects.key_of(row.name)

    def _compare_contexts(self, held: dict[int, Context]) -> None:
        for here in Context.objects.filter(id__in=held).only("content", "rationale", "edited_at"):
            filed = held[here.id]
            differs = (here.content, here.rationale) != (filed.content, filed.rationale)
            if differs:
                self.differing += 1
            if differs or here.edited_at not in (None, filed.edited_at):
                self._changed_contexts.add(here.id)

    def _compare_bullets(self, held: dict[int, Bullet]) -> None:
        for here in Bullet.objects.filter(id__in=held):
            self._held_bullets.add((here.playbook_id, here.uid))
            if any(getattr(here, name) != getattr(held[here.id], name) for name in _BULLET_STATE):
                self._changed_playbooks.add(here.playbook_id)
                if not here.is_erased:
                    self.differing += 1

    def _applies(self, revision: Revision) -> bool:
        touched = {(revision.playbook_id, uid) for uid in revision.changes}
        if touched & self._renamed_bullets:
            return False
        if not touched & self._held_bullets:
            return True
        if Revision.objects.filter(playbook_id=revision.playbook_id, number=revision.number).exists():
            self._changed_playbooks.add(revision.playbook_id)
        return revision.playbook_id not in self._changed_playbooks

    def _renumber(self, revisions: list[Revision]) -> list[Revision]:
        """From the first number that is taken here, the file's revisions follow the playbook's own."""
        for playbook_id in {revision.playbook_id for revision in revisions}:
            taken = set(Revision.objects.filter(playbook_id=playbook_id).values_list("number", flat=True))
            last = max(taken, default=0)
            for revision in revisions:
                if revision.playbook_id != playbook_id:
                    continue
                if revision.number in taken or playbook_id in self._renumbered:
                    new_numbers = self._renumbered.setdefault(playbook_id, {})
                    new_numbers[revision.number] = last + 1
                    revision.number = last + 1
                    if revision.undoes:
                        revision.undoes = new_numbers.get(revision.undoes, revision.undoes)
                taken.add(revision.number)
                last = max(last, revision.number)
        return revisions


def _derived(*parts: object) -> str:
    """An id that is the same in every import, so that the next one knows the row again."""
    return base64.b32encode(hashlib.sha256(str(parts).encode()).digest()).decode().lower()[:12]
