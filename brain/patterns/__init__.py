"""A project's patterns: found in its contexts, kept for priming, and dismissed by people."""

import calendar
import json
from dataclasses import asdict
from datetime import datetime, tzinfo

import numpy as np

from brain.models import Pattern
from brain.patterns import regularities
from brain.patterns.regularities import Moment
from contexts.search import terms
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from wakeiq import projects
from wakeiq.index.columns import top
from wakeiq.models import Project
from wakeiq.storage import db

_NEWEST_CONTEXTS = 10_000
_TAGS_READ = 12
_MOST_PATTERNS = 100
_SLOTS_PER_PATTERN = 5


def detect(project: Project, zone: tzinfo) -> list[Pattern]:
    """Unsaved, and without those that a person dismissed."""
    found = db.rows(
        f"""SELECT id, timestamp, action_type, tags, derived FROM contexts_context
        WHERE project_id = %s AND trashed_at IS NULL ORDER BY timestamp DESC, id DESC LIMIT {_NEWEST_CONTEXTS}""",
        [project.id],
    )
    moments = [
        Moment(
            context_id, db.aware(at).astimezone(zone), action, json.loads(tags)[:_TAGS_READ], '"tags"' not in derived
        )
        for context_id, at, action, tags, derived in reversed(found)
    ]
    dismissed = set(project.patterns.filter(dismissed=True).values_list("type", "given", "expect"))
    fresh = [one for one in regularities.find(moments) if (one.type, one.given, one.expect) not in dismissed]
    return [Pattern(project=project, **asdict(one)) for one in fresh[:_MOST_PATTERNS]]


def refresh(project: Project, zone: tzinfo) -> list[Pattern]:
    found = detect(project, zone)
    if found or project.patterns.filter(dismissed=False).exists():
        with db.writing():
            projects.next_revision(project)
            project.patterns.filter(dismissed=False).delete()
            Pattern.objects.bulk_create(found, ignore_conflicts=True)
    return found


def public_id(pattern: Pattern) -> str:
    return f"{pattern.type}|{pattern.given}|{pattern.expect}"


def describe(pattern: Pattern) -> str:
    given, expect = _in_words(pattern.given), _in_words(pattern.expect)
    match pattern.type:
        case "sequential":
            return f"{given[0].upper()}{given[1:]} is followed by {expect}"
        case "conditional":
            return f"{given[0].upper()}{given[1:]} is also tagged “{pattern.expect.partition(':')[2]}”"
    return f"On {given}s there is {expect}"


def _in_words(label: str) -> str:
    kind, _, value = label.partition(":")
    if kind == "weekday":
        return calendar.day_name[int(value)]
    return (
        f"work tagged “{value}”" if kind == "tag" else f"{'' if value == 'research' else 'a '}{value.replace('_', ' ')}"
    )


def expected_slots(
    project: Project, contexts: ProjectIndex, question: Question, current_id: int | None, now: datetime
) -> dict[int, float]:
    """The newest contexts that the patterns now in play lead to, with each pattern's confidence."""
    query = "SELECT type, given, expect, confidence FROM brain_pattern WHERE project_id = %s AND NOT dismissed"
    if not (stored := db.rows(f"{query} ORDER BY confidence", [project.id])):
        return {}
    slots = contexts.slots
    latest = contexts.slot_of.get(current_id or 0, int(np.where(slots.current, slots.at, -np.inf).argmax()))
    expected: dict[int, float] = {}
    for kind, given, expect, confidence in stored:
        in_task = kind == "conditional" and question.names(given.removeprefix("tag:"))
        if in_task or given == f"weekday:{now.weekday()}" or _has_label(contexts, latest, given):
            having = _slots_with(contexts, expect)
            newest = top(np.where(slots.current[having], slots.at[having], -np.inf), _SLOTS_PER_PATTERN)
            expected |= dict.fromkeys(having[newest].tolist(), confidence)
    return expected


def _has_label(contexts: ProjectIndex, slot: int, label: str) -> bool:
    kind, _, value = label.partition(":")
    if kind == "action":
        return bool(contexts.slots.action[slot] == contexts.actions.get(value))
    return bool(contexts.postings.has_mark(terms.mark(kind, value), contexts.slots.first_passage[[slot]])[0])


def _slots_with(contexts: ProjectIndex, label: str) -> np.ndarray:
    kind, _, value = label.partition(":")
    if kind == "action":
        return np.flatnonzero(contexts.slots.action == contexts.actions.get(value, -1))
    return contexts.slots_marked(terms.mark(kind, value))
