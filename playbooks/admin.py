"""Curation in the admin. Every change is a delta, so it makes the same revisions as the editor."""

from itertools import groupby
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpResponse

from playbooks import history
from playbooks.models import Bullet, Playbook, Revision, Trajectory
from playbooks.operations.changes import ace_update_playbook, erase_bullet
from wakeiq.accounts.access import Caller
from wakeiq.admin import OperationForm, ProjectFilter, ScopedAdmin
from wakeiq.api.arguments import Arguments
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.pages.shell import paged

_EDITABLE = ("content", "section", "helpful_count", "harmful_count")


class BulletForm(OperationForm):
    def operation_arguments(self, changed: dict[str, Any]) -> Arguments:
        delta = {"operation": "UPDATE", "bullet_id": self.instance.uid, "updates": changed}
        return ace_update_playbook.arguments.parse(
            {"context_id": str(self.instance.playbook), "delta_operations": [delta]}
        )


@admin.register(Bullet)
class BulletAdmin(ScopedAdmin):
    form = BulletForm
    list_display = ["__str__", "playbook", "section", "helpful_count", "harmful_count"]
    list_filter = [ProjectFilter, "section"]
    list_select_related = ["playbook__project"]
    search_fields = ["=uid", "content"]
    readonly_fields = ["uid", "playbook"]
    fields = [*_EDITABLE, *readonly_fields, "seen"]
    ordering = ["playbook", "id"]
    actions = ["merge", "retire", "erase"]

    def get_queryset(self, request: Any) -> QuerySet:
        return super().get_queryset(request).filter(retired=False)

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return request.caller.can_write

    def save_model(self, request: Any, obj: Bullet, form: Any, change: bool) -> None:
        ace_update_playbook.run(request.caller, form.arguments)

    @admin.action(description="Merge into the oldest of them", permissions=["write"])
    def merge(self, request: Any, queryset: QuerySet[Bullet]) -> None:
        kept, *others = queryset.order_by("id")
        if not others or any(other.playbook_id != kept.playbook_id for other in others):
            raise Refused("Choose two or more bullets of one playbook.")
        deltas = [{"operation": "MERGE", "bullet_id": other.uid, "into": kept.uid} for other in others]
        ace_update_playbook(request.caller, context_id=str(kept.playbook), delta_operations=deltas)
        self.message_user(request, f"Merged {counted(len(others), 'bullet')} into “{kept}”, with their votes.")

    @admin.action(description="Delete", permissions=["write"])
    def retire(self, request: Any, queryset: QuerySet[Bullet]) -> None:
        deleted = _delete(request.caller, queryset)
        self.message_user(request, f"Deleted {counted(len(deleted), 'bullet')}. The editor's Revisions can undo it.")

    @admin.action(description="Erase for good", permissions=["write"])
    def erase(self, request: Any, queryset: QuerySet[Bullet]) -> HttpResponse | None:
        if "confirmed" not in request.POST:
            return self.own_page(request, "admin/erase_bullets.html", "Erase these bullets?", bullets=queryset)
        deleted = _delete(request.caller, queryset)
        for bullet in deleted:
            if Bullet.objects.deleted().filter(id=bullet.id).exists():  # else it went as a copy of an earlier one
                erase_bullet(request.caller, context_id=str(bullet.playbook), bullet_id=bullet.uid)
        self.message_user(request, f"Erased {counted(len(deleted), 'bullet')}.")
        return None

    def show_history(self, request: Any, row: Bullet) -> HttpResponse:
        page = paged(request, row.playbook.revisions.filter(changes__has_key=row.uid).order_by("-number"))
        entries = history.describe(row.playbook, {revision: [row.uid] for revision in page})
        return self.own_page(request, "admin/history.html", f"History of {row}", page=page, entries=entries)


def _delete(caller: Caller, chosen: QuerySet[Bullet]) -> list[Bullet]:
    bullets = list(chosen.select_related("playbook__project").order_by("playbook", "id"))
    for name, own in groupby(bullets, lambda bullet: str(bullet.playbook)):
        deltas = [{"operation": "DELETE", "bullet_id": one.uid, "expected_content": one.content} for one in own]
        ace_update_playbook(caller, context_id=name, delta_operations=deltas)
    return bullets


@admin.register(Playbook)
class PlaybookAdmin(ScopedAdmin):
    list_display = fields = ("project", "version", "total_operations")


@admin.register(Revision)
class RevisionAdmin(ScopedAdmin):
    list_display = ["playbook", "number", "author", "note", "undone"]
    list_filter = [ProjectFilter]


@admin.register(Trajectory)
class TrajectoryAdmin(ScopedAdmin):
    list_display = ["uid", "playbook", "outcome"]
    list_filter = [ProjectFilter]
