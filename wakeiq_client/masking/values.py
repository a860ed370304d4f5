"""Whether the value after a label is a secret, or only a word, a name, a placeholder or code."""

import re

Span = tuple[int, int, str]  # where a secret starts and ends, and its kind

# How much a label promises. A password may be anything. A token looks made by a machine. A hint, such as a bare
# "key", stands before hashes and ids as well.
PASSWORD = "password"
TOKEN = "token"
HINT = "hint"

_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_WORD_IN_CAPITALS = r"(?<![A-Za-z\d])[A-Z]{3,12}(?![A-Za-z\d])"
_UNSPEAKABLE = r"^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|[jvwz][bcdfgjkmpqtvwx]|[bcdfghkmpt][jqxz]"
_HASH_OR_ID = r"(?:[a-z\d]{1,20}[-_:/]){0,6}[\da-fA-F-]+"
_LONGEST_WORD = 20
_PLACEHOLDER_WORDS = frozenset("your example placeholder redacted masked dummy changeme replace here todo xxxx".split())
_NOT_A_VALUE = frozenset(
    """true false null none undefined string required optional password passwd pass pwd token empty hidden
    unset default configured""".split()
)
_LABEL_WORDS = frozenset("password passwords passwd passphrase pass pwd pw secret token key".split())
_TERM = r"""(?xi)
    (?: argon2(?:id|i|d)? | pbkdf2 | sha-?\d{1,3} | md5 | aes-?\d{3} | rsa-?\d{4} | [ehpr]s\d{3} | ed25519 | x\.?509
      | base(?:32|58|64)(?:url)? | utf-?(?:8|16) | oauth2? | auth0 | 1password | 2fa | fido2 | rfc-?\d+ | scram | hmac
      | u?int\d+ | bytes32 | n?varchar2? | \d{1,4}-?(?:bit|byte|char|character|digit|day|hour|minute)s? | v\d{1,2}
    ) (?![a-z\d])
"""
_REFERENCE = r"""(?x)
    \$[A-Za-z_{(][\w{}().:-]*$ | \$[{(\d] | [<{\[(?]       # a variable, a template or a hash of the password
  | %[(\w]\w*(?:%|\)s)?$ | \#\{ | %r\{ | @[a-z_.]+$ | [~^]?\d+\.\d+\.\d | \*\*\* | \*\( | !\w+$
  | [~.]{0,2}/(?:[a-z\d_.-]+|Users|Volumes)(?:/[\w.$()-]*)*$  # a path
  | [a-z\d_-]+/[a-z\d_/-]+\.[a-z]{2,4}$
  | \#[\da-fA-F]{6,8}$ | 0x[\da-fA-F]{40}$                  # a colour, or an Ethereum address
  | [\w./-]+\.(?:py|[jt]sx?|go|rs|rb|json|ya?ml|toml|txt|md|pem|key|env|sh|conf)(?::\d+)*$
  | age1[a-z\d]{58}$ | pk_(?:test|live)_                    # a public key
  | [a-z][a-z\d+]*:// | (?:arn|urn|env|file|vault|ssm):
  | [A-Z][A-Z\d]+(?:_[A-Z\d]+)+$                            # the name of a constant
"""
_CODE = r"[&*]?(?P<name>[A-Za-z_]\w*+(?P<member>(?:(?:[?!&]?\.|::|->)[A-Za-z_]\w*+)*+))(?:(?P<call>[(\[<])|[!?]?$)"


def is_secret(value: str, promise: str, *, is_literal: bool) -> bool:
    """`is_literal`: the value is quoted or stands where only data can, so it is no word of a sentence and no code."""
    if len(value) < (4 if is_literal else 6) or not value.isascii() or _stands_for_a_secret(value):
        return False
    if not is_literal and _is_code(value):
        return False
    has_digit, has_letter = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    if not has_letter:
        return promise == PASSWORD and value.isdigit() and len(value) >= 6
    if promise == HINT:
        return len(value) >= 16 and is_random(value) and not re.fullmatch(_HASH_OR_ID, value)
    if len(value) >= 10 and is_random(value):
        return True
    if re.match(_TERM, value):
        return False
    has_symbol = bool(re.search(r"[!@#$%^&*+].|\d[!@#$%^&*+]", value))
    if promise == TOKEN:
        is_one_run = value.isalnum() and (value.islower() or value.isupper())
        return len(value) >= 8 and has_digit and (is_one_run or has_symbol or is_random(value))
    if value.istitle() and value.rstrip("?:").isalpha():  # a caption, as in a file of translations
        return False
    is_passphrase = value.count("-") >= 3 or (value.isalpha() and value.islower() and len(value) >= 17)
    return is_literal or has_digit or has_symbol or is_passphrase


def is_filled_in(value: str) -> bool:
    """For a place where nothing but a secret belongs, so that all but a placeholder is one."""
    if not any(closer in value for closer in ">}])"):
        value = value.lstrip("<{[(?")
    has_a_template = any(sign in value for sign in ("${", "{{", "…", "[masked]"))
    return len(value) >= 4 and any(map(str.isalnum, value)) and not has_a_template and not _stands_for_a_secret(value)


def is_unmistakable(value: str, promise: str) -> bool:
    """Whether it looks so much like a secret that a label some words away is enough."""
    if not is_secret(value, promise, is_literal=False) or re.search(r"[:\\]|\.\w+$|^-", value):
        return False
    if is_random(value):
        is_hex = not value.strip("0123456789abcdef")
        return len(value) >= (10 if promise == PASSWORD and not is_hex else 16)
    ends_as_people_end_them = re.search(r"(?:\d\d|[a-z]{4}\d|\d[!#$%]|[a-z]\d[a-z]\w{0,20}\d)$", value)
    return promise == PASSWORD and value[0].isalpha() and not value.isupper() and bool(ends_as_people_end_them)


def is_random(value: str) -> bool:
    """Names are made of words. In random text, letters' case and digits change every two characters or so."""
    pieces = re.findall(_PIECE, value)
    if len(pieces) == 1 and len(pieces[0]) > _LONGEST_WORD:
        return True
    in_words = sum(len(piece) for piece in pieces if is_a_word(piece))
    in_words += sum(map(len, re.findall(_WORD_IN_CAPITALS, value)))
    letters = sum(len(piece) for piece in pieces if not piece.isdigit())
    changes = len(pieces) - len(re.findall(r"[A-Za-z\d]+", value))
    changes_often = changes >= 7 and len(value) < 3 * len(pieces)
    return changes_often or (changes >= 3 and in_words < 0.6 * letters)


def is_a_word(piece: str) -> bool:
    if len(piece) < 3 or not piece[1:].islower() or not piece.strip("abcdef"):
        return False
    return not re.search(_UNSPEAKABLE, piece.lower())


def _stands_for_a_secret(value: str) -> bool:
    if value.lower().rstrip("?") in _NOT_A_VALUE or "..." in value or re.match(_REFERENCE, value):
        return True
    words = [piece.lower() for piece in re.findall(_PIECE, value)]
    if not _PLACEHOLDER_WORDS.isdisjoint(words) or not value.strip("xX*-_."):
        return not is_random(value.lower().replace("x", ""))
    # new_password2, hashedPassword and auth.passwordTooShort name one. SuperSecret123 is one.
    is_a_name = re.fullmatch(r"[a-z_][A-Za-z_.]*\d?", value)
    return bool(is_a_name) and len(words) > 1 and not _LABEL_WORDS.isdisjoint(words) and not is_random(value)


def _is_code(value: str) -> bool:
    code = re.match(_CODE, value)
    if not code or not (code["member"] or code["call"]) or is_random(code["name"]):
        return False
    if code["member"]:
        return bool(code["call"]) or not re.search(r"\d\d$", value)  # summer.Fun_2024
    return len(code["name"]) >= 3 and (value[-1] in "([)]>" or not is_random(value))
