"""What a stored text amounts to, from the reader's view of its sentences. It goes by the words alone."""

from functools import lru_cache

from wakeiq.language import reader, sentences
from wakeiq.language.reader import Kind, Reading, Speaker

_CHARS_READ = 600
# To take a finding for talk costs more than the other way round.
_LIKELY_ENOUGH = 0.3
_WHAT_A_PERSON_STATES = (Kind.FINDING, Kind.CHANGE, Kind.CORRECTION, Kind.RULE)
_LONGEST_ANNOUNCEMENT = 300


def readings(text: str, speaker: Speaker) -> list[Reading]:
    """Of its first sentences."""
    return [_reading(sentence, speaker) for sentence in sentences.split(text[:_CHARS_READ])]


@lru_cache(maxsize=1000)  # a sentence is read when it is quoted, and again when the hook weighs that quote
def _reading(sentence: str, speaker: Speaker) -> Reading:
    return reader.read(sentence, speaker)


def has(kind: Kind, text: str, speaker: Speaker) -> bool:
    """Whether one of its first sentences is of that kind."""
    return any(reading.says(kind) for reading in readings(text, speaker))


def states_something(text: str, speaker: Speaker) -> bool:
    """As opposed to asking, ordering, or saying what comes next."""
    return any(map(_may_be_a_finding, readings(text, speaker)))


def knowledge(reading: Reading) -> float:
    """The chance that a sentence states something. A person's question or order states nothing."""
    kinds = _WHAT_A_PERSON_STATES if reading.speaker == Speaker.PERSON else (Kind.FINDING,)
    chance = max(map(reading.chance, kinds))
    return chance if chance >= reading.chance(Kind.SUBJECT) else 0.0


def _may_be_a_finding(reading: Reading) -> bool:
    return knowledge(reading) >= _LIKELY_ENOUGH


def only_announces(message: str) -> bool:
    """Whether an agent says nothing but what it is about to do, and how far it has got."""
    if len(message) > _LONGEST_ANNOUNCEMENT:
        return False
    read = readings(message, Speaker.AGENT)
    return any(one.says(Kind.ANNOUNCEMENT) for one in read) and not any(map(_may_be_a_finding, read))


def ends_on_an_announcement(message: str) -> bool:
    """As an agent's message does in the middle of its work, unlike its report."""
    last = sentences.split(message[-_CHARS_READ:])[-1:]
    return any(reader.read(sentence, Speaker.AGENT).says(Kind.ANNOUNCEMENT) for sentence in last)


def without_announcement(message: str) -> str:
    """Without an agent's last sentence, if that is such as "Let me check the other packages" and gives no finding."""
    spans = list(sentences.spans(message))
    if spans and only_announces(message[spans[-1][0] :]):
        return message[: spans[-1][0]].rstrip()
    return message
