"""Reading JSON Lines from where the last read ended. A bad row loses only itself."""

import json
import re
import zlib
from contextlib import suppress
from datetime import datetime
from typing import BinaryIO, Self

from wakeiq_client import limits
from wakeiq_client.consent import Consent
from wakeiq_client.transcripts.exchanges import Exchanges
from wakeiq_client.transcripts.stretch import AGENT, PERSON, Stretch, cleaned

_LONGEST_ROW = 16 * 2**20
_LONGEST_PATH = 1000
_MOST_OPEN_CALLS = 50
_COMMAND_CHARS = 8000
_BYTES_COMPARED = 4096
_DAMAGE = re.compile(r"[\0\ud800-\udfff]")
# What a transcript may say only once, at its start.
_NAMES = ("client", "session", "folder", "current_folder", "remote_url", "branch")
_LASTING = (*_NAMES, "is_headless")
SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|\Z)")  # but no path


class UnknownType(ValueError):
    def __init__(self, kind: object) -> None:
        super().__init__(f"its type `{str(kind)[:40]}` is not one that WakeIQ knows")


class Reader:
    """Each format's subclass has `recognises` and `take`."""

    client: str

    def __init__(self, state: dict | None = None, consent: Consent | None = None, since: float = 0) -> None:
        """`state` is what `state()` gave after the last read. Rows from before `since`, in Unix time, are not kept."""
        state = state or {}
        self._consent = consent
        self._since = since
        self.offset: int = state.get("offset", 0)
        self.line: int = state.get("line", 0)
        self._checksum: int | None = state.get("checksum")
        self.has_open_row = False  # the last row is cut short, or still being written
        # Shell commands whose output has not come yet, by the id of their call.
        self.open_calls: dict[str, str] = state.get("open_calls", {})
        # Likewise for questions to the person: each call's, by the names that their answers will have.
        self.open_questions: dict[str, dict[str, str]] = state.get("open_questions", {})
        self.exchanges = Exchanges(state.get("exchanges", []))
        self.next_prompt_follows: str = state.get("next_prompt_follows", "")
        self.is_subagent: bool = state.get("is_subagent", False)
        self.notes: dict = state.get("notes", {})  # whatever else a format must carry to the next read; never text
        self.stretch = Stretch(self.client, consent, state.get("failing_tests"))
        self.stretch.attempts.go_on_from(state.get("attempts", {}))
        for name in state.keys() & _LASTING:
            setattr(self.stretch, name, state[name])
        self.stretch.current_folder = self.stretch.current_folder or self.stretch.folder
        if consent:
            self.stretch.refused_by = consent.refused_by(self.stretch.session)
        self._report: dict | None = None

    def state(self) -> dict:
        """It is written to disk, so it has no credential, and nothing from a session that is not recorded."""
        calls, questions = list(self.open_calls.items()), list(self.open_questions.items())
        if not self.stretch.is_recording:
            calls, questions = [], []
        return {
            "offset": self.offset,
            "line": self.line,
            "checksum": self._checksum,
            "open_calls": {call: cleaned(line, _COMMAND_CHARS) for call, line in calls[-_MOST_OPEN_CALLS:]},
            "open_questions": dict(questions[-_MOST_OPEN_CALLS:]),
            "exchanges": self.exchanges.state(),
            "next_prompt_follows": self.next_prompt_follows,
            "is_subagent": self.is_subagent,
            "notes": self.notes,
            "failing_tests": self.stretch.failing_tests,
            "attempts": self.stretch.attempts.state() if self.stretch.is_recording else {},
        } | {name: getattr(self.stretch, name) for name in _LASTING}

    def going_on(self) -> Self:
        """The reader of the next stretch."""
        return type(self)(self.state(), self._consent, self._since)

    # What a format's reader implements, and calls

    @classmethod
    def recognises(cls, row: dict) -> bool:
        """Whether one of a file's first rows shows that it has this format."""
        raise NotImplementedError

    def take(self, row: dict) -> None:
        """Add what the row says to `self.stretch`. Raise UnknownType for a row of an unknown type."""
        raise NotImplementedError

    def prompt(self, text: str, at: str, key: str = "", *, follows: str = "", is_pasted: bool = False) -> dict | None:
        follows = follows or self.next_prompt_follows
        return self._noted(self.stretch.said(PERSON, text, at, key, follows=follows, is_pasted=is_pasted))

    def answer(self, text: str, at: str, key: str = "") -> dict | None:
        return self._noted(self.stretch.said(AGENT, text, at, key))

    def _noted(self, turn: dict | None) -> dict | None:
        if turn:
            self.exchanges.add(turn["key"])
            self.next_prompt_follows = ""
        return turn

    def report(self, text: str, at: str, key: str = "") -> None:
        """Of what a subagent says, only the last thing is kept, and only if no work follows it."""
        self.withdraw_report()
        self._report = self.answer(text, at, key)

    def withdraw_report(self) -> None:
        self.stretch.withdraw(self._report)
        self._report = None

    def open_call(self, call: str, command: str, folder: str = "") -> None:
        self.stretch.starts(command, folder)
        self.open_calls[call] = command

    # The file

    def was_rewritten(self, path: str) -> bool:
        """Whether the bytes that were read last are no longer in their place."""
        with open(path, "rb") as file:
            if self._checksum is None:
                return file.seek(0, 2) < self.offset
            return self._checksum != self._checksum_of(file)

    def state_for_a_new_start(self) -> dict:
        """What is worth knowing when a rewritten file is read again."""
        return {}

    def read(self, path: str, most_bytes: float = float("inf")) -> bool:
        """Returns whether the end was reached. A last row that is still being written is left for the next read."""
        end, has_ended = self.offset + most_bytes, False
        with open(path, "rb") as file:
            file.seek(self.offset)
            while self.offset < end:
                raw = file.readline(_LONGEST_ROW)
                self._take_line(raw)
                if has_ended := not raw or self.has_open_row:
                    break
                self.offset += len(raw)
                self.line += raw.endswith(b"\n")
            self._checksum = self._checksum_of(file)
        return has_ended

    def _checksum_of(self, file: BinaryIO) -> int:
        start = file.seek(max(0, self.offset - _BYTES_COMPARED))
        return zlib.crc32(file.read(self.offset - start))

    def _take_line(self, raw: bytes) -> None:
        if not raw.strip():
            return
        place = f"line {self.line + 1}"
        try:
            row = json.loads(raw.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            self.has_open_row = not raw.endswith(b"\n") and len(raw) < _LONGEST_ROW
            if not self.has_open_row:
                self.stretch.problems.append((place, "it is not whole JSON"))
        else:
            self.take_or_report(row, place)

    def take_or_report(self, row: dict, place: str) -> None:
        try:
            self._take_if_sound(row)
        except ValueError as error:
            self.stretch.problems.append((place, str(error)))
        except (LookupError, TypeError, AttributeError):
            self.stretch.problems.append((place, "its shape is not one that WakeIQ knows"))

    def _take_if_sound(self, row: dict) -> None:
        """One wrong name would have the server refuse all that is sent with it."""
        stretch = self.stretch
        stretch.time = str(row.get("timestamp") or stretch.time)
        if self._since:
            with suppress(KeyError, ValueError):  # a row without a time goes with the one before it
                stretch.is_before_consent = datetime.fromisoformat(row["timestamp"]).timestamp() < self._since
        names = {name: getattr(stretch, name) for name in _NAMES}
        try:
            self.take(row)
        finally:
            changed = (name for name in _NAMES if getattr(stretch, name) != names[name])
            damaged = [name for name in changed if not _is_sound(name, getattr(stretch, name))]
            for name in damaged:
                setattr(stretch, name, names[name])
        if damaged:
            raise ValueError(f"its {damaged[0].replace('_', ' ')} is damaged")


def _is_sound(name: str, value: object) -> bool:
    most = limits.NAME_CHARS if name == "session" else _LONGEST_PATH
    return isinstance(value, str) and len(value) <= most and not _DAMAGE.search(value)
