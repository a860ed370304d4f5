"""/contexts/<id>: one context with its reasons, neighbourhood and versions, and what a person can do to it."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from brain.operations.context import Detail, get_context, update_context
from brain.views.context_list import add_context
from contexts import lookup
from contexts.graph import layout
from contexts.models import ActionType, Context
from contexts.operations.trash import erase_context
from contexts.operations.why import get_causal_graph, settle_inferred_link
from wakeiq.pages import edits
from wakeiq.pages.shell import Actions, PageRequest, page, posted, submit

_EDITABLE = ("content", "summary", "rationale", "action_type")
_LISTS = ("tags", "dependencies", "supersedes", "assumes")
_GRAPH_NODES = 25
_VERSIONS_SHOWN = 20


def context_page(request: PageRequest, snapshot_id: str) -> HttpResponse:
    caller = request.caller
    context = lookup.context(caller, snapshot_id.replace("\0", ""))

    def update(message: str, **changes: Any) -> str:
        return " ".join([message, *update_context(caller, snapshot_id=snapshot_id, **changes).notes])

    def change(current: dict[str, str]) -> str:
        typed = edits.changed(request, current)
        return update("Saved.", **{name: value or ([] if name in _LISTS else "") for name, value in typed.items()})

    def settle() -> str:
        settle_inferred_link(caller, snapshot_id=snapshot_id, **posted(request, "target_id", "verdict"))
        return "Confirmed as a dependency." if request.POST["verdict"] == "confirm" else "Dismissed."

    def erase() -> HttpResponse:
        erase_context(caller, snapshot_id=snapshot_id)
        messages.success(request, "Erased.")
        return redirect(f"/contexts?{urlencode({'project': context.project.name})}")

    actions: Actions = {
        "edit": lambda: change(_wording(context)),
        "relink": lambda: change(_stated(get_context(caller, snapshot_id=snapshot_id))),
        "review": lambda: update("Marked as reviewed.", reviewed=True),
        "pin": lambda: update("Pinned.", pinned=True),
        "unpin": lambda: update("Unpinned.", pinned=False),
        "trash": lambda: update("Moved to the trash.", forget=True),
        "restore": lambda: update("Restored.", forget=False),
        "supersede": lambda: add_context(request, project=context.project.name, supersedes=[snapshot_id]),
        "settle": settle,
        "erase": erase,
    }
    if response := submit(request, actions):
        return response
    detail = get_context(caller, snapshot_id=snapshot_id)
    wording, stated = _wording(context), _stated(detail)
    graph = get_causal_graph(caller, snapshot_id=snapshot_id, limit=_GRAPH_NODES)
    return page(
        request,
        "contexts/detail.html",
        context.project,
        context=detail,
        tags=wording["tags"],
        stated=stated,
        edit_marks=edits.marks(request, wording),
        relink_marks=edits.marks(request, stated),
        drawing=layout.lay_out(graph) if graph.edges else None,
        graph_is_cut=bool(graph.notes),
        edits=_history(context),
        action_types=ActionType.values,
    )


def _wording(context: Context) -> dict[str, str]:
    return {name: getattr(context, name) for name in _EDITABLE} | {"tags": ", ".join(context.tags)}


def _stated(detail: Detail) -> dict[str, str]:
    return {
        "assumes": "\n".join(premise.text for premise in detail.premises),
        "caused_by": ", ".join(one.id for one in detail.causes if one.kind == "caused_by"),
        "dependencies": ", ".join(one.id for one in detail.causes if one.kind != "caused_by"),
        "supersedes": ", ".join(one.id for one in detail.supersedes),
    }


def _history(context: Context) -> list[dict[str, Any]]:
    """Each edit, newest first, with the fields that it changed."""
    history = []
    newer: Any = context
    for version in context.versions.order_by("-id")[:_VERSIONS_SHOWN]:
        pairs = {name: (getattr(version, name), getattr(newer, name)) for name in ("content", "summary", "rationale")}
        pairs["tags"] = (", ".join(version.tags), ", ".join(newer.tags))
        if "summary" in context.derived:  # it would only repeat the content's change
            del pairs["summary"]
        history.append(
            {"version": version, "changes": [(name, *pair) for name, pair in pairs.items() if pair[0] != pair[1]]}
        )
        newer = version
    return history
