from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from wakeiq.management import base
from wakeiq.upkeep import backups, installation, restore


class Command(base.Command):
    help = """Check a backup, then put it in the database's place. What was there is kept. Stop the server first.
    Over the installation that made it, members and tokens stay as they are now, and what was erased stays erased."""
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("backup", type=Path, help="its path, or its name in the folder of backups")
        parser.add_argument("--with-erased", action="store_true", help="also bring back what was erased since")

    def handle(self, backup: Path, with_erased: bool, **options: Any) -> None:
        if not backup.exists() and (backups.FOLDER / backup).exists():
            backup = backups.FOLDER / backup
        with installation.only_server(), base.progress("Restoring"):
            outcome = restore.run(backup, with_erased=with_erased)
        self.stdout.write(f"Restored {backup.name}.")
        if not outcome.carried:
            self.stdout.write("Nothing here is of the backup's installation, so its members and tokens came with it.")
        elif outcome.was_unreadable:
            self.stdout.write(
                "The old database could not be read. Members and tokens are as they were within its last minute, "
                "but what was erased since the backup is back."
            )
        else:
            self.stdout.write("Members and tokens stay as they were before the restore.")
            if erased := outcome.carried.erased_again:
                self.stdout.write(f"Left out as erased since: {', '.join(erased)}. --with-erased brings them back.")
        if outcome.kept:
            self.stdout.write(f"What was there before is in {outcome.kept}")
