"""/playbooks/<name>: what every tab of the editor has, and what a person can do there."""

from functools import partial
from typing import Any, TypeVar

from django.db.models import Count
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from playbooks import books, history
from playbooks.forms import AddForm, BulletForm, ImportForm
from playbooks.models import Playbook, Suggestion
from playbooks.operations import changes
from playbooks.operations.contents import ace_export_playbook
from playbooks.views.tabs import TABS
from wakeiq.api.arguments import Arguments
from wakeiq.api.replies import counted
from wakeiq.pages.shell import Actions, Button, PageRequest, page, posted, submit
from wakeiq.seen import State

A = TypeVar("A", bound=Arguments)
EXPORTS = {"json": "json", "ace": "txt", "skillbook": "json", "markdown": "md"}


def editor_page(request: PageRequest, name: str) -> HttpResponse:
    playbook = books.find(request.caller, name)
    if "export" in request.GET:
        return _download(request, name)
    add = AddForm(request, playbook, initial={"section": request.GET.get("section", "")})
    upload, edit = ImportForm(request, playbook), _bullet_form(request, playbook)
    if response := submit(request, _buttons(request, playbook), add, upload, *filter(None, [edit])):
        return response
    view = request.GET.get("view", "")
    view = view if view in TABS else "bullets"
    withheld = playbook.bullets.withheld().count()
    return page(
        request,
        f"playbooks/{view}.html",
        playbook.project,
        playbook=playbook,
        view=view,
        add=add,
        upload=upload,
        edit=edit,
        sections=playbook.bullets.live().values_list("section").annotate(Count("id")).order_by("section"),
        withheld_count=withheld,
        to_review=Suggestion.objects.open_in(playbook).count() + withheld,
        **TABS[view](request, playbook),
    )


def _download(request: PageRequest, name: str) -> HttpResponse:
    exported = ace_export_playbook(request.caller, context_id=name, format=request.GET["export"])
    filename = f"{slugify(name.replace('/', '-')) or 'playbook'}.{EXPORTS[exported.format]}"
    download = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(exported.text, "text/plain; charset=utf-8", headers=download)


def _bullet_form(request: PageRequest, playbook: Playbook) -> BulletForm | None:
    """For the one bullet that is being edited."""
    is_posted = request.POST.get("action") == BulletForm.action
    uid = request.POST.get("bullet_id") if is_posted else request.GET.get("edit")
    bullets = playbook.bullets.all() if is_posted else playbook.bullets.live()
    bullet = bullets.filter(uid=uid.replace("\0", "")).first() if uid else None
    return BulletForm(request, bullet) if bullet else None


def _buttons(request: PageRequest, playbook: Playbook) -> Actions:
    caller, name = request.caller, playbook.project.name

    def named(arguments: type[A], field: str) -> A:
        return arguments.parse(posted(request, field) | {"context_id": name})

    def bullet_state() -> State:
        bullet = playbook.bullets.filter(uid=named(changes.OfBullet, "bullet_id").bullet_id).first()
        return bullet.seen if bullet and not bullet.is_erased else {}

    def pair_state() -> State:
        pairs = Suggestion.objects.open_in(playbook)
        pair = pairs.filter(id=named(changes.OfSuggestion, "suggestion_id").suggestion_id).first()
        return pair.seen if pair else {}

    def revision_state() -> State:
        revisions = playbook.revisions.filter(number=named(changes.Undo, "number").number)
        return next(iter(history.states(playbook, list(revisions)).values()), {})

    def change(done: str, **delta: Any) -> str:
        which = posted(request, "bullet_id")
        return changes.ace_update_playbook(caller, context_id=name, delta_operations=[which | delta]).saying(done)

    def settle(other: str, done: str) -> str:
        pair = posted(request, "suggestion_id", "keep")
        return changes.settle_suggestion(caller, context_id=name, other=other, **pair).saying(done)

    def dismiss() -> str:
        changes.dismiss_suggestion(caller, context_id=name, **posted(request, "suggestion_id"))
        return "Kept both."

    def erase() -> str:
        result = changes.erase_bullet(caller, context_id=name, **posted(request, "bullet_id"))
        return result.saying(f"Erased {counted(result.erased, 'bullet')}.")

    def undo() -> str:
        return changes.undo_revision(caller, context_id=name, **posted(request, "number")).saying("Undone.")

    offer_again = partial(change, "It is offered again.", operation="UPDATE", updates={"harmful_count": 0})
    return {
        "delete": Button(partial(change, "Deleted. Revisions can undo it.", operation="DELETE"), bullet_state),
        "vote": Button(partial(change, "Counted.", operation="VOTE", **posted(request, "vote")), bullet_state),
        "clear_harm": Button(offer_again, bullet_state),
        "merge": Button(partial(settle, "merge", "Merged, with the votes of both. Revisions can undo it."), pair_state),
        "drop": Button(partial(settle, "drop", "Dropped, with its votes. Revisions can undo it."), pair_state),
        "dismiss": Button(dismiss, pair_state),
        "erase": Button(erase, bullet_state, atomic=False),
        "undo": Button(undo, revision_state, atomic=False),  # it may send words to the embedding model
    }
