"""Replace credentials with a label before text is stored or sent. Hashes and ids are left alone."""

import re

MASK = "[masked]"
_SHORTEST = 10

_KEYS = (
    r"(?:AKIA|ASIA)[0-9A-Z]{16}",  # AWS
    r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}",
    r"sk-(?=[\w-]{0,60}\d)(?=[\w-]{0,60}[A-Za-z0-9]{16})[\w-]{20,}",  # OpenAI, Anthropic
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{24,}",  # Stripe
    r"xox[abeprs]-[A-Za-z0-9-]{10,}|xapp-\d-[A-Za-z0-9-]{20,}",  # Slack
    r"AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{24,}",  # Google
    r"(?:hf|npm|gsk)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{40,}|SG\.[\w-]{22}\.[\w-]{43}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",  # JSON web token
    r"wiq_[0-9a-f]{48}",
)
_CHARACTER = r"[\w+/=.~!@#$%^&*-]"
# Where a secret is kept, rather than the secret: $TOKEN, settings.API_KEY, src/oauth2.py.
_POINTER = (
    r"(?![$<{`]|(?:[a-z][a-z_.]{0,60}\.[A-Z][A-Z\d]{0,30}(?:_[A-Z\d]{1,20}){1,6}"
    rf"|[a-z\d_./~-]{{1,99}}/[\w-]{{1,60}}\.(?:py|js|ts|go|rs|json|ya?ml|toml|txt|pem|key|env))\.?(?!{_CHARACTER}))"
)
_VALUE = rf"{_POINTER}(?={_CHARACTER}{{0,99}}\d)(?={_CHARACTER}{{0,99}}[A-Za-z]){_CHARACTER}{{8,}}+(?![(\[])"
_LABELS = ("password", "passwd", "secret", "api_key", "api-key", "apikey", "access_key", "token")

# (kind, words of which one must occur, pattern). Group 1 is kept and the rest of the match is masked.
_RULES = [
    (
        "private key",
        ("private key",),
        r"()-----BEGIN[ A-Z]{0,30} PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S])*+-----END[ A-Z]{0,30} PRIVATE KEY(?: BLOCK)?-----|(?:\s*+[\w+/=]{16,})+)",
    ),
    (
        "password in a URL",
        ("://",),
        r"(://[^\s:/@]{0,200}:)(?!\[masked\]|\$\{?[A-Z_]+\}?@|\d+(?:/|[?#]\w{1,40}=)|[^\s@]{1,99}@sha\d+:)"
        r"[^\s/]{1,400}(?=@)",
    ),
    (
        "password in a URL",  # one with a slash, which anywhere else is a path
        ("sql://", "gres://", "redis://", "mongodb", "amqp"),
        r"((?:sql|gres|redis|mongodb(?:\+srv)?|amqps?)://\w{0,99}:)(?!\[masked\]|[$<{]|\d+/)[^\s@]{1,99}(?=@)",
    ),
    (
        "API key",
        ("akia", "asia", "_", "sk-", "glpat-", "xox", "xapp", "aiza", "ya29", "gocspx", "pypi-", "sg.", "eyj"),
        rf"(?<![\w-])()(?:{'|'.join(_KEYS)})",
    ),
    ("bot token", (":aa",), r"(?<!\d)()\d{8,10}:AA[\w-]{33}"),
    ("webhook", ("hooks.slack.com",), r"(hooks\.slack\.com/services/)[\w/]{20,}"),
    ("authorization header", ("bearer ", "basic "), rf"((?i:bearer|authorization: basic) )(?=\S{{16}}){_VALUE}"),
    ("secret value", _LABELS, rf"((?i:{'|'.join(_LABELS)}|secret_key)[\"']?(?:=|: ?| = )[\"']?){_VALUE}"),
    # In a variable of the environment, a password needs no digit and may hold anything.
    (
        "secret value",
        ("password=", "secret="),
        r"((?:PASSWORD|SECRET)=[\"']?)(?![/%\[]|os\.|[a-z]{1,30}_[a-z_]{1,60}\b|\w{1,60}\(\S{0,99}\)(?!\w))"
        rf"{_POINTER}(?:(?<=[\"'])[^\s\"']{{8,200}}|[^\s\"',;&()]{{8,200}})",
    ),
]


def is_labelled_secret(key: str, value: object) -> bool:
    """For a mapping, whose key is the label that `mask` would look for in a text."""
    return isinstance(value, str) and key.lower().endswith((*_LABELS, "secret_key")) and bool(re.match(_VALUE, value))


def mask(text: str) -> tuple[str, set[str]]:
    """The text with its credentials masked, and the kinds that were found."""
    kinds: set[str] = set()
    if len(text) < _SHORTEST:
        return text, kinds
    lowered = text.lower()
    for kind, cues, pattern in _RULES:
        if any(map(lowered.__contains__, cues)):
            text, count = re.subn(pattern, rf"\1{MASK}", text)  # compiled on first need, as hooks must start quickly
            if count:
                kinds.add(kind)
    return text, kinds
