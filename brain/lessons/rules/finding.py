"""A member's rules as they stand now: without what was trashed or erased, and with what the member decided."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Q, QuerySet

from brain.lessons.lesson import Learned
from brain.lessons.models import Verdict
from brain.lessons.rules import regrouping
from brain.lessons.rules.models import Remark, Rule
from brain.lessons.rules.written_down import WrittenDown
from wakeiq.accounts.access import Caller
from wakeiq.errors import NotFound
from wakeiq.models import Project
from wakeiq.storage import db

MOST_BRIEFED = 5


class State(StrEnum):
    BRIEFED = "briefed"
    ON_A_PROMPT = "on_a_prompt"
    SUGGESTED = "suggested"
    PERMITS = "permits"
    STANDING = "standing"
    WRITTEN_DOWN = "written_down"
    TAKEN_BACK = "taken_back"
    DISMISSED = "dismissed"


class Saying(NamedTuple):
    """A remark, with what is needed of its turn."""

    id: int
    key: str
    text: str
    turn_id: int
    session: str
    at: datetime
    is_pinned: bool


@dataclass
class Found(Learned):
    section = "rules"

    row: Rule
    sayings: list[Saying]  # the clearest first
    state: State = State.SUGGESTED

    @property
    def sessions(self) -> int:
        return len({one.session for one in self.sayings})

    @property
    def is_told(self) -> bool:
        return self.state in (State.BRIEFED, State.ON_A_PROMPT)


def find(caller: Caller, project: Project) -> list[Found]:
    """The likeliest first."""
    return _with_states(project, _found(caller, project, _own(caller, project)))


def to_tell(caller: Caller, project: Project, is_wanted: Callable[[Found], bool] = bool) -> list[Found]:
    """Those that were kept come first."""
    kept = regrouping.choices(project, caller.member_id).filter(verdict=Verdict.KEPT).values("lesson")
    rows = _own(caller, project).filter(Q(is_clear=True) | Q(uid__in=kept))
    wanted = list(filter(is_wanted, _found(caller, project, rows)))
    return [one for one in _by_importance(_with_states(project, wanted)) if one.is_told]


def named(caller: Caller, project: Project, rule_id: str) -> Found:
    """A rule's id changes when it is said more clearly, so the id of any of its wordings finds it."""
    found = find(caller, project)
    exact = (one for one in found if one.id == rule_id)
    by_wording = (one for one in found if any(saying.key == rule_id for saying in one.sayings))
    if not (rule := next(exact, None) or next(by_wording, None)):
        raise NotFound(f"`{project.name}` has no rule `{rule_id}` of yours. `wakeiq rules list` shows their ids.")
    return rule


def _own(caller: Caller, project: Project) -> QuerySet[Rule]:
    return project.rules.filter(member=caller.member_id).order_by("-score", "id")


def _found(caller: Caller, project: Project, rows: Iterable[Rule]) -> list[Found]:
    if not (rows := list(rows)):
        return []
    columns = ("id", "key", "text", "turn_id", "turn__session", "turn__timestamp", "turn__pinned")
    sayings = {
        values[0]: Saying(*values)
        for batch in db.batches(pk for row in rows for pk in row.remarks)
        for values in regrouping.still_said(Remark.objects.filter(id__in=batch)).values_list(*columns)
    }
    choices = {one.lesson: one for one in project.lesson_choices.filter(member=caller.member_id)}
    return [
        Found(row.uid, own[0].text, row, own, choice=choices.get(row.uid))
        for row in rows
        if (own := [sayings[pk] for pk in row.remarks if pk in sayings])
    ]


def _with_states(project: Project, found: list[Found]) -> list[Found]:
    briefed, written_down = 0, WrittenDown(project)
    for rule in _by_importance(found):
        rule.state = _state(rule, written_down)
        briefed += rule.is_told
        if rule.is_told and briefed > MOST_BRIEFED:
            rule.state = State.ON_A_PROMPT
    return found


def _by_importance(found: list[Found]) -> list[Found]:
    return sorted(found, key=lambda one: one.verdict != Verdict.KEPT)


def _state(rule: Found, written_down: WrittenDown) -> State:
    if rule.verdict:
        return State.BRIEFED if rule.verdict == Verdict.KEPT else State.DISMISSED
    if rule.row.is_taken_back:
        return State.TAKEN_BACK
    if any(one.is_pinned for one in rule.sayings):
        return State.STANDING
    if rule.row.permits:
        return State.PERMITS
    # It was judged by its first remark, which may have gone since.
    if not (rule.row.is_clear and rule.sessions > 1 and rule.sayings[0].id == rule.row.remarks[0]):
        return State.SUGGESTED
    return State.WRITTEN_DOWN if written_down.has(rule.text) else State.BRIEFED
