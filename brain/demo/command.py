from typing import Any

from django.core.management.base import CommandParser

from brain import demo
from brain.erasures import erase_sample
from wakeiq import projects
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.index import embedding
from wakeiq.management import base


class Command(base.Command):
    help = "Fill a separate sample project with a story that shows on every page. Running it again starts it afresh."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--remove", action="store_true", help="delete the sample project")
        base.add_user_option(parser)

    def handle(self, remove: bool, user: str | None, **options: Any) -> None:
        caller = base.caller_named(user)
        if (sample := projects.lookup(caller, demo.PROJECT)) and sample.name == demo.PROJECT:
            erase_sample(caller, demo.PROJECT)
        elif sample:
            raise Refused(f"The sample project was renamed to, or merged into, `{sample.name}`, which is left alone.")
        if remove:
            return self.stdout.write("The sample project is gone.")
        embedding.load()
        config.llm_provider = None  # a sample must not spend anyone's tokens
        demo.fill(caller)
        return self.stdout.write(
            f"Filled `{demo.PROJECT}`. It shows in the dashboard of `wakeiq serve`; `wakeiq login` signs you in."
        )
