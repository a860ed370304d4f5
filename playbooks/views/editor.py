"""/playbooks/<name>: what every tab of the editor has, and what a person can do there."""

from typing import Any

from django.db.models import Count
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from playbooks import books
from playbooks.forms import AddForm, BulletForm, ImportForm
from playbooks.models import Playbook, Suggestion
from playbooks.operations import changes
from playbooks.operations.contents import ace_export_playbook
from playbooks.views.tabs import TABS
from wakeiq.api.replies import counted
from wakeiq.pages.shell import Actions, PageRequest, page, posted, submit

EXPORTS = {"json": "json", "ace": "txt", "skillbook": "json", "markdown": "md"}


def editor_page(request: PageRequest, name: str) -> HttpResponse:
    playbook = books.find(request.caller, name)
    if "export" in request.GET:
        return _download(request, name)
    add = AddForm(request, playbook, initial={"section": request.GET.get("section", "")})
    upload, edit = ImportForm(request, playbook), _bullet_form(request, playbook)
    if response := submit(request, _buttons(request, name), add, upload, *filter(None, [edit])):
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


def _buttons(request: PageRequest, name: str) -> Actions:
    caller = request.caller

    def change(done: str, **delta: Any) -> str:
        which = posted(request, "bullet_id", "expected_content")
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

    return {
        "delete": lambda: change("Deleted. Revisions can undo it.", operation="DELETE"),
        "vote": lambda: change("Counted.", operation="VOTE", **posted(request, "vote")),
        "clear_harm": lambda: change("It is offered again.", operation="UPDATE", updates={"harmful_count": 0}),
        "merge": lambda: settle("merge", "Merged, with the votes of both. Revisions can undo it."),
        "drop": lambda: settle("drop", "Dropped, with its votes. Revisions can undo it."),
        "dismiss": dismiss,
        "erase": erase,
        "undo": lambda: changes.undo_revision(caller, context_id=name, **posted(request, "number")).saying("Undone."),
    }
