"""Jobs that belong to no one app."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from wakeiq import projects
from wakeiq.jobs.schedule import NOT_YET, job
from wakeiq.models import Project
from wakeiq.projects import erasures
from wakeiq.storage import db
from wakeiq.upkeep import backups, carry_over


@job(every=timedelta(hours=1))
def tidy_up() -> None:
    """Erases projects that were deleted 30 days ago, and drops expired sign-ins."""
    projects.purge_deleted()
    with db.writing():
        Session.objects.filter(expire_date__lt=timezone.now()).delete()
    erasures.scrub()  # for a command that erased something, and ended before it could


@job(every=timedelta(minutes=1))
def note_access() -> None:
    """Keeps a spare list of who has access, for a restore over a database that can no longer be read."""
    carry_over.keep_spare()


@job(every=timedelta(days=1))
def back_up() -> object:
    """Makes a verified backup, and keeps the last seven."""
    return backups.make("daily") if Project.objects.exists() else NOT_YET
