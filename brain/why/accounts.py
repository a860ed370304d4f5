"""What a session said around a change: the request that led to it, and the reasons that were given."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from pydantic import Field

from brain.sessions.erasing import turns_of
from brain.why import makers
from brain.why.makers import Change, Evidence, Maker
from contexts.models import Context, Cue
from wakeiq.api.operations import Record
from wakeiq.api.replies import clip
from wakeiq.language import reader, roles, statements
from wakeiq.language.reader import Kind, Speaker
from wakeiq.language.roles import Role
from wakeiq.language.statements import Statement
from wakeiq.text.markup import flowing
from wakeiq.text.terms import term_ids

_TURNS_BEFORE = 300
_TURNS_AFTER = 60
_PROMPTS_TRIED = 12
_SENTENCES_READ = 60
_OPENING_CHARS = 1000
_REQUEST_CHARS = 280
_REASON_CHARS = 320
_SHORTEST_REASON = 40
_MOST_REASONS = 3
# These only rank, and are set by eye.
_EARLIER_PROMPT = 0.8  # what each later prompt leaves of an earlier one's score
_ANY_SHARE = 0.3  # a request may have none of the code's words
_A_MERE_FINDING = 0.1  # beside 1 for a reason
_FEW_TERMS = 10  # so that a short text does not win by its shortness
_SHARE_OF_THE_BEST = 0.4  # of its worth, under which a sentence is left out


class Quoted(Record):
    id: str
    speaker: str
    timestamp: datetime
    text: str


class Account(Record):
    session_id: str
    client: str
    branch: str
    evidence: list[Evidence] = Field(description="It wrote the lines, committed them, or edited the files just before.")
    requests: list[Quoted] = Field(description="The one that names the work, then the last before the change.")
    reasons: list[Quoted]
    commits: list[dict[str, str]] = Field(description="The session's own, as they were before any rebase or squash.")

    @property
    def turns(self) -> list[Quoted]:
        return [*self.requests, *self.reasons]


def of(maker: Maker, change: Change) -> Account:
    """The caller has reached the session, and its turns have its reach."""
    turns = turns_of(maker.session).current().filter(rewound=False).exclude(cue=Cue.SUMMARY)
    # Only the order by id keeps SQLite to the index of sessions.
    times = sorted(turns.order_by("id").values_list("timestamp", "id", "author_type"))
    moment = _moment(maker, [at for at, _, author in times if author != "ai-agent"])
    place = sum(at <= moment for at, _, _ in times)
    near = [turn_id for _, turn_id, _ in times[max(0, place - _TURNS_BEFORE) : place + _TURNS_AFTER]]
    read = Context.objects.only("uid", "timestamp", "source", "author_type", "cue", "content").in_bulk(near)
    around = [read[turn_id] for turn_id in near if turn_id in read]
    wanted = _subject(maker, change)
    requests = _requests([turn for turn in around if turn.timestamp <= moment and _is_a_prompt(turn)], wanted)
    return Account(
        session_id=maker.session.uid,
        client=maker.session.client,
        branch=maker.session.branch,
        evidence=maker.evidence,
        requests=[_quoted(turn, turn.content, _REQUEST_CHARS) for turn in requests],
        reasons=_reasons(_exchange(around, requests, moment), requests, wanted),
        commits=maker.commits,
    )


def _moment(maker: Maker, prompted_at: list[datetime]) -> datetime:
    """That of an edit in the exchange which wrote the most."""
    by_exchange = defaultdict(list)
    for edit in maker.edits:
        by_exchange[sum(at <= edit.at for at in prompted_at)].append(edit)
    if not by_exchange:
        return makers.committed_at(maker)
    return max(by_exchange.values(), key=lambda edits: sum(len(edit.lines) + 1 for edit in edits))[0].at


def _is_a_prompt(turn: Context) -> bool:
    return turn.author_type != "ai-agent"


def _requests(prompts: list[Context], wanted: Counter[int]) -> list[Context]:
    """The one that best names the work, and after it the last that says more than "go on"."""
    prompts = prompts[-_PROMPTS_TRIED:]
    telling = [turn for turn in prompts if not _only_goes_on(turn)] or prompts[-1:]
    shares = _shares([turn.content[:_OPENING_CHARS] for turn in telling], wanted)
    scores = [
        roles.of_turn(Role.REQUEST, turn.content) * (_ANY_SHARE + share) * _EARLIER_PROMPT ** (len(telling) - place)
        for place, (turn, share) in enumerate(zip(telling, shares, strict=True))
    ]
    return list(dict.fromkeys([telling[scores.index(max(scores))], telling[-1]])) if telling else []


def _only_goes_on(prompt: Context) -> bool:
    reading = reader.read(prompt.content, Speaker.PERSON, cue=prompt.cue)
    return reading.says(Kind.ROUTINE) or reading.says(Kind.RESUME)


def _exchange(around: list[Context], requests: list[Context], moment: datetime) -> list[Context]:
    """From the answer before the request, which may be what it agrees to, until the first prompt after the moment."""
    first = around.index(requests[0]) if requests else 0
    ends = (place for place, turn in enumerate(around) if turn.timestamp > moment and _is_a_prompt(turn))
    return around[max(0, first - 1) : next(ends, len(around))]


def _subject(maker: Maker, change: Change) -> Counter[int]:
    """The terms of the lines and of the commits' subjects. Those of the nearest lines count twice."""
    subjects = [change.message.partition("\n")[0], *(made["subject"] for made in maker.commits)]
    return Counter([*set(term_ids(" ".join([*subjects, *change.lines]))), *set(term_ids(" ".join(change.lines[:3])))])


def _reasons(turns: Sequence[Context], requests: list[Context], wanted: Counter[int]) -> list[Quoted]:
    """Sentences that give a reason, or at least state something, on the subject."""
    quoted = " ".join(flowing(turn.content)[:_REQUEST_CHARS] for turn in requests)
    said = {
        one.text: (turn, one)
        for turn in turns
        for one in statements.of(turn.content)
        if len(one.text) >= _SHORTEST_REASON and not (one.is_heading or one.text.endswith(":") or one.text in quoted)
    }
    shares = dict(zip(said, _shares(list(said), wanted), strict=True))
    nearest = sorted(said, key=lambda text: -shares[text])[:_SENTENCES_READ]
    worths = {text: shares[text] * _chance_of_a_reason(said[text][1]) for text in nearest}
    bar = _SHARE_OF_THE_BEST * max(worths.values(), default=0)
    best = [text for text in sorted(worths, key=lambda text: -worths[text]) if worths[text] > bar][:_MOST_REASONS]
    return [_quoted(turn, text, _REASON_CHARS) for text, (turn, _) in said.items() if text in best]


def _chance_of_a_reason(statement: Statement) -> float:
    states_something = reader.read(statement.text, Speaker.AGENT).chance(Kind.FINDING)
    return roles.of_statement(statement)[Role.REASON] + _A_MERE_FINDING * states_something


def _shares(texts: list[str], wanted: Counter[int]) -> list[float]:
    """How much each has of the wanted terms. One that all of them have counts least."""
    terms = [set(term_ids(text)) for text in texts]
    spread = Counter(term for own in terms for term in own)
    return [
        sum(wanted[term] * math.log(1 + len(texts) / spread[term]) for term in own) / math.sqrt(len(own) + _FEW_TERMS)
        for own in terms
    ]


def _quoted(turn: Context, text: str, most_chars: int) -> Quoted:
    speaker = f"user {turn.source}" if turn.author_type == "human" else turn.source
    return Quoted(id=turn.uid, speaker=speaker, timestamp=turn.timestamp, text=clip(flowing(text), most_chars))
