"""/sessions?view=digest: a period's work in full."""

from datetime import timedelta

from django.db.models import Max
from django.http import HttpResponse
from django.utils import timezone

from brain.recall.operations.digest import get_digest
from brain.sessions import records
from wakeiq.errors import Refused, on_a_page
from wakeiq.models import Project
from wakeiq.pages.shell import Failure, PageRequest, asked, page

_DAY = timedelta(days=1)


def digest_page(request: PageRequest, project: Project | None) -> HttpResponse:
    """With no period asked for, the seven days up to the latest session."""
    caller, period = request.caller, asked(request, "since", "until")
    sessions = records.within(caller).filter(project=project) if project else records.within(caller)
    if not period and (latest := sessions.aggregate(at=Max("ended_at"))["at"]):
        period = {"until": timezone.localdate(latest).isoformat()}
    try:
        digest = get_digest(caller, project=project.name if project else None, full=True, **period)
        first, last = timezone.localdate(digest.since), timezone.localdate(digest.until)
        days = last - first + _DAY
        earlier, later = (first - days, first - _DAY), (last + _DAY, last + days)
    except (Refused, OverflowError) as error:
        why = on_a_page(error) if isinstance(error, Refused) else "That period is too long."
        request.failure = Failure("digest", why, Refused.status, shown=False)
        return page(request, "sessions/digest.html", project)
    return page(
        request,
        "sessions/digest.html",
        project,
        digest=digest,
        earlier=earlier,
        later=later if last < timezone.localdate() else None,
        with_open_items=[piece for piece in digest.pieces if piece.open_items],
    )
