from typing import Any

from brain.lessons.rules import hearing
from brain.sessions.models import Session
from wakeiq.index import embedding
from wakeiq.management import acting, base
from wakeiq_client.shared import elsewhere, rules_command


class Command(acting.Command):
    definition = rules_command.COMMAND

    def handle(self, user: str | None, **options: Any) -> None:
        is_here = user or not elsewhere.server()
        if options["action"] == "list" and is_here and Session.objects.filter(heard_with="").exists():
            with base.progress("Reading sessions"):  # no server may be running, as after a first import
                embedding.load()
                hearing.catch_up()
        super().handle(user, **options)
