from typing import Any

from django.core.management.base import CommandParser

from wakeiq.accounts import sign_in_links
from wakeiq.config import config
from wakeiq.management import base
from wakeiq_client.shared import local


class Command(base.Command):
    help = "Print a sign-in link for the dashboard. It works once, within an hour."

    def add_arguments(self, parser: CommandParser) -> None:
        base.add_user_option(parser)

    def handle(self, user: str | None, **options: Any) -> None:
        url = config.public_url or local.last_url(str(config.data_dir))
        self.stdout.write(url + sign_in_links.create(base.member_named(user).user))
