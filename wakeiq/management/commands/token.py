import sys
from typing import Any

from django.core.management.base import CommandParser

from wakeiq.management import base
from wakeiq.team import tokens


class Command(base.Command):
    help = "Create, list or revoke the tokens that agents and programs send."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new token; it cannot be shown again")
        create.add_argument("name")
        create.add_argument("--read-only", action="store_true")
        create.add_argument(
            "--no-destroy", dest="can_destroy", action="store_false", help="it may not erase, merge or delete"
        )
        create.add_argument("--project", help="reach this project and its playbook only")
        create.add_argument("--replace", action="store_true", help="revoke a token of this name first")
        create.add_argument("--keep", action="store_true", help="print the token on stdin instead, if it still works")
        revoke = actions.add_parser("revoke", help="end a token at once")
        revoke.add_argument("name")
        for action in (create, revoke, actions.add_parser("list", help="show names and reach")):
            base.add_user_option(action)

    def handle(self, action: str, user: str | None, **options: Any) -> None:
        caller = base.caller_named(user)
        if action == "create":
            new = tokens.NewToken.parse({name: options[name] for name in tokens.NewToken.model_fields})
            held = sys.stdin.read().strip() if options["keep"] else ""
            works = held and tokens.keep_token(caller, new, held)
            self.stdout.write(held if works else tokens.create_token(caller, new, replace=options["replace"]))
        elif action == "revoke":
            tokens.revoke_token(caller, options["name"])
            self.stdout.write(f"Revoked {options['name']}.")
        else:
            for token in tokens.tokens(caller):
                rights = "read-write" if token.can_write else "read-only"
                created = token.created_at.astimezone(caller.zone)
                columns = [token.name, rights, str(token.project or "all projects"), f"{created:%Y-%m-%d}"]
                if token.can_write and token.can_destroy:
                    columns.append("may destroy")
                self.stdout.write("\t".join(columns))
