"""Ask git about a repository on this machine. Nothing here changes it."""

import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from wakeiq.errors import Refused
from wakeiq.language import times
from wakeiq_client.shared import git_environment

_COMMIT = "\x1e"  # ASCII's record separator
_FIELD = "\x1f"  # and its unit separator
_SETTINGS = ("-c", "core.quotepath=off", "-c", "log.showSignature=false", "-c", "log.follow=false")


def run(repository: Path, *arguments: str) -> bytes:
    done = subprocess.run(_command(repository, *arguments), capture_output=True, env=git_environment(), check=False)
    if done.returncode:
        raise Refused(f"git could not read {repository}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def commit_of(repository: Path, revision: str) -> str:
    """Its full hash. Nothing if there is no such commit."""
    try:
        return run(repository, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    except Refused:
        return ""


def log(repository: Path, placeholders: list[str], *arguments: str) -> Iterator[list[str]]:
    """Oldest first: each commit's fields, and last whatever git prints after them, such as its files."""
    layout = f"--format={_COMMIT}{_FIELD.join(placeholders)}{_FIELD}"
    command = _command(repository, "log", "--reverse", "--no-renames", "--encoding=UTF-8", layout, *arguments)
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace", env=git_environment()
    ) as git:
        assert git.stdout and git.stderr
        lines: list[str] = []
        for line in git.stdout:
            if line.startswith(_COMMIT) and lines:
                yield "".join(lines)[1:].split(_FIELD)
                lines = []
            lines.append(line)
        if lines:
            yield "".join(lines)[1:].split(_FIELD)
        if git.wait():
            raise Refused(f"git could not read {repository}: {git.stderr.read().strip()}")


def first_committed(repository: Path, revision: str, patterns: list[str]) -> dict[str, datetime]:
    """When each file that fits was added."""
    found: dict[str, datetime] = {}
    if commit_of(repository, revision):
        for at, names in log(repository, ["%aI"], "--name-only", "--diff-filter=A", revision, "--", *patterns):
            for name in names.splitlines():
                found.setdefault(name, times.read(at, UTC))
    return found


def line_times(repository: Path, revision: str, name: str) -> dict[str, datetime]:
    """When each line of a file was last changed, by its text. Nothing for a file that was never committed.

    A line that occurs twice, as a code fence does, has the earlier time.
    """
    try:
        blamed = run(repository, "blame", "-w", "--line-porcelain", revision, "--", name).decode(errors="replace")
    except Refused:
        return {}
    found: dict[str, datetime] = {}
    seconds = 0
    for line in blamed.split("\n"):
        if line.startswith("author-time "):
            seconds = int(line.split()[1])
        elif line.startswith("\t"):
            at = datetime.fromtimestamp(seconds, UTC)
            found[line.strip()] = min(at, found.get(line.strip(), at))
    return found


def _command(repository: Path, *arguments: str) -> list[str]:
    return ["git", "-C", str(repository), *_SETTINGS, *arguments]
