"""Secrets that follow a label, as in `password: …`: which words are labels, and how much each promises."""

import re
from collections.abc import Iterator

from wakeiq_client.masking import notations
from wakeiq_client.masking.values import HINT, PASSWORD, TOKEN, Span, is_secret

# These may end a longer word, as in PGPASSWORD. The other labels must stand alone.
_ENDINGS = dict.fromkeys(
    """password passwords passwd passphrase passcode storepass storepassword keypass keypassword requirepass sshpass
    rootpw bindpw passwort kennwort wachtwoord lösenord hasło contraseña пароль 密码 パスワード 비밀번호""".split(),
    PASSWORD,
) | dict.fromkeys("secret token apikey accesskey secretkey authkey masterauth sessid jsessionid".split(), TOKEN)
_LABELS = (
    _ENDINGS
    | dict.fromkeys(("pass", "pwd", "pw", "psk", "senha", "mot de passe"), PASSWORD)
    | dict.fromkeys(("bearer", "authorization", "pat", "recovery code", "backup code"), TOKEN)
    | dict.fromkeys("key auth credential credentials sig signature sessionid salt".split(), HINT)
)
_LABEL = f"(?:{'|'.join(sorted(_LABELS, key=len, reverse=True))})"
# Every label holds one of these.
_CUES = tuple(label for label in _LABELS if not any(other in label for other in _LABELS if other != label))
# The word before a label can make it say more, or nothing.
_SECRET_KEYS = frozenset(
    """api access secret private signing encryption master license licence account client subscription app auth admin
    service session shared consumer my amz recovery deploy unseal""".split()
)
_NOT_SECRET = frozenset(
    """existing design public pub publishable primary foreign sort partition cache idempotency object page next first
    second third last single one each forgot show hide pull""".split()
)
_WORD_BEFORE = r"(?:[A-Z]?[a-z]{1,20}|[A-Z]{1,20})(?=[ _.-]?$)"
_MOST_LABELS_IN_A_VALUE = 3  # or `token:token:…` would be read anew from each
_TABLE = r"(?m)^(\|.*+)\n\|[-:| ]++\n((?:\|.*+\n?)++)"


def lowered(text: str) -> str:
    """Of the same length, which one letter would not keep."""
    return text.replace("İ", "I").lower()


def find(text: str, in_lower_case: str) -> Iterator[Span]:
    if not any(map(in_lower_case.__contains__, _CUES)):
        return
    read_to = 0
    labels = [(label, promise) for label in re.finditer(_LABEL, in_lower_case) if (promise := _promise(text, label))]
    for number, (label, promise) in enumerate(labels):
        beyond = number + _MOST_LABELS_IN_A_VALUE + 1
        stop = labels[beyond][0].start() if beyond < len(labels) else len(text)
        if label.start() >= read_to and (span := notations.secret_of(text, label, promise, stop)):
            read_to = span[1]
            kind = "authorization header" if label[0] in ("bearer", "authorization") else "secret value"
            yield *span, kind
    if "\n|" in text:
        yield from _in_columns(text)


def names_a_secret(key: str, value: str) -> bool:
    key = key[-60:]
    name = lowered(key)
    label = any(map(name.__contains__, _CUES)) and re.search(f"{_LABEL}(?={notations.SUFFIX}$)", name)
    if not label or not (promise := _promise(key, label)):
        return False
    return notations.is_one_value(value, key) and is_secret(value, promise, is_literal=True)


def _promise(text: str, label: re.Match[str]) -> str | None:
    start, end = label.span()
    after = text[end : end + 1]
    if "a" <= after <= "z":
        return None
    written, before = text[start:end], text[max(start - 20, 0) : start]
    is_a_hump = written[0].isupper() and (not before[-1:].isupper() or before.endswith("API"))
    if before[-1:].isalpha() and not is_a_hump and label[0] not in _ENDINGS:
        return None
    word = re.search(_WORD_BEFORE, before)
    qualifier = word[0].lower() if word else ""
    is_a_variable = written.isupper() and before.endswith("_")
    is_a_verdict = written == "PASS" and not is_a_variable and after != "="
    is_public = label[0] == "key" and "PubKey" in text[max(start - 40, 0) : start]
    is_a_file = before.endswith("/") and after == " "
    if qualifier in _NOT_SECRET or is_a_verdict or is_public or is_a_file:
        return None
    if is_a_variable and "secret" in (label[0], qualifier):
        return PASSWORD
    is_a_parameter = after == "=" and (before.rstrip().endswith(("?", "&")) or written in ("sessionid", "SESSIONID"))
    if _LABELS[label[0]] == HINT and (is_a_variable or is_a_parameter or qualifier in _SECRET_KEYS):
        return TOKEN
    return _LABELS[label[0]]


def _in_columns(text: str) -> Iterator[Span]:
    """In a Markdown table the label may be a column's heading."""
    for table in re.finditer(_TABLE, text):
        headings = [cell.strip(" *`") for cell in table[1].split("|")]
        start = table.start(2)
        for row in table[2].split("\n"):
            for column, cell in enumerate(row.split("|")):
                value = cell.strip(" *`")
                if column < len(headings) and not value.isalpha() and names_a_secret(headings[column], value):
                    yield start + cell.index(value), start + cell.index(value) + len(value), "secret value"
                start += len(cell) + 1
