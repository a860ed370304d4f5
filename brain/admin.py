"""Admin pages for contexts. Edits go through `update_context`, so they keep versions and mask credentials."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from brain.notes.operations.context import update_context
from contexts.models import Context, Link, Version
from wakeiq.accounts.access import Caller
from wakeiq.admin import OperationForm, ProjectFilter, ScopedAdmin
from wakeiq.api.arguments import Arguments
from wakeiq.api.replies import counted
from wakeiq.templatetags.wakeiq import moment


class ContextForm(OperationForm):
    def operation_arguments(self, changed: dict[str, Any]) -> Arguments:
        cleared: dict[str, Any] = {"tags": []} if "tags" in changed and not changed["tags"] else {}
        return update_context.arguments.parse({"snapshot_id": self.instance.uid, **changed, **cleared})


@admin.register(Context)
class ContextAdmin(ScopedAdmin):
    form = ContextForm
    list_display = ["summary", "project", "action_type", "when", "pinned"]
    list_filter = [ProjectFilter, "action_type", "pinned", ("trashed_at", admin.EmptyFieldListFilter)]
    search_fields = ["=uid", "summary", "content"]
    readonly_fields = ["uid", "project", "when", "source", "saved_by", "access_count"]
    fields = ["content", "summary", "rationale", "tags", "action_type", "pinned", *readonly_fields, "seen"]
    ordering = ["-timestamp", "-id"]  # as its index is
    list_select_related = ["project"]
    actions = ["trash", "restore"]

    @admin.display(ordering="timestamp")
    def when(self, context: Context) -> str:
        return moment(context.timestamp)

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return request.caller.can_write

    def view_on_site(self, context: Context) -> str:
        return reverse("context", args=[context.uid])

    def save_model(self, request: Any, obj: Context, form: Any, change: bool) -> None:
        update_context.run(request.caller, form.arguments)

    def show_history(self, request: Any, row: Context) -> HttpResponse:
        return redirect(reverse("context", args=[row.uid], fragment="versions"))

    @admin.action(description="Move to the trash", permissions=["write"])
    def trash(self, request: Any, queryset: QuerySet[Context]) -> None:
        moved = _set_forgotten(request.caller, queryset.filter(trashed_at=None), True)
        self.message_user(request, f"Moved {moved} to the trash. Whatever they alone replaced is current again.")

    @admin.action(description="Restore from the trash", permissions=["write"])
    def restore(self, request: Any, queryset: QuerySet[Context]) -> None:
        restored = _set_forgotten(request.caller, queryset.exclude(trashed_at=None), False)
        self.message_user(request, f"Restored {restored}.")


def _set_forgotten(caller: Caller, contexts: QuerySet[Context], forget: bool) -> str:
    """Returns how many, in words."""
    uids = list(contexts.values_list("uid", flat=True))
    for uid in uids:
        update_context(caller, snapshot_id=uid, forget=forget)
    return counted(len(uids), "context")


@admin.register(Link)
class LinkAdmin(ScopedAdmin):
    list_display = fields = ("context", "kind", "target", "reason")
    list_filter = [ProjectFilter, "kind"]
    list_select_related = ["context", "target"]


@admin.register(Version)
class VersionAdmin(ScopedAdmin):
    list_display = ["summary", "context", "replaced_by"]
    list_filter = [ProjectFilter]
