"""What sessions said that they left undone, until later work covers it."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from pydantic import Field

from brain import queries
from brain.sessions import records, stories
from brain.sessions.models import Fate
from brain.sessions.stories import Story, Turn
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.api.replies import Block, Blocks, Layout, clip, giving, one_line
from wakeiq.language import roles, statements
from wakeiq.language.roles import Role
from wakeiq.language.statements import Statement
from wakeiq.models import Project
from wakeiq.text.terms import term_ids
from wakeiq_client.shared import SHARED_BRANCHES

TITLE = "Left open at the time (check that it still is)"
_LIKELY_OPEN = 0.6
_ASKS = 0.5
_LONGEST_QUESTION = 120
_SESSIONS_OF_A_BRANCH = 8
_SESSIONS_OF_A_PROJECT = 12  # what older ones left has mostly been done since, in other words
_LATELY = timedelta(days=30)  # before the latest of those sessions
_ON_A_SHARED_BRANCH = timedelta(days=2)  # where one thing after another is done
_ON_ITS_OWN_BRANCH = timedelta(days=90)
_IN_A_BRIEFING = 3
_ANSWERS_AFTER = 3  # more is further work, which "yes, do those" may have set off
_FEWEST_TERMS = 2
_COVERING_SHARE = 0.5  # of an item's terms
_LIST_CHARS = 1800
_ITEM_CHARS = 300
_LEAD_IN_CHARS = 60
_NAME_CHARS = 50


class OpenItem(Record):
    pk: int = Field(0, exclude=True)
    id: str = Field(description="The turn that says so.")
    text: str
    at: datetime
    session_id: str
    session_title: str
    branch: str


def is_asked_for(prompt: str) -> bool:
    return len(prompt) < _LONGEST_QUESTION and roles.of_turn(Role.ASKS_OPEN, prompt) >= _ASKS


def find(
    caller: Caller, projects: Sequence[Project], *, but_session: str = "", until: datetime | None = None
) -> list[OpenItem]:
    """Of all branches."""
    sessions = records.within(caller).filter(project__in=projects).exclude(member=None).exclude(label=but_session)
    if until:
        sessions = sessions.filter(started_at__lte=until)
    latest = list(sessions.order_by("-ended_at")[:_SESSIONS_OF_A_PROJECT])
    return among(stories.of(caller, [one for one in latest if latest[0].ended_at - one.ended_at < _LATELY], until))


def of_branch(caller: Caller, project: Project, branch: str, but_session: str, now: datetime) -> list[OpenItem]:
    since = now - (_ON_A_SHARED_BRANCH if branch in SHARED_BRANCHES else _ON_ITS_OWN_BRANCH)
    latest = queries.latest_sessions(project.id, caller.member_id, branch, since, _SESSIONS_OF_A_BRANCH)
    return among(stories.of(caller, [one for one in latest if one.label != but_session]))


def among(told: Sequence[Story]) -> list[OpenItem]:
    """Those that none of these sessions has covered, the latest first. One that is said again counts as it was last."""
    lasting = [story for story in told if story.session.fate != Fate.REVERTED and not _was_taken_over(story, told)]
    left = [(story, turn, statement) for story in lasting for turn, statement in _left_open(story)]
    if not left:
        return []
    earliest = min(turn.at for _, turn, _ in left)
    work = [(one.session.project_id, at, set(term_ids(text))) for one in told for at, text in _work(one, earliest)]
    items = []
    for story, turn, statement in left:
        terms = set(term_ids(statement.text))
        later = (words for project_id, at, words in work if project_id == story.session.project_id and at > turn.at)
        if len(terms) >= _FEWEST_TERMS and not any(_covers(words, terms) for words in later):
            items.append(_item(story, turn, statement))
    return sorted(items, key=lambda item: item.at, reverse=True)


def in_briefing(items: Sequence[OpenItem], told: str, layout: Layout) -> Blocks:
    """Without those that the briefing has `told` as it said where the work was left."""
    fresh = [item for item in items if item.text not in told]
    more = f"- And {len(fresh) - _IN_A_BRIEFING} more: search for “what is still open”."
    return [*(_line(item, layout) for item in fresh[:_IN_A_BRIEFING]), *([more] if fresh[_IN_A_BRIEFING:] else [])]


def listed(items: Sequence[OpenItem], layout: Layout) -> Block:
    room = Layout(layout.zone, min(layout.budget, _LIST_CHARS))
    return room.share({TITLE: [_line(item, layout, item.branch) for item in items]})[0]


def _line(item: OpenItem, layout: Layout, branch: str = "") -> Block:
    day = item.at.astimezone(layout.zone).date().isoformat()
    details = [f"from “{clip(item.session_title, _NAME_CHARS)}”", clip(one_line(branch), _NAME_CHARS), day]
    return giving(f"- {item.text} ({'; '.join(filter(None, details))}; id: {item.id})", item.id)


def _was_taken_over(story: Story, told: Sequence[Story]) -> bool:
    """A later session went on with its files on its branch. What that one left open is what counts."""
    own = story.session
    return any(
        (later.project_id, later.branch) == (own.project_id, own.branch)
        and later.started_at > own.ended_at
        and not set(own.files_changed).isdisjoint(later.files_changed)
        for later in (one.session for one in told)
    )


def _left_open(story: Story) -> Iterator[tuple[Turn, Statement]]:
    """One for each line. A nested item is a detail of the one above it, and a question or a menu is no work."""
    for turn in story.last_answers:
        if turn.is_report and turn.answers_after <= _ANSWERS_AFTER:
            said = [one for one in statements.of(turn.text) if not (one.is_heading or one.text.endswith(":"))]
            said = [one for one in said if not (one.is_nested or one.lead_in.endswith("?") or "?" in one.line)]
            likely = {one.line: one for one in said if roles.of_statement(one)[Role.OPEN] >= _LIKELY_OPEN}
            yield from ((turn, statement) for statement in likely.values())


def _work(story: Story, after: datetime) -> Iterator[tuple[datetime, str]]:
    """What was asked for and reported, line by line. A commit has no time, so it counts from its session's start."""
    for turn in (turn for turn in story.turns if turn.at > after):
        yield from ((turn.at, text) for text in dict.fromkeys(one.line for one in statements.of(turn.text)))
    yield from ((story.session.started_at, commit["subject"]) for commit in story.session.commits)


def _covers(later: set[int], item: set[int]) -> bool:
    return len(later & item) >= max(_FEWEST_TERMS, _COVERING_SHARE * len(item))


def _item(story: Story, turn: Turn, statement: Statement) -> OpenItem:
    """An item of a list needs the words above it, and a later sentence of a line needs those before it."""
    lead_in = f"{clip(statement.lead_in.rstrip(':'), _LEAD_IN_CHARS)}: " if statement.is_item else ""
    return OpenItem(
        pk=turn.id,
        id=turn.uid,
        text=lead_in.removeprefix(": ") + statements.in_its_line(statement, _ITEM_CHARS),
        at=turn.at,
        session_id=story.session.uid,
        session_title=story.title,
        branch=story.session.branch,
    )
