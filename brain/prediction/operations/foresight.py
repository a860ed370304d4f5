"""Reports of use, learning and patterns."""

from dataclasses import asdict
from typing import Annotated

from pydantic import Field

from brain.models import Pattern, Use, UseKind
from brain.prediction import learning, patterns, usage
from contexts import cards, lookup
from contexts.search import Mention
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Line, Name, Names, Query
from wakeiq.api.operations import Record, Result, operation
from wakeiq.api.replies import Layout, counted
from wakeiq.errors import NotFound, with_hint
from wakeiq.projects.operations import InProject


class RecordUse(InProject):
    snapshot_ids: Annotated[Names, Field(min_length=1)]
    task: Query = ""
    session: Name = ""
    helpful: bool = True


class Recorded(Result):
    project: str
    recorded: list[str]
    helpful: bool


def _recorded_text(result: Recorded, layout: Layout) -> list[str]:
    verdict = "used" if result.helpful else "unhelpful"
    return [f"Recorded {counted(len(result.recorded), 'context')} as {verdict} in `{result.project}`."]


@operation("POST /uses", effect="adds", toolset="foresight", text=_recorded_text)
def record_use(caller: Caller, args: RecordUse) -> Recorded:
    """Report which contexts a task really used, or with helpful=false which misled. Priming learns from it."""
    project = projects.find(caller, args.project)
    used = list(lookup.ids_of(caller, args.snapshot_ids).values())
    kind = UseKind.REPORTED if args.helpful else UseKind.UNHELPFUL
    usage.record(caller, args.project, Use(kind=kind, session=args.session, task=args.task, used=used))
    if args.helpful:
        cards.note_received(caller, cards.by_ids(used))
    return Recorded(project=project.name, recorded=args.snapshot_ids, helpful=args.helpful)


class Refit(Result):
    project: str
    episodes: int
    old_score: float | None
    new_score: float | None
    adopted: bool


@operation("POST /predictions/refit", effect="adds", toolset="foresight")
def update_predictions(caller: Caller, args: InProject) -> Refit:
    """Refit priming and patterns now. New weights are adopted only if they score better on the latest tasks."""
    project = projects.find(caller, args.project)
    outcome = learning.refit(project)
    patterns.refresh(project, caller.zone)
    result = Refit(project=project.name, **asdict(outcome))
    if outcome.new_score is None:
        too_few = (
            f"Learning starts at {learning.FEWEST_EPISODES} tasks with a use; the default weights serve until then."
        )
        result.notes.append(with_hint(too_few, "Call record_use, or open and cite contexts."))
    return result


class PatternEntry(Record):
    id: str
    type: str
    description: str
    confidence: float
    support: int
    examples: list[Mention]


class Patterns(Result):
    project: str
    patterns: list[PatternEntry]


def pattern_entries(found: list[Pattern]) -> list[PatternEntry]:
    shown = cards.by_ids({context_id for pattern in found for context_id in pattern.examples})
    mentions = {card.pk: Mention(id=card.id, summary=card.summary) for card in shown if card.state != "trashed"}
    return [
        PatternEntry(
            id=patterns.public_id(pattern),
            type=pattern.type,
            description=patterns.describe(pattern),
            confidence=pattern.confidence,
            support=pattern.support,
            examples=[mentions[context_id] for context_id in pattern.examples if context_id in mentions],
        )
        for pattern in found
    ]


def _patterns_text(result: Patterns, layout: Layout) -> list[str]:
    lines = [
        f"- {one.description} ({one.type}; {one.confidence:.0%} of the time, seen {one.support} times; "
        f"such as {', '.join(example.id for example in one.examples)})"
        for one in result.patterns
    ]
    return lines or [f"No reliable pattern in `{result.project}` yet. They show once tagged work has repeated often."]


@operation("GET /patterns", toolset="foresight", text=_patterns_text)
def detect_patterns(caller: Caller, args: InProject) -> Patterns:
    """Habits in a project: what follows what, which tags go together, which topics come on which weekday."""
    project = projects.find(caller, args.project)
    found = patterns.detect(project, caller.zone)
    return Patterns(project=project.name, patterns=pattern_entries(found))


class DismissPattern(InProject):
    pattern_id: Line


@operation("POST /patterns/dismiss", effect="changes")
def dismiss_pattern(caller: Caller, args: DismissPattern) -> Result:
    """Stop showing a pattern, and stop priming by it."""
    project = projects.find(caller, args.project)
    known = [*project.patterns.all(), *patterns.detect(project, caller.zone)]
    if not (pattern := next((one for one in known if patterns.public_id(one) == args.pattern_id), None)):
        raise NotFound(with_hint("No such pattern.", "detect_patterns lists them with their ids."))
    patterns.dismiss(pattern)
    return Result()
