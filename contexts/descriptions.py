"""A summary, tags and an action type from the text alone, for a caller who gave none."""

import re
from collections import Counter

from contexts.models import ActionType
from wakeiq.api.replies import clip
from wakeiq.language import reader, sentences
from wakeiq.language.reader import Kind, Speaker
from wakeiq.text.markup import flowing
from wakeiq.text.terms import STOP_WORDS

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
_ACTIONS = {
    Kind.DECISION: ActionType.DECISION,
    Kind.RESEARCH: ActionType.RESEARCH,
    Kind.EDIT: ActionType.FILE_EDIT,
    Kind.COMMAND: ActionType.TOOL_USE,
}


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
    reading = reader.read(content, Speaker.NOTE)
    if reading.says(likeliest := max(_ACTIONS, key=reading.chance)):
        return _ACTIONS[likeliest].value
    return (ActionType.FILE_EDIT if has_files else ActionType.CONVERSATION).value
