"""Turn hits into cards that are ready to be read: quoted, and never without the later notes that may outdate them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from brain import queries
from brain.recall import exchanges
from brain.reviews import past
from brain.sessions import fates
from contexts import cards, search
from contexts.cards import Card
from contexts.graph import pairing
from contexts.graph.later import LaterNotes
from contexts.models import Origin
from contexts.search import Filters, Hit, Question
from wakeiq.api.replies import clip
from wakeiq.language import substance
from wakeiq.language.reader import Speaker
from wakeiq.models import Project
from wakeiq_client.shared import SHARED_BRANCHES

_BEST_CHECKED = 3  # how many of the best notes are checked for a newer one
_RIVALS = 6  # how many hits are fetched, since a turn among them may correct a note
_LATER_TURN_CHARS = 220


@dataclass
class Matches:
    cards: list[Card] = field(default_factory=list)
    hits: dict[int, Hit] = field(default_factory=dict)

    def clarity(self, card: Card) -> float:
        return self.hits[card.pk].clarity if card.pk in self.hits else float("-inf")


def find(projects: Sequence[Project], question: Question, filters: Filters, limit: int) -> Matches:
    """Not yet quoted: `complete` the cards that will be given."""
    hits = {hit.id: hit for hit in search.find(projects, question, filters, max(limit, _RIVALS))}
    found = cards.by_ids(hits, filters.as_of, projects)
    for card in found:
        card.score = round(hits[card.pk].score, 3)
    return Matches(exchanges.answer_questions(found, hits, filters), hits)


def complete(
    projects: Sequence[Project], given: Sequence[Card], matches: Matches, question: Question, filters: Filters
) -> None:
    by_project = defaultdict(list)
    for card in given:
        by_project[card.project].append(card)
    for project in projects:
        if own := by_project.get(project.name):
            _complete(project, own, matches, question, filters)


def _complete(project: Project, given: list[Card], matches: Matches, question: Question, filters: Filters) -> None:
    later_ids = _later_ids(project, given, matches, question, filters)
    replaced = {card.pk: hit.replaces for card in given if (hit := matches.hits.get(card.pk)) and hit.replaces}
    known = {card.pk: card for card in (*matches.cards, *given)}
    wanted = {one for ids in later_ids.values() for one in ids}
    missing = {*wanted, *replaced.values()} - known.keys()
    known |= {card.pk: card for card in cards.by_ids(missing, filters.as_of, [project])}
    quoted = {card.pk: card for card in given} | {one: known[one] for one in wanted if one in known}
    search.quote(project, list(quoted.values()), matches.hits, question)
    turns = [card for card in given if card.is_turn and not card.pinned]
    if turns:
        exchanges.add_corrections(project, turns, filters)
    if turns and turns[0] is given[0] and turns[0].pk in matches.hits:
        matched = [card for card in matches.cards if card.is_turn and card.project == project.name]
        turns[0].last_word = exchanges.last_word(project, question, filters, matched, matches.hits)
    said = [*quoted.values(), *(ending for card in turns for ending in card.last_word or ())]
    _tell_of_their_work(project, [card for card in said if card.is_turn and not card.pinned], filters)
    if filters.as_of:
        for context_id, reason in past.reasons_at(list(quoted), filters.as_of).items():
            quoted[context_id].review_reason, quoted[context_id].needs_review = reason, bool(reason)
    for card in given:
        if (own := quoted[card.pk]) is not card:  # one context may be given on several cards
            card.passage, card.quotes, card.branch, card.fate = own.passage, own.quotes, own.branch, own.fate
        card.later = [_nested(known[one]) for one in later_ids.get(card.pk, ()) if one in known]
        if card.pk in replaced:
            card.replaces = known.get(replaced[card.pk])


def _tell_of_their_work(project: Project, turns: list[Card], filters: Filters) -> None:
    """On which branch each was said, and whether what was done there has lasted."""
    sessions = queries.work_of(project.id, filters.member_id, {card.session for card in turns}) if turns else {}
    for card in turns:
        if work := sessions.get(card.session):
            card.branch = work.branch if work.branch not in SHARED_BRANCHES else None
            if not filters.as_of:
                said = " ".join(quote.text for quote in card.quotes)
                card.fate = fates.warning(work.fate, work.fate_at, work.files_gone, said) or None


def _later_ids(
    project: Project, given: list[Card], matches: Matches, question: Question, filters: Filters
) -> dict[int, list[int]]:
    stored = LaterNotes(project, [card.pk for card in given], filters)
    notes = [card.pk for card in given if card.pk in matches.hits and not matches.hits[card.pk].in_dialogue]
    rivals = _newer_rivals(project, notes[:_BEST_CHECKED], matches, question, filters) if notes else {}
    found = {}
    for card in given:
        # Rivals need vectors. Without those, doubtful pairs stand in for the note that an answer would rest on.
        paired = stored.with_what_followed(card.pk, with_doubtful=not rivals and card.pk in notes[:1])
        own = [rival for rival in rivals.get(card.pk, ()) if stored.may_pair(card.pk, rival)]
        found[card.pk] = list(dict.fromkeys([*paired[:2], *own, *paired]))[: pairing.MOST]
    return found


def _newer_rivals(
    project: Project, notes: list[int], matches: Matches, question: Question, filters: Filters
) -> dict[int, list[int]]:
    turns = [card.pk for card in matches.cards[:_RIVALS] if card.is_turn and card.project == project.name]
    reach = Filters(filters.member_id, with_turns=True, as_of=filters.as_of, but_session=filters.but_session)
    rivals = search.rivals.newer_rivals(project, question, reach, notes, turns)
    read = cards.by_ids({one for own in rivals.values() for one in own}, filters.as_of, [project])
    correcting = {card.pk for card in read if _may_correct(card)}
    return {note: [one for one in own if one in correcting] for note, own in rivals.items()}


def _may_correct(card: Card) -> bool:
    """A request, a commit, or what an agent said in passing, is no reason to doubt a note."""
    if card.is_turn:
        return card.is_persons_turn and substance.states_something(card.summary, Speaker.PERSON)
    return card.origin != Origin.COMMIT


def _nested(card: Card) -> Card:
    passage = clip(max(card.quotes).text, _LATER_TURN_CHARS) if card.is_agents_turn and card.quotes else card.passage
    return card.model_copy(update={"later": None, "replaces": None, "passage": passage})
