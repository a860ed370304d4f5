from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from wakeiq.management import base
from wakeiq.storage import backups, installation


class Command(base.Command):
    help = "Check a backup, then put it in the database's place. What was there is kept. Stop the server first."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("backup", type=Path)

    def handle(self, backup: Path, **options: Any) -> None:
        with installation.only_server(), base.progress("Restoring"):
            kept = backups.restore(backup)
            installation.prepare()
        self.stdout.write(f"Restored {backup.name}." + (f" What was there before is in {kept}" if kept else ""))
