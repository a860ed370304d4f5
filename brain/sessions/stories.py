"""What a session was for and how it came out, in its own words. Nothing is stored, so they go with their turns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from brain.models import Session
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
_FIRST_REPORTS = 3
_LAST_REPORTS = 4
_LAST_ANSWERS = 3
_TITLE_CHARS = 200
_ENDING_CHARS = 280
_PART_CHARS = 200
_COMMIT_CHARS = 100
_OPENING_CHARS = 400  # of a prompt, in which a plan names itself
_REPORTS_OPENING = 2500  # characters, in whose first statements it says how things came out
_OPENING_STATEMENTS = 8
# A turn's chance of being the request, or the result, is multiplied by these for each turn that is nearer the end.
_LATER_PROMPT = 0.5
_EARLIER_REPORT = 0.5
_IN_THE_MIDDLE_OF_WORK = 0.3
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


@dataclass(frozen=True)
class Quote:
    turn: Turn
    text: str
    chance: float


@dataclass
class Story:
    session: Session
    turns: list[Turn]  # only those near its start and its end
    opening: str  # of whatever came first, for a session of notes alone

    @cached_property
    def title(self) -> str:
        return self.request.text if self.request else self.opening

    @cached_property
    def request(self) -> Quote | None:
        """Where the person only gave a command or said "go on", the agent may have said what it took that for."""
        prompts = [turn for turn in self.turns if not turn.is_agents][:_FIRST_PROMPTS]
        answers = [turn for turn in self.turns if turn.is_agents][:_FIRST_ANSWERS]
        scored = [
            (_LATER_PROMPT**place * share * roles.of_turn(Role.REQUEST, turn.text, speaker), turn)
            for turns, speaker, share in ((prompts, Speaker.PERSON, 1), (answers, Speaker.AGENT, _AN_AGENTS_TITLE))
            for place, turn in enumerate(turns)
        ]
        best = max(scored, key=lambda pair: pair[0], default=None)
        return Quote(best[1], _as_a_title(best[1].text), best[0]) if best else None

    @cached_property
    def ending(self) -> Quote | None:
        """The last result, unless an earlier one tells much more. None if the agent never told of any."""
        best, best_score, share = None, 0.0, 1.0
        for turn in self.last_answers:
            if share > best_score and (result := _result(turn)) and share * result.chance > best_score:
                best, best_score = result, share * result.chance
            share *= _EARLIER_REPORT if turn.is_report else 1
        return best

    @cached_property
    def main_result(self) -> Quote | None:
        """What came of the request. A session often goes on to other things, or ends on a small repair."""
        asked = set(term_ids(self.title))
        results = filter(None, (_result(turn) for turn in self.turns if turn.is_report))
        scored = [(one.chance * (1 + len(asked.intersection(term_ids(one.text)))), one) for one in results]
        return max(scored, key=lambda pair: pair[0])[1] if scored else None

    @property
    def outcome(self) -> str:
        """With the commit that is nearest to the request, since "PR #12 is up" does not say what was done."""
        parts = [self.ending.text] if self.ending else []
        if self.ending and self.main_result and self.main_result.turn < self.ending.turn:
            parts = [clip(self.main_result.text, _PART_CHARS), f"Last: {clip(self.ending.text, _PART_CHARS)}"]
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
    """In two queries. With `until`, each is told as it stood then."""
    labelled = Context.objects.within(caller).kept().exclude(session="").exclude(cue=Cue.SUMMARY).filter(rewound=False)
    fields = ("id", "uid", "timestamp", "project_id", "session", "member_id", "origin", "author_type")
    rows = defaultdict(list)
    for labels in db.batches({session.label for session in sessions}):
        for row in labelled.filter(session__in=labels).values_list(*fields, named=True):
            if not until or row.timestamp <= until:
                rows[row.project_id, row.session].append(row)
    outlines, first_ids = [], []
    for session in sessions:
        own = sorted(rows[session.project_id, session.label])
        own = [row for row in own if row.origin != Origin.CAPTURED or row.member_id in (session.member_id, None)]
        spoken = [(row.id, row.uid, row.timestamp, row.author_type) for row in own if row.origin == Origin.CAPTURED]
        outlines.append(_near_the_ends(spoken))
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


def _near_the_ends(spoken: list[tuple[int, str, datetime, str]]) -> list[Turn]:
    """Without their texts."""
    turns: list[Turn] = []
    answers_after, is_last = 0, True
    for turn_id, uid, at, author_type in reversed(spoken):
        is_agents = author_type == "ai-agent"
        turns.append(Turn(turn_id, uid, at, is_agents, "", is_agents and is_last, answers_after))
        answers_after, is_last = answers_after + is_agents, not is_agents
    turns.reverse()
    prompts, answers = [one for one in turns if not one.is_agents], [one for one in turns if one.is_agents]
    reports = [one for one in answers if one.is_report]
    first = [*prompts[:_FIRST_PROMPTS], *answers[:_FIRST_ANSWERS], *reports[:_FIRST_REPORTS]]
    return sorted({*first, *prompts[-_LAST_REPORTS:], *reports[-_LAST_REPORTS:], *answers[-_LAST_ANSWERS:]})


def _as_a_title(request: str) -> str:
    """A request with a heading, as a plan has, has named itself."""
    opening = request[:_OPENING_CHARS]
    heading = _FIRST_HEADING.match(opening) or _MAIN_HEADING.search(opening.partition("```")[0])
    return clip(one_line(heading[1]) if heading else flowing(opening), _TITLE_CHARS)


def _result(answer: Turn) -> Quote | None:
    """The answer to a question is a result too."""
    said = statements.of(answer.text[:_REPORTS_OPENING])[:_OPENING_STATEMENTS]
    chances = [roles.of_statement(one)[Role.RESULT] for one in said]
    if not said or (max(chances) < _A_RESULT and not _is_an_answer(answer)):
        return None
    is_done = answer.is_report and not substance.ends_on_an_announcement(answer.text)
    return Quote(answer, _as_an_ending(said, chances), max(chances) * (1 if is_done else _IN_THE_MIDDLE_OF_WORK))


def _as_an_ending(said: list[Statement], chances: list[float]) -> str:
    """From the first statement that is nearly as telling as any, with those after it that tell something too."""
    first = next(place for place, chance in enumerate(chances) if chance >= max(chances) / 3)
    texts = [said[first].text]
    for statement in filter(_tells_something, said[first + 1 :]):
        length = len(statements.joined(texts))
        if length + len(statement.text) > _ENDING_CHARS and length > _ENDING_CHARS // 2:
            break
        texts.append(statement.text)
    return clip(statements.joined(texts).rstrip(":"), _ENDING_CHARS)


def _is_an_answer(turn: Turn) -> bool:
    return turn.is_report and substance.states_something(turn.text, Speaker.AGENT)


def _tells_something(statement: Statement) -> bool:
    if statement.is_heading or statement.text.endswith((":", "?")) or len(statement.text.split()) < 4:
        return False
    return not reader.read(statement.text, Speaker.AGENT).says(Kind.ANNOUNCEMENT)
