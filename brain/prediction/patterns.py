"""A project's patterns: found in its contexts, kept for priming, and dismissed by people."""

import calendar
from dataclasses import asdict
from datetime import datetime, tzinfo

from brain import queries
from brain.models import Pattern
from brain.prediction import regularities
from brain.prediction.regularities import Moment, Regularity
from contexts.models import Context, Origin
from contexts.search import Question, Selection
from wakeiq import projects
from wakeiq.index import embedding
from wakeiq.index.caches import ProjectCache
from wakeiq.models import Project
from wakeiq.storage import db

_NEWEST_CONTEXTS = 10_000
_TAGS_READ = 12
_MOST_PATTERNS = 100
_CONTEXTS_PER_PATTERN = 5
_BYTES_PER_REGULARITY = 400


class _Found(ProjectCache):
    """The regularities of a project's newest notes, until a note changes. Turns come far more often."""

    def __init__(self, model: embedding.Model | None) -> None:
        super().__init__(model)
        self._by_zone: dict[tzinfo, list[Regularity]] = {}

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_REGULARITY * sum(map(len, self._by_zone.values()))

    def load_changes(self, project: Project) -> None:
        changed = Context.objects.filter(project=project, revision__gt=self.revision)
        # Filtered here, or SQLite would walk the index of all notes.
        if self._by_zone and set(changed.values_list("origin", flat=True)) - {Origin.CAPTURED}:
            self._by_zone.clear()

    def in_zone(self, project: Project, zone: tzinfo) -> list[Regularity]:
        if zone not in self._by_zone:
            self._by_zone[zone] = regularities.find(_newest_moments(project, zone))
        return self._by_zone[zone]


def _newest_moments(project: Project, zone: tzinfo) -> list[Moment]:
    notes = Context.objects.kept().notes().filter(project=project, private=False).order_by("-timestamp", "-id")
    found = list(notes.values_list("id", "timestamp", "action_type", "tags", "derived")[:_NEWEST_CONTEXTS])
    return [
        Moment(context_id, at.astimezone(zone), action, tags[:_TAGS_READ], "tags" not in derived)
        for context_id, at, action, tags, derived in reversed(found)
    ]


def detect(project: Project, zone: tzinfo) -> list[Pattern]:
    """Unsaved, and without those that a person dismissed."""
    with _Found.opened(project) as held:
        found = held.in_zone(project, zone)
    dismissed = set(project.patterns.filter(dismissed=True).values_list("type", "given", "expect"))
    fresh = [one for one in found if (one.type, one.given, one.expect) not in dismissed]
    return [Pattern(project=project, **asdict(one)) for one in fresh[:_MOST_PATTERNS]]


def refresh(project: Project, zone: tzinfo) -> list[Pattern]:
    project.refresh_from_db(fields=["revision", "epoch"])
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
