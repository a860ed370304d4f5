"""A period's digest, as an operation."""

from datetime import datetime, time, timedelta

from django.db.models import Max
from django.utils import timezone
from pydantic import Field

from brain.recall import digest_text, digests
from brain.recall.digests import Digest
from brain.sessions import records
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, End, Name, Start
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import Layout
from wakeiq.errors import Refused
from wakeiq.language.times import Period

_DAYS_BEFORE_THE_LAST = timedelta(days=6)
_PIECES_IN_FULL = 150
_FULL_CHARS = 1_000_000


class GetDigest(Arguments):
    project: Name | None = Field(None, description="Default: all")
    since: Start | None = Field(None, description="Default: seven days up to `until`.")
    until: End | None = Field(None, description="Default: now.")
    full: bool = Field(False, description="Every piece of work, rather than what an agent is told.")


class Digested(Digest, Result):
    text: str


@operation("GET /digest")
def get_digest(caller: Caller, args: GetDigest) -> Digested:
    """What a period's sessions did, dropped and left open."""
    within = [projects.find(caller, args.project)] if args.project else list(caller.projects())
    until = args.until or timezone.now()
    since = args.since or datetime.combine(until.astimezone(caller.zone) - _DAYS_BEFORE_THE_LAST, time(), caller.zone)
    if since > until:
        raise Refused("The period ends before it begins: `since` must be earlier than `until`.")
    period = [Period(since, until)]
    most_pieces, most_chars = (
        (_PIECES_IN_FULL, _FULL_CHARS) if args.full else (digest_text.MOST_PIECES, digest_text.AGENTS_CHARS)
    )
    digest = digests.of(caller, digests.sessions_of(caller, within, period), period, most_pieces)
    text = digest_text.words(digest, Layout(caller.zone, most_chars), most_chars).text
    earlier = records.within(caller).filter(project__in=within, ended_at__lt=since)
    if not digest.sessions and (latest := earlier.aggregate(at=Max("ended_at"))["at"]):
        text += f" The last one before that ended on {latest.astimezone(caller.zone).date()}."
    return Digested(**dict(digest), text=text)
