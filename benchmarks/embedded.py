"""WakeIQ inside this process on a throwaway folder, for fitting weights."""

import atexit
import os
import shutil
import tempfile
from typing import TYPE_CHECKING

import django

if TYPE_CHECKING:
    from wakeiq.accounts.access import Caller


def start() -> "Caller":
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    os.environ.update(WAKEIQ_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="wakeiq.settings", DATABASE_URL="", TZ="UTC")
    django.setup()
    from wakeiq.management.base import caller_named
    from wakeiq.storage import installation

    installation.prepare()
    return caller_named(None)
