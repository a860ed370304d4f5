"""The latest exchanges of a conversation, so that a rewind can name the turns that it takes back."""

_MOST_KEYS_KEPT = 300


class Exchanges:
    """Each is a prompt and all that followed it. Its `mark` is what the agent's rewind will point to."""

    def __init__(self, stored: list[dict]) -> None:
        self._all = stored

    def begin(self, mark: str) -> None:
        self._all.append({"mark": mark, "keys": []})

    def add(self, key: str) -> None:
        if self._all and key:
            self._all[-1]["keys"].append(key)

    def keys(self) -> list[str]:
        return [key for exchange in self._all for key in exchange["keys"]]

    def take_back(self, count: int) -> list[str]:
        """Removes the latest ones, and returns their turns' keys."""
        first = max(0, len(self._all) - count)
        taken = Exchanges(self._all[first:])
        del self._all[first:]
        return taken.keys()

    def take_back_from(self, mark: str) -> list[str]:
        marks = [exchange["mark"] for exchange in self._all]
        return self.take_back(len(marks) - marks.index(mark)) if mark in marks else []

    def state(self) -> list[dict]:
        """Only the latest, since a session's start reads the state of every followed transcript."""
        kept, room = [], _MOST_KEYS_KEPT
        for exchange in reversed(self._all):
            if room <= 0:
                break
            kept.append(exchange | {"keys": exchange["keys"][-room:]})
            room -= len(exchange["keys"]) or 1
        return kept[::-1]
