from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from wakeiq.management import base
from wakeiq.upkeep import backups


class Command(base.Command):
    help = "Make a verified copy of the database, also while the server runs, and print its path."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, help="default: the data folder's, which keeps the last 7")

    def handle(self, folder: Path | None, **options: Any) -> None:
        with base.progress("Backing up"):
            made = backups.make("manual", folder)
        self.stdout.write(str(made))
