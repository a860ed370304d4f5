"""Who changed what. It holds names and ids, never text. Saves and playbook edits carry their own author."""

from wakeiq.accounts.access import Caller
from wakeiq.models import Change, Member
from wakeiq.storage import db


def record(caller: Caller, action: str, target: str = "") -> None:
    person = Member.objects.filter(id=caller.member_id).values_list("user__username", flat=True).first()
    who = caller.name if person in (None, caller.name) else f"{person}, through {caller.name}"
    with db.writing():
        Change.objects.create(workspace_id=caller.workspace_id, who=who, action=action, target=target)
