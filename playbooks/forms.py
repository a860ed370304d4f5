"""Add, import and edit bullets on a page."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from playbooks import books
from playbooks.models import DEFAULT_SECTION, Bullet, Playbook
from playbooks.operations.changes import ace_update_playbook, import_playbook
from playbooks.schemas import NewBullet
from wakeiq.api.replies import counted
from wakeiq.errors import Conflict
from wakeiq.pages.forms import ActionForm, EditForm, Hidden, Text
from wakeiq.pages.shell import PageRequest
from wakeiq.text.files import decoded

_SKIPS_SHOWN = 10


class IntoPlaybookForm(ActionForm):
    """Outside a playbook's page it asks for the playbook's name, and opens that afterwards."""

    context_id = Text("Name", help_text="A project uses the playbook of its own name.", required=True)

    def __init__(self, request: PageRequest, playbook: Playbook | None = None, **options: Any) -> None:
        super().__init__(request, **options)
        self.playbook = playbook
        if playbook:
            del self.fields["context_id"]

    def save_into(self, name: str) -> str:
        raise NotImplementedError

    def save(self) -> str | HttpResponse:
        if self.playbook:
            return self.save_into(self.playbook.project.name)
        name = self.cleaned_data["context_id"]
        messages.success(self.request, self.save_into(name))
        return redirect("playbook", books.find(self.caller, name).project.name)


class AddForm(IntoPlaybookForm):
    action, schema = "add", NewBullet

    content = Text("Strategy", widget=forms.Textarea, rows=2)
    section = Text("Section", list="sections", placeholder=DEFAULT_SECTION)

    def save_into(self, name: str) -> str:
        bullet = {"content": self.cleaned_data["content"], "section": self.cleaned_data["section"].strip()}
        delta = {"operation": "ADD", "bullet": bullet}
        result = ace_update_playbook(self.caller, context_id=name, delta_operations=[delta])
        if result.applied[0].merged:
            return result.saying("The playbook has that already.")
        return result.saying("Added. It looks like another bullet: see Review." if result.suggestions else "Added.")


class ImportForm(IntoPlaybookForm):
    action = "import"

    file = forms.FileField(label="A playbook as JSON, ACE text or a Markdown list")

    def save_into(self, name: str) -> str:
        result = import_playbook(self.caller, context_id=name, text=decoded(self.cleaned_data["file"].read()))
        counts = {
            "Reworded": result.updated,
            "There already": result.known,
            "Left out, as deleted here": result.deleted_here,
        }
        sentences = [f"Added {counted(result.added, 'bullet')}."]
        sentences += [f"{label}: {count:,}." for label, count in counts.items() if count]
        if result.skipped:
            first = f", the first {_SKIPS_SHOWN} being" if len(result.skipped) > _SKIPS_SHOWN else ":"
            sentences.append(f"Skipped {len(result.skipped):,}{first} {'; '.join(result.skipped[:_SKIPS_SHOWN])}")
        return result.saying(" ".join(sentences))


class BulletForm(EditForm, ActionForm):
    action, schema = "edit", NewBullet

    bullet_id = Hidden()
    content = Text("Strategy", widget=forms.Textarea, rows=3, autofocus=True)
    section = Text("Section", list="sections", placeholder=DEFAULT_SECTION)

    def __init__(self, request: PageRequest, bullet: Bullet) -> None:
        initial = {"bullet_id": bullet.uid, "content": bullet.content, "section": bullet.section}
        super().__init__(request, initial=initial)
        self.bullet = bullet

    def save(self) -> HttpResponse:
        if self.bullet.retired:
            raise Conflict("This bullet was deleted or merged meanwhile. Undo that under Revisions, or add it anew.")
        name, done = self.bullet.playbook.project.name, "Nothing was changed."
        if self.edits:
            delta = {"operation": "UPDATE", "bullet_id": self.bullet.uid, "updates": self.edits}
            # Not one transaction, since the new words go to the embedding model.
            delta["expected_content"] = self.bullet.content
            done = ace_update_playbook(self.caller, context_id=name, delta_operations=[delta]).saying("Saved.")
        messages.success(self.request, done)
        query = self.request.GET.copy()
        query.pop("edit", None)
        return redirect(reverse("playbook", args=[name], query=query))
