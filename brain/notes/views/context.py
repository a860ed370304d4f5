"""/contexts/<id>: one context with its reasons, neighbourhood and versions, and what a person can do to it."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from brain.notes.operations.context import Detail, get_context, update_context
from brain.notes.operations.saves import keep_turn
from brain.notes.views import context_links, context_pairs, context_versions
from brain.notes.views.context_forms import PremisesForm, SupersedeForm, WordingForm
from brain.reviews import queue
from brain.reviews.views import review
from brain.sessions import records
from brain.why import trails
from contexts import lookup
from contexts.graph import layout
from contexts.models import CAUSAL, Context, Link
from contexts.operations.trash import erase_context
from contexts.operations.why import get_causal_graph
from wakeiq import projects
from wakeiq.api.replies import clip
from wakeiq.pages.shell import Actions, Button, PageRequest, page, submit
from wakeiq.seen import State

_GRAPH_NODES = 25
_GRAPH_DEPTH = 10


def context_page(request: PageRequest, snapshot_id: str) -> HttpResponse:
    caller = request.caller
    context = get_context(caller, snapshot_id=snapshot_id)
    wording, supersede, premises = (form(request, context) for form in (WordingForm, SupersedeForm, PremisesForm))
    if response := submit(
        request, {**_buttons(request, context), **review.buttons(request)}, wording, supersede, premises
    ):
        return response
    session_id = _session_id(request, context)
    if session_id and "in_session" in request.GET:
        return redirect(reverse("session", args=[session_id], query={"turn": context.id}, fragment=context.id))
    graph = get_causal_graph(caller, snapshot_id=context.id, limit=_GRAPH_NODES, depth=_GRAPH_DEPTH)
    versions_page, edits = context_versions.history(request, context)
    return page(
        request,
        "contexts/detail.html",
        projects.find(caller, context.project),
        context=context,
        wording=wording,
        supersede=supersede,
        premises=premises,
        candidates=context_links.candidates(request, context.id),
        followers=Link.objects.within(caller).filter(target_id=context.pk, kind__in=CAUSAL).count(),
        pairs=context_pairs.around(request, context),
        doubts=queue.doubts_about(caller, context.pk) if context.needs_review else (),
        last_review=next(iter(queue.described(queue.reviews_of(caller, context.pk)[:1])), None),
        session_id=session_id,
        trail=trails.of_context(caller, lookup.context(caller, context.id)),
        drawing=layout.lay_out(graph, context.id) if graph.edges else None,
        graph_is_cut=bool(graph.notes),
        page=versions_page,
        edits=edits,
        opened_version=context_versions.opened(request, context.id),
    )


def _session_id(request: PageRequest, context: Detail) -> str | None:
    """A label alone may lead to another project's session, or another member's."""
    if not context.session:
        return None
    labelled = records.within(request.caller).filter(project__contexts=context.pk, label=context.session)
    if context.is_turn:
        speakers = Context.objects.filter(id=context.pk).values("member")
        labelled = labelled.filter(Q(member__in=speakers) | Q(member=None))
    return labelled.values_list("uid", flat=True).first()


def _buttons(request: PageRequest, context: Detail) -> Actions:
    def update(done: str, **changes: Any) -> str:
        after = update_context(request.caller, snapshot_id=context.id, **changes)
        return after.saying(" ".join([done, *_predecessors_affected(request, context)]))

    def erase() -> HttpResponse:
        messages.success(request, erase_context(request.caller, snapshot_id=context.id).saying("Erased."))
        return redirect(reverse("contexts", query={"project": context.project}))

    def keep() -> HttpResponse:
        kept = keep_turn(request.caller, snapshot_id=context.id)
        messages.success(request, "It was kept already." if kept.repeated else "Kept as a note.")
        return redirect("context", kept.id)

    def state() -> State:
        return get_context(request.caller, snapshot_id=context.id).seen

    presses: dict[str, Callable[[], str | HttpResponse]] = {
        "pin": lambda: update("Pinned.", pinned=True),
        "unpin": lambda: update("Unpinned.", pinned=False),
        "trash": lambda: update("Moved to the trash.", forget=True),
        "restore": lambda: update("Restored.", forget=False),
        "erase": erase,
        "keep": keep,
        "link": lambda: context_links.link(request, context.id),
        "unlink": lambda: context_links.unlink(request, context.id),
        "settle": lambda: context_links.settle(request, context.id),
        "remove_premise": lambda: context_links.remove_premise(request, context.id),
        "restore_version": lambda: context_versions.restore(request, context),
    }
    return {name: Button(press, state, atomic=name != "erase") for name, press in presses.items()}


def _predecessors_affected(request: PageRequest, before: Detail) -> list[str]:
    were_superseded = {one.id: one.state == "superseded" for one in before.supersedes}
    if not were_superseded:
        return []
    return [
        f"“{clip(one.summary, 80)}” is {'replaced' if one.state == 'superseded' else 'current'} again."
        for one in get_context(request.caller, snapshot_id=before.id).supersedes
        if were_superseded.get(one.id) == (one.state != "superseded")
    ]
