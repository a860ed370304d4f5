"""What the sessions that changed a file said of it: reasons, traps and corrections. Routine edits say nothing."""

import json
import posixpath
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Max, Q, TextField
from django.db.models.functions import Cast

from brain.models import Edit, Session
from brain.sessions.models import Fate
from contexts import cards, replies
from contexts.cards import Card
from contexts.models import Context, Cue
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import Block, Layout, giving, one_line
from wakeiq.language import paths, reader, roles, sentences, statements, substance
from wakeiq.language.reader import Kind, Speaker
from wakeiq.language.roles import Role
from wakeiq.language.statements import Statement
from wakeiq.models import Project
from wakeiq.text.markup import flowing
from wakeiq.text.terms import term_ids

_MOST_LINES = 3
_LINES_IN_A_SESSION = 6
_MARK = "file:"  # among the ids that a session has been given, to count those lines by
_FILES_AT_ONCE = 5
_SESSIONS_READ = 4  # what is older has mostly been rewritten since
_TURNS_READ = 80
_LEAST_WORTH = 0.58
_OTHER_FILES = 1  # a line that names more is about none of them
_MAY_LAST = 0.25  # a correction's least chance of holding beyond its task
_AN_OLDER_SESSION = 0.85  # a line's chance is multiplied by this for each later session that changed the file
_SAME_SUBJECT = 0.4  # the share of terms that two lines have in common
_LINE_CHARS = 300


@dataclass(frozen=True)
class Line:
    pk: int  # of the turn
    text: str
    at: datetime
    worth: float


def to_tell(
    caller: Caller, project: Project, files: Sequence[str], session: str, branch: str, given: Collection[str]
) -> list[Card]:
    """Turns, each with its line as its passage and the file in its `reasons`. A session is told only so many."""
    room = min(_MOST_LINES, _LINES_IN_A_SESSION - sum(one.startswith(_MARK) for one in given))
    told: dict[str, Card] = {}
    for path in files[:_FILES_AT_ONCE]:
        if len(told) >= room:
            break
        lines = {line.pk: line for line in of(caller, project, path, branch=branch, but_session=session)}
        for card in cards.by_ids(lines, None, [project]):
            card.passage, card.reasons = lines[card.pk].text, [f"said while {path} was changed"]
            if card.id not in given:
                told.setdefault(card.id, card)
    return list(told.values())[:room]


def item(card: Card, layout: Layout, *, with_file: bool) -> Block:
    details = card.reasons if with_file and card.reasons else ["while changing it"]
    return giving(f"- {card.passage} {replies.dated(card, layout, *map(one_line, details))}", card.id, _MARK + card.id)


def of(caller: Caller, project: Project, path: str, *, branch: str = "", but_session: str = "") -> list[Line]:
    """The latest first. Of two on one subject only the later is given, since it may have replaced the earlier."""
    sessions = _that_changed(caller, project, path, branch, but_session)
    edits = Edit.objects.filter(session__in=sessions, path=path).values_list("session_id").annotate(Max("at"))
    last_edited: dict[int, datetime] = dict(edits)
    found: list[Line] = []
    for place, (session, turns) in enumerate(_turns(caller, project, path, sessions)):
        for turn, text, chance in _lines(session, turns, path, last_edited.get(session.id)):
            if (worth := chance * _AN_OLDER_SESSION**place) >= _LEAST_WORTH:
                found.append(Line(turn.id, text, turn.timestamp, worth))
    distinct: list[Line] = []
    for line in sorted(found, key=lambda line: (line.at, line.worth), reverse=True):
        if not any(line.pk == later.pk or _are_alike(line, later) for later in distinct):
            distinct.append(line)
    best = sorted(distinct, key=lambda line: line.worth, reverse=True)[:_MOST_LINES]
    return [line for line in distinct if line in best]


def _that_changed(caller: Caller, project: Project, path: str, branch: str, but_session: str) -> list[Session]:
    """The latest whose work is in the file, as far as git has told."""
    # SQLite keeps JSON with escapes, and PostgreSQL without.
    spelled = Q(changed__contains=json.dumps(path)) | Q(changed__contains=json.dumps(path, ensure_ascii=False))
    sessions = Session.objects.within(caller).filter(project=project).exclude(label=but_session)
    sessions = sessions.exclude(fate=Fate.REVERTED).exclude(Q(fate=Fate.NOT_MERGED) & ~Q(branch=branch))
    latest = sessions.alias(changed=Cast("files_changed", TextField())).filter(spelled).order_by("-ended_at")
    return [session for session in latest[:_SESSIONS_READ] if path in session.files_changed]


def _turns(caller: Caller, project: Project, path: str, sessions: list[Session]) -> list[tuple[Session, list[Any]]]:
    """Those that may be about the file: all of a session that changed no other, and else those that name it."""
    if not sessions:
        return []
    of_this_file_alone = [session.label for session in sessions if len(session.files_changed) == 1]
    turns = Context.objects.within(caller).current().turns().exclude(session="").exclude(cue=Cue.SUMMARY)
    turns = turns.filter(project=project, session__in=[session.label for session in sessions], rewound=False)
    turns = turns.filter(Q(session__in=of_this_file_alone) | Q(content__contains=posixpath.basename(path)))
    fields = ("id", "session", "member_id", "author_type", "cue", "timestamp", "content")
    rows = list(turns.order_by("-id").values_list(*fields, named=True)[:_TURNS_READ])
    return [
        (one, [row for row in rows if (row.session, row.member_id) == (one.label, one.member_id)]) for one in sessions
    ]


def _lines(
    session: Session, turns: list[Any], path: str, last_edited: datetime | None
) -> Iterator[tuple[Any, str, float]]:
    """The likely reasons and corrections, each with its turn and its chance.

    What the agent said before its last edit is mostly of a fault that it then mended, and no longer holds.
    """
    touched = {*session.files_changed, *session.files_read} - {path}
    others = {ending for other in touched for ending in paths.endings(other)}
    names = set(paths.endings(path)) - others | {path}

    def is_about_the_file(text: str) -> bool:
        named = set(paths.named_paths(text))
        if named & names:
            return len(named & others) <= _OTHER_FILES
        return len(session.files_changed) == 1 and not named & others

    for turn in turns:
        if turn.author_type == "ai-agent" and (not last_edited or turn.timestamp >= last_edited):
            for statement in statements.of(turn.content):
                if not is_about_the_file(f"{statement.lead_in} {statement.line}"):
                    continue
                if (chance := roles.of_statement(statement)[Role.REASON]) >= _LEAST_WORTH:
                    yield turn, _with_its_context(statement), chance
        elif turn.author_type == "human" and len(turn.content) <= _LINE_CHARS and is_about_the_file(turn.content):
            reading = reader.read(turn.content, Speaker.PERSON, cue=turn.cue)
            if reading.says(Kind.CORRECTION) and reading.chance(Kind.RULE) >= _MAY_LAST:
                yield turn, flowing(turn.content), reading.chance(Kind.CORRECTION)


def _with_its_context(statement: Statement) -> str:
    said = sentences.split(statements.in_its_line(statement, _LINE_CHARS))
    return " ".join(one for one in said if one in statement.text or substance.states_something(one, Speaker.AGENT))


def _are_alike(one: Line, other: Line) -> bool:
    terms, others = set(term_ids(one.text)), set(term_ids(other.text))
    return len(terms & others) >= _SAME_SUBJECT * min(len(terms), len(others))
