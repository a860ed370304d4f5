"""Reading JSON Lines from where the last read ended. A bad row loses only itself."""

import json
import re

from wakeiq_client import limits
from wakeiq_client.transcripts.stretch import AGENT, Stretch, cleaned

_LONGEST_ROW = 16 * 2**20
_LONGEST_PATH, _MOST_OPEN_CALLS = 1000, 50
_DAMAGE = re.compile(r"[\0\ud800-\udfff]")
# What a transcript may say only once, at its start.
_NAMES = ("client", "session", "folder", "remote_url", "branch")
_LASTING = (*_NAMES, "is_headless")


class UnknownType(ValueError):
    def __init__(self, kind: object) -> None:
        super().__init__(f"its type `{str(kind)[:40]}` is not one that WakeIQ knows")


class Reader:
    """Each format's subclass has `recognises` and `take`."""

    client: str

    def __init__(self, state: dict | None = None) -> None:
        """`state` is what `state()` gave after the last read of this transcript."""
        state = state or {}
        self.offset: int = state.get("offset", 0)
        self.line: int = state.get("line", 0)
        # Shell commands whose output has not come yet, by the id of their call.
        self.open_calls: dict[str, str] = state.get("open_calls", {})
        # Likewise for questions to the person: each call's, by the names that their answers will have.
        self.open_questions: dict[str, dict[str, str]] = state.get("open_questions", {})
        self.stretch = Stretch(self.client, state.get("failing_tests"))
        for name in state.keys() & _LASTING:
            setattr(self.stretch, name, state[name])
        self.is_subagent: bool = state.get("is_subagent", False)
        self._report: dict | None = None

    def state(self) -> dict:
        return {
            "offset": self.offset,
            "line": self.line,
            # This is written to disk, and a command may hold a credential.
            "open_calls": {call: cleaned(line) for call, line in list(self.open_calls.items())[-_MOST_OPEN_CALLS:]},
            "open_questions": dict(list(self.open_questions.items())[-_MOST_OPEN_CALLS:]),
            "failing_tests": self.stretch.failing_tests,
            "is_subagent": self.is_subagent,
        } | {name: getattr(self.stretch, name) for name in _LASTING}

    @classmethod
    def recognises(cls, row: dict) -> bool:
        """Whether one of a file's first rows shows that it has this format."""
        raise NotImplementedError

    def take(self, row: dict) -> None:
        """Add what the row says to `self.stretch`. Raise UnknownType for a row of an unknown type."""
        raise NotImplementedError

    def report(self, text: str, at: str, key: str) -> None:
        """Of what a subagent says, only the last thing is kept, and only if no work follows it."""
        self.withdraw_report()
        count = len(self.stretch.turns)
        self.stretch.said(AGENT, text, at, key)
        self._report = self.stretch.turns[-1] if len(self.stretch.turns) > count else None

    def withdraw_report(self) -> None:
        if self._report:
            self.stretch.turns.remove(self._report)
        self._report = None

    def read(self, path: str, most_bytes: float = float("inf")) -> bool:
        """Returns whether the end was reached. A last row that is still being written is left for the next read."""
        end = self.offset + most_bytes
        with open(path, "rb") as file:
            file.seek(self.offset)
            while self.offset < end:
                raw = file.readline(_LONGEST_ROW)
                if not raw or not self._take_line(raw):
                    return True
                self.offset += len(raw)
                self.line += raw.endswith(b"\n")
        return False

    def _take_line(self, raw: bytes) -> bool:
        place = f"line {self.line + 1}"
        try:
            row = json.loads(raw.decode("utf-8-sig", "replace")) if raw.strip() else None
        except (ValueError, RecursionError):
            is_last = not raw.endswith(b"\n") and len(raw) < _LONGEST_ROW
            why = "it is cut short, or still being written" if is_last else "it is not whole JSON"
            self.stretch.problems.append((place, why))
            return not is_last
        try:
            if row is not None:
                self._take_if_sound(row)
        except ValueError as error:
            self.stretch.problems.append((place, str(error)))
        except (LookupError, TypeError, AttributeError):
            self.stretch.problems.append((place, "its shape is not one that WakeIQ knows"))
        return True

    def _take_if_sound(self, row: dict) -> None:
        """One wrong name would have the server refuse all that is sent with it."""
        stretch = self.stretch
        names = {name: getattr(stretch, name) for name in _NAMES}
        try:
            self.take(row)
        finally:
            damaged = [name for name in _NAMES if not _is_sound(name, getattr(stretch, name))]
            for name in damaged:
                setattr(stretch, name, names[name])
        if damaged:
            raise ValueError(f"its {damaged[0].replace('_', ' ')} is damaged")


def _is_sound(name: str, value: object) -> bool:
    most = limits.NAME_CHARS if name == "session" else _LONGEST_PATH
    return isinstance(value, str) and len(value) <= most and not _DAMAGE.search(value)
