"""`wakeiq rules`."""

import difflib
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from wakeiq_client.member import lessons, rule_file
from wakeiq_client.member.acting import Actor, Definition, Misuse, as_asked
from wakeiq_client.repository import Repository
from wakeiq_client.wording import counted, one_line


def _add_actions(parser: ArgumentParser) -> Iterable[ArgumentParser]:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="the likeliest first")
    writing = actions.add_parser("write", help="put the kept rules in one block of a rule file")
    writing.add_argument("file", type=Path, nargs="?", help="default: the repository's AGENTS.md, else its CLAUDE.md")
    writing.add_argument("--dry-run", action="store_true", help="only show the diff")
    return lessons.with_verbs(actions)


def _run(act: Actor, options: Namespace) -> list[str]:
    project = lessons.project_of(act, options)
    if options.action == "write":
        return _write(act, options, project)
    if options.action != "list":
        return lessons.settle(act, options, project, "rules")
    result = act("GET /rules", project=project, limit=options.limit, offset=options.offset)
    lines = [line for rule in result["rules"] for line in _described(rule)]
    lines.append(f"{len(result['rules']):,} of {counted(result['total'], 'rule')} in `{result['project']}`.")
    return as_asked(options, result, lines)


def _described(rule: dict) -> list[str]:
    facts = [f"said in {counted(rule['sessions'], 'session')}", *lessons.facts_of(rule, "said")]
    return [f"{rule['id']}  {', '.join(facts)}", f"  {one_line(rule['text'])}", ""]


def _write(act: Actor, options: Namespace, project: str) -> list[str]:
    root, result = Path(Repository(".").root), act("GET /rules/kept", project=project)
    path, kept = options.file or rule_file.usual_one(root), result["rules"]
    try:
        before = path.read_bytes() if path.exists() else b""
        after = rule_file.with_rules(before, [rule["text"] for rule in kept])
        if after != before and not options.dry_run:
            rule_file.write(path, after)
    except OSError as error:
        raise Misuse(f"Nothing was written to {path}: {error.strerror or error}.") from None
    if kept and not options.dry_run and path.absolute().parent.resolve() == root:
        act("POST /rules/written", project=project, file=path.name, bullet_ids=[rule["bullet_id"] for rule in kept])
    old, new = (content.decode(errors="replace").splitlines() for content in (before, after))
    diff = list(difflib.unified_diff(old, new, str(path), str(path), lineterm=""))
    if after != before:
        outcome = f"{'Would write' if options.dry_run else 'Wrote'} {counted(len(kept), 'rule')} to {path}."
    else:
        outcome = f"{path} is up to date." if kept else "No rule is kept yet. Keep one with `wakeiq rules keep ID`."
    return as_asked(options, result | {"file": str(path), "diff": "\n".join(diff)}, [*diff, outcome])


COMMAND = Definition(
    "List the rules that you keep repeating to your agents, keep or dismiss one, or write them to AGENTS.md.",
    _add_actions,
    _run,
)
