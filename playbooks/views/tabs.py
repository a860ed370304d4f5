"""What each tab of the editor lists."""

from collections.abc import Callable
from typing import Any

from playbooks import history
from playbooks.matches import matching
from playbooks.models import Playbook, Suggestion
from wakeiq import limits
from wakeiq.pages.shell import PageRequest, paged

_BULLETS_A_PAGE = 50
_MOST_MATCHES = 200
_WITHHELD_SHOWN = 20


def _bullets(request: PageRequest, playbook: Playbook) -> dict[str, Any]:
    if query := request.GET.get("q", "").strip():
        found = matching(playbook, query[: limits.QUERY_CHARS], _MOST_MATCHES, "search")
        return {"page": paged(request, found, _BULLETS_A_PAGE), "is_cut": len(found) == _MOST_MATCHES}
    bullets = playbook.bullets.withheld() if "withheld" in request.GET else playbook.bullets.live()
    if section := request.GET.get("section", ""):
        bullets = bullets.filter(section=section)
    return {"page": paged(request, bullets.order_by("section", "id"), _BULLETS_A_PAGE)}


def _review(request: PageRequest, playbook: Playbook) -> dict[str, Any]:
    return {
        "page": paged(request, Suggestion.objects.open_in(playbook)),
        "withheld": playbook.bullets.withheld().order_by("id")[:_WITHHELD_SHOWN],
    }


def _revisions(request: PageRequest, playbook: Playbook) -> dict[str, Any]:
    """All of them with their first few changes, or one with all of its own."""
    number = request.GET.get("number", "")[:18]
    if number.isdecimal() and (revision := playbook.revisions.filter(number=int(number)).first()):
        page = paged(request, list(revision.changes), _BULLETS_A_PAGE)
        return {"page": page, "entries": history.describe(playbook, {revision: list(page)}), "is_one": True}
    page = paged(request, playbook.revisions.order_by("-number"))
    shown = {revision: list(revision.changes)[: history.CHANGES_SHOWN] for revision in page}
    return {"page": page, "entries": history.describe(playbook, shown)}


def _trajectories(request: PageRequest, playbook: Playbook) -> dict[str, Any]:
    page = paged(request, playbook.trajectories.order_by("-id"))
    voted_on = playbook.bullets.filter(uid__in={uid for one in page for uid in one.votes})
    texts = dict(voted_on.values_list("uid", "content"))
    votes = [[(vote, texts.get(uid) or "an erased bullet") for uid, vote in one.votes.items()] for one in page]
    return {"page": page, "trajectories": list(zip(page, votes, strict=True))}


def _deleted(request: PageRequest, playbook: Playbook) -> dict[str, Any]:
    return {"page": paged(request, playbook.bullets.deleted().order_by("-revision", "-id"), _BULLETS_A_PAGE)}


TABS: dict[str, Callable[[PageRequest, Playbook], dict[str, Any]]] = {
    "bullets": _bullets,
    "review": _review,
    "revisions": _revisions,
    "trajectories": _trajectories,
    "deleted": _deleted,
}
