"""Whether a prompt tells the agent to remember something, or gives it a lasting rule.

Only a literal phrase makes a standing note. The reader may hold one back, and never pins by itself.
"""

import re

from wakeiq.language import reader, sentences, substance
from wakeiq.language.reader import Kind, Speaker
from wakeiq_client.shared import MASK

_LONGEST_ORDER = 300
_MOST_LINES = 2

_HENCEFORTH = r"from now on|from here on(?: out)?|going forward|in (?:the )?future|for future reference"
_IN_OTHER_LANGUAGES = (
    "merke? dir|ab jetzt|ab sofort|von nun an",
    "recuerda que|a partir de ahora|de ahora en adelante",
    "retiens que|souviens-toi que|désormais|dorénavant|à partir de maintenant",
    "lembre-se de que|a partir de agora|de agora em diante",
    "ricorda che|d'ora in poi",
    "запомни|отныне|с этого момента",
    "请?记住|从现在(?:起|开始)|覚えておいて|今後は|これからは|기억해|앞으로",
)
_OPENS_AN_ORDER = re.compile(
    r"(?:(?:no|yes|ok|okay|and|also|but|so|oh|actually|please|btw|always)\b[,:!]? ?)*"
    r"(?:(?:remember|keep in mind|don't forget|never forget)(?:[:,]| (?:that|this|we|i|our|my)\b)"
    r"|always remember to\b|remember to (?:always|never)\b"
    rf"|(?:{_HENCEFORTH})\b(?! (?:with|on|to|for|until)\b)|{'|'.join(_IN_OTHER_LANGUAGES)})"
)
_CLOSES_AN_ORDER = re.compile(rf"(?: (?:{_HENCEFORTH})|[,.] (?:please )?remember (?:that|this)(?: for [\w ]+)?)\W*$")
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|“[^”]*”|(?<!\w)['‘][^'’]*['’](?!\w)""")
_NOT_THEIR_OWN_WORDS = re.compile(r"""```|^[ \t]*(?:[>#$|]|//|\[?\d\d:\d\d)|</?\w+>|\[Pasted""", re.MULTILINE)


def is_outright(prompt: str) -> bool:
    """As in "Remember that…" or "From now on…". The whole prompt would stand, so it must be nothing but that order."""
    text = _own_words(prompt)
    if not text or "?" in text or "？" in text:
        return False
    first, *others = sentences.split(text)
    if _OPENS_AN_ORDER.match(first):
        is_alone = all(substance.states_something(one, Speaker.PERSON) for one in others)
    elif _CLOSES_AN_ORDER.search(text):
        # "Use tabs. Remember that." is one order. Anything else before an order may be telling whose words it is.
        is_alone = ": " not in text and (not others or (len(others) == 1 and "remember" in others[0]))
    else:
        return False
    reading = reader.read_prompt(prompt)
    return is_alone and (reading.chance(Kind.ORDER) + reading.chance(Kind.RULE)) / 2 >= 0.5


def has_a_phrase(sentence: str) -> bool:
    """Such as "from now on", wherever in a prompt the sentence stands."""
    text = _own_words(sentence)
    return "?" not in text and bool(_OPENS_AN_ORDER.match(text) or _CLOSES_AN_ORDER.search(text))


def _own_words(prompt: str) -> str:
    """A short prompt in lower case, without what it quotes. Nothing, if it is pasted or its content was masked."""
    text = prompt.strip().replace("’", "'")
    if len(text) > _LONGEST_ORDER or len(text.splitlines()) > _MOST_LINES:
        return ""
    return "" if _NOT_THEIR_OWN_WORDS.search(text) or MASK in text else _QUOTED.sub("…", text).lower()
