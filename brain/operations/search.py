"""List and search contexts, in any personality mode."""

from typing import Annotated

from django.utils import timezone
from pydantic import Field

from brain.briefing import modes
from brain.briefing.modes import Mode
from brain.prediction import predictor
from contexts import cards, lists, search
from contexts.cards import Card
from contexts.schemas import Action, Tags
from contexts.search import Filters, Question, State, quote
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, End, Limit, Lowered, Name, Query, Start
from wakeiq.api.cursors import Cursor, cursor_at
from wakeiq.api.operations import UNLISTED, Result, operation
from wakeiq.api.replies import Layout
from wakeiq.errors import Refused
from wakeiq.index import embedding
from wakeiq.models import Project


class Narrowed(Arguments):
    personality_mode: Mode = "historian"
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
    project: Name
    limit: Limit = 5
    cursor: Cursor | None = Field(None, json_schema_extra=UNLISTED)


class SearchContext(Narrowed):
    query: Query
    project: Name | None = Field(None, description="Default: all")
    limit: Limit = 10
    turns: bool = Field(True, json_schema_extra=UNLISTED, description="Include the turns of conversations.")


class Found(Result):
    project: str | None
    personality_mode: str
    contexts: list[Card] = Field(default_factory=list)
    next_cursor: str | None = None
    # Each context's signals, which add up to how well it matched.
    parts: dict[str, dict[str, float]] = Field(default_factory=dict, exclude=True)


def _found_text(result: Found, layout: Layout) -> list[str]:
    if not result.contexts:
        return [f"Found no contexts in `{result.project}`." if result.project else "Found no contexts."]
    return modes.blocks(result.personality_mode, result.contexts, result.project, layout)


def _count_accesses(caller: Caller, args: Narrowed, result: Found, text: str | None) -> None:
    if args.personality_mode not in modes.SUGGESTING:
        cards.note_received(caller, result.contexts, text)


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


@operation("GET /contexts/search", toolset="memory", text=_found_text, delivered=_count_accesses)
def search_context(caller: Caller, args: SearchContext) -> Found:
    """Find contexts by words and meaning, at any age. Understands dates in the query, such as "last week"."""
    mode = args.personality_mode
    try:
        within = [projects.find(caller, args.project)] if args.project else list(caller.projects())
    except projects.UnknownProject as unknown:
        return Found(project=args.project, personality_mode=mode, notes=[str(unknown)])
    question = Question.read(args.query, (args.as_of or timezone.now()).astimezone(caller.zone))
    hits = {hit.id: hit for hit in search.find(within, question, args.filters(caller), args.limit)}
    found = cards.by_ids(hits, args.as_of)
    quote(found, {hit.id: hit.passage for hit in hits.values()}, question)
    for card in found:
        card.score = round(hits[card.pk].score, 3)
    return Found(
        project=within[0].name if args.project else None,
        personality_mode=mode,
        contexts=_reordered(caller, args, found, within),
        parts={card.id: hits[card.pk].parts for card in found},
        notes=embedding.notices(),
    )


def _reordered(caller: Caller, args: SearchContext, found: list[Card], within: list[Project]) -> list[Card]:
    mode = args.personality_mode
    if mode == "prophet":
        passages, predicted = {card.pk: card.passage for card in found}, []
        for project in within:
            if own := [card.pk for card in found if card.project == project.name]:
                predicted += predictor.predict(caller, project, len(own), filters=args.filters(caller), among=own).cards
        for card in predicted:
            card.passage = passages[card.pk]
        return sorted(predicted, key=lambda card: -(card.score or 0))
    if mode == "archaeologist":
        return modes.by_dormancy(found)
    return modes.by_author(found) if mode == "auditor" else found
