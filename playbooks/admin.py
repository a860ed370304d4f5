"""Curation in the admin. Every change is a delta, so it makes the same revisions as the editor."""

from itertools import groupby
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet

from playbooks.models import Bullet, Playbook, Revision, Trajectory
from playbooks.operations.changes import ace_update_playbook
from wakeiq.admin import OperationForm, ProjectFilter, ScopedAdmin
from wakeiq.api.arguments import Arguments
from wakeiq.errors import Refused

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
    fields = [*_EDITABLE, *readonly_fields, "shown"]
    ordering = ["playbook", "id"]
    actions = ["merge", "retire"]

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

    @admin.action(description="Retire", permissions=["write"])
    def retire(self, request: Any, queryset: QuerySet[Bullet]) -> None:
        for name, bullets in groupby(list(queryset.order_by("playbook", "id")), lambda bullet: str(bullet.playbook)):
            deltas = [{"operation": "DELETE", "bullet_id": bullet.uid} for bullet in bullets]
            ace_update_playbook(request.caller, context_id=name, delta_operations=deltas)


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
