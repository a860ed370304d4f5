"""The notes that were saved on purpose about some files."""

from collections.abc import Sequence

from brain.reviews import anchors
from contexts import cards, search
from contexts.cards import Card
from contexts.search import Filters
from wakeiq.models import Project

_OF_EACH_FILE = 5


def notes_about(project: Project, files: Sequence[str], filters: Filters) -> list[Card]:
    """Newest first, each with the file in its `reasons`."""
    if not files:
        return []
    named: dict[int, str] = {}
    moved = anchors.moved_to(project, files)
    with search.select(project, filters) as notes:
        notes.keep_saved()
        for path in files:
            named = dict.fromkeys(notes.newest(_OF_EACH_FILE, f"file:{path}"), path) | named
        kept = notes.without_copies(notes.among([*named, *moved])).tolist()
    found = cards.by_ids(kept)
    for card in found:
        card.reasons = [f"about {named[card.pk]}" if card.pk in named else "about a file that has moved"]
    return sorted(found, key=lambda card: (card.pinned, card.timestamp), reverse=True)
