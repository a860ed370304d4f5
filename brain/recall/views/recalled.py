"""What agents were given on each occasion, and which of it they went on to use. Several pages list that."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from brain.models import Briefing, Occasion, Session, UseKind
from brain.prediction import outcomes
from contexts import cards
from contexts.cards import Card
from wakeiq.accounts.access import Caller

_OCCASIONS: dict[str, str] = {
    Occasion.BRIEFING: "Briefing",
    Occasion.PROMPT: "On a prompt",
    Occasion.ERROR: "On an error",
    Occasion.FILE: "At a file",
}
_USES: dict[str, str] = {
    UseKind.REPORTED: "used",
    UseKind.OPENED: "opened",
    UseKind.CITED: "cited",
    UseKind.WORKED_ON: "worked from",
    UseKind.UNHELPFUL: "did not help",
}


@dataclass(frozen=True)
class Item:
    card: Card
    use: str  # in words, if anything is known
    was_used: bool


@dataclass(frozen=True)
class Recalled:
    briefing: Briefing
    items: list[Item]
    session_id: str = ""
    branch: str = ""

    @property
    def at(self) -> datetime:
        return self.briefing.at

    @property
    def title(self) -> str:
        if self.briefing.task:
            return self.briefing.task
        if self.briefing.occasion == Occasion.BRIEFING:
            return f"At the start of a session on {self.branch}" if self.branch else "At the start of a session"
        return self.items[0].card.summary if self.items else "Nothing of it is left"

    @property
    def occasion(self) -> str:
        return _OCCASIONS[self.briefing.occasion]

    @property
    def given(self) -> int:
        return len(set(self.briefing.offered))

    @property
    def used(self) -> int:
        return sum(item.was_used for item in self.items)

    @property
    def gone(self) -> int:
        """Erased since, or out of the reader's reach."""
        return self.given - len(self.items)


def of(caller: Caller, briefings: Sequence[Briefing]) -> list[Recalled]:
    offered = {context_id for briefing in briefings for context_id in briefing.offered}
    known = {card.pk: cards.without_trashed_text(card) for card in cards.within(caller, offered)}
    kinds, sessions, found = outcomes.kinds_of_use(briefings), _sessions(caller, briefings), []
    for briefing in briefings:
        own = kinds[briefing.id]
        items = [
            Item(known[one], _USES.get(own.get(one, ""), ""), one in own and own[one] != UseKind.UNHELPFUL)
            for one in dict.fromkeys(briefing.offered)
            if one in known
        ]
        found.append(Recalled(briefing, items, *sessions.get((briefing.project_id, briefing.session), ())))
    return found


def _sessions(caller: Caller, briefings: Sequence[Briefing]) -> dict[tuple[int, str], tuple[str, str]]:
    """The id and the branch of each of the caller's sessions, by project and label."""
    labels, project_ids = {one.session for one in briefings}, {one.project_id for one in briefings}
    own = Session.objects.filter(project__in=project_ids, label__in=labels, member_id=caller.member_id)
    return {row[:2]: row[2:] for row in own.values_list("project_id", "label", "uid", "branch")}
