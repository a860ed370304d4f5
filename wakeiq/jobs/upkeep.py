"""Jobs that belong to no one app."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from wakeiq import projects
from wakeiq.jobs.schedule import job
from wakeiq.models import Project
from wakeiq.storage import backups, db


@job(every=timedelta(hours=1))
def tidy_up() -> None:
    """Finishes deleting projects and drops expired sign-ins."""
    projects.purge_deleted()
    with db.writing():
        Session.objects.filter(expire_date__lt=timezone.now()).delete()


@job(every=timedelta(days=1))
def back_up() -> None:
    """Makes a verified backup, and keeps the last seven."""
    if Project.objects.exists():
        backups.make("daily")
