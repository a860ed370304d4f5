"""/review: the queue, and what was settled in it. With scripts, a button changes only its own row."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from brain.reviews import queue
from brain.reviews.operations.review import list_review, list_settled, settle_review_item, undo_review_item
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.pages.shell import Actions, PageRequest, asked, named_project, page, posted, submit

_PAGE = 20


def review_page(request: PageRequest) -> HttpResponse:
    caller, project = request.caller, named_project(request)
    if request.method == "POST" and "HX-Request" in request.headers:
        return _row(request, project)
    if response := submit(request, buttons(request)):
        return response
    if "settled" in request.GET:
        settled = list_settled(caller, limit=_PAGE, **asked(request, "project", "by_llm", "cursor"))
        return page(request, "review/settled.html", project, found=settled, **_tally(request, project))
    waiting = list_review(caller, limit=_PAGE, **asked(request, "project", "kind", "cursor"))
    by_llm = queue.settlements(caller, project).filter(by_llm=True).count()
    tally = _tally(request, project, waiting.counts)
    return page(request, "review/waiting.html", project, found=waiting, by_llm=by_llm, **tally)


def buttons(request: PageRequest) -> Actions:
    """For any page that shows an item."""
    return {"settle_item": lambda: _settle(request).outcome, "undo_item": lambda: _told_of_undo(_undo(request))}


def _settle(request: PageRequest) -> queue.Settled:
    return settle_review_item(request.caller, **posted(request, "item_id", "choice", "text"))


def _undo(request: PageRequest) -> queue.Entry | None:
    return undo_review_item(request.caller, **posted(request, "item_id", "choice")).item


def _told_of_undo(entry: queue.Entry | None) -> str:
    return "Undone." if entry else "Undone. It no longer needs review."


def _row(request: PageRequest, project: Project | None) -> HttpResponse:
    """The item as it stands after the button, also where that was refused."""
    caller, item_id = request.caller, request.POST.get("item_id", "").replace("\0", "")
    row: dict[str, Any] = {"item_id": item_id}
    try:
        if request.POST.get("action") == "undo_item":
            row["entry"] = _undo(request)
            row["notice"] = _told_of_undo(row["entry"])
        else:
            row["settled"] = _settle(request)
    except Refused as refusal:
        settled = queue.described(queue.settlements(caller).filter(item=item_id))
        row |= {"refusal": refusal, "typed": request.POST.get("text", "")}
        row |= {"entry": queue.entry(caller, item_id), "settled": next(iter(settled), None)}
    return render(
        request, "review/answer.html", {"caller": caller, "project": project} | _tally(request, project) | row
    )


def _tally(request: PageRequest, project: Project | None, counts: dict[str, int] | None = None) -> dict[str, Any]:
    counts = counts or queue.counts(request.caller, project)
    kind, all_kinds = request.GET.get("kind", ""), sum(counts.values())
    tabs = [(name, label, counts[name]) for name, label in queue.LABELS.items()]
    everywhere = queue.count(request.caller) if project else all_kinds
    return {
        "tabs": tabs,
        "kind": kind,
        "all_kinds": all_kinds,
        "left": counts.get(kind, all_kinds),
        "waiting": everywhere,  # the sidebar's count
        "elsewhere": everywhere - all_kinds,
    }
