from typing import Any

from django.core.management.base import CommandParser

from wakeiq.accounts.access import caller_for_member
from wakeiq.errors import NotFound
from wakeiq.management import base
from wakeiq.models import FormerMember, Member, Role, Workspace
from wakeiq.storage import db
from wakeiq.team import members
from wakeiq.upkeep.installation import FIRST_WORKSPACE


class Command(base.Command):
    help = "Add, list or remove members. Owners can also invite people under Settings."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a member; the first of a new workspace is its owner")
        add.add_argument("name")
        add.add_argument("--workspace", default=FIRST_WORKSPACE)
        add.add_argument("--role", choices=Role.values, default=Role.EDITOR)
        actions.add_parser("remove", help="remove a member, and end their tokens").add_argument("name")
        actions.add_parser("bring-back", help="undo a removal, within 30 days").add_argument("name")
        actions.add_parser("list", help="show every member")

    def handle(self, action: str, **options: Any) -> None:
        if action == "add":
            with db.writing():
                workspace, is_new = Workspace.objects.get_or_create(name=options["workspace"])
                member = members.add(workspace, options["name"], Role.OWNER if is_new else options["role"])
            self.stdout.write(
                f"Added {member.role} of {workspace}. `wakeiq login --user {member.user}` prints their link."
            )
        elif action == "remove":
            # A deactivated member can be removed too. For an unknown name, `member_named` says what is near.
            member = Member.objects.filter(user__username=options["name"]).first() or base.member_named(options["name"])
            owner = member.workspace.members.filter(role=Role.OWNER)[0]
            members.change(caller_for_member(owner), member.user.username, None)
            undo = f"`wakeiq member bring-back {options['name']}`"
            self.stdout.write(
                f"Removed {options['name']}. What they kept private is erased in 30 days, unless you run {undo}."
            )
        elif action == "bring-back":
            if not (former := FormerMember.resting().filter(name=options["name"]).order_by("removed_at").last()):
                raise NotFound(f"No member named `{options['name']}` was removed in the last 30 days.")
            members.bring_back(caller_for_member(former.workspace.members.filter(role=Role.OWNER)[0]), former.id)
            self.stdout.write(f"{former.name} is back. `wakeiq login --user {former.name}` prints their link.")
        else:
            for member in Member.objects.select_related("user", "workspace").order_by("workspace_id", "id"):
                self.stdout.write(f"{member.user}\t{member.role}\t{member.workspace}")
