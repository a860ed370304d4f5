"""What a session said around a change: the request that led to it, and the reasons that were given."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import Field

from brain.sessions.erasing import turns_of
from brain.why import makers
from brain.why.makers import Change, Evidence, Maker
from contexts.models import Context, Cue
from wakeiq.api.operations import Record
from wakeiq.api.replies import clip
from wakeiq.language import reader, sentences
from wakeiq.language.reader import Kind, Speaker
from wakeiq.text.markup import flowing
from wakeiq.text.terms import term_ids

_TURNS_BEFORE = 300
_TURNS_AFTER = 60
_CHARS_READ = 12_000  # of a turn
_REQUEST_CHARS = 280
_REASON_CHARS = 320
_SHORTEST_REASON = 40
_MOST_REASONS = 3
_LIKELY_A_FINDING = 0.3
_SHARE_OF_THE_BEST = 0.5  # of its worth, under which a sentence is left out
_BULLET = re.compile(r"\A(?:[-*>]|\d+\.) +")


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
    requests: list[Quoted] = Field(description="What was asked last, led by the request that it follows up.")
    reasons: list[Quoted]
    commits: list[dict[str, str]] = Field(description="The session's own, as they were before any rebase or squash.")

    @property
    def turns(self) -> list[Quoted]:
        return [*self.requests, *self.reasons]


class _Sentence(NamedTuple):
    turn: Context
    text: str
    terms: set[int]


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
    requests = _requests([turn for turn in around if turn.timestamp <= moment and _is_a_prompt(turn)])
    return Account(
        session_id=maker.session.uid,
        client=maker.session.client,
        branch=maker.session.branch,
        evidence=maker.evidence,
        requests=[_quoted(turn, turn.content, _REQUEST_CHARS) for turn in requests],
        reasons=_reasons(_exchange(around, requests, moment), requests, _subject(maker, change)),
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


def _requests(prompts: list[Context]) -> list[Context]:
    """The last that says more than "go on", and before it the one that names the subject, if it does not."""
    found: list[Context] = []
    for turn in reversed(prompts):
        reading = reader.read(turn.content, Speaker.PERSON, cue=turn.cue)
        if reading.says(Kind.ROUTINE) or reading.says(Kind.RESUME):
            continue
        if not reading.says(Kind.FOLLOW_UP):
            return [turn, *found]
        found = found or [turn]
    return found or prompts[-1:]


def _exchange(around: list[Context], requests: list[Context], moment: datetime) -> list[Context]:
    """From the last request until the person next spoke, with the answer before it, which may be what it agrees to."""
    first = around.index(requests[-1]) if requests else 0
    ends = (place for place, turn in enumerate(around) if turn.timestamp > moment and _is_a_prompt(turn))
    return around[max(0, first - 1) : next(ends, len(around))]


def _subject(maker: Maker, change: Change) -> Counter[int]:
    """The terms of the lines and of the commits' subjects. Those of the nearest lines count twice."""
    subjects = [change.message.partition("\n")[0], *(made["subject"] for made in maker.commits)]
    return Counter([*set(term_ids(" ".join([*subjects, *change.lines]))), *set(term_ids(" ".join(change.lines[:3])))])


def _reasons(turns: Sequence[Context], requests: list[Context], wanted: Counter[int]) -> list[Quoted]:
    """Sentences that state something, and that have the most of the wanted terms which are rare among them."""
    quoted = " ".join(flowing(turn.content)[:_REQUEST_CHARS] for turn in requests)
    said = [
        _Sentence(turn, text, set(term_ids(text)))
        for turn in turns
        for text in _sentences(turn.content[:_CHARS_READ])
        if len(text) >= _SHORTEST_REASON and text not in quoted
    ]
    spread = Counter(term for sentence in said for term in sentence.terms)

    def worth(sentence: _Sentence) -> float:
        shared = sum(wanted[term] * math.log(1 + len(said) / spread[term]) for term in sentence.terms)
        if not shared:
            return 0
        chance = reader.read(sentence.text, Speaker.AGENT).chance(Kind.FINDING)
        return chance * shared / math.sqrt(len(sentence.terms) + 10) if chance >= _LIKELY_A_FINDING else 0

    worths = {place: worth(sentence) for place, sentence in enumerate(said)}
    bar = _SHARE_OF_THE_BEST * max(worths.values(), default=0)
    best = {said[place].text: place for place in sorted(worths, key=lambda one: -worths[one]) if worths[place] > bar}
    chosen = sorted(list(best.values())[:_MOST_REASONS])
    return [_quoted(said[place].turn, said[place].text, _REASON_CHARS) for place in chosen]


def _sentences(text: str) -> list[str]:
    """Without code blocks, tables, headings, and what only leads in to those."""
    lines = "\n".join(text.split("```")[::2]).split("\n")
    prose = [_BULLET.sub("", flowing(line)) for line in lines if not line.startswith(("|", "#"))]
    return [sentence for line in prose for sentence in sentences.split(line) if not sentence.endswith(":")]


def _quoted(turn: Context, text: str, most_chars: int) -> Quoted:
    speaker = f"user {turn.source}" if turn.author_type == "human" else turn.source
    return Quoted(id=turn.uid, speaker=speaker, timestamp=turn.timestamp, text=clip(flowing(text), most_chars))
