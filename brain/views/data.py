"""/settings/data: import by upload, export, and backups."""

import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from django.http import FileResponse, HttpResponse

from brain.transfer import exports, imports
from brain.transfer.items import Options, Report
from wakeiq.api.arguments import Arguments, Name
from wakeiq.errors import Forbidden, Refused
from wakeiq.models import Workspace
from wakeiq.pages.shell import PageRequest, page, posted, submit
from wakeiq.storage import backups

_SKIPS_SHOWN = 200


class Upload(Arguments):
    project: Name = ""
    dry_run: bool = False
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None


class Download(Arguments):
    project: Name = ""
    format: Literal["jsonl", "md", "csv"]


def data_page(request: PageRequest) -> HttpResponse:
    # A backup holds every workspace, so it is the operator's affair once there are several.
    sees_backups = request.caller.can_manage and Workspace.objects.count() == 1

    def draw(**values: Any) -> HttpResponse:
        files = [(path.name, path.stat()) for path in backups.existing()] if sees_backups else []
        listed = [(name, stat.st_size, datetime.fromtimestamp(stat.st_mtime, UTC)) for name, stat in files]
        return page(
            request, "settings/data.html", sees_backups=sees_backups, backups=listed, folder=backups.FOLDER, **values
        )

    def back_up() -> str:
        if not sees_backups:
            raise Forbidden("Backups are made by whoever runs the server, with `wakeiq backup`.")
        return f"Made and verified {backups.make('manual').name}."

    return (
        submit(
            request,
            {"import": lambda: draw(**_import(request)), "export": lambda: _export(request), "back_up": back_up},
        )
        or draw()
    )


def _import(request: PageRequest) -> dict[str, Any]:
    asked, uploads = Upload.parse(posted(request, *Upload.model_fields)), request.FILES.getlist("files")
    if not uploads:
        raise Refused("Choose a file.")
    skips: list[str] = []

    def remark(line: str) -> None:
        skips.extend([line][: _SKIPS_SHOWN - len(skips)])

    options, summaries = Options(request.caller.zone, upload_label="upload", **asked.model_dump()), []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "notes")
        folder.mkdir()
        for upload in uploads:
            with (folder / Path(upload.name or "file").name).open("wb") as file:
                shutil.copyfileobj(upload, file)
        paths = sorted(folder.iterdir())
        # Notes go together, so that their links are found.
        for path in [folder] if len(paths) > 1 and all(path.suffix == ".md" for path in paths) else paths:
            report = Report(on_skip=remark, on_notice=remark)
            imports.run(request.caller, path, options, report)
            summaries.append(report.summary(asked.dry_run))
    return {"summaries": summaries, "skips": skips, "skips_are_cut": len(skips) == _SKIPS_SHOWN}


def _export(request: PageRequest) -> Any:
    asked = Download.parse(posted(request, *Download.model_fields))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, f"wakeiq.{asked.format}")
        exports.run(request.caller, path, asked.project)
        return FileResponse(path.open("rb"), as_attachment=True)
