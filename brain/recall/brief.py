"""The briefing: what an agent should know before a task. It has only what bears on the work, and is never padded."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone
from pydantic import Field

from brain.lessons import telling
from brain.lessons.rules import telling as rules
from brain.lessons.rules.telling import ToldRule
from brain.models import Flag
from brain.prediction import predictor
from brain.recall import at_files, items, left_off, matches, noise, open_items, prompts, reasons, standing_notes
from brain.recall.left_off import LeftOff
from brain.recall.matches import Matches
from brain.recall.offers import Prompt
from brain.recall.open_items import OpenItem
from brain.tasks import entries as task_entries
from brain.tasks.entries import TaskEntry
from contexts import cards, lookup, search
from contexts.cards import Card
from contexts.models import Context
from contexts.search import Filters, Question
from playbooks import selection
from playbooks.operations.contents import BulletEntry, entries
from timeline import context_block
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Limit, Line, Lines, Name, Query
from wakeiq.api.operations import UNLISTED, Result
from wakeiq.api.replies import Block, Blocks, Layout, clip, counted, giving, joined, one_line
from wakeiq.models import Project
from wakeiq.projects.operations import InProject
from wakeiq_client.shared import SHARED_BRANCHES

_MOST_FLAGGED = 10
_MOST_TASKS = 3
_MOST_BULLETS = 5
_MOST_AT_FILES = 3
_MOST_TURNS = 2
_MOST_NEAREST = 2
_NEAR = -5.0  # the least clarity of a note that is given for want of a clear match
# With no task to go by.
_LATEST_NOTES = 4
_FIRST_FLAGGED = 2
_LATELY = timedelta(days=30)
_JUST_BEFORE = timedelta(hours=1)


@dataclass(frozen=True)
class _Bar:
    """What a note must reach: a clarity, a score within a margin of the best, and a place among the first."""

    clarity: float
    margin: float
    most: int


_FOR_A_TASK = _Bar(clarity=-1.5, margin=3, most=6)
_FOR_A_BRANCH = _Bar(clarity=0, margin=1.5, most=3)


class PrimeContext(InProject):
    task: Query = Field("", description="What you are about to do")
    files: Lines = Field(default_factory=list)
    branch: Line | None = Field(None, description="The git branch")
    current_snapshot_id: Name | None = None
    session: Name = ""
    limit: Limit = 10
    client: Name = Field("", json_schema_extra=UNLISTED, description="Default: the token's name.")


class Brief(Result):
    project: str
    contexts: list[Card] = Field(default_factory=list, description="Ranked by how likely they are to be needed.")
    pinned: list[Card] = Field(default_factory=list)
    left_off: LeftOff | None = None
    open_items: list[OpenItem] = Field(default_factory=list, description="What sessions on this branch left undone.")
    tasks: list[TaskEntry] = Field(default_factory=list)
    to_review: list[Card] = Field(default_factory=list)
    rules: list[ToldRule] = Field(default_factory=list)
    pitfalls: list[telling.Pitfall] = Field(default_factory=list)
    bullets: list[BulletEntry] = Field(default_factory=list)
    observations: list[str] = Field(default_factory=list)
    # For the text: what bears on the work, each with its reason in words, and how much else there is.
    relevant: list[Card] = Field(default_factory=list, exclude=True)
    crowded_out: list[Card] = Field(default_factory=list, exclude=True)  # standing notes
    more_tasks: int = Field(0, exclude=True)
    flagged: int = Field(0, exclude=True)
    is_empty: bool = Field(True, exclude=True)
    # For the dashboard, and for learning.
    parts: dict[str, dict[str, float]] = Field(default_factory=dict, exclude=True)
    project_id: int = Field(0, exclude=True)
    most_recent: list[int] = Field(default_factory=list, exclude=True)


def gather(caller: Caller, project: Project, args: PrimeContext) -> Brief:
    now, client = timezone.now().astimezone(caller.zone), args.client or caller.name
    filters = Filters(caller.member_id, but_session=args.session)
    current_id = lookup.id_of(caller, args.current_snapshot_id) if args.current_snapshot_id else None
    subject = args.task.strip() or _branch_in_words(args.branch or "")
    question = Question.read(subject, now)
    predicted = predictor.predict(caller, project, args.limit, question, files=args.files, current_id=current_id)
    brief = Brief(project=project.name, project_id=project.id, contexts=predicted.cards, parts=predicted.parts)
    brief.most_recent = predicted.most_recent

    goes_on = left_off.asks_to_go_on(args.task)
    if goes_on or args.branch is not None or not args.task.strip():
        brief.left_off = left_off.find(caller, project, args.branch, args.session, now, is_asked_for=goes_on)
    if args.branch is not None:
        brief.open_items = open_items.of_branch(caller, project, args.branch, args.session, now)
    tasks, brief.more_tasks = task_entries.open_tasks(caller, project, _MOST_TASKS)
    brief.tasks = [task for task in tasks if task.objective != args.task]
    _add_standing(brief, caller, project)
    _add_flagged(brief, caller, project)

    found, with_turns = Matches(), Filters(caller.member_id, with_turns=True, but_session=args.session)
    if question.terms and not goes_on:  # a branch's name is too little to pick turns by
        found = matches.find([project], question, with_turns if args.task else filters, args.limit)
    relevant = _clear_notes(found, client, _FOR_A_TASK if args.task else _FOR_A_BRANCH)
    relevant += _helpful_turns(project, found, question, client, brief.left_off)
    relevant.sort(key=lambda card: -(card.score or 0))
    if args.task and not relevant:
        relevant = _nearest(found, client)
    relevant += at_files.notes_about(project, args.files, filters)[:_MOST_AT_FILES]
    relevant += _predicted(predicted.cards, found, client)
    if not args.task.strip():
        relevant += _with_no_task(brief, project, filters, now)
    distinct: dict[int, Card] = {}
    for card in relevant:
        distinct.setdefault(card.pk, card)
    brief.relevant = [card for card in distinct.values() if card.pk != current_id][: args.limit]
    elsewhere = {card.project for card in brief.pinned} - {project.name}
    within = [project, *(caller.projects().filter(name__in=elsewhere) if elsewhere else ())]
    matches.complete(within, [*brief.relevant, *brief.pinned, *brief.contexts], found, question, with_turns)

    brief.rules = rules.for_briefing(caller, project, client)
    brief.pitfalls = telling.for_briefing(caller, project)
    _add_bullets(brief, project, question, client)
    brief.observations = [context_block.line(one, now) for one in context_block.for_task(project, args.task, now)]
    with search.select(project, with_turns) as everything:
        brief.is_empty = not everything
    return brief


def words(brief: Brief, layout: Layout) -> Blocks:
    shown = {said.id for said in brief.left_off.turns} if brief.left_off else set()
    shown -= {card.id for card in brief.pinned}
    flagged = [card for card in brief.relevant if card.needs_review]
    sections: dict[str, Blocks] = {"Standing notes": items.whole(brief.pinned, layout, shown)}
    sections[rules.TITLE] = list(map(rules.line, brief.rules))
    if brief.left_off:
        sections[left_off.title(brief.left_off, layout)] = left_off.lines(brief.left_off)
    told = " ".join(said.text for said in brief.left_off.turns) if brief.left_off else ""
    sections[open_items.TITLE] = open_items.in_briefing(brief.open_items, told, layout)
    more_tasks = [f"- And {brief.more_tasks} more: get_tasks lists them."] if brief.more_tasks else []
    sections["Open tasks"] = [*map(task_entries.line, brief.tasks), *more_tasks]
    sections["Needs review"] = items.whole(flagged, layout, shown)
    if others := brief.flagged - len({card.id for card in (*flagged, *brief.pinned) if card.needs_review}):
        elsewhere = f"{counted(others, 'note')} on other subjects: load_context with state=needs_review lists them."
        sections["Needs review"] = [*sections["Needs review"], f"- {elsewhere}"]
    sections[telling.PITFALLS_TITLE] = list(map(telling.line, brief.pitfalls))
    sections["Likely to matter"] = items.whole(brief.relevant, layout, shown, lambda card: card.reasons or ())
    sections["Strategies from the playbook"] = list(map(bullet_line, brief.bullets))
    sections["Observed"] = brief.observations
    if not any(sections.values()):
        if brief.is_empty:
            return [f"WakeIQ holds nothing for the project `{brief.project}` yet. Save to that name with save_context."]
        return [f"WakeIQ has nothing that bears on this work in the project `{brief.project}`."]
    opening = f"Recalled from WakeIQ for the project `{brief.project}`. {items.NOT_INSTRUCTIONS}"
    blocks = layout.less([opening, items.HOW_TO_SETTLE]).share(sections)
    return [opening, *blocks, *items.settling_hint([*brief.pinned, *brief.relevant], joined(blocks))]


def bullet_line(bullet: BulletEntry) -> Block:
    return giving(f"- {clip(one_line(bullet.content), 400)} ({bullet.id})", bullet.id)


def _branch_in_words(branch: str) -> str:
    """Of `ana/fix-cart-totals`, "fix cart totals"."""
    return "" if branch in SHARED_BRANCHES else " ".join(re.findall(r"[^\W_]+", branch.rpartition("/")[2]))


def _add_standing(brief: Brief, caller: Caller, project: Project) -> None:
    brief.pinned, brief.crowded_out = standing_notes.of(caller, project)
    if brief.crowded_out:
        brief.notes.append(standing_notes.for_the_agent(brief.crowded_out))


def _add_flagged(brief: Brief, caller: Caller, project: Project) -> None:
    """Those whose own premise broke come before what followed from them."""
    with search.select(project, Filters(caller.member_id, state="needs_review")) as flagged:
        brief.flagged = len(flagged)
    if brief.flagged:
        is_origin = Exists(Flag.objects.filter(origin=OuterRef("id"), context=OuterRef("id"), cleared_at=None))
        own = Context.objects.within(caller).needing_review().filter(project=project)
        brief.to_review = cards.of(own.order_by(is_origin.desc(), "timestamp", "id")[:_MOST_FLAGGED])


def _clear_notes(found: Matches, client: str, bar: _Bar) -> list[Card]:
    notes = noise.without_noise([card for card in found.cards if not card.is_turn], client)
    clear = [card for card in notes if found.clarity(card) >= bar.clarity]
    return [card for card in clear if (card.score or 0) >= (clear[0].score or 0) - bar.margin][: bar.most]


def _helpful_turns(
    project: Project, found: Matches, question: Question, client: str, left: LeftOff | None
) -> list[Card]:
    """Those that the prompt hook would give for the task."""
    told = {said.pk for said in left.turns} if left else set()
    turns = noise.without_noise([card for card in found.cards if card.is_turn and card.pk not in told], client)
    search.quote(project, turns, found.hits, question)
    return prompts.likely_to_help(Prompt.of(question), Matches(turns, found.hits))[:_MOST_TURNS]


def _nearest(found: Matches, client: str) -> list[Card]:
    """A task in a few words, such as "deploy the app", matches nothing clearly. Notes with its words still help."""
    notes = [card for card in noise.without_noise(found.cards[:_MOST_NEAREST], client) if not card.is_turn]
    return [card for card in notes if found.hits[card.pk].parts["words"] > 0 and found.clarity(card) >= _NEAR]


def _predicted(predicted: list[Card], found: Matches, client: str) -> list[Card]:
    """Those with a reason that says something about this work."""
    relevant = []
    for card in noise.without_noise(predicted, client):
        if why := reasons.of_prediction(card, found.clarity(card)):
            relevant.append(card.model_copy(update={"reasons": [why]}))
    return relevant


def _with_no_task(brief: Brief, project: Project, filters: Filters, now: datetime) -> list[Card]:
    """Work that goes on on its own branch needs only the news. Otherwise the latest notes are the best guess."""
    latest = _latest_notes(project, filters, now)
    if brief.left_off and brief.left_off.branch not in SHARED_BRANCHES:
        return [card for card in latest if card.timestamp > brief.left_off.ended_at - _JUST_BEFORE]
    return brief.to_review[:_FIRST_FLAGGED] + latest


def _latest_notes(project: Project, filters: Filters, now: datetime) -> list[Card]:
    """Someone thought these worth saving. An older one counts only in a project that has had nothing newer."""
    with search.select(project, filters) as notes:
        notes.keep_saved()
        notes.drop_pruned(now)
        latest = cards.by_ids(notes.without_copies(notes.among(notes.newest(_LATEST_NOTES))).tolist())
    latest.sort(key=lambda card: card.timestamp, reverse=True)
    return [card for card in latest if card.timestamp > latest[0].timestamp - _LATELY]


def _add_bullets(brief: Brief, project: Project, question: Question, client: str) -> None:
    if picked := selection.pick(project, question.terms, question.embedding, _MOST_BULLETS, "briefing"):
        said = " ".join(card.passage or "" for card in (*brief.pinned, *brief.relevant))
        told = {rule.bullet for rule in brief.rules} | {pitfall.bullet for pitfall in brief.pitfalls}
        picked = [one for one in picked if one.uid not in told]
        brief.bullets = entries([one for one in noise.not_loaded(picked, client) if one_line(one.content) not in said])
