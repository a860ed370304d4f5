"""How a value is tied to its label, in prose, Markdown, code, settings files and command lines."""

import re
from itertools import islice

from wakeiq_client.masking import phrases
from wakeiq_client.masking.values import HINT, TOKEN, is_secret, is_unmistakable

_SUFFIXES = "base|data|value|confirm|confirmation|prod|production|dev|staging|test|live|local|admin"
SUFFIX = rf"(?:[_.-]?(?:\d{{1,2}}|{_SUFFIXES})(?![a-z])){{0,2}}"
_GAP = r"[ \t]{0,40}+"
# What closes the label itself: a quote, a bracket, emphasis, or an aside such as "(staging)".
_CLOSING = r"""\ {0,9} (?P<closed>["'`])? (?:\[\d{0,4}\])? [\]*_]{0,2} (?:\ \([\w ]{1,30}\)[*_]{0,2})?"""
_OPERATOR = r"""(?:
    [,{]? \s{0,40}+ (?: ["']?(?:value|default)\ ?["']?\ ?[:=] | --body\  )  # name: PASSWORD, value: …
  | (?::\ ?&?[A-Za-z][\w\[\]]{1,20}\ )? = (?![=>~])                         # with or without a type
  | :{1,3}= | [?.]= | [=!]==? (?=\ ?["']) | => | -> | <- | [→⇒是为は] | [:：](?![:]|-\S)
  | \|\| | \?\? | :-                                                        # a default
  | (?<=\ ) (?P<dash>[-–—|]) (?=\ )
  | (?P<argument>(?(closed),|\()) (?=\ {0,9}["'])                           # get("password", "…"), setPassword("…")
) (?:[*_]{1,2}(?=\s))?"""
_ALONE_BELOW = r"[ \t]{0,9} [|>]?-? \r?\n (?:```\w{0,20}\n)? (?=[ \t]{0,40}+[^\s:=]{1,999}+={0,2}[ \t\r]{0,9}(?:\n|$))"
_IN_AN_ELEMENT = r"""(?:\ \w{1,40}="[^"<>]{0,99}"){0,9}+ "?> \s{0,40}+ | </key>\s{0,20}<string>"""
_IN_WORDS = r"""
    [`*]{0,2} (?:\ (?:for|of|on|to|in) (?:\ [\w.@'-]{1,40}){1,4}?)?
    (?: ['’]s | : | (?:\ (?:is|was|has|been|now|still|just|will|be|set|reset|changed|to|as)){1,4} :?
      | \ (?:ist|lautet|es|est|é) :? ) (?=\s)
"""
_LINK = rf"""(?xi) {SUFFIX}
    (?: (?P<element>{_IN_AN_ELEMENT})
      | {_CLOSING} {_GAP} {_OPERATOR} (?:{_ALONE_BELOW})?
      | (?P<prose>{_IN_WORDS}|[ \t])
    )
    {_GAP} (?:(?:bearer|basic|token|bot|key|ssws|oauth)\ {{1,9}})?
"""
_NEXT_FIELD = r"[&;,]\ {0,2}[A-Za-z_][\w-]{1,30}\ {0,2}= | &&[ a-z]{2} | </ | \][(\]]"
_VALUE = rf"""(?x)
    (?:[bruN@]?(?P<quote>["'`])|[“‘]) (?P<quoted>(?:(?!(?P=quote))[^\n”’]){{1,4000}}+)
  | (?:\*\*(?=\w))? (?P<bare>(?:(?!{_NEXT_FIELD})[^\s"'`，。]){{1,4000}}+)
"""
# No list of links is complete. So a value a few words on counts too, if something presents it and it is unmistakable.
_NEARBY_CHARS = 45
_MOST_PRESENTERS = 6
_PRESENTER = r"""["'`(\[>]|[:=]\s{0,20}+|\b(?:is|was|be) |^[\s*]{1,20}+|(?<=```)\n"""
_PRESENTED = r"""(?x)
    (?<=["']) [^\s"']{8,4000}+ (?=["'])
  | (?<=[a-z]\ ) [^\s"'`,]{8,4000}+          # in a sentence, only a space ends it
  | [^\s"'`()\[\]<>{},;=]{8,4000}+ ={0,2}
"""
# The rest of a variable's name, as in API_KEY_OPENAI, unless that says it holds something about the secret.
_REST_OF_A_NAME = r"""(?xi)
    (?: _ (?! id | hash | sha | digest | name | file | path | ur[il] | arn | address | version | prefix | fingerprint
            | pub | type | ref | field | label | algo | encod )
        [a-z\d]{1,20}+ ){1,3}+
    ["']? \ ?(?::=?|=)\ ? ["']? (?P<value>[^\s"'`,;]{20,4000}+)
"""
# After one of these, a value belongs to something else.
_ANOTHER_SUBJECT = r"""(?xi)
    [,|&] | [.!?;]\s(?![\s}]|set;) | (?<=[^\s:>*`])\n
  | (?<![a-z]) (?:user(?:name)?|id|name|host|file|path|url|email|commit|version|branch|type|and|or|but|in|at) (?![a-z])
  | (?<![a-z]) (?:hash|sha|test)
"""
_BEFORE_ITS_LABEL = r"""(?x)
    (?<![^\s"'`]) (?P<value>[^\s"'`]{8,200}+) ["'`]?
    \ (?: (?:as|is) (?:\ (?:the|your|my|our|its|a))? (?:\ \w{1,20}){0,2} \  | [=!]==?\ \w{0,30} ) $
"""
# In a sentence these are ordinary words.
_ALSO_WORDS = ("pass", "pat", "sig", "auth", "signature")


def secret_of(text: str, label: re.Match[str], promise: str, stop: int) -> tuple[int, int] | None:
    """Where the label's secret starts and ends, if it has one. Nothing from `stop` on is read."""
    found = (
        _with_spaces(text, label, promise)
        or _linked(text, label, promise, stop)
        or _in_a_longer_name(text, label, promise, stop)
        or _nearby(text, label, promise, stop)
        or _before(text, label, promise)
    )
    return (found[0], found[0] + len(found[1])) if found else None


def is_one_value(value: str, label: str) -> bool:
    """Several words are a message about the secret, unless they are a passphrase."""
    return value.split() == [value] or (label.lower().endswith("phrase") and value.islower() and len(value) < 200)


def _with_spaces(text: str, label: re.Match[str], promise: str) -> tuple[int, str] | None:
    link = promise != HINT and re.compile(_LINK).match(text, label.end())
    if not link:
        return None
    if label[0] in _ALSO_WORDS and link["prose"]:
        return None
    return phrases.after(text, label.start(), link, promise)


def _linked(text: str, label: re.Match[str], promise: str, stop: int) -> tuple[int, str] | None:
    link = re.compile(_LINK).match(text, label.end())
    value = link and re.compile(_VALUE).match(text, link.end(), stop)
    if not link or not value or (link["argument"] and promise == HINT):
        return None
    if link["element"] and not text[value.end() : value.end() + 40].lstrip().startswith("</"):
        return None
    written = text[label.start() : label.end()]
    if value["quoted"]:
        start, secret = value.start("quoted"), value["quoted"].rstrip()
        is_literal = not (link["prose"] or link["argument"] or link["dash"] or value["quote"] == "`")
    else:
        start, secret = value.start("bare"), value["bare"].rstrip(".,;:)]}*|\\>")
        is_a_variable = written.isupper() and not (link["prose"] or link["dash"]) and " =" not in link[0]
        is_literal = bool(link["element"] or is_a_variable) and secret.isalpha()
    if (link["prose"] or link["dash"]) and label[0] in _ALSO_WORDS and text[label.start() - 1] not in "-_":
        is_one = link["prose"] in (" is", None) and is_unmistakable(secret, promise)
    else:
        is_one = is_one_value(secret, written) and is_secret(secret, promise, is_literal=is_literal)
    return (start, secret) if is_one else None


def _in_a_longer_name(text: str, label: re.Match[str], promise: str, stop: int) -> tuple[int, str] | None:
    """Such a name may well be about something else, as password_policy is, so only a long random value counts."""
    rest = promise != HINT and re.compile(_REST_OF_A_NAME).match(text, label.end(), stop)
    return (rest.start("value"), rest["value"]) if rest and is_unmistakable(rest["value"], TOKEN) else None


def _nearby(text: str, label: re.Match[str], promise: str, stop: int) -> tuple[int, str] | None:
    after = text[label.end() : label.end() + _NEARBY_CHARS]
    if promise == HINT or label[0] in _ALSO_WORDS or after[:1].isalnum() or after[:1] in "_-./":
        return None
    other = re.search(_ANOTHER_SUBJECT, after)
    for presenter in islice(re.finditer(_PRESENTER, after[: other.start()] if other else after), _MOST_PRESENTERS):
        value = re.compile(_PRESENTED).match(text, label.end() + presenter.end(), stop)
        if value and is_unmistakable(secret := value[0].rstrip(".:*"), promise):
            return value.start(), secret
    return None


def _before(text: str, label: re.Match[str], promise: str) -> tuple[int, str] | None:
    """As in "use … as the password", or in a comparison."""
    start = max(label.start() - 100, 0)
    lead = text[start : label.start()]
    if promise == HINT or label[0] in _ALSO_WORDS or not re.search(" as | is |[=!]= ", lead[-35:]):
        return None
    value = re.search(_BEFORE_ITS_LABEL, lead)
    ends_the_phrase = re.match(
        r"(?i)\W{0,2}(?:$|[\n.,;)]| (?:for|to|of|and|in|on|when)\b)", text[label.end() : label.end() + 9]
    )
    if value and ends_the_phrase and is_unmistakable(value["value"], promise):
        return start + value.start("value"), value["value"]
    return None
