"""Which contexts belong to one session, and which of them answer each other.

Only a dialogue has turns, so notes that were merely saved one after another never lift each other.
"""

import re
from collections import deque

from contexts.models import Origin
from contexts.queries import IndexRow
from wakeiq.index.columns import Columns
from wakeiq.index.corpus import NO_SLOT

SESSION_GAP_SECONDS = 30 * 60
_NOBODY = -1
# A chat that was saved with no labels shows by two names that take turns at the start of its lines, this many times.
_TURNS_TO_TELL = 6
_SPEAKER = re.compile(r"([^\W\d]{2,20}): ")


class Dialogues:
    """Fills the columns `source`, `speaker`, `session`, `before` and `after`, for one slot after another."""

    def __init__(self, slots: Columns, sources: dict[str, int]) -> None:
        self._slots, self._sources = slots, sources
        self._last_in_session: dict[tuple, int] = {}
        self._session_count = 0
        self._speaking: set[int] = set()  # the codes of the sources and names that have had a turn
        # The latest unlabelled slots in which two names take turns.
        self._taking_turns: deque[int] = deque(maxlen=_TURNS_TO_TELL)

    @property
    def nbytes(self) -> int:
        return 200 * (len(self._last_in_session) + len(self._sources))

    @property
    def speakers(self) -> list[str]:
        return [name for name, code in self._sources.items() if code in self._speaking]

    def place(self, slot: int, row: IndexRow) -> None:
        slots = self._slots
        slots.source[slot], slots.speaker[slot] = self._code(row.source), self._speaker(row)
        slots.before[slot] = slots.after[slot] = NO_SLOT
        # A note that was saved during a conversation is no turn of it.
        key = (row.session, row.member_id) if row.origin == Origin.CAPTURED else (row.session,)
        last = self._last_in_session.get(key, NO_SLOT)
        self._last_in_session[key] = slot
        same_source = slots.source[last] == slots.source[slot]
        follows_closely = same_source and abs(slots.at[slot] - slots.at[last]) < SESSION_GAP_SECONDS
        if last == NO_SLOT or not (row.session or follows_closely):
            self._session_count += 1
            slots.session[slot] = self._session_count
        else:
            slots.session[slot] = slots.session[last]
            if not same_source:
                self._join(last, slot)
            elif row.origin == Origin.CAPTURED:  # an agent says several things in answer to one prompt
                slots.before[slot] = slots.before[last]
        if not row.session:
            self._follow_names(slot)

    def session_of(self, label: str, member_id: int) -> int:
        """The number that a member's turns with this label have, or 0."""
        last = self._last_in_session.get((label, member_id))
        return 0 if last is None else int(self._slots.session[last])

    def would_move(self, slot: int, row: IndexRow) -> bool:
        """Whether an edit has changed who speaks."""
        return bool(self._slots.speaker[slot] != self._speaker(row))

    def _follow_names(self, slot: int) -> None:
        slots, run = self._slots, self._taking_turns
        speaker = slots.speaker[slot]
        if speaker == _NOBODY:
            run.clear()
            return
        if run and (slots.session[run[-1]] != slots.session[slot] or slots.speaker[run[-1]] == speaker):
            run.clear()
        elif len(run) > 1 and slots.speaker[run[-2]] != speaker:
            run = self._taking_turns = deque([run[-1]], _TURNS_TO_TELL)
        run.append(slot)
        if len(run) == _TURNS_TO_TELL:
            for place in range(1, len(run)):
                self._join(run[place - 1], run[place])

    def _join(self, earlier: int, later: int) -> None:
        self._slots.before[later], self._slots.after[earlier] = earlier, later
        self._speaking.update((int(self._slots.source[later]), int(self._slots.speaker[later])))

    def _speaker(self, row: IndexRow) -> int:
        named = _SPEAKER.match(row.opening) if row.origin == Origin.SAVED and not row.session else None
        return self._code(named[1]) if named else _NOBODY

    def _code(self, name: str) -> int:
        return self._sources.setdefault(name, len(self._sources))
