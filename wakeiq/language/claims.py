"""A text as the claims that its sentences make: the words that carry meaning, in their order."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from wakeiq.language import contrast_words as english
from wakeiq.language import contrasts, sentences
from wakeiq.text.terms import STOP_WORDS

_CHARS_READ = 6000
_MOST_WORDS = 40
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # in Chinese and Japanese, each character counts as a word
_LETTERS = rf"[^\W{_UNSPACED}]+"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?<![\w-])--?)?{_LETTERS}(?:(?:[.'/:@-]|,(?=\d)){_LETTERS})*[+#%]*")
_CODE_BLOCK = re.compile(r"^ *```.*?(?:^ *```|\Z)", re.MULTILINE | re.DOTALL)
_LIST_MARK = re.compile(r"^[\s>]*(?:[-*+•]|\d+[.)])\s+")
_NUMBER = re.compile(r"v?\d[\d.,:]*[a-z%]{0,3}", re.IGNORECASE)
_NO_MEANING = (STOP_WORDS | {*english.FILLERS, *english.TIMES}) - {*english.VALUES}
_DIGITS = {word: str(number) for number, word in enumerate(english.NUMBERS)}


@dataclass(frozen=True, slots=True)
class Word:
    stem: contrasts.Stem
    written: str = field(compare=False)
    is_number: bool = field(compare=False)
    is_denied: bool = field(compare=False)  # a negation comes before it
    follows: str = field(compare=False)  # the word before it, in lower case, even one that carries no meaning


@dataclass(frozen=True, slots=True)
class Claim:
    words: tuple[Word, ...]
    is_denied: bool
    # How many of its first words say what it is about. "pnpm is our package manager" has none: they are its value.
    subject: int = field(compare=False)
    tells_of_an_event: bool = field(compare=False)
    start: int = field(compare=False)  # in its text


@lru_cache(maxsize=256)
def of(text: str) -> tuple[Claim, ...]:
    """Questions, lead-ins to a list and blocks of code claim nothing."""
    prose = _CODE_BLOCK.sub(lambda block: "\n" * len(block[0]), text[:_CHARS_READ])
    said = [(start, prose[start:end]) for start, end in sentences.spans(prose, is_wrapped=True)]
    found = (_claim(start, sentence) for start, sentence in said if not sentence.rstrip("*").endswith(("?", ":")))
    return tuple(claim for claim in found if 0 < len(claim.words) <= _MOST_WORDS)


def _claim(start: int, sentence: str) -> Claim:
    written = _WORD.findall(_LIST_MARK.sub("", sentence.replace("’", "'")))
    lowered = [word.lower() for word in written]
    words: list[Word] = []
    denials, subject = 0, None
    for place, word in enumerate(lowered):
        if subject is None and word in english.AUXILIARIES:
            is_named_after = set(lowered[place + 1 : place + 2]) & {"the", "our"} and lowered[0] not in ("the", "our")
            subject = 0 if is_named_after else len(words)
        follows_a_verb = place > 0 and lowered[place - 1] in english.AUXILIARIES  # "is on", unlike "runs on"
        if word in english.DENIALS or word.endswith("n't"):
            denials += 1
        elif word not in _NO_MEANING or (word == "on" and follows_a_verb):
            plain = _DIGITS.get(word, word)
            is_number = bool(_NUMBER.fullmatch(plain))
            follows = next((one for one in reversed(lowered[max(0, place - 2) : place]) if one not in ("the", "a")), "")
            words.append(Word(contrasts.stem(plain), written[place], is_number, denials % 2 == 1, follows))
    opens_in_the_past = bool(words) and words[0].written.endswith("ed") and subject is None
    is_event = opens_in_the_past or not set(lowered).isdisjoint(english.PAST)
    return Claim(tuple(words), denials % 2 == 1, 1 if subject is None else subject, is_event, start)
