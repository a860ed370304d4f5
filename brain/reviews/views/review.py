"""/review: the queue, and what was settled in it. With scripts, a button changes only its own row."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from brain.reviews import queue
from brain.reviews.operations.review import list_review, list_settled, settle_review_item, undo_review_item
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.pages.shell import Actions, Button, PageRequest, asked, named_project, page, posted, press, submit
from wakeiq.seen import State
from wakeiq.storage import db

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

    def settle() -> str:
        return settle_review_item(request.caller, **posted(request, "item_id", "choice", "text")).outcome

    def undo() -> str:
        waits_again = undo_review_item(request.caller, **posted(request, "item_id", "choice")).item
        return "Undone." if waits_again else "Undone. It no longer needs review."

    return {
        "settle_item": Button(settle, lambda: _seen(_waiting(request))),
        "undo_item": Button(undo, lambda: _seen(_settled(request))),
    }


def _item_id(request: PageRequest) -> str:
    return request.POST.get("item_id", "").replace("\0", "")


def _waiting(request: PageRequest) -> queue.Entry | None:
    return queue.entry(request.caller, _item_id(request))


def _settled(request: PageRequest) -> queue.Settled | None:
    return next(iter(queue.described(queue.settlements(request.caller).filter(item=_item_id(request)))), None)


def _seen(item: queue.Entry | queue.Settled | None) -> State:
    return item.seen if item else {}


def _row(request: PageRequest, project: Project | None) -> HttpResponse:
    """The item as it stands after the button, also where that was refused."""
    row: dict[str, Any] = {"caller": request.caller, "project": project, "item_id": _item_id(request)}
    action = "undo_item" if request.POST.get("action") == "undo_item" else "settle_item"
    try:
        with db.explained_errors():
            row["notice"] = press(request, buttons(request)[action])
    except Refused as refusal:
        row |= {"refusal": refusal, "notice": refusal, "typed": request.POST.get("text", "")}
    row |= {"entry": _waiting(request), "settled": _settled(request)}
    return render(request, "review/answer.html", row | _tally(request, project))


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
