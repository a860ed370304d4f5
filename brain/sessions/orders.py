"""Whether a prompt tells the agent to remember something, or corrects its habits. Plain rules: no database."""

import re
from collections.abc import Iterator

_LONGEST_ORDER, _MOST_LINES = 300, 2
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|“[^”]*”|(?<!\w)['‘][^'’]*['’](?!\w)""")
_PASTED = re.compile(r"""```|^[ \t]*(?:[>#$|]|//|\[?\d\d:\d\d)|</?\w+>|\[Pasted""", re.MULTILINE)
_SENTENCE = re.compile(r"[^.!?\n]+(?:\.(?=\S)[^.!?\n]*)*[.!?]*")
_OPENERS = re.compile(r"^(?:(?:no|yes|ok|okay|and|also|but|so|oh|actually|please|btw|note|important)\b[,:!]? ?)+")
_HENCEFORTH = r"(?-x:from now on|from here on(?: out)?|going forward|in (?:the )?future|for future reference)"
_OUTRIGHT = re.compile(
    rf"""
    ^(?:always\ )?(?:remember|keep\ in\ mind|don't\ forget)
        (?:\ (?:that|this|it)\b|[:,]|\ (?:we|i|our|my)\b|\ (?:not\ )?to\ (?:always|never)\b)
    |^(?:always\ remember|never\ forget)\b
    |^{_HENCEFORTH}\b
    |^(?:always|never|use|don't|do\ not|prefer|stop|keep|only|we|you|i\ want\ you)\b.*\ {_HENCEFORTH}\W*$
    |,\ (?:so\ |and\ )?(?:please\ )?remember\ (?:that|this|it)\W*$
    """,
    re.VERBOSE,
)
_HABIT = re.compile(
    r"""
    ^(?:always|never)\ (?!mind)\w
    |^(?:we|you)\ (?:should\ |must\ )?(?:always|never)\b
    |^(?:(?:i|we)\ )?prefer\b
    |^we\ (?:don't\ |do\ not\ )?use\b.*\b(?:here|not|in\ this\ (?:repo|project|codebase))\b
    """,
    re.VERBOSE,
)
_FOR_NOW = re.compile(
    r"""\b(?:for\ now|this\ time|today|tonight|yesterday|earlier|last\ time|just\ once|for\ the\ rest\ of|until
    |(?:for|in|on|during)\ this\ (?!repo|project|codebase|team)\w+|(?:when|once)\ you(?:'re|\ are)\ done)\b""",
    re.VERBOSE,
)
# What follows such a sentence is somebody else's words, or a text to work on.
_INTRODUCES = re.compile(r"\b(?:says?|said|wrote|writes|reads|translate|summari[sz]e|proofread|reword|rewrite)\b|:$")


def is_outright(prompt: str) -> bool:
    """As in "Remember that…" or "From now on…"."""
    return any(map(_OUTRIGHT.search, _own_statements(prompt)))


def is_about_habits(prompt: str) -> bool:
    return any(_OUTRIGHT.search(one) or _HABIT.search(one) for one in _own_statements(prompt))


def _own_statements(prompt: str) -> Iterator[str]:
    """The sentences of a short prompt that the person says in their own voice, and means to last."""
    text = prompt.strip().replace("’", "'")
    if len(text) > _LONGEST_ORDER or len(text.splitlines()) > _MOST_LINES or _PASTED.search(text):
        return
    text = _QUOTED.sub("…", text).lower()
    if _FOR_NOW.search(text):
        return
    for sentence in map(str.strip, _SENTENCE.findall(text)):
        statement = _OPENERS.sub("", sentence)
        if "?" not in sentence:
            yield statement
        if _INTRODUCES.search(statement) and not _OUTRIGHT.search(statement):
            return
