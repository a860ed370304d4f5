from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from brain.transfer import exports
from wakeiq.api.replies import counted
from wakeiq.management import base


class Command(base.Command):
    help = "Write a workspace to a file: .jsonl loses nothing, .md has current contexts, and .csv has observations."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--project", default="", help="only this one")
        base.add_user_option(parser)

    def handle(self, path: Path, project: str, user: str | None, **options: Any) -> None:
        caller = base.caller_named(user)
        with base.progress("Exporting") as advance:
            exports.run(caller, path, project, advance)
        if project and (lost := exports.links_left_out(caller, project)):
            self.stderr.write(
                f"Left out {counted(lost, 'link')} with other projects, so a context that was superseded from there "
                "imports as current. Without --project they are kept."
            )
        self.stdout.write(f"Wrote {path}")
