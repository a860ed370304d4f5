"""WakeIQ inside this process on a throwaway folder, for fitting weights."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import django

if TYPE_CHECKING:
    from wakeiq.accounts.access import Caller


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
