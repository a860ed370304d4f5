"""What a stretch of a transcript holds, in the same words for every agent. Only what may leave the machine gets in."""

import os
import re
from collections.abc import Iterable
from datetime import datetime

from wakeiq_client import limits
from wakeiq_client.masking import mask
from wakeiq_client.private import without_private
from wakeiq_client.transcripts.filler import is_filler

PERSON, AGENT = "person", "agent"
_TURN_CHARS = 50_000
_MOST_FILES = 500
_COMMIT_LINE = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
# An agent may move into a worktree that it makes inside the repository. The files there are the repository's own.
_WORKTREE = re.compile(r"\A(?:\.\w+/|\.)worktrees/[^/]+/")


class Stretch:
    """A reader fills it, row by row."""

    def __init__(self, client: str, failing_tests: list[str] | None = None) -> None:
        self.client = client
        self.session = ""
        self.folder = ""  # where it began
        self.remote_url = ""
        self.branch = ""
        self.is_headless = False  # no person typed its prompts
        self.turns: list[dict] = []
        self.files_read: dict[str, None] = {}
        self.files_changed: dict[str, None] = {}
        self.commits: list[dict] = []
        self.failing_tests = failing_tests or []
        self.has_test_news = False
        # The rows that were not taken, each as its place and why.
        self.problems: list[tuple[str, str]] = []

    def said(self, role: str, text: str, at: str, key: str = "") -> None:
        """`key` is the same wherever the agent repeats this turn, as in a fork. One with none is known by its text."""
        text = cleaned(text)
        if text and (role == PERSON or not is_filler(text)):
            self.turns.append({"role": role, "text": text, "at": _checked(at), "key": str(key)[: limits.NAME_CHARS]})

    def touched(self, path: str, *, changed: bool) -> None:
        (self.files_changed if changed else self.files_read)[os.path.join(self.folder, path)] = None

    def ran(self, command: str, output: str, exit_status: int | None) -> None:
        from wakeiq_client import suite_runs

        failing = suite_runs.still_failing(self.failing_tests, command, output, exit_status)
        self.has_test_news |= failing != self.failing_tests
        self.failing_tests = failing
        if "git" in command and "commit" in command:
            for commit, subject in _COMMIT_LINE.findall(output):
                self.commits.append({"hash": commit, "subject": cleaned(subject)[:200]})

    @property
    def has_news(self) -> bool:
        return bool(self.turns or self.files_read or self.files_changed or self.commits or self.has_test_news)

    def arguments(self, root: str) -> dict:
        """For /sessions/capture, beside the project. Files are named from the repository's `root`."""
        failing_tests = [cleaned(name)[:200] for name in self.failing_tests[:100]]
        return {
            "session": self.session,
            "client": self.client,
            "branch": self.branch,
            "is_headless": self.is_headless,
            "turns": self.turns,
            "files_read": _inside(root, self.files_read),
            "files_changed": _inside(root, self.files_changed),
            "commits": self.commits[-_MOST_FILES:],
            # A subagent that ran no tests must not clear those of its session.
            "failing_tests": failing_tests if self.has_test_news else None,
        }


def answered(pairs: Iterable[tuple[str, str]]) -> str:
    """What the person chose when the agent asked. An answer says little without its question."""
    return "\n".join(f"{question} → {answer}" for question, answer in pairs if answer)


def cleaned(text: str) -> str:
    """Masked before it is cut, since half a credential is not recognised."""
    text = without_private(text)[: 2 * _TURN_CHARS].encode(errors="replace").decode()  # half an emoji, where it was cut
    return mask(text)[0][:_TURN_CHARS].strip()


def _checked(time: str) -> str:
    try:
        datetime.fromisoformat(time)
    except ValueError:
        raise ValueError("its time cannot be read") from None
    return time


def _inside(root: str, paths: dict[str, None]) -> list[str]:
    prefix = root.replace("\\", "/").rstrip("/") + "/"
    spelled = (os.path.normpath(path).replace("\\", "/") for path in paths)
    inside = [path.removeprefix(prefix) for path in spelled if path.startswith(prefix)]
    return [_WORKTREE.sub("", path)[:1000] for path in inside][-_MOST_FILES:]
