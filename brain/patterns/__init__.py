"""A project's patterns: found in its contexts, kept for priming, and dismissed by people."""

import calendar
from dataclasses import asdict
from datetime import datetime, tzinfo

from brain import queries
from brain.models import Pattern
from brain.patterns import regularities
from brain.patterns.regularities import Moment
from contexts.models import Context
from contexts.search import Question, Selection
from wakeiq import projects
from wakeiq.models import Project
from wakeiq.storage import db

_NEWEST_CONTEXTS = 10_000
_TAGS_READ = 12
_MOST_PATTERNS = 100
_CONTEXTS_PER_PATTERN = 5


def detect(project: Project, zone: tzinfo) -> list[Pattern]:
    """Unsaved, and without those that a person dismissed."""
    newest = (
        Context.objects.kept()
        .notes()
        .filter(project=project, private=False)
        .order_by("-timestamp", "-id")[:_NEWEST_CONTEXTS]
    )
    found = list(newest.values_list("id", "timestamp", "action_type", "tags", "derived"))
    moments = [
        Moment(context_id, at.astimezone(zone), action, tags[:_TAGS_READ], "tags" not in derived)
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


def dismiss(pattern: Pattern) -> None:
    which = {"project_id": pattern.project_id, "type": pattern.type, "given": pattern.given, "expect": pattern.expect}
    figures = {"confidence": pattern.confidence, "support": pattern.support}
    with db.writing():
        Pattern.objects.update_or_create(defaults={"dismissed": True, **figures}, create_defaults=None, **which)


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


def expected(
    project: Project, contexts: Selection, question: Question, current_id: int | None, now: datetime
) -> dict[int, float]:
    """The newest contexts that the patterns now in play lead to, with each pattern's confidence."""
    if not (stored := queries.patterns(project.id)):
        return {}
    latest = current_id or contexts.newest(1)[0]
    found: dict[int, float] = {}
    for kind, given, expect, confidence in stored:
        in_task = kind == "conditional" and question.has_word(given.removeprefix("tag:"))
        if in_task or given == f"weekday:{now.weekday()}" or contexts.has_label(latest, given):
            found |= dict.fromkeys(contexts.newest(_CONTEXTS_PER_PATTERN, expect), confidence)
    return found
