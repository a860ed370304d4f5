"""Read-only: the timeline is changed on /world-model, where its summaries are kept in step."""

from django.contrib import admin

from timeline.models import Alert, Entity
from wakeiq.admin import ProjectFilter, ScopedAdmin


@admin.register(Entity)
class EntityAdmin(ScopedAdmin):
    list_display = fields = ("name", "project", "type", "value", "unit", "muted")
    list_filter = [ProjectFilter, "type", "muted"]
    search_fields = ["name"]


@admin.register(Alert)
class AlertAdmin(ScopedAdmin):
    list_display = fields = ("text", "entity", "reason", "delivery", "seen")
    list_filter = [ProjectFilter, "delivery"]
