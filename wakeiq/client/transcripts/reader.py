"""Reading JSON Lines from where the last read ended. A bad row loses only itself."""

import json

from wakeiq.client.transcripts.stretch import Stretch

_LONGEST_ROW = 16 * 2**20
_MOST_OPEN_CALLS = 50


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
        self.stretch = Stretch(self.client, state.get("failing_tests"))
        self.stretch.session, self.stretch.folder = state.get("session", ""), state.get("folder", "")

    def state(self) -> dict:
        return {
            "offset": self.offset,
            "line": self.line,
            "open_calls": dict(list(self.open_calls.items())[-_MOST_OPEN_CALLS:]),
            "failing_tests": self.stretch.failing_tests,
            "session": self.stretch.session,
            "folder": self.stretch.folder,
        }

    @classmethod
    def recognises(cls, row: dict) -> bool:
        """Whether one of a file's first rows shows that it has this format."""
        raise NotImplementedError

    def take(self, row: dict) -> None:
        """Add what the row says to `self.stretch`. Raise ValueError for a row of an unknown type."""
        raise NotImplementedError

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
                self.take(row)
        except ValueError as error:
            self.stretch.problems.append((place, str(error)))
        except (LookupError, TypeError, AttributeError):
            self.stretch.problems.append((place, "its shape is not one that WakeIQ knows"))
        return True
