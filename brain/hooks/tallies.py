"""Count the text that hooks add to agents' contexts. It is written a moment later, so that a hook stays quick."""

from datetime import date, datetime

from django.db.models import F

from brain.hooks.models import HookTally
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.jobs.write_behind import WriteBehind
from wakeiq.models import Member
from wakeiq.storage import db

# A project, a member and a day.
_Key = tuple[int, int, date]


def note(caller: Caller, project_name: str, text: str, at: datetime) -> None:
    if text and caller.can_write and (project := projects.lookup(caller, project_name)):
        _buffer.add({(project.id, caller.member_id, at.astimezone(caller.zone).date()): [len(text)]})


def _write(lengths: dict[_Key, list[int]]) -> None:
    with db.writing():
        alive = {project.id for project in projects.lock_by_ids({key[0] for key in lengths})}
        members = set(Member.objects.filter(id__in={key[1] for key in lengths}).values_list("id", flat=True))
        for (project_id, member_id, day), own in lengths.items():
            if project_id in alive and member_id in members:
                which = {"project_id": project_id, "member_id": member_id, "day": day}
                # A merge of projects leaves two rows for a day.
                row = HookTally.objects.filter(**which).first() or HookTally.objects.create(**which)
                HookTally.objects.filter(id=row.id).update(replies=F("replies") + len(own), chars=F("chars") + sum(own))


_buffer = WriteBehind(_write, combine=lambda earlier, later: earlier + later)
flush, hurry = _buffer.flush, _buffer.hurry
