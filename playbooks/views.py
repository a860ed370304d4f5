"""/playbooks, and the editor of one playbook."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from playbooks import books
from playbooks.matches import matching
from playbooks.models import Playbook, Revision, Suggestion, Trajectory
from playbooks.operations.changes import ace_update_playbook, dismiss_suggestion, import_playbook, undo_revision
from playbooks.operations.contents import ace_export_playbook, list_playbooks
from wakeiq import limits
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.pages.shell import Actions, PageRequest, page, posted, submit
from wakeiq.text.files import decoded

_PAGE = 50
_CHANGES_SHOWN = 6
EXPORTS = {"json": "json", "ace": "txt", "skillbook": "json", "markdown": "md"}


def shelf_page(request: PageRequest) -> HttpResponse:
    name = request.POST.get("context_id", "")

    def then_open(act: Callable[[PageRequest, str], str]) -> HttpResponse:
        messages.success(request, act(request, name))
        return redirect("playbook", books.find(request.caller, name).project.name)

    actions = {"add": lambda: then_open(_add), "import": lambda: then_open(_import)}
    return submit(request, actions) or page(
        request, "playbooks/shelf.html", shelf=list_playbooks(request.caller).playbooks
    )


def editor_page(request: PageRequest, name: str) -> HttpResponse:
    caller, playbook = request.caller, books.find(request.caller, name.replace("\0", ""))
    if form := request.GET.get("export"):
        exported = ace_export_playbook(caller, context_id=name, format=form)
        filename = f"{slugify(name.replace('/', '-')) or 'playbook'}.{EXPORTS[exported.format]}"
        download = {"Content-Disposition": content_disposition_header(True, filename)}
        return HttpResponse(exported.text, "text/plain; charset=utf-8", headers=download)

    def change(done: str, **delta: Any) -> str:
        which = posted(request, "bullet_id", "expected_content")
        return ace_update_playbook(caller, context_id=name, delta_operations=[which | delta]).saying(done)

    actions: Actions = {
        "add": lambda: _add(request, name),
        "import": lambda: _import(request, name),
        "edit": lambda: change("Saved.", operation="UPDATE", updates=_edits(request)),
        "delete": lambda: change("Deleted. Revisions can undo it.", operation="DELETE"),
        "vote": lambda: change("Counted.", operation="VOTE", **posted(request, "vote")),
        "clear_harm": lambda: change("It is offered again.", operation="UPDATE", updates={"harmful_count": 0}),
        "merge": lambda: change("Merged.", operation="MERGE", **posted(request, "into")),
        "dismiss": lambda: dismiss_suggestion(caller, context_id=name, **posted(request, "suggestion_id")).saying(
            "Kept both."
        ),
        "undo": lambda: undo_revision(caller, context_id=name, **posted(request, "number")).saying("Undone."),
    }
    if response := submit(request, actions):
        return response
    view = (
        request.GET.get("view", "") if request.GET.get("view") in ("review", "revisions", "trajectories") else "bullets"
    )
    live = playbook.bullets.filter(retired=False)
    harmful = playbook.bullets.withheld()
    suggestions = Suggestion.objects.open_in(playbook)
    listed: dict[str, Any] = {
        "bullets": _bullets(request, playbook),
        "review": suggestions,
        "revisions": playbook.revisions.order_by("-number"),
        "trajectories": playbook.trajectories.order_by("-id"),
    }
    shown = Paginator(listed[view], _PAGE if view == "bullets" else 20).get_page(request.GET.get("page"))
    return page(
        request,
        f"playbooks/{view}.html",
        playbook.project,
        playbook=playbook,
        view=view,
        page=shown,
        revisions=[(revision, *_described(playbook, revision)) for revision in shown] if view == "revisions" else [],
        trajectories=_with_votes(playbook, list(shown)) if view == "trajectories" else [],
        sections=live.values_list("section").annotate(Count("id")).order_by("section")[:200],
        harmful=harmful[:_PAGE],
        to_review=suggestions.count() + harmful.count(),
    )


def _bullets(request: PageRequest, playbook: Playbook) -> Any:
    if query := request.GET.get("q", "").strip():
        return matching(playbook, query[: limits.QUERY_CHARS], _PAGE, "search")
    live, section = playbook.bullets.filter(retired=False), request.GET.get("section", "").replace("\0", "")
    return (live.filter(section=section) if section else live).order_by("section", "id")


def _with_votes(playbook: Playbook, trajectories: list[Trajectory]) -> list[tuple[Trajectory, list[tuple[str, str]]]]:
    voted_on = playbook.bullets.filter(uid__in={uid for one in trajectories for uid in one.votes})
    texts = dict(voted_on.values_list("uid", "content"))
    return [(one, [(vote, texts.get(uid, uid)) for uid, vote in one.votes.items()]) for one in trajectories]


def _edits(request: PageRequest) -> dict[str, Any]:
    """Only what this person changed, so that someone else's move to another section stays."""
    typed = posted(request, "content", "section")
    return typed | ({"section": None} if typed.get("section") == request.POST.get("shown_section") else {})


def _add(request: PageRequest, name: str) -> str:
    delta = {"operation": "ADD", "bullet": posted(request, "content", "section")}
    result = ace_update_playbook(request.caller, context_id=name, delta_operations=[delta])
    done = "The playbook has that already." if result.applied[0].merged else "Added."
    return result.saying(done + " It looks like another bullet: see Review." * bool(result.suggestions))


def _import(request: PageRequest, name: str) -> str:
    if not (upload := request.FILES.get("file")):
        raise Refused("Choose a file.")
    result = import_playbook(request.caller, context_id=name, text=decoded(upload.read()))
    skipped = f" Skipped {len(result.skipped)}: {'; '.join(result.skipped[:10])}" if result.skipped else ""
    return result.saying(f"Added {counted(result.added, 'bullet')}; {result.known} were there already.{skipped}")


def _described(playbook: Playbook, revision: Revision) -> tuple[list[dict[str, Any]], int]:
    """A revision's first few changes, and how many more it has."""
    shown = dict(list(revision.changes.items())[:_CHANGES_SHOWN])
    now = dict(playbook.bullets.filter(uid__in=shown).values_list("uid", "content"))
    changes = []
    for uid, fields in shown.items():
        before, after = fields.get("content", [now[uid]] * 2)
        was_retired, is_retired = fields.get("retired", (False, False))
        votes = [
            f"{name.removesuffix('_count')} {new - old:+d}"
            for name, (old, new) in fields.items()
            if name.endswith("_count")
        ]
        moved = [f"moved to {fields['section'][1]}"] if fields.get("section", [""])[0] else []
        merged = ["merged away"] if fields.get("merged_into", ["", ""])[1] else []
        changes.append(
            {
                "before": "" if was_retired else before,
                "after": "" if is_retired else after,
                "labels": votes + moved + merged,
            }
        )
    return changes, len(revision.changes) - len(shown)
