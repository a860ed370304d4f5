"""The low and the high from which a move is measured, for a threshold that a person has set."""

from collections import deque
from datetime import datetime

from timeline.queries import Reading


class Swing:
    """Takes readings in order of time, and forgets the oldest. Each costs the same however many it holds."""

    def __init__(self) -> None:
        # Each holds the readings that no later one has outdone, so its first is the extreme.
        self._lows: deque[Reading] = deque()
        self._highs: deque[Reading] = deque()

    def add(self, reading: Reading) -> None:
        while self._lows and self._lows[-1][0] >= reading[0]:
            self._lows.pop()
        while self._highs and self._highs[-1][0] <= reading[0]:
            self._highs.pop()
        self._lows.append(reading)
        self._highs.append(reading)

    def extremes_since(self, start: datetime) -> list[Reading]:
        for readings in (self._lows, self._highs):
            while readings and readings[0][1] < start:
                readings.popleft()
        return [readings[0] for readings in (self._lows, self._highs) if readings]
