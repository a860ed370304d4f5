"""A context's stated links and premises, changed one at a time so that a colleague's changes stay."""

from brain.notes.operations.context import get_context, update_context
from brain.recall.operations.search import search_context
from contexts import lookup
from contexts.cards import Card
from contexts.models import Context, LinkKind
from contexts.operations.why import settle_inferred_link
from wakeiq import projects
from wakeiq.api.operations import Result
from wakeiq.errors import Conflict, Refused
from wakeiq.pages.shell import PageRequest, posted
from wakeiq.storage import db

MOST_CANDIDATES = 8
_ARGUMENTS: dict[str, str] = {
    LinkKind.CAUSED_BY: "caused_by",
    LinkKind.DEPENDS_ON: "dependencies",
    LinkKind.SUPERSEDES: "supersedes",
}


def candidates(request: PageRequest, snapshot_id: str) -> list[Card]:
    """The best matches, in any project, for what was typed to find a context to link to."""
    if not (query := request.GET.get("link", "").strip()):
        return []
    found = search_context(request.caller, query=query, limit=MOST_CANDIDATES + 1).contexts
    return [card for card in found if card.id != snapshot_id][:MOST_CANDIDATES]


def link(request: PageRequest, snapshot_id: str) -> str:
    kind, target = _named_link(request)
    with db.writing():
        targets = _targets(request, snapshot_id, kind)
        if target in targets:
            return "That link was there already."
        replaces_cause = kind == LinkKind.CAUSED_BY and bool(targets)
        changed = _set_targets(request, snapshot_id, kind, [target] if replaces_cause else [*targets, target])
    if replaces_cause:
        return "Linked, in place of the earlier cause."
    if kind == LinkKind.SUPERSEDES:
        return changed.saying("Linked. Agents no longer get the one that this replaces.")
    return "Linked."


def unlink(request: PageRequest, snapshot_id: str) -> str:
    kind, target = _named_link(request)
    with db.writing():
        targets = _targets(request, snapshot_id, kind)
        if target not in targets:
            raise Conflict("That link was removed meanwhile.")
        _set_targets(request, snapshot_id, kind, [other for other in targets if other != target])
    return "Link removed."


def settle(request: PageRequest, snapshot_id: str) -> str:
    settle_inferred_link(request.caller, snapshot_id=snapshot_id, **posted(request, "target_id", "verdict"))
    return "Confirmed as a dependency." if request.POST["verdict"] == "confirm" else "Dismissed."


def remove_premise(request: PageRequest, snapshot_id: str) -> str:
    removed = request.POST.get("premise")
    with db.writing():
        projects.lock_workspace(request.caller.workspace_id)
        texts = [premise.text for premise in get_context(request.caller, snapshot_id=snapshot_id).premises]
        if removed not in texts:
            raise Conflict("That premise was removed meanwhile.")
        update_context(request.caller, snapshot_id=snapshot_id, assumes=[text for text in texts if text != removed])
    return "Premise removed."


def _named_link(request: PageRequest) -> tuple[str, str]:
    kind, target = request.POST.get("kind", ""), request.POST.get("target_id", "")
    if kind not in _ARGUMENTS or not target:
        raise Refused("Choose a context, and how it is linked.")
    return kind, target


def _targets(request: PageRequest, snapshot_id: str, kind: str) -> list[str]:
    """Also those in the trash, which the page leaves out. Takes the lock."""
    projects.lock_workspace(request.caller.workspace_id)
    links = lookup.context(request.caller, snapshot_id).links.filter(Context.reach(request.caller, "target__"))
    return list(links.filter(kind=kind).values_list("target__uid", flat=True))


def _set_targets(request: PageRequest, snapshot_id: str, kind: str, targets: list[str]) -> Result:
    value = next(iter(targets), "") if kind == LinkKind.CAUSED_BY else targets
    return update_context(request.caller, snapshot_id=snapshot_id, **{_ARGUMENTS[kind]: value})
