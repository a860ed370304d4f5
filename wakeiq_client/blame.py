"""Which commits a file's lines came from, in the form that the tool `explain_code` takes."""

import os
import subprocess
from collections import defaultdict
from datetime import UTC, datetime
from typing import NamedTuple

from wakeiq_client.git_output import git
from wakeiq_client.masking import mask
from wakeiq_client.repository import Repository

_NEIGHBOURS = 12
_LINES_AROUND = 40  # blame is quicker for a part of a file
_COMMITS_OF_A_FILE = 3
_LINE_CHARS = 1000
_MESSAGE_CHARS = 8000


class Blamed(NamedTuple):
    commit: str  # empty if it is not committed
    path: str  # as of that commit
    number: int
    text: str


class NoBlame(OSError):
    pass


def of_line(file: str, number: int) -> dict:
    with open(file, "rb") as opened:
        length = sum(1 for _ in opened)
    if not 1 <= number <= length:
        raise NoBlame(f"{file} has no line {number}. Its last is {length}.")
    lines = _blame(file, f"-L{max(1, number - _LINES_AROUND)},{min(length, number + _LINES_AROUND)}")
    nearest = sorted(lines, key=lambda line: abs(line.number - number))
    return _change(file, [line for line in nearest if line.commit == nearest[0].commit])


def of_file(file: str) -> tuple[list[dict], str]:
    """The commits that have the most of its lines, and a sentence that says how many those are."""
    lines, by_commit = _blame(file), defaultdict(list)
    for line in lines:
        by_commit[line.commit].append(line)
    if not lines:
        raise NoBlame(f"{file} is empty.")
    largest = sorted(by_commit.values(), key=len, reverse=True)[:_COMMITS_OF_A_FILE]
    share = f"{sum(map(len, largest)):,} of the {len(lines):,} lines of {file} come from what follows."
    return [_change(file, own) for own in largest], f"{share} For one line, ask for {file}:LINE."


def _blame(file: str, *options: str) -> list[Blamed]:
    folder, name = os.path.split(os.path.realpath(file))
    if not Repository(folder).is_git:
        raise NoBlame(f"{file} is not in a git repository.")
    try:
        printed = git(folder, "-c", "core.quotePath=false", "blame", "--line-porcelain", *options, "--", name)
    except subprocess.CalledProcessError as error:
        raise NoBlame(f"git cannot blame {file}: {error.stderr.decode(errors='replace').strip()}") from None
    found, entry = [], list[str]()
    for row in printed.decode(errors="replace").split("\n"):
        if row.startswith("\t"):
            commit, _, number, *_ = entry[0].split()
            path = entry[-1].removeprefix("filename ")
            found.append(Blamed(commit if commit.strip("0") else "", path, int(number), row[1:]))
            entry = []
        else:
            entry.append(row)
    return found


def _change(file: str, lines: list[Blamed]) -> dict:
    root, (commit, path, *_) = Repository(os.path.dirname(os.path.realpath(file))).root, lines[0]
    texts = [line.text for line in lines if any(map(str.isalnum, line.text))][: 1 + _NEIGHBOURS]
    change = {"file": path, "lines": [mask(text)[0][:_LINE_CHARS] for text in texts]}
    log = ("--literal-pathspecs", "log", "--no-show-signature")
    times = git(root, *log, "-2", "--format=%at", commit or "HEAD", "--", path).split()
    if commit:
        at, _, message = git(root, *log, "-1", "--format=%at %B", commit, "--").decode(errors="replace").partition(" ")
        change |= {"commit": commit, "timestamp": _time(at), "message": mask(message)[0][:_MESSAGE_CHARS]}
        times = times[1:]
    return change | ({"since": _time(times[0])} if times else {})


def _time(seconds: str | bytes) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).isoformat()
