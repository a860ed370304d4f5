"""A sample project whose story touches every page: a shop that stayed on Vite 5 because it ran Node 18."""

from django.utils import timezone

from brain import indexing
from brain.demo import notes, playbook, sessions, tasks, world
from brain.demo.notes import PROJECT
from wakeiq.accounts.access import Caller

__all__ = ["PROJECT", "fill"]


def fill(caller: Caller) -> None:
    now = timezone.now()
    world.observe(caller, now)
    saved = notes.save(caller, now)
    indexing.work_through_pending()
    notes.use(caller, saved)
    playbook.fill(caller)
    sessions.hold(caller, now)
    world.upgrade_node(caller, now)
    tasks.hand_on(caller, saved, now)
    indexing.work_through_pending()
