"""The admin's ground rules: one workspace only, and every change through an operation."""

from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from wakeiq.api.arguments import Arguments
from wakeiq.errors import NotFound, Refused
from wakeiq.models import Project
from wakeiq.pages.forms import EditForm
from wakeiq.pages.wording import for_people
from wakeiq.storage import db

admin.site.site_header = admin.site.site_title = "WakeIQ admin"
admin.site.index_title = "Curation"
admin.site.disable_action("delete_selected")


class ScopedAdmin(admin.ModelAdmin):
    """Read-only, unless a subclass passes its changes to an operation."""

    show_full_result_count = False
    list_per_page = 50

    def get_queryset(self, request: Any) -> QuerySet:
        return super().get_queryset(request).filter(self.model.reach(request.caller))

    def has_module_permission(self, request: Any) -> bool:
        return hasattr(request, "caller")

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return True

    def has_write_permission(self, request: Any) -> bool:
        return request.caller.can_write

    def has_add_permission(self, request: Any) -> bool:
        return False

    def has_change_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    def log_change(self, request: Any, obj: Any, message: Any) -> Any:
        """Versions and revisions are the history. Django's own log would keep text after it was erased."""

    def history_view(self, request: Any, object_id: str, extra_context: Any = None) -> HttpResponse:
        if not (row := self.get_object(request, unquote(object_id))):
            raise NotFound("There is no such row.")
        return self.show_history(request, row)

    def show_history(self, request: Any, row: Any) -> HttpResponse:
        return self.own_page(request, "admin/history.html", f"History of {row}")

    def own_page(self, request: Any, template: str, title: str, **values: Any) -> HttpResponse:
        return render(request, template, self.admin_site.each_context(request) | {"title": title} | values)

    def changeform_view(self, request: Any, *arguments: Any, **named: Any) -> HttpResponse:
        with db.writing() if request.method == "POST" else nullcontext():
            return super().changeform_view(request, *arguments, **named)

    def response_action(self, request: Any, *arguments: Any, **named: Any) -> Any:
        try:
            return super().response_action(request, *arguments, **named)
        except Refused as error:
            self.message_user(request, for_people(error), messages.ERROR)
            return redirect(request.get_full_path())


class ProjectFilter(admin.SimpleListFilter):
    """Django's filter for a related model would list every workspace's projects."""

    title = parameter_name = "project"

    def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
        self.path = model_admin.model.path_to_project()
        return [(name, name) for name in request.caller.projects().values_list("name", flat=True)]

    def queryset(self, request: Any, queryset: QuerySet) -> QuerySet:
        return queryset.filter(**{f"{self.path}name": self.value()}) if self.value() else queryset


@admin.register(Project)
class ProjectAdmin(ScopedAdmin):
    fields = search_fields = ordering = ("name",)


class OperationForm(EditForm, forms.ModelForm):
    """Checks the changed fields with an operation's schema, and saves nothing by itself. List `seen` in `fields`."""

    def operation_arguments(self, changed: dict[str, Any]) -> Arguments:
        raise NotImplementedError

    def clean(self) -> dict[str, Any] | None:
        cleaned = super().clean()
        try:
            self.arguments = self.operation_arguments(self.edits)
        except Refused as error:
            self.refuse(error)
        return cleaned
