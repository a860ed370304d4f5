from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from brain.lessons.operations import LessonEntry, list_lessons, settle_lesson
from wakeiq import limits, projects
from wakeiq.api.operations import Result
from wakeiq.api.replies import counted, one_line
from wakeiq.management import base

_VERBS = {
    "keep": "make it a bullet of the playbook, which colleagues read too",
    "reword": "tell it in your own words",
    "dismiss": "stop telling it",
    "undo": "take back keeping or dismissing it, and else a rewording",
}


class Command(base.Command):
    help = "List the pitfalls and fixes that sessions have taught, and keep, reword or dismiss one."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help="those in the briefing first")
        listing.add_argument("--kind", choices=["pitfall", "fix"])
        listing.add_argument("--limit", type=int, default=20, help=f"up to {limits.RESULTS}")
        listing.add_argument("--offset", type=int, default=0)
        for verb, meaning in _VERBS.items():
            actions.add_parser(verb, help=meaning).add_argument("lesson_id", metavar="id")
        actions.choices["reword"].add_argument("text")
        actions.choices["keep"].add_argument("--text", help="your own wording")
        for action in actions.choices.values():
            action.add_argument("--project", help="default: this repository's")
            action.add_argument("--json", action="store_true", help="print the whole result as JSON")
            base.add_user_option(action)

    def handle(self, action: str, user: str | None, project: str | None, **options: Any) -> None:
        caller = base.caller_named(user)
        project = project or projects.for_folder(caller, str(Path.cwd()), remember=False).name
        result: Result
        if action == "list":
            result = list_lessons(
                caller, project=project, **{name: options[name] for name in ("kind", "limit", "offset")}
            )
            lines = [line for lesson in result.lessons for line in _described(lesson)]
            lines.append(f"{len(result.lessons):,} of {counted(result.total, 'lesson')} in `{result.project}`.")
        else:
            asked = {"lesson_id": options["lesson_id"], "text": options.get("text")}
            result = settle_lesson(caller, project=project, verb=action, **asked)
            undoing = "" if action == "undo" else f" To take that back: wakeiq lessons undo {result.id}"
            lines = [result.outcome + undoing]
        printed = "\n".join(map(base.printable, lines + result.notes))
        self.stdout.write(result.model_dump_json() if options["json"] else printed)


def _described(lesson: LessonEntry) -> list[str]:
    facts = [lesson.state_in_words, *(["kept"] if lesson.is_kept else [])]
    if lesson.votes.told:
        facts.append(f"told to {counted(lesson.votes.told, 'session')}")
    if lesson.votes.met_again:
        facts.append(f"met again in {lesson.votes.met_again:,}")
    return [f"{lesson.id}  {', '.join(facts)}", f"  {one_line(lesson.text)}", ""]
