"""List and search contexts, in any personality mode."""

from typing import Annotated

from django.utils import timezone
from pydantic import Field

from brain.prediction import predictor
from brain.recall import digest_text, digests, items, matches, modes, open_items, periods, prompts, reasons
from brain.recall.brief import bullet_line
from brain.recall.digests import Digest
from brain.recall.matches import Matches
from brain.recall.modes import Mode
from brain.recall.open_items import OpenItem
from brain.sessions import records
from brain.sessions.records import SessionEntry
from contexts import cards, lists
from contexts.cards import Card
from contexts.models import Context
from contexts.schemas import Action, Tags
from contexts.search import Filters, Question, State, has_turns
from playbooks.operations.contents import BulletEntry, entries
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, End, Limit, Lowered, Name, Query, Start
from wakeiq.api.cursors import Cursor, cursor_at
from wakeiq.api.operations import UNLISTED, Result, operation
from wakeiq.api.replies import Block, Blocks, Layout, joined
from wakeiq.errors import Refused
from wakeiq.index import embedding
from wakeiq.models import Project

_CLEAR = -1.0  # the clarity of a clear match. The agent has asked, so the bar is lower than a hook's.
_FAR_OFF = -3.0  # below this clarity only the nearest few are given
_NEAREST = 3
_WEAK_NOTE = 4.0  # how far below the best score a note is left out of the text
_WEAK_TURN = 7.0  # further for a turn, of which only a sentence is quoted
_LEFT_OUT = "[{} more left out to fit. Ask for less, or add ?max_chars= to the server's URL.]"


class Narrowed(Arguments):
    as_of: End | None = Field(None, description="Answer as things stood at this time")
    tags: Tags = Field(default_factory=list, description="Must have all")
    since: Start | None = None
    until: End | None = None
    action_type: Action | None = Field(None, json_schema_extra=UNLISTED)
    state: Annotated[State, Lowered] | None = Field(None, json_schema_extra=UNLISTED)

    turns: bool = Field(False, json_schema_extra=UNLISTED, description="Include the turns of conversations.")

    def filters(self, caller: Caller) -> Filters:
        narrowed = (tuple(self.tags), self.since, self.until, self.as_of, self.action_type, self.state)
        return Filters(caller.member_id, self.turns, *narrowed)


class LoadContext(Narrowed):
    personality_mode: Mode = "historian"
    project: Name
    limit: Limit = 5
    cursor: Cursor | None = Field(None, json_schema_extra=UNLISTED)


class SearchContext(Narrowed):
    personality_mode: Mode | None = None
    query: Query
    project: Name | None = Field(None, description="Default: all")
    limit: Limit = 10
    turns: bool = Field(True, json_schema_extra=UNLISTED, description="Include the turns of conversations.")


class Found(Result):
    project: str | None
    personality_mode: str
    contexts: list[Card] = Field(default_factory=list)
    next_cursor: str | None = None


class Searched(Found):
    is_clear: bool = Field(False, description="Whether anything matches clearly.")
    bullets: list[BulletEntry] = Field(default_factory=list)
    sessions: list[SessionEntry] = Field(default_factory=list, description="For a query that is only about a time.")
    digest: Digest | None = Field(None, description="Of those sessions, and of any beyond the limit.")
    open_items: list[OpenItem] = Field(default_factory=list, description="For a query that asks what is still open.")
    # Those that the default text gives, or None if a mode was named.
    strong: list[Card] | None = Field(None, exclude=True)
    # Each context's features, which add up to how well it matched.
    parts: dict[str, dict[str, float]] = Field(default_factory=dict, exclude=True)


def _found_text(result: Found, layout: Layout) -> Blocks:
    if not result.contexts:
        return [f"Found no contexts in `{result.project}`." if result.project else "Found no contexts."]
    return modes.blocks(result.personality_mode, result.contexts, result.project, layout)


def _count_accesses(caller: Caller, args: LoadContext | SearchContext, result: Found, reply: Block | None) -> None:
    if args.personality_mode not in modes.SUGGESTING:
        cards.note_received(caller, [card for card in result.contexts if reply is None or card.id in reply.ids])


@operation("GET /contexts", toolset="memory", text=_found_text, delivered=_count_accesses)
def load_context(caller: Caller, args: LoadContext) -> Found:
    """A project's latest contexts. Modes: prophet ranks by what is needed next, archaeologist by dormancy."""
    mode, filters = args.personality_mode, args.filters(caller)
    try:
        project = projects.find(caller, args.project)
    except projects.UnknownProject as unknown:
        return Found(project=args.project, personality_mode=mode, notes=[str(unknown)])
    if mode in modes.SUGGESTING:
        if args.cursor:
            raise Refused(f"The {mode} mode has no further pages. Raise `limit`, or leave out `cursor`.")
        if mode == "prophet":
            found = predictor.predict(caller, project, args.limit, filters=filters).cards
        else:
            found = lists.most_dormant(project, filters, args.limit)
        return Found(project=project.name, personality_mode=mode, contexts=found)
    found = lists.newest(project, filters, args.limit, args.cursor)
    return Found(
        project=project.name,
        personality_mode=mode,
        contexts=modes.by_author(found) if mode == "auditor" else found,
        next_cursor=cursor_at(found[-1].timestamp, found[-1].pk) if len(found) == args.limit else None,
    )


def _searched_text(result: Searched, layout: Layout) -> Blocks:
    where = f"in `{result.project}`" if result.project else "in any project"
    bullets = [joined(["Strategies from the playbook:", *map(bullet_line, result.bullets)])] if result.bullets else []
    sessions = [open_items.listed(result.open_items, layout)] if result.open_items else []
    if result.digest:
        sessions.append(digest_text.words(result.digest, layout))
    if not result.contexts:
        return [*sessions, *bullets] or [f"Found no contexts {where}."]
    if result.strong is None:
        return [*sessions, *_found_text(result, layout), *bullets]
    opening = f"Found {where}:" if result.is_clear else f"Nothing {where} matches clearly. The nearest:"
    room = layout.less([opening, *bullets, *sessions])
    details = (lambda card: ()) if result.project else (lambda card: [f"`{card.project}`"])
    lines, left_out = items.fitted(result.strong, room, details)
    if left_out:
        lines, left_out = items.fitted(result.strong, room.less([_LEFT_OUT]), details)
        lines.append(Block(_LEFT_OUT.format(left_out)))
    listed = joined([opening, *lines])
    return [*sessions, listed, *items.settling_hint(result.strong, listed), *bullets]


@operation("GET /contexts/search", toolset="memory", text=_searched_text, delivered=_count_accesses)
def search_context(caller: Caller, args: SearchContext) -> Searched:
    """Find notes, lessons and what was said in sessions, at any age. Understands times such as "last week"."""
    result = Searched(project=args.project, personality_mode=args.personality_mode or "historian")
    try:
        within = [projects.find(caller, args.project)] if args.project else list(caller.projects())
    except projects.UnknownProject as unknown:
        result.notes.append(str(unknown))
        return result
    result.project, result.notes = within[0].name if args.project else None, embedding.notices()
    now, filters = (args.as_of or timezone.now()).astimezone(caller.zone), args.filters(caller)
    question, found = Question.read(args.query, now), Matches()
    if question.is_only_about_time or periods.asks_for_overview(question, now):
        asked = periods.named(question, filters, now)
        sessions = digests.sessions_of(caller, within, asked)
        result.contexts = periods.notes(within, asked, filters, args.limit)
        result.sessions = records.entries(caller, sessions[: args.limit])
        result.digest = digests.of(caller, sessions, asked, digest_text.MOST_PIECES) if result.sessions else None
        result.is_clear, strong = True, result.contexts
    else:
        if any(map(has_turns, within)) and open_items.is_asked_for(args.query):
            result.open_items = open_items.find(caller, within, until=filters.as_of)
        found = matches.find(within, question, filters, args.limit)
        named = _named(caller, question)
        result.contexts = [*named, *(card for card in found.cards if card.id not in question.context_ids)][: args.limit]
        clarity = max(map(found.clarity, found.cards[:_NEAREST]), default=_FAR_OFF)
        result.is_clear = bool(named) or clarity >= _CLEAR
        result.parts = {card.id: found.hits[card.pk].parts for card in found.cards} | {card.id: {} for card in named}
        for card in result.contexts:
            card.reasons = reasons.of_match(card, result.parts[card.id])
        answers = [card for card in result.contexts if not prompts.only_asks(card, question)]
        strong = named or _without_weak_tail(answers or result.contexts, clarity)
        if filters == Filters(caller.member_id, args.turns):
            result.bullets = entries([one for project in within for one in prompts.clear_bullets(project, question)])
    if args.personality_mode:
        result.contexts = _reordered(caller, args, result.contexts, within)
    else:
        result.strong = strong
    matches.complete(within, result.contexts, found, question, filters)
    return result


def _named(caller: Caller, question: Question) -> list[Card]:
    """The contexts whose ids are in the query."""
    uids = question.context_ids
    return cards.of(Context.objects.within(caller).kept().filter(uid__in=uids)) if uids else []


def _without_weak_tail(found: list[Card], clarity: float) -> list[Card]:
    best = max((card.score or 0 for card in found), default=0)
    strong = [card for card in found if (card.score or 0) >= best - (_WEAK_TURN if card.is_turn else _WEAK_NOTE)]
    enough = _FAR_OFF if any(card.is_turn for card in strong) else _CLEAR  # turns seldom use the question's words
    return strong if clarity >= enough else strong[:_NEAREST]


def _reordered(caller: Caller, args: SearchContext, found: list[Card], within: list[Project]) -> list[Card]:
    mode = args.personality_mode
    if mode == "prophet":
        predicted = []
        for project in within:
            if own := [card.pk for card in found if card.project == project.name]:
                predicted += predictor.predict(caller, project, len(own), filters=args.filters(caller), among=own).cards
        return sorted(predicted, key=lambda card: -(card.score or 0))
    if mode == "archaeologist":
        return modes.by_dormancy(found)
    return modes.by_author(found) if mode == "auditor" else found
