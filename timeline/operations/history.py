"""History, change, and the block for a prompt."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated

from django.utils import timezone
from pydantic import Field

from timeline import buckets, change, context_block, entities, quantities, queries
from timeline.change import Change
from timeline.context_block import HEADING
from timeline.models import DEFAULT_THRESHOLD_PCT, DEFAULT_WINDOW_HOURS, Entity
from timeline.operations.observations import Observed
from timeline.schemas import OfEntity, Percent
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import End, Limit, Name, Query, Start
from wakeiq.api.cursors import Cursor, cursor_at
from wakeiq.api.operations import UNLISTED, Record, Result, operation
from wakeiq.api.replies import Layout, counted, one_line
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.projects.operations import InProject

_OBSERVED = [name for name in Observed.model_fields if name != "entity"]
_MOST_MATCHES = _MOST_DAYS = 100


class GetHistory(InProject):
    entity: Name = Field("", description="Part of a name lists the matches")
    since: Start | None = None
    until: End | None = None
    as_of: End | None = None
    limit: Limit = 20
    cursor: Cursor | None = Field(None, json_schema_extra=UNLISTED)


class EntityEntry(Record):
    name: str
    type: str
    value: str
    unit: str
    observed_at: datetime | None
    muted: bool


class Summary(Record):
    count: int
    low: float | None
    mean: float | None
    high: float | None
    unit: str


class Day(Summary):
    start: datetime


class History(Result):
    project: str
    entity: str | None = None
    observations: list[Observed] = Field(default_factory=list)
    summary: Summary | None = None
    days: list[Day] = Field(default_factory=list, description="Summaries of the days whose observations have expired.")
    matches: list[EntityEntry] = Field(default_factory=list)
    next_cursor: str | None = None


def _figures(summary: Summary) -> str:
    named = {name: getattr(summary, name) for name in ("low", "mean", "high")}
    shown = (f"{name} {quantities.show(number, summary.unit)}" for name, number in named.items() if number is not None)
    return ", ".join([counted(summary.count, "value"), *shown])


def _history_text(result: History, layout: Layout) -> list[str]:
    if not result.entity:
        lines = [one_line(f"- {one.name} ({one.type}): {one.value[:80]} {one.unit}") for one in result.matches]
        return ["\n".join([f"{HEADING} Entities in `{result.project}`:", *(lines or ["- none yet"])])]
    heading = f"{HEADING} {result.entity}, newest first{f': {_figures(result.summary)}' if result.summary else ''}"
    lines = [
        f"- {layout.time(one.observed_at)} {one.reading()} [{one.source}] #{one.id}" for one in result.observations
    ]
    lines += [f"- {day.start:%Y-%m-%d} (UTC) {_figures(day)}" for day in result.days]
    return ["\n".join(map(one_line, [heading, *(lines or ["- nothing in that time"])]))]


@operation("GET /observations", toolset="timeline", text=_history_text)
def get_entity_history(caller: Caller, args: GetHistory) -> History:
    """An entity's values, newest first, with their low, mean and high."""
    project = projects.find(caller, args.project)
    entity = entities.lookup(project, args.entity)
    if not entity:
        return _matches(project, args.entity)
    until = min(filter(None, (args.until, args.as_of)), default=None)
    rows = queries.newest_observations(entity.id, _OBSERVED, args.since, until, args.cursor, args.limit + 1)
    observations = [Observed(**row, entity=entity.name) for row in rows[: args.limit]]
    result = History(project=project.name, entity=entity.name, observations=observations)
    if len(rows) > args.limit:
        result.next_cursor = cursor_at(result.observations[-1].observed_at, result.observations[-1].id)
    if entity.is_numeric:
        result.summary = Summary(**asdict(buckets.summarise(entity, args.since, until)), unit=entity.unit)
        if not result.next_cursor:
            days = buckets.thinned_days(entity, args.since, until)[::-1]
            result.days = [_day(entity, day) for day in days[:_MOST_DAYS]]
            if earlier := days[_MOST_DAYS:]:
                result.notes.append(f"{counted(len(earlier), 'earlier day')} left out. Ask for them with `until`.")
    return result


def _matches(project: Project, part: str) -> History:
    found = entities.of_project(project).filter(key__contains=projects.key_of(part)).order_by("key")
    result = History(project=project.name, matches=list(map(EntityEntry.model_validate, found[:_MOST_MATCHES])))
    if not result.matches and part:
        entities.find(project, part)
    if len(result.matches) == _MOST_MATCHES and (more := found.count() - _MOST_MATCHES):
        result.notes.append(f"There are {more:,} more. Give part of a name.")
    return result


def _day(entity: Entity, day: buckets.Stretch) -> Day:
    figures = {"count": day.size, "low": day.low, "mean": day.mean, "high": day.high}
    return Day(start=buckets.moment(day.start), unit=entity.unit, **figures)


class Unusual(Result):
    observed_at: list[datetime]


@operation("GET /observations/unusual")
def list_unusual_points(caller: Caller, args: OfEntity) -> Unusual:
    """When an entity's value was unusual, oldest first."""
    points = entities.find(projects.find(caller, args.project), args.entity).observations.filter(unusual=True)
    return Unusual(observed_at=list(points.order_by("observed_at").values_list("observed_at", flat=True)))


class DetectChange(OfEntity):
    threshold_pct: Percent = DEFAULT_THRESHOLD_PCT
    window_hours: Annotated[float, Field(gt=0, le=500_000)] = DEFAULT_WINDOW_HOURS


class Detected(Result):
    project: str
    entity: str
    change: Change | None
    current: str


def _detected_text(result: Detected, layout: Layout) -> list[str]:
    if not (moved := result.change):
        return [f"{HEADING} No change past the threshold in that window.\n{result.current}"]
    span = f"from {layout.time(moved.previous_at)} to {layout.time(moved.current_at)}"
    return [f"{HEADING}\n- {one_line(f'{result.entity}: {moved}')}, {span}"]


@operation("GET /observations/change", toolset="timeline", text=_detected_text)
def detect_change(caller: Caller, args: DetectChange) -> Detected:
    """Whether an entity has moved past a threshold, or changed state, within a window."""
    project, now = projects.find(caller, args.project), timezone.now()
    entity = entities.find(project, args.entity)
    moved = change.measure(entity, now, args.window_hours)
    return Detected(
        project=project.name,
        entity=entity.name,
        change=moved if moved and moved.passes(args.threshold_pct) else None,
        current=context_block.line(entity, now) if entity.observed_at else "",
    )


class FormatForContext(InProject):
    message: Query = ""
    chat_id: Name = ""
    language: Name = ""


class Block(Result):
    text: str
    language: str


@operation(
    "POST /observations/context",
    toolset="timeline",
    text=lambda result, layout: [result.text or "No observations are relevant."],
)
def format_for_context(caller: Caller, args: FormatForContext) -> Block:
    """A short block of the current values that a message is about, in its language."""
    language = context_block.language_named(args.language) if args.language else context_block.language_of(args.message)
    if not language:
        raise Refused(
            f"`language` must be one of {', '.join(context_block.LANGUAGES)}. Leave it out to go by the message."
        )
    found = context_block.relevant(projects.find(caller, args.project), args.message, args.chat_id)
    lines = [context_block.line(entity, timezone.now(), language) for entity in found]
    return Block(text="\n".join([HEADING, *lines]) if lines else "", language=language)
