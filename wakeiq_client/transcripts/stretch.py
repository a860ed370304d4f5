"""What a stretch of a transcript holds, in the same words for every agent. Only what may leave the machine gets in."""

import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from wakeiq_client import commands, limits, written
from wakeiq_client.consent import Consent
from wakeiq_client.failures.attempts import Attempts
from wakeiq_client.masking import mask
from wakeiq_client.private import without_private
from wakeiq_client.transcripts import paths

# Who spoke. A script's prompt is one that no person typed.
PERSON = "person"
AGENT = "agent"
SCRIPT = "script"
# What the person had just done.
REJECTION = "rejection"
INTERRUPTION = "interruption"

_TURN_CHARS = 200_000  # fits the server's limit in any script
_MOST_FILES = 500
_MOST_TURNS_SENT = 500
_MOST_CALLS_SENT = 5000
_COMMIT_LINE = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)


class Stretch:
    """A reader fills it, row by row. Without `consent`, nothing is held back."""

    def __init__(self, client: str, consent: Consent | None, failing_tests: list[str] | None = None) -> None:
        self.client = client
        self.session = ""
        self.folder = ""  # where it began
        self.current_folder = ""
        self.remote_url = ""
        self.branch = ""
        self.is_headless: bool | None = None  # whether no person typed its prompts; None if its rows do not say
        self.seems_headless = False  # what a hook saw, which counts where the rows do not say
        self.turns: list[dict] = []
        self.rewound: list[str] = []  # the keys of turns that were taken back, here or in an earlier stretch
        self.files_read: dict[str, None] = {}
        self.files_changed: dict[str, None] = {}
        self.edits: list[dict] = []
        self.commits: list[dict] = []
        self.test_runs: list[dict] = []
        self.failing_tests = failing_tests or []
        self.has_test_news = False
        self.attempts = Attempts(since=consent.errors_since if consent else None)
        self.time = ""  # of the row at hand
        # The rows that were not taken, each as its place and why.
        self.problems: list[tuple[str, str]] = []
        self._consent = consent
        self.refused_by = ""  # the root of a repository that does not allow capture, once the session has been there
        self.is_before_consent = False  # of the row at hand

    # Where it is

    def began_in(self, folder: str) -> None:
        """Only the first call counts. Set the session, remote and branch before it."""
        if folder and not self.folder:
            self.folder = self.current_folder = paths.on_this_machine(folder)
            if self._consent:
                self._consent.begin(self.session, self.folder, self.remote_url, self.branch)
            self._entered(self.folder)
            if self.refused_by:
                self.turns.clear()

    def moved_to(self, folder: str) -> None:
        self.began_in(folder)
        if folder:
            self.current_folder = paths.on_this_machine(folder, self.current_folder)
            self._entered(self.current_folder)

    def starts(self, command: str, folder: str = "") -> None:
        """A command goes wherever it is run, and wherever it changes to or prints a file from."""
        folder = paths.on_this_machine(folder, self.current_folder)
        for place in [folder, *commands.places(command, folder)]:
            self._entered(place)

    def _entered(self, path: str) -> None:
        if self._consent:
            self._consent.enter(self.session, path)
            self.refused_by = self.refused_by or self._consent.refused_by(self.session)
            if self.refused_by:  # a fork goes on under another name, with all that its origin saw
                self._consent.refuse(self.session, self.refused_by)

    @property
    def is_recording(self) -> bool:
        return not (self.refused_by or self.is_before_consent)

    # What happens

    def said(self, role: str, text: str, at: str, key: str = "", **marks: object) -> dict | None:
        """`key` is the same wherever the agent repeats this turn, as in a fork. One with none is known by its text."""
        if not (self.is_recording and (text := cleaned(text))):
            return None
        if role == AGENT:
            self.attempts.agent_spoke(_checked(at))
        if role == PERSON and self._has_no_person():
            role = SCRIPT
        turn = {"role": role, "text": text, "at": _checked(at), "key": str(key)[: limits.NAME_CHARS]}
        self.turns.append(turn | {name: value for name, value in marks.items() if value})
        return self.turns[-1]

    def withdraw(self, turn: dict | None) -> None:
        """For a turn that a later row shows to be none."""
        if turn:
            self.turns = [other for other in self.turns if other is not turn]

    def touched(self, path: str, *, changed: bool, call: dict | str = "") -> None:
        """`call` is the arguments of the tool that changed it."""
        lines = written.by_call(call, path) if changed else []
        path = paths.on_this_machine(path, self.current_folder)
        self._entered(os.path.dirname(path))
        if self.is_recording:
            (self.files_changed if changed else self.files_read)[path] = None
            if changed:
                self.attempts.edited(path, self.folder)
                self._note_timed(self.edits, {"path": path, "lines": lines})

    def was_refused(self, command: str, message: str) -> None:
        """By a hook or a permission, so that it never ran."""
        if self.is_recording:
            self.attempts.ran(command, message, 1, self.time, self.folder)

    def was_rejected(self, command: str) -> None:
        """By the person."""
        if self.is_recording:
            self.attempts.was_rejected(command)

    def ran(self, command: str, output: str, exit_status: int | None) -> None:
        if not self.is_recording:
            return
        from wakeiq_client import suite_runs

        self.attempts.ran(command, output, exit_status, self.time, self.folder)
        if commands.reportable(command) and (run := suite_runs.read(command, output, exit_status)):
            failing = suite_runs.still_failing(self.failing_tests, command, run)
            self.has_test_news |= failing != self.failing_tests
            self.failing_tests = failing
            self._note_timed(self.test_runs, suite_runs.figures(command, run))
        if "git" in command and "commit" in command:
            for commit, subject in _COMMIT_LINE.findall(output):
                at = self.time and _checked(self.time)
                self.commits.append({"hash": commit, "subject": cleaned(subject)[:200], "at": at})

    def _note_timed(self, found: list[dict], facts: dict) -> None:
        if self.time:  # the oldest formats give none
            found.append(facts | {"at": _checked(self.time)})

    def _has_no_person(self) -> bool:
        return self.seems_headless if self.is_headless is None else self.is_headless

    # What is sent

    @property
    def has_news(self) -> bool:
        work = self.files_read or self.files_changed or self.commits or self.has_test_news or self.test_runs
        return bool(self.turns or self.rewound or work or self.attempts.has_news)

    def arguments(self, root: str) -> dict:
        """For /sessions/capture, beside the project. Files are named from the repository's `root`."""
        failing_tests = [cleaned(name)[:200] for name in self.failing_tests[:100]]
        edits = [edit | {"path": path} for edit in self.edits for path in paths.inside(root, [edit["path"]])]
        return {
            "session": self.session,
            "client": self.client,
            "branch": self.branch,
            "is_headless": self._has_no_person(),
            "turns": self.turns,
            "rewound": self.rewound[-_MOST_TURNS_SENT:],
            "files_read": paths.inside(root, list(self.files_read))[-_MOST_FILES:],
            "files_changed": paths.inside(root, list(self.files_changed))[-_MOST_FILES:],
            "edits": edits[-_MOST_CALLS_SENT:],
            "commits": self.commits[-_MOST_FILES:],
            "test_runs": self.test_runs[-_MOST_CALLS_SENT:],
            # A subagent that ran no tests must not clear those of its session.
            "failing_tests": failing_tests if self.has_test_news else None,
        } | self.attempts.arguments()

    def requests(self, root: str) -> Iterator[dict]:
        """The same, in parts that the server takes."""
        if self.has_news:
            arguments = self.arguments(root)
            for first in range(0, len(self.turns) or 1, _MOST_TURNS_SENT):
                yield arguments | {"turns": self.turns[first : first + _MOST_TURNS_SENT]}


def answered(pairs: Iterable[tuple[str, str]]) -> str:
    """What the person chose when the agent asked. An answer says little without its question."""
    return "\n".join(f"{question} → {answer}" for question, answer in pairs if answer)


def cleaned(text: str, most_chars: int = _TURN_CHARS) -> str:
    """Of a text that is too long, the middle goes: a question or a conclusion stands at one of its ends."""
    text = without_private(text).encode(errors="replace").decode()  # an agent may have cut an emoji in half
    # Masked with a margin before the last cut, since half a credential is not recognised.
    return _without_middle(mask(_without_middle(text, 4 * most_chars))[0], most_chars).strip()


def _without_middle(text: str, most_chars: int) -> str:
    gap = "\n[…]\n"
    half = (most_chars - len(gap)) // 2
    return text if len(text) <= most_chars else text[:half] + gap + text[-half:]


def _checked(time: str) -> str:
    try:
        datetime.fromisoformat(time)
    except ValueError:
        raise ValueError("its time cannot be read") from None
    return time
