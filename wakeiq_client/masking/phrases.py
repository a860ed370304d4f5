"""Secrets with spaces in them. Several words after a label are more often a message, or a command that follows."""

import re

from wakeiq_client.masking.values import PASSWORD, is_a_word, is_filled_in, is_secret

_LONGEST = 200
# As Google and WordPress print an app's password.
_IN_GROUPS = r"""["'`*]{0,2}(?P<value>[A-Za-z\d]{4}(?: [A-Za-z\d]{4}){3}(?:(?: [A-Za-z\d]{4}){2})?)(?![\w-])"""
_QUOTED = rf"""(?P<quote>["'])(?P<value>(?:(?!(?P=quote)).){{1,{_LONGEST}}}+)(?P=quote)"""
_REST_OF_THE_LINE = rf"(?P<value>(?:(?![ \t]#).){{1,{_LONGEST}}}+)"
# What is before the label on a line of a settings file: a line number, the mark of a list or diff, the name's start.
_STARTS_A_SETTING = r"[ \t]*+(?:\d+[\t→:|])?[ \t+>-]*+(?:export |ENV )?[\w.-]*+"
_OF_A_COMMAND = (
    r"""[ \t](?:--?[A-Za-z]|[.~]{0,2}/|[|<>;\\]|&&|\$[\w({]|["'`]|\w++=|[\w-]++[./][a-z])|^[\w.]++[(\[]|,$"""
)
_AN_ASIDE = r"[;,] | [(—–-]|`"
_PROGRAMS = frozenset(
    """psql pg_dump pg_restore createdb mysql mysqldump redis-cli docker docker-compose kubectl helm terraform ansible
    make just npm npx pnpm yarn bun bunx node deno python python3 pytest uv poetry pip go cargo java mvn gradle dotnet
    ruby bundle rails rake php mix sh bash sudo env exec ssh sshpass curl git gh aws restic borg wakeiq""".split()
)
_OF_A_SENTENCE = frozenset(
    """a an the is are was were be been has have had must should can cannot will does do did not no and or but if when
    in on at to of for from with by as so then than that this it its you we only too required invalid incorrect wrong
    missing optional works fails""".split()
)
_ABOUT_A_SECRET = ("passw", "secret", "token", "characters")


def after(text: str, label_start: int, link: re.Match[str], promise: str) -> tuple[int, str] | None:
    """Where such a secret starts after a label and what ties it to its value, and the secret."""
    groups = re.compile(_IN_GROUPS).match(text, link.end())
    if groups and promise == PASSWORD and _is_made_by_a_machine(groups["value"].lower().split()):
        return groups.start("value"), groups["value"]
    if link["prose"] or link["dash"] or link["element"] or link["argument"]:
        return None
    quoted = re.compile(_QUOTED).match(text, link.end())
    found = quoted or re.compile(_REST_OF_THE_LINE).match(text, link.end())
    value = found["value"].rstrip() if found else ""
    words = value.lower().split()
    if not found or len(words) < 2 or not is_filled_in(value) or not _may_begin_one(words[0]):
        return None
    if promise != PASSWORD and not is_secret(value.split()[0], promise, is_literal=True):
        return None
    is_a_variable = text[label_start : link.start()].isupper()
    is_assigned = link[0].endswith("=") and " " not in link[0]  # as in an env file, and unlike most code
    is_about_a_secret = any(word in value.lower() for word in _ABOUT_A_SECRET)
    is_a_sentence = not _OF_A_SENTENCE.isdisjoint(words)
    is_a_passphrase = len(words) > 2 and value.islower() and not is_a_sentence and not is_about_a_secret
    if quoted:
        is_one = is_a_passphrase or (is_a_variable and is_assigned and not (is_about_a_secret and is_a_sentence))
    elif not _starts_its_line(text, label_start) or words[1] in _PROGRAMS or re.search(_OF_A_COMMAND, value):
        is_one = False
    elif is_assigned:
        # After a whole secret, a sentence goes on. After a plain word, it is part of the phrase.
        goes_on = words[1] in _OF_A_SENTENCE and is_secret(value.split()[0], promise, is_literal=False)
        is_one = _is_among_settings(text, label_start, found.end()) or not (goes_on or re.search(_AN_ASIDE, value))
    else:
        is_one = is_a_variable and is_a_passphrase and value.replace(" ", "").isalnum()
    return (found.start("value"), value) if is_one else None


def _may_begin_one(word: str) -> bool:
    return word.isalpha() or word.isdigit() or is_filled_in(word)


def _is_made_by_a_machine(groups: list[str]) -> bool:
    return _OF_A_SENTENCE.isdisjoint(groups) and not all(map(is_a_word, groups)) and len(set(groups)) > 1


def _starts_its_line(text: str, label_start: int) -> bool:
    before = text[max(label_start - _LONGEST, 0) : label_start].rpartition("\n")[2]
    return bool(re.fullmatch(_STARTS_A_SETTING, before))


def _is_among_settings(text: str, start: int, end: int) -> bool:
    above = text[max(start - _LONGEST, 0) : start].split("\n")[-2:-1]
    below = text[end : end + _LONGEST].split("\n")[1:2]
    return any(re.match(f"{_STARTS_A_SETTING}=", line) for line in above + below)
