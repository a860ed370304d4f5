from typing import Any

from django.core.management.base import CommandParser

from brain.sessions.operations import erase_session, get_session, list_sessions, share_sessions
from wakeiq.api.replies import clip, counted, one_line
from wakeiq.management import base
from wakeiq.management.acting import Actor, actor


class Command(base.Command):
    help = "List, show, share or erase the conversations that WakeIQ has kept."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help="the latest first")
        listing.add_argument("--project")
        listing.add_argument("--limit", type=int, default=20)
        actions.add_parser("show", help="print one").add_argument("name", metavar="id")
        actions.add_parser("share", help="let the workspace read yours").add_argument("name", metavar="project")
        actions.add_parser("unshare", help="make them private again").add_argument("name", metavar="project")
        actions.add_parser("erase", help="erase one for good").add_argument("name", metavar="id")
        for action in actions.choices.values():
            base.add_user_option(action)

    def handle(self, action: str, user: str | None, **options: Any) -> None:
        act = actor(user)
        if action == "list":
            self._list(act, options["project"], options["limit"])
        elif action == "show":
            self._show(act, options["name"])
        elif action == "erase":
            erased = act(erase_session, session_id=options["name"]).erased
            self.stdout.write(f"Erased the session, with {counted(erased, 'turn')}.")
        else:
            done = act(share_sessions, project=options["name"], shared=action == "share")
            state = "shared" if done.shared else "private"
            self.stdout.write(f"Your sessions in {done.project} are {state}: {done.sessions} so far, and future ones.")

    def _list(self, act: Actor, project: str | None, limit: int) -> None:
        found = act(list_sessions, project=project, limit=limit)
        for one in found.sessions:
            ended = f"{one.ended_at.astimezone(act.zone):%Y-%m-%d %H:%M %Z}"
            columns = (one.id, ended, one.project, one.branch, one.client, clip(one.title, 80))
            self.stdout.write("\t".join(base.printable(one_line(column)) for column in columns))
        if found.next_cursor:
            self.stderr.write("There are older ones. Raise --limit, or give --project.")

    def _show(self, act: Actor, name: str) -> None:
        offset = 0
        while page := act(get_session, session_id=name, offset=offset).contexts:
            offset += len(page)
            for said in page:
                self.stdout.write(f"{said.source}, {said.timestamp.astimezone(act.zone):%Y-%m-%d %H:%M %Z}:")
                self.stdout.write("".join(f"  {base.printable(line)}\n" for line in said.content.splitlines()) + "\n")
