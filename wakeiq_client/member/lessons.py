"""`wakeiq lessons`."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Iterable

from wakeiq_client.member.acting import Actor, Definition, as_asked
from wakeiq_client.repository import Repository
from wakeiq_client.wording import counted, one_line

_VERBS = {
    "keep": "make it a bullet of the playbook, which colleagues read too",
    "reword": "tell it in your own words",
    "dismiss": "stop telling it",
    "undo": "take back keeping or dismissing it, and else a rewording",
}


def _add_actions(parser: ArgumentParser) -> Iterable[ArgumentParser]:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="those in the briefing first").add_argument("--kind", choices=["pitfall", "fix"])
    return with_verbs(actions)


def with_verbs(actions: _SubParsersAction) -> Iterable[ArgumentParser]:
    """What `lessons` and `rules` both have, beside their `list`."""
    actions.choices["list"].add_argument("--limit", type=int, default=20)
    actions.choices["list"].add_argument("--offset", type=int, default=0)
    for verb, meaning in _VERBS.items():
        actions.add_parser(verb, help=meaning).add_argument("lesson_id", metavar="id")
    actions.choices["reword"].add_argument("text")
    actions.choices["keep"].add_argument("--text", help="your own wording")
    for action in actions.choices.values():
        action.add_argument("--project", help="default: this repository's")
        action.add_argument("--json", action="store_true", help="print the whole result as JSON")
    return actions.choices.values()


def _run(act: Actor, options: Namespace) -> list[str]:
    project = project_of(act, options)
    if options.action != "list":
        return settle(act, options, project, "lessons")
    result = act("GET /lessons", project=project, kind=options.kind, limit=options.limit, offset=options.offset)
    lines = [line for lesson in result["lessons"] for line in _described(lesson)]
    lines.append(f"{len(result['lessons']):,} of {counted(result['total'], 'lesson')} in `{result['project']}`.")
    return as_asked(options, result, lines)


def project_of(act: Actor, options: Namespace) -> str:
    return options.project or act("POST /projects/resolve", **Repository(".").identity())["project"]


def settle(act: Actor, options: Namespace, project: str, command: str) -> list[str]:
    asked = {"lesson_id": options.lesson_id, "verb": options.action, "text": getattr(options, "text", None)}
    result = act("POST /lessons/{lesson_id}", project=project, **asked)
    undoing = "" if options.action == "undo" else f" To take that back: wakeiq {command} undo {result['id']}"
    return as_asked(options, result, [result["outcome"] + undoing])


def _described(lesson: dict) -> list[str]:
    return [f"{lesson['id']}  {', '.join(facts_of(lesson, 'met'))}", f"  {one_line(lesson['text'])}", ""]


def facts_of(lesson: dict, met: str) -> list[str]:
    facts, votes = [lesson["state_in_words"], *(["kept"] if lesson["verdict"] == "kept" else [])], lesson["votes"]
    if votes["told"]:
        facts.append(f"told to {counted(votes['told'], 'session')}")
    if votes["met_again"]:
        facts.append(f"{met} again in {votes['met_again']:,}")
    return facts


COMMAND = Definition(
    "List the pitfalls and fixes that sessions have taught, and keep, reword or dismiss one.", _add_actions, _run
)
