"""How often `wakeiq why` leads from a line to the right session, on a repository with its Claude Code transcripts.

The truth is read from the transcripts, by time and message: a commit is a session's if that session ran `git commit`
as it was authored, or if it is a squash that lists the subject of such a command.
"""

import argparse
import json
import os
import random
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import embedded

_TELLING_CHARS = 25


def _git(clone: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", clone, *arguments], text=True, errors="replace")


def _commit_commands(transcripts: Path) -> Iterator[tuple[str, float, float, str]]:
    """Each as its session, when it began and ended, and its text with its output."""
    for file in transcripts.rglob("*.jsonl"):
        running = {}
        for row in map(json.loads, file.read_text(encoding="utf-8").split("\n")[:-1]):
            content = row.get("message", {}).get("content")
            for block in content if isinstance(content, list) else ():
                at = datetime.fromisoformat(row["timestamp"]).timestamp()
                if "git commit" in (command := str(block.get("input", {}).get("command", ""))):
                    running[block["id"]] = at, command
                elif call := running.get(block.get("tool_use_id")):
                    yield row["sessionId"], call[0], at, f"{call[1]} {block.get('content')}"


def sessions_by_commit(clone: Path, transcripts: Path) -> dict[str, set[str]]:
    commands, found = list(_commit_commands(transcripts)), defaultdict(set)
    for entry in _git(clone, "log", "--no-merges", "--format=%x01%H %at %B").split("\x01")[1:]:
        commit, at, message = entry.split(" ", 2)
        listed = [line[2:] for line in message.splitlines() if line.startswith("* ") and len(line) > _TELLING_CHARS]
        for session, began, ended, text in commands:
            is_its_own = began - 1 <= int(at) <= ended and message.partition("\n")[0][:30] in text
            if is_its_own or (ended < int(at) and any(subject in text for subject in listed)):
                found[commit].add(session)
    return found


def blamed_lines(clone: Path) -> Iterator[tuple[str, int, str]]:
    """Each line that is not empty, as its file, its number and its commit."""
    for path in _git(clone, "grep", "-Il", "").splitlines():
        for number, row in enumerate(_git(clone, "blame", "-l", "-s", "--root", "--", path).split("\n")[:-1], 1):
            if row.partition(")")[2].strip():
                yield path, number, row[:40]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--ran-in", required=True, help="the repository's folder, as the transcripts name it")
    parser.add_argument("--lines", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    os.environ["WAKEIQ_EMBEDDING_MODEL"] = "none"
    caller, clone = embedded.start(), options.clone.resolve()
    from brain.models import Session
    from brain.transfer import imports
    from brain.transfer.items import Options, Report
    from brain.why.operations import explain_code
    from wakeiq.jobs import background
    from wakeiq_client import blame

    background.stop()
    with TemporaryDirectory() as moved:
        for file in options.transcripts.rglob("*.jsonl"):
            text = file.read_text(encoding="utf-8").replace(options.ran_in, str(clone))
            Path(moved, file.name).write_text(text, encoding="utf-8")
        imports.run(caller, Path(moved), Options(caller.zone, project="why"), Report(on_skip=lambda why: None))
    labels, truth = dict(Session.objects.values_list("uid", "label")), sessions_by_commit(clone, options.transcripts)
    lines = [line for line in blamed_lines(clone) if line[2] in truth]
    outcomes = Counter[str]()
    for path, number, commit in random.Random(options.seed).sample(lines, options.lines):
        (trail,) = explain_code(caller, project="why", changes=[blame.of_line(str(clone / path), number)]).trails
        named = [labels[account.session_id] in truth[commit] for account in trail.sessions]
        outcomes["none" if not named else "right" if named[0] else "right second" if any(named) else "wrong"] += 1
    print(f"{len(truth)} commits with {len(lines):,} lines are the sessions'. Of {options.lines}: {dict(outcomes)}")


if __name__ == "__main__":
    main()
