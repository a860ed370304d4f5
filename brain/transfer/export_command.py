from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from brain.transfer import exports
from wakeiq.management import base


class Command(base.Command):
    help = "Write a workspace to a file: .jsonl loses nothing, .md has current notes, and .csv has observations."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--project", default="", help="only this one")
        parser.add_argument("--all-members", action="store_true", help="with every member's private sessions")
        base.add_user_option(parser)

    def handle(self, path: Path, project: str, all_members: bool, user: str | None, **options: Any) -> None:
        caller = base.caller_named(user)
        with base.progress("Exporting") as advance:
            exports.run(caller, path, project, advance, all_members=all_members)
        if path.suffix.lower() == ".jsonl":
            for note in exports.left_out(caller, project, all_members=all_members):
                self.stdout.write(note)
        self.stdout.write(f"Wrote {path}")
