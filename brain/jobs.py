from datetime import timedelta
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef
from django.db.models.functions import Coalesce

from brain.indexing import index_contexts as index_contexts
from brain.models import FollowedRepository, Use
from brain.prediction import learning, patterns, usage
from brain.reviews import anchors, flags
from brain.reviews.queue import llm_verdicts
from brain.sessions import erasing, proposals
from contexts.models import Context
from wakeiq.jobs import background
from wakeiq.jobs.schedule import job, last_success
from wakeiq.models import Project


@job(every=timedelta(hours=1))
def learn() -> None:
    """Refits priming in projects with new uses, and looks for patterns in those with new contexts."""
    usage.embed_tasks_again()
    live = Project.objects.filter(deleted=False).select_related("workspace")
    unseen = Use.objects.filter(project=OuterRef("id"), id__gt=Coalesce(OuterRef("learning__last_use_id"), 0))
    for project in live.filter(Exists(unseen)):
        if not background.stopping.is_set():
            learning.refit(project)
            usage.thin(project)
    # A little before the last run ended, for what was saved while it ran.
    since = last_success(learn.name) - timedelta(hours=1)
    for project in live.filter(Exists(Context.objects.filter(project=OuterRef("id"), created_at__gt=since))):
        if not background.stopping.is_set():
            patterns.refresh(project, ZoneInfo(project.workspace.time_zone))
            usage.thin(project)


@job(every=timedelta(days=1))
def reword_flags() -> None:
    """Brings the reasons why contexts need review up to date."""
    flags.refresh_all()


@job(every=timedelta(minutes=1))
def follow_repositories() -> None:
    """Imports new commits and changed decision records of the repositories that were imported before."""
    if FollowedRepository.objects.exists():
        from brain.transfer import following  # most installations never load the readers

        following.catch_up_all()


@job(every=timedelta(minutes=30))
def tend_sessions() -> None:
    """Has the LLM propose notes from finished sessions, if it may read them, and erases what former members hid."""
    erasing.erase_what_former_members_kept_private()
    proposals.read_finished_sessions()


@job(every=timedelta(minutes=10))
def settle_contradictions() -> None:
    """Has the LLM settle possible contradictions, if one is configured."""
    llm_verdicts.settle_open_pairs()


@job(every=timedelta(minutes=1))
def check_anchors() -> None:
    """Ties new notes to the files that they name, and checks those whose files have changed."""
    anchors.check_all()
