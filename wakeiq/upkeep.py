"""Jobs that belong to no one app."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from wakeiq import db, projects
from wakeiq.jobs import job


@job(every=timedelta(hours=1))
def tidy_up() -> None:
    """Finishes deleting projects and drops expired sign-ins."""
    projects.purge_deleted()
    with db.writing():
        Session.objects.filter(expire_date__lt=timezone.now()).delete()
