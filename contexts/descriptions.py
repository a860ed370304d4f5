"""A summary, tags and an action type from the text alone, for a caller who gave none."""

import re
from collections import Counter

from contexts.models import ActionType
from wakeiq.api.replies import clip
from wakeiq.language import sentences
from wakeiq.language.terms import STOP_WORDS
from wakeiq.text.markup import flowing

SUMMARY_CHARS = 200
_READ_CHARS = 3000
_MOST_TAGS = 4

_FRONT_MATTER = re.compile(r"\A---\r?\n.*?\n---\r?\n", re.DOTALL)
_MARKUP = re.compile(r"^[ \t]*(?:#{1,6} |[-*>] |```\w*$)|\*\*", re.MULTILINE)
_NUMBER = re.compile(r" \d\.$")
_WORD = re.compile(r"(?P<opens>(?:^|[.!?:\n])[\s#*>-]{0,8})?(?<!\w)(?P<word>[^\W\d_][\w+#]*(?:[./-]\w+)*)")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{4,}")
_TOO_COMMON = STOP_WORDS | frozenset(
    """add added already always another anything around back before better change changed come could decided even
    every everything first found get gets getting give goes going good got great hey instead keep know last let like
    look made make makes many masked may must need needs never new next note now off one out over really right run
    said same see something still sure take thank thanks thing things think time try two under up use used uses using
    want way well went without work works yeah yes yet""".split()
)
_ACTION_CUES = [
    (
        ActionType.DECISION,
        r"(?<!not )(?<!n't )(?<!not yet )decid(?:ed|e to)"
        r"|decision|chose|chosen|opted|settled on|agreed (?:to|on|that)|(?:go|going|went) with"
        r"|we(?:'ll| will| should| must) (?:use|keep|not|stay|drop)|stay(?:ing)? on|stick(?:ing)? with|from now on"
        r"|switch(?:ed|ing)? (?:to|from)|adopt(?:ed)?|rejected|use \S+ instead of|^(?:use|keep|prefer) [^.]* because",
    ),
    (
        ActionType.RESEARCH,
        r"research(?:ed)?|investigat(?:ed|ing|ion)|compared|comparison|evaluat(?:ed|ing|ion)|benchmarked|explored"
        r"|looked into|turns out|found that|root cause|spike",
    ),
    (
        ActionType.FILE_EDIT,
        r"edited|refactor(?:ed)?|implemented|renamed|rewrote|patched|fixed|wired|^(?:added|removed|updated|moved)"
        r"|(?:added|removed|updated|changed|created) \S+\.\w{1,4}",
    ),
    (ActionType.TOOL_USE, r"^ran|executed|deployed|installed|exit code|tests? (?:passed|failed)|\d+ passed|traceback"),
]
_ACTIONS = re.compile(rf"\b(?:{'|'.join(f'(?P<{action}>{cues})' for action, cues in _ACTION_CUES)})\b")


def summary(content: str, *, is_turn: bool = False) -> str:
    """The opening of the text: whole sentences, with a title's line kept apart from what follows."""
    opening = _FRONT_MATTER.sub("", content.lstrip()[:_READ_CHARS])
    opening = _MARKUP.sub("", flowing(opening) if is_turn else opening)
    lines = [" ".join(line.split()) for line in opening.splitlines() if line.strip()] or content.split()[:1]
    if len(lines) > 1 and len(lines[0]) < 60 and lines[0][-1].isalnum() and not lines[1][0].islower():
        lines[0] += ":"
    text = " ".join(lines)
    if len(text) <= SUMMARY_CHARS:
        return text
    ends = [end for _, end in sentences.spans(text[: SUMMARY_CHARS + 1]) if SUMMARY_CHARS // 3 < end <= SUMMARY_CHARS]
    # On one line, the number of a list's next item looks like the end of a sentence.
    ends = [end for end in ends if text[end - 1] in sentences.STOPS and not (is_turn and _NUMBER.search(text[:end]))]
    return text[: ends[-1]] if ends else clip(text, SUMMARY_CHARS)


def tags(content: str) -> list[str]:
    """Names, identifiers and repeated words first; then the longest words."""
    weights: Counter[str] = Counter()
    for opens, word in _WORD.findall(f"\n{content[:_READ_CHARS]}"):
        tag = word.casefold()
        if (
            1 < len(tag) <= 40
            and not _HASH.fullmatch(tag)
            and tag not in _TOO_COMMON
            and (tag.isascii() or tag != tag.upper())
        ):
            is_name = not word.isalpha() or not (word[1:] if opens else word).islower()
            if is_name or (len(tag) > 3 and not tag.endswith(("ed", "ly"))):
                weights[tag] += (30 if is_name else 10) + min(len(tag), 9)
    return [tag for tag, _ in weights.most_common(_MOST_TAGS)]


def action_type(content: str, *, has_files: bool) -> str:
    found = {cue.lastgroup for cue in _ACTIONS.finditer(content[:600].lower())}
    fallback = ActionType.FILE_EDIT if has_files else ActionType.CONVERSATION
    return next((action for action, _ in _ACTION_CUES if action in found), fallback).value
