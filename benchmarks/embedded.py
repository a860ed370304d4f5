"""WakeIQ inside this process on a throwaway folder, for fitting weights."""

import atexit
import os
import shutil
import tarfile
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import django

if TYPE_CHECKING:
    from wakeiq.accounts.access import Caller
    from wakeiq.index.embedding import Model


def start(kept_folder: Path | None = None) -> "Caller":
    folder = str(kept_folder or tempfile.mkdtemp())
    if not kept_folder:
        atexit.register(shutil.rmtree, folder)
    os.environ.update(WAKEIQ_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="wakeiq.settings", DATABASE_URL="", TZ="UTC")
    django.setup()
    from wakeiq.management.base import caller_named
    from wakeiq.upkeep import installation

    installation.prepare()
    return caller_named(None)


def finish_indexing() -> None:
    """Embed and link all that is stored. Weights that were fitted without vectors would look right, and be useless."""
    from brain import indexing
    from contexts.models import Context

    name = model().name
    indexing.work_through_pending()
    if missing := Context.objects.exclude(embedded_with=name, pending=False).count():
        raise SystemExit(f"{missing} contexts are not embedded and linked, so nothing can be fitted on them.")


def model() -> "Model":
    from wakeiq.index import embedding

    if not (loaded := embedding.load()) or embedding.stand_in_notice():
        raise SystemExit("Nothing can be fitted without the embedding model.")
    return loaded


def import_transcripts(caller: "Caller", archive: Path, project: str) -> None:
    """Not by the `import` command, which stops this process's background work as it ends."""
    from brain.transfer import imports
    from brain.transfer.items import Options, Report

    with tempfile.TemporaryDirectory() as unpacked, tarfile.open(archive) as packed:
        packed.extractall(unpacked, filter="data")
        options = Options(caller.zone, project, by_operator=True)
        imports.run(caller, Path(unpacked, "projects"), options, Report(on_skip=print))
