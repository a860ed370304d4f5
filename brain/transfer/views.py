"""/settings/data: import by upload, export, and backups."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, HttpResponse

from brain.transfer import exports
from brain.transfer.items import Options
from wakeiq.api.arguments import Arguments, Name
from wakeiq.errors import Forbidden
from wakeiq.models import Workspace
from wakeiq.pages.forms import ActionForm, Checkbox, Text
from wakeiq.pages.shell import PageRequest, page, submit
from wakeiq.pages.wording import for_people
from wakeiq.upkeep import backups

_REMARKS_SHOWN = 200


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _Files(forms.Field):
    widget = _FilesInput
    default_error_messages = {"required": "Choose a file."}


class ImportArguments(Arguments):
    project: Name = ""
    dry_run: bool = False
    with_erased: bool = False
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None


class ImportForm(ActionForm):
    action, schema = "import", ImportArguments

    files = _Files(label="Files")  # type: ignore[assignment]
    project = Text("Into the project", placeholder="as the file says")
    date_order = forms.ChoiceField(
        label="Dates", required=False, choices=[("", "as the file shows"), ("dmy", "day first"), ("mdy", "month first")]
    )
    decimal = forms.ChoiceField(
        label="Decimals", required=False, choices=[("", "as the file shows"), (".", "1.5"), (",", "1,5")]
    )
    replacing = Checkbox("Replace the last upload of the same name")
    with_erased = Checkbox("Bring back what was erased")
    dry_run = Checkbox("Preview only")

    def save(self) -> HttpResponse:
        from brain.transfer import uploads  # most installations never load the readers

        given = dict(self.cleaned_data)
        files: list[UploadedFile] = given.pop("files")
        replacing = given.pop("replacing")
        options = Options(self.caller.zone, **ImportArguments.parse(given).model_dump())
        remarks: list[str] = []

        def remark(line: str) -> None:
            if len(remarks) <= _REMARKS_SHOWN:
                remarks.append(for_people(line))

        outcomes = uploads.run(self.caller, files, options, remark, replacing=replacing)
        outcomes = [replace(outcome, text=for_people(outcome.text)) for outcome in outcomes]
        if not options.dry_run:  # the next file is another, and must not replace or revive anything by oversight
            self.data = {name: value for name, value in self.data.items() if name not in ("replacing", "with_erased")}
        shown = {"remarks": remarks[:_REMARKS_SHOWN], "has_more_remarks": len(remarks) > _REMARKS_SHOWN}
        return _draw(self.request, self, ExportForm(self.request), outcomes=outcomes, **shown)


class ExportArguments(Arguments):
    project: Name = ""
    format: Literal["jsonl", "md", "csv"]


class ExportForm(ActionForm):
    action, schema = "export", ExportArguments

    format = forms.ChoiceField(
        label="What",
        choices=[
            ("jsonl", "Everything, as JSON Lines"),
            ("md", "Notes, as Markdown"),
            ("csv", "Observations, as CSV"),
        ],
    )

    def __init__(self, request: PageRequest) -> None:
        super().__init__(request)
        choices = [("", "all"), *self.caller.projects().values_list("name", "name")]
        self.fields["project"] = forms.ChoiceField(label="Of the project", choices=choices, required=False)

    def save(self) -> Any:
        asked = ExportArguments.parse(self.cleaned_data)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, f"wakeiq.{asked.format}")
            exports.run(self.caller, path, asked.project)
            return FileResponse(path.open("rb"), as_attachment=True)


@dataclass(frozen=True)
class Backup:
    name: str
    size: int
    made_at: datetime


def data_page(request: PageRequest) -> HttpResponse:
    import_form, export_form = ImportForm(request), ExportForm(request)
    response = submit(request, {"back_up": lambda: _back_up(request)}, import_form, export_form)
    return response or _draw(request, import_form, export_form)


def _draw(request: PageRequest, import_form: ImportForm, export_form: ExportForm, **values: Any) -> HttpResponse:
    if _sees_backups(request):
        values |= {"sees_backups": True, "backups": _backups(), "backup_folder": backups.FOLDER}
    return page(request, "settings/data.html", import_form=import_form, export_form=export_form, **values)


def _sees_backups(request: PageRequest) -> bool:
    """A backup holds every workspace, so it is the operator's affair once there are several."""
    return request.caller.can_manage and Workspace.objects.count() == 1


def _backups() -> list[Backup]:
    found = []
    for path in backups.existing():
        with suppress(FileNotFoundError):  # rotated away a moment ago
            status = path.stat()
            found.append(Backup(path.name, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC)))
    return found


def _back_up(request: PageRequest) -> str:
    if not _sees_backups(request):
        raise Forbidden("Backups are made by whoever runs the server, with `wakeiq backup`.")
    return f"Made and verified {backups.make('manual').name}."
