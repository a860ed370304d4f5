"""The notes that were saved on purpose about some files."""

from collections.abc import Sequence
from dataclasses import replace

from brain.reviews import anchors
from contexts import cards, search
from contexts.cards import Card
from contexts.graph import links
from contexts.models import LinkKind
from contexts.search import Filters, Selection
from wakeiq.models import Project

_OF_EACH_FILE = 5


def notes_about(project: Project, files: Sequence[str], filters: Filters) -> list[Card]:
    """Newest first, each with the file in its `reasons`. What replaced a note about a file is about that file too."""
    if not files:
        return []
    moved = anchors.moved_to(project, files)
    with search.select(project, replace(filters, state="superseded")) as replaced:
        named_once = _naming(replaced, files)
        moved_once = replaced.among(moved).tolist()
    named = {successor: path for older, path in named_once.items() for successor in _line_after([older])}
    with search.select(project, filters) as notes:
        named |= _naming(notes, files)
        kept = notes.without_copies(notes.among([*named, *moved, *_line_after(moved_once)])).tolist()
    found = cards.by_ids(kept)
    for card in found:
        card.reasons = [f"about {named[card.pk]}" if card.pk in named else "about a file that has moved"]
    return sorted(found, key=lambda card: (card.pinned, card.timestamp), reverse=True)


def _naming(notes: Selection, files: Sequence[str]) -> dict[int, str]:
    """By a note's id, the first of the files that it names."""
    notes.keep_saved()
    named: dict[int, str] = {}
    for path in files:
        named = dict.fromkeys(notes.newest(_OF_EACH_FILE, f"file:{path}"), path) | named
    return named


def _line_after(context_ids: list[int]) -> list[int]:
    successions = links.reachable(context_ids, [LinkKind.SUPERSEDES], descendants=True) if context_ids else []
    return [newer for newer, _ in successions]
