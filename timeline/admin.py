"""Read-only: the timeline is changed on /world-model, where its summaries are kept in step."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet

from timeline.models import Alert, Entity
from wakeiq.admin import ProjectFilter, ScopedAdmin


@admin.register(Entity)
class EntityAdmin(ScopedAdmin):
    list_display = fields = ("name", "project", "type", "value", "unit", "muted")
    list_filter = [ProjectFilter, "type", "muted"]
    search_fields = ["name"]

    def get_queryset(self, request: Any) -> QuerySet[Entity]:
        return super().get_queryset(request).filter(merged_into=None)


@admin.register(Alert)
class AlertAdmin(ScopedAdmin):
    list_display = fields = ("text", "entity", "reason", "ended_at", "delivery", "seen")
    list_filter = [ProjectFilter, "delivery"]
