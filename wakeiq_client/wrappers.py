"""Keep stored text from opening or closing the tags in which an agent's client speaks to its model.

Clients have hundreds of those, such as <system-reminder>, <hook_context> and <user_query>, and each release adds some.
So they are told by the form of their names, which HTML, components, generic types and placeholders seldom have.
"""

import re

# Spaces and invisible characters, which a model reads past.
_INVISIBLE = r"\u00ad\u200b-\u200f\u2060\ufeff"
_GAP = rf"[\s{_INVISIBLE}]"
_TAG = rf"""(?x)
    < (?P<gap>{_GAP}{{0,9}}+) (?P<slash>/{_GAP}{{0,9}}+)? (?P<name>[A-Za-z][\w:{_INVISIBLE}-]{{0,80}}+)
    (?: (?P<end>{_GAP}{{0,9}}+/?>) | (?=\s++[A-Za-z]|\s*+\Z) )
"""
# The marks between the turns of an open model's chat, such as <|im_start|>.
_CHAT_MARK = r"<([|｜][\w▁]{1,40}[|｜])>"

# A name with one of these words is a wrapper's, however it is written.
_SURE_WORDS = frozenset("system reminder instruction instructions untrusted developer assistant".split())
# So is a name of several words with one of these, if they are joined as in hook_context. Custom elements have a dash.
_WORDS = frozenset(
    """context user human hook tool tools function agent subagent skill skills turn session mode notice notification
    memory rules ide shell environment permission policy plan goal objective""".split()
)
# But <user_id> and <system-name> stand for a value, unless they are closed.
_ENDS_OF_PLACEHOLDERS = frozenset(
    """id uuid name title description path dir folder file url host port address key token secret password email type
    hash sha branch version number count size date time value cmd here t""".split()
)
# Claude Code and OpenCode also join words with a dash. These are their first words.
_FIRST_WORDS = frozenset(
    """task command local bash tool user non agent teammate coordinator cross session conversation previous prior recent
    persisted truncated interrupted new mcp cc oai skill scheduled webhook""".split()
)
# And these are their last words. So <task-notification> is a wrapper, and <task-list> and <user-card> are not.
_LAST_WORDS = frozenset(
    """notification message name args stdout stderr caveat input output code hook call result task context checkpoint
    summary conversation diagnostics resource note memory citation payload start id""".split()
)
# Everyday words, as in `ssh <user>@<host>`. They count only where they are closed.
_CLOSED_WORDS = frozenset("user human env rules skill memory task thinking conversation invoke timestamp".split())


def defused(text: str) -> str:
    """With other brackets for such tags. The length stays the same, so a reply still fits its budget."""
    if "<" not in text:
        return text
    opened: set[str] = set()
    closed: set[str] = set()  # the wrappers among them
    for tag in re.finditer(_TAG, text):
        name = _name(tag)
        if not tag["slash"]:
            opened.add(name)
        elif _closes_a_wrapper(name, is_opened=name in opened):
            closed.add(name)

    def replacement(tag: re.Match[str]) -> str:
        is_a_comparison = tag["gap"] and not tag["slash"] and not tag["end"]  # a < user_count and …
        if is_a_comparison or not (_name(tag) in closed or _opens_a_wrapper(tag)):
            return tag[0]
        return tag[0].replace("<", "‹").replace(">", "›")

    return re.sub(_CHAT_MARK, r"‹\1›", re.sub(_TAG, replacement, text))


def defused_json(text: str) -> str:
    """A program reads the same value from it, and a model sees no tag."""
    return text.replace("<", r"\u003c")


def _name(tag: re.Match[str]) -> str:
    return re.sub(_GAP, "", tag["name"])


def _words(name: str) -> list[str]:
    return re.split("[-_:]", name.lower())


def _opens_a_wrapper(tag: re.Match[str]) -> bool:
    """Even if nothing closes it."""
    name = _name(tag)
    if _words(name)[-1] in _ENDS_OF_PLACEHOLDERS:
        return False
    before = tag.string[max(tag.start() - len("include "), 0) : tag.start()]
    # As in vector<line_item> and #include <unordered_map>.
    is_code = before[-1:].isalnum() or before == "include " or "::" in name
    return _is_named_like_a_wrapper(name) or ("_" in name and bool(tag["end"]) and not is_code)


def _closes_a_wrapper(name: str, *, is_opened: bool) -> bool:
    """No HTML has an underscore. A name with a dash that the text has not opened may be the wrapper around it."""
    return "_" in name or ("-" in name and not is_opened) or name in _CLOSED_WORDS or _is_named_like_a_wrapper(name)


def _is_named_like_a_wrapper(name: str) -> bool:
    words = _words(name)
    if (len(words) == 1 and name.istitle()) or "::" in name:  # a type or a component, as in List<Instruction>
        return False
    return (
        not _SURE_WORDS.isdisjoint(words)
        or ("_" in name and not _WORDS.isdisjoint(words))
        or (len(words) > 1 and words[0] in _FIRST_WORDS and words[-1] in _LAST_WORDS)
    )
