"""What a session was for and how it came out, in its own words. Nothing is stored, so they go with their turns."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from brain.models import Edit, Session
from contexts.models import Context, Cue, Origin
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import clip, one_line
from wakeiq.language import reader, roles, statements, substance
from wakeiq.language.reader import Kind, Speaker
from wakeiq.language.roles import Role
from wakeiq.language.statements import Statement
from wakeiq.storage import db
from wakeiq.text.markup import flowing
from wakeiq.text.terms import term_ids

_FIRST_PROMPTS = 5
_FIRST_ANSWERS = 2
_BUSIEST_REPORTS = 2
_LATER_WORK = 0.9  # work counts for less with each report before it, since the request came first
_AN_EDIT = 2  # how much more edits tell of work than messages do
_LAST_REPORTS = 4
_LAST_ANSWERS = 3
_TITLE_CHARS = 200
_ENDING_CHARS = 260
_LAST_CHARS = 160
_A_LAST_RESULT = 0.3
_A_TITLE = 0.1
_COMMIT_CHARS = 90
_OPENING_CHARS = 400  # of a prompt, in which a plan names itself
_REPORTS_OPENING = 2500  # characters, in whose first statements it says how things came out
_OPENING_STATEMENTS = 10
# A prompt's chance of being the request is multiplied by this for each one before it.
_LATER_PROMPT = 0.4
_AN_AGENTS_TITLE = 0.4
_A_RESULT = 0.15  # the least chance
_MAIN_HEADING = re.compile(r"^# +(\S.*)\n", re.MULTILINE)
_FIRST_HEADING = re.compile(r"#{2,3} +(\S.*)\n")


class Turn(NamedTuple):
    id: int
    uid: str
    at: datetime
    is_agents: bool
    text: str
    is_report: bool  # the agent's last message before the person spoke again
    answers_after: int
    work: float = 0  # of a report: how much was done since the person last spoke


@dataclass(frozen=True)
class Quote:
    turn: Turn
    text: str
    chance: float


@dataclass
class Story:
    session: Session
    turns: list[Turn]  # only those near its start and its end, and the reports of most work
    opening: str  # of whatever came first, for a session of notes alone

    @cached_property
    def title(self) -> str:
        """Where nobody named the work, its first commit does."""
        commits = [one_line(commit["subject"]) for commit in self.session.commits if commit["subject"]]
        if self.request and (self.request.chance >= _A_TITLE or not commits):
            return self.request.text
        return clip(commits[0], _TITLE_CHARS) if commits else self.opening

    @cached_property
    def request(self) -> Quote | None:
        """Where the person only gave a command or said "go on", the agent may have said what it took that for."""
        prompts = [turn for turn in self.turns if not turn.is_agents][:_FIRST_PROMPTS]
        answers = [turn for turn in self.turns if turn.is_agents][:_FIRST_ANSWERS]
        after_a_command = _LATER_PROMPT if self.turns and self.turns[0].is_agents else 1
        sides = ((prompts, Speaker.PERSON, after_a_command), (answers, Speaker.AGENT, _AN_AGENTS_TITLE))
        scored = [
            (_LATER_PROMPT**place * share * roles.of_turn(Role.REQUEST, turn.text, speaker), turn)
            for turns, speaker, share in sides
            for place, turn in enumerate(turns)
        ]
        best = max(scored, key=lambda pair: pair[0], default=None)
        return Quote(best[1], _as_a_title(best[1].text), best[0]) if best else None

    @cached_property
    def result(self) -> Quote | None:
        """What came of most of the work. None if the agent never told of any result."""
        results = list(filter(None, (_result(turn) for turn in self.turns if turn.is_report)))
        if done := [one for one in results if not substance.ends_on_an_announcement(one.turn.text)]:
            return max(done, key=lambda one: one.turn.work * (1 + one.chance))
        on_the_way = filter(None, map(_result, self.last_answers))
        return next((one for one in on_the_way if one.chance >= _A_RESULT), None)

    @cached_property
    def last_result(self) -> Quote | None:
        """A session often goes on to other things."""
        later = (turn for turn in self.last_answers if turn.is_report and self.result and turn > self.result.turn)
        return next((one for one in map(_result, later) if one and one.chance >= _A_LAST_RESULT), None)

    @property
    def outcome(self) -> str:
        """With the commit that is nearest to the request, since "PR #12 is up" does not say what was done."""
        parts = [self.result.text] if self.result else []
        if self.last_result:
            parts.append(f"Last: {clip(self.last_result.text, _LAST_CHARS)}")
        if self.main_commit and not any(self.main_commit in part for part in parts):
            more = len(self.session.commits) - 1
            parts.append(f"Committed “{self.main_commit}”{f' and {more} more' if more else ''}.")
        return statements.joined(parts)

    @cached_property
    def main_commit(self) -> str:
        asked = set(term_ids(f"{self.title} {self.session.branch}"))
        subjects = [clip(one_line(commit["subject"]), _COMMIT_CHARS) for commit in self.session.commits]
        return max(subjects, key=lambda subject: len(asked.intersection(term_ids(subject))), default="")

    @property
    def last_answers(self) -> list[Turn]:
        """The latest first."""
        reports = [turn for turn in self.turns if turn.is_report][-_LAST_REPORTS:]
        last = [turn for turn in self.turns if turn.is_agents and turn.answers_after < _LAST_ANSWERS]
        return sorted({*reports, *last}, reverse=True)


def of(caller: Caller, sessions: Sequence[Session], until: datetime | None = None) -> list[Story]:
    """In three queries. With `until`, each is told as it stood then."""
    labelled = Context.objects.within(caller).kept().exclude(session="").exclude(cue=Cue.SUMMARY).filter(rewound=False)
    fields = ("id", "uid", "timestamp", "project_id", "session", "member_id", "origin", "author_type")
    rows = defaultdict(list)
    for labels in db.batches({session.label for session in sessions}):
        for row in labelled.filter(session__in=labels).values_list(*fields, named=True):
            if not until or row.timestamp <= until:
                rows[row.project_id, row.session].append(row)
    edit_times = defaultdict(list)
    for ids in db.batches(session.id for session in sessions):
        for session_id, at in Edit.objects.filter(session__in=ids).values_list("session_id", "at"):
            edit_times[session_id].append(at)
    outlines, first_ids = [], []
    for session in sessions:
        own = sorted(rows[session.project_id, session.label])
        own = [row for row in own if row.origin != Origin.CAPTURED or row.member_id in (session.member_id, None)]
        spoken = [(row.id, row.uid, row.timestamp, row.author_type) for row in own if row.origin == Origin.CAPTURED]
        outlines.append(_worth_reading(_outline(spoken, sorted(edit_times[session.id]))))
        first_ids.append(own[0].id if own else 0)
    contents, summaries = {}, {}
    for ids in db.batches({*first_ids, *(turn.id for turns in outlines for turn in turns)}):
        for turn_id, summary, content in Context.objects.filter(id__in=ids).values_list("id", "summary", "content"):
            contents[turn_id], summaries[turn_id] = content, summary
    return [
        Story(
            session,
            [turn._replace(text=contents[turn.id]) for turn in turns if turn.id in contents],
            summaries.get(first_id, ""),
        )
        for session, turns, first_id in zip(sessions, outlines, first_ids, strict=True)
    ]


def _outline(spoken: list[tuple[int, str, datetime, str]], edit_times: list[datetime]) -> list[Turn]:
    """Without their texts."""
    are_agents = [author_type == "ai-agent" for *_, author_type in spoken]
    turns: list[Turn] = []
    answers_after, messages, edits_before, share = sum(are_agents), 0, 0, 1.0
    for (turn_id, uid, at, _), is_agents, goes_on in zip(spoken, are_agents, [*are_agents[1:], False], strict=False):
        answers_after, messages = answers_after - is_agents, messages + is_agents
        turn = Turn(turn_id, uid, at, is_agents, "", is_agents and not goes_on, answers_after)
        if turn.is_report:
            edits = bisect_right(edit_times, at) - edits_before
            turn = turn._replace(work=share * (math.log1p(messages) + _AN_EDIT * math.log1p(edits)))
            messages, edits_before, share = 0, edits_before + edits, share * _LATER_WORK
        turns.append(turn)
    return turns


def _worth_reading(turns: list[Turn]) -> list[Turn]:
    prompts, answers = [one for one in turns if not one.is_agents], [one for one in turns if one.is_agents]
    reports = [one for one in answers if one.is_report]
    busiest = sorted(reports, key=lambda one: one.work)[-_BUSIEST_REPORTS:]
    last = [*prompts[-_LAST_REPORTS:], *reports[-_LAST_REPORTS:], *answers[-_LAST_ANSWERS:]]
    return sorted({*prompts[:_FIRST_PROMPTS], *answers[:_FIRST_ANSWERS], *busiest, *last})


def _as_a_title(request: str) -> str:
    """A request with a heading, as a plan has, has named itself."""
    opening = request[:_OPENING_CHARS]
    heading = _FIRST_HEADING.match(opening) or _MAIN_HEADING.search(opening.partition("```")[0])
    return clip(one_line(heading[1]) if heading else flowing(opening), _TITLE_CHARS)


def _result(answer: Turn) -> Quote | None:
    """From the first statement that is nearly as telling as any, with those after it that tell something too."""
    said = statements.of(answer.text[:_REPORTS_OPENING])[:_OPENING_STATEMENTS]
    chances = [roles.of_statement(one)[Role.RESULT] for one in said]
    if not said or (max(chances) < _A_RESULT and not _is_an_answer(answer)):
        return None
    first = next(place for place, chance in enumerate(chances) if chance >= max(chances) / 4)
    texts = [said[first].text]
    for statement in filter(_tells_something, said[first + 1 :]):
        length = len(statements.joined(texts))
        if length + len(statement.text) > _ENDING_CHARS and length > _ENDING_CHARS * 2 // 3:
            break
        texts.append(statement.text)
    return Quote(answer, clip(statements.joined(texts).rstrip(":"), _ENDING_CHARS), max(chances))


def _is_an_answer(turn: Turn) -> bool:
    return turn.is_report and substance.states_something(turn.text, Speaker.AGENT)


def _tells_something(statement: Statement) -> bool:
    if (
        statement.is_heading
        or statement.lead_in.endswith("?")
        or statement.text.endswith((":", "?"))
        or len(statement.text.split()) < 4
    ):
        return False
    return not reader.read(statement.text, Speaker.AGENT).says(Kind.ANNOUNCEMENT)
