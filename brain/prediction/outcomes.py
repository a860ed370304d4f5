"""What an agent went on to use after each briefing."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q, QuerySet

from brain.models import Briefing, Use, UseKind
from wakeiq.accounts.access import Caller


def own_briefings(caller: Caller) -> QuerySet[Briefing]:
    """The newest first. One that was recorded without its member is open to all."""
    return Briefing.objects.within(caller).filter(Q(member_id=caller.member_id) | Q(member=None)).order_by("-id")


def kinds_of_use(briefings: Sequence[Briefing]) -> dict[int, dict[int, str]]:
    """By briefing and context. A use is tied to one briefing, yet counts for all that its session was given before."""
    kinds: dict[int, dict[int, str]] = {one.id: {} for one in briefings}
    if not briefings:
        return kinds
    by_session = defaultdict(list)
    for one in briefings:
        if one.session:
            by_session[one.project_id, one.session].append(one)
    following = Q(briefing__gte=min(kinds)) | Q(at__gte=min(one.at for one in briefings))
    uses = Use.objects.filter(following, project__in={one.project_id for one in briefings}).order_by("id")
    for use in uses.values_list("project_id", "briefing_id", "session", "at", "kind", "used", named=True):
        earlier = [one.id for one in by_session.get((use.project_id, use.session), ()) if one.at <= use.at]
        for briefing_id in kinds.keys() & {use.briefing_id, *earlier}:
            kinds[briefing_id] |= dict.fromkeys(use.used, use.kind)
    return kinds


def used_after(briefings: Sequence[Briefing]) -> dict[int, set[int]]:
    """The contexts, by briefing, whether it gave them or not."""
    return {
        briefing_id: {context_id for context_id, kind in kinds.items() if kind != UseKind.UNHELPFUL}
        for briefing_id, kinds in kinds_of_use(briefings).items()
    }
