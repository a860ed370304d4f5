"""Secrets that are known by their own shape, wherever they stand."""

import re
from collections.abc import Iterator

from wakeiq_client.masking.values import Span, is_random

# Nothing but a key starts like these.
_PREFIXES = tuple(
    """ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glcbt- gloas- sk-ant- sk-proj- sk-svcacct-
    sk-or-v1- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-1-
    AIza GOCSPX- ya29. pypi-AgE dop_v1_ doo_v1_ dor_v1_ dckr_pat_ shpat_ shpca_ shppa_ shpss_ lin_api_ glsa_
    ATATT3 tskey- AGE-SECRET-KEY-1 sntrys_ sntryu_ PMAK- pscale_pw_ pscale_tkn_ xkeysib- sq0atp- sq0csp-
    HRKU- ops_eyJ sb_secret_ lsv2_ sk_prod_ rk_prod_ glffct- glft- glimt- glagent- glsoat- GR1348941 pscale_oauth_
    dt0c01. duffel_test_ duffel_live_ shippo_live_ shippo_test_ FLWSECK CLOJARS_ eyJrIjoi fio-u- rdme_ sgp_ tk-us-
    bedrock-api-key- wiq_""".split()
)
# Names start like these too.
_COMMON_PREFIXES = tuple(
    """sk- sk_ hf_ npm_ gsk_ xai- r8_ re_ ntn_ sbp_ dapi pplx- nvapi- tvly- pul- pnu_ glc_ fo1_ fm2_ rubygems_ secret_
    hvs. hvb. dp.pt. dp.st. SG. LTAI AKCp ABSK cmVmd EZAK EZTK EAAA EAAC EAAM p8e- ico- api_org_ fm1a_ fm1r_
    sha256~""".split()
)
_ALL_PREFIXES = _PREFIXES + _COMMON_PREFIXES
# Where a long word starts with the first letter of a prefix.
_LONG_WORD = rf"(?a)[{''.join(sorted({prefix[0] for prefix in _ALL_PREFIXES}))}](?<![A-Za-z\d].)(?=[\w.~-]{{19}})"
_KEY = r"(?a)[\w-]*+(?:\.[\w-]{20,}+|[+/][\w+/-]{20,}+=*)*+"
# By a cue that the lowered text must hold: the kind, and a pattern whose group, if it has one, is the secret.
_SHAPES = {
    "akia": ("API key", r"(?<![A-Za-z\d])AKIA[A-Z\d]{16}(?![A-Za-z\d])"),  # AWS
    "asia": ("API key", r"(?<![A-Za-z\d])ASIA[A-Z\d]{16}(?![A-Za-z\d])"),
    "q~": ("API key", r"(?<![\w~.-])[\w~.]{3}\dQ~[\w~.-]{31,34}"),  # Azure
    ".eyj": ("API key", r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),  # JSON web token
    ":aa": ("bot token", r"(?<!\d)\d{8,10}:AA[\w-]{33}"),  # Telegram
    ".atlasv1.": ("API key", r"(?<![A-Za-z\d])[A-Za-z\d]{14}\.atlasv1\.[\w=-]{60,}"),  # Terraform
    "pat": ("API key", r"pat(?<![A-Za-z\d]pat)[A-Za-z\d]{14}\.[\da-f]{64}"),  # Airtable
    "webhook.office.com": ("webhook", r"/IncomingWebhook/([\w/-]{32,})"),
    "hooks.slack.com": ("webhook", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    "/api/webhooks/": ("webhook", r"discord(?:app)?\.com/api/webhooks/\d{1,20}/([\w-]{30,})"),
}


def find(text: str, lowered: str) -> Iterator[Span]:
    for cue in filter(lowered.__contains__, _SHAPES):
        kind, pattern = _SHAPES[cue]
        yield from ((*match.span(match.lastindex or 0), kind) for match in re.finditer(pattern, text))
    if len(text) >= 20:
        yield from _prefixed_keys(text)


def _prefixed_keys(text: str) -> Iterator[Span]:
    read_to = 0
    for word in re.finditer(_LONG_WORD, text):
        start = word.start()
        if start >= read_to and text.startswith(_ALL_PREFIXES, start):
            prefix = next(prefix for prefix in _ALL_PREFIXES if text.startswith(prefix, start))
            key = re.compile(_KEY).match(text, start + len(prefix))
            body, read_to = (key[0], key.end()) if key else ("", start)
            has_digit = any(map(str.isdigit, body))
            if len(body) >= 16 and (is_random(body) or (prefix in _PREFIXES and has_digit)):
                yield start, read_to, "API key"
