"""Any call by a token renews its claims. The call itself only notes the time, in memory."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from brain.tasks.models import Task, TaskStatus
from wakeiq.accounts.access import Caller
from wakeiq.jobs.write_behind import WriteBehind
from wakeiq.storage import db


def token_of(caller: Caller) -> str:
    """By its name, so that a claim outlasts a token that is made anew or refreshed."""
    return f"{caller.member_id} {caller.name}"


def on_token_used(caller: Caller, **signal: Any) -> None:
    if caller.can_write:
        _last_calls.add({token_of(caller): timezone.now()})


def _renew(last_calls: dict[str, datetime]) -> None:
    for token, at in last_calls.items():
        # A claim that had lapsed stays so: another agent may have been told that the task is free.
        held = Task.objects.with_status(TaskStatus.CLAIMED, at).filter(claiming_token=token, renewed_at__lt=at)
        if held.exists():
            with db.writing_what_can_be_redone():
                held.update(renewed_at=at)


_last_calls: WriteBehind[str, datetime] = WriteBehind(_renew, max)
flush = _last_calls.flush
