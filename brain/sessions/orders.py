"""Whether a prompt tells the agent to remember something, or corrects its habits. Plain rules: no database."""

import re
from collections.abc import Iterator

from wakeiq_client.shared import MASK

_LONGEST_ORDER, _MOST_LINES = 300, 2
_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|“[^”]*”|(?<!\w)['‘][^'’]*['’](?!\w)""")
_PASTED = re.compile(r"""```|^[ \t]*(?:[>#$|]|//|\[?\d\d:\d\d)|</?\w+>|\[Pasted""", re.MULTILINE)
_SENTENCE = re.compile(r"[^.!?\n]+(?:\.(?=\S)[^.!?\n]*)*[.!?]*")
_OPENERS = re.compile(r"^(?:(?:no|yes|ok|okay|and|also|but|so|oh|actually|please|btw|note|important)\b[,:!]? ?)+")
_HENCEFORTH = (
    r"(?-x:from now on|from here on(?: out)?|going forward(?! (?:with|on|to)\b)"
    r"|in (?:the )?future|for future reference)"
)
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
# It has no content of its own: "Remember that for later."
_POINTS_BACK = re.compile(
    rf"""^(?:(?:always\ )?(?:remember|keep\ in\ mind|don't\ forget|never\ forget)|{_HENCEFORTH})
    (?:[\s,:]+(?:that|this|it|please|too|for\ (?:later|me|next\ time|the\ future)|{_HENCEFORTH}))*[\s.,:!]*$""",
    re.VERBOSE,
)
# "Remember that bug we had" asks the agent to think back.
_REMINISCES = re.compile(
    r"""^remember\ (?:that|this)\ (?:
        (?:\w+\ ){1,3}(?:we|i|you)\ (?:had|saw|hit|found|fixed|discussed)
        |(?:\w+\ ){0,2}(?:bug|issue|error|problem|crash|test|thing|time)\ (?:with|in|from|about|where|when)
    )\b""",
    re.VERBOSE,
)
# "In the future we might…" foresees, and orders nothing.
_SPECULATES = re.compile(r"^in (?:the )?future\b.*\b(?:might|may|could|maybe|perhaps|probably|hope|plan to|will|'ll)\b")
# "Remember that…" also reminds the agent of how the work at hand stands.
_ABOUT_THE_WORK_AT_HAND = re.compile(
    r"""\b(?:we|you|i)\ (?:still\ |also\ )?(?:need|have)\ to\b
    |\b(?:the|this|a|my)\ (?:pr|pull\ request|branch|diff|ticket)\b
    |\b(?:tell|show)\ me\b|\blet\ me\ know\b|\blet's\b
    |\b(?:i|you)\ (?:\w+[^e\W]ed|said|told|was|were|left|wrote|had|did|made)\b
    |\b(?:it's|i'm)\ (?:still\ )?\w+ing\b
    |\b(?:currently|right\ now|at\ the\ moment|just|already|yet|ago|this\ one)\b""",
    re.VERBOSE,
)
_FOR_EVERY_TIME = re.compile(rf"\b(?:always|never|every|each|whenever|before|after|{_HENCEFORTH})\b")
_ASKS_FOR_WORK = re.compile(
    r"""(?:^|[,;]\ |\b(?:and|then|now|just)\ )
    (?:fix|add|remove|delete|update|change|make|write|create|implement|build|run|rerun|refactor|rename|move|check|look
    |find|show|explain|review|test|deploy|commit|push|merge|revert|undo|redo|finish|continue|try|go|open|read|install
    |investigate|debug|clean|bump|upgrade|replace|convert|translate|summari[sz]e|proofread|reword|rewrite)\b
    |\b(?:please|let's|(?:can|could|would)\ you)\b|\?""",
    re.VERBOSE,
)


def is_outright(prompt: str) -> bool:
    """As in "Remember that…" or "From now on…". The whole prompt would stand, so it must ask for nothing else."""
    sentences = list(_own_sentences(prompt))
    others = [one for one in sentences if not _is_lasting(one)]
    is_ordered = any(_OUTRIGHT.search(one) for one in sentences if _is_lasting(one))
    return is_ordered and not any(map(_ASKS_FOR_WORK.search, others))


def is_about_habits(prompt: str) -> bool:
    return any(map(_is_lasting, _own_sentences(prompt)))


def _is_lasting(sentence: str) -> bool:
    if "?" in sentence or _REMINISCES.search(sentence) or _SPECULATES.search(sentence):
        return False
    if _ABOUT_THE_WORK_AT_HAND.search(sentence) and not _FOR_EVERY_TIME.search(sentence):
        return False
    return bool(_OUTRIGHT.search(sentence) or _HABIT.search(sentence))


def _own_sentences(prompt: str) -> Iterator[str]:
    """The sentences of a short prompt that the person says in their own voice, unless it holds only for now."""
    text = prompt.strip().replace("’", "'")
    if len(text) > _LONGEST_ORDER or len(text.splitlines()) > _MOST_LINES or _PASTED.search(text):
        return
    text = _QUOTED.sub("…", text).lower()
    if _FOR_NOW.search(text) or MASK in prompt:  # what was to be remembered is gone
        return
    statements = [_OPENERS.sub("", sentence.strip()) for sentence in _SENTENCE.findall(text)]
    if all(_POINTS_BACK.search(one) for one in statements if one.strip(" .!")):
        return
    for statement in statements:
        yield statement
        if _INTRODUCES.search(statement) and not _OUTRIGHT.search(statement):
            return
