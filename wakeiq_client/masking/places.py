"""Secrets that have no label, and are known by their place: in a URL, a command line or a call."""

import re
from collections.abc import Iterator

from wakeiq_client.masking.values import PASSWORD, TOKEN, Span, is_filled_in, is_secret

_USER = r":\\?/\\?/[^\s:/\"'<>\[\]]{0,200}+"
_NO_PORT = r"(?!\d{1,5}(?:[/,;)\]'\\|]|[?#&]\w{1,40}=))"
_NO_DIGEST = r"@(?!sha\d+:)"
# Not into the next URL, or a parameter that holds an email address.
_IN_ONE_URL = r"""(?:(?!://|[?&;]\w{1,40}=[\w.+%-]{0,99}@|["'`][,)\]}])[^\s"`])"""
_HOST = r"[\w\[$<{]"
_DATABASE = r"(?i:postgres|postgresql|mysql|mariadb|mssql|mongodb|rediss?|amqps?|smtps?)(?:\+\w{1,20})?"
_PLAINLY_A_HOST = r"(?:localhost|hostname|host|[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,9}+|[\w.-]{1,99}+:\d{1,5})[/?#,;:]"
_PASSWORDS_IN_URLS = [
    rf"{_USER}:{_NO_PORT}([^\s/\"`]{{1,400}}){_NO_DIGEST}",
    # What follows the colon is no port, so a slash in it starts no path.
    rf"(?<!file){_USER}:{_NO_PORT}([^\s\"'@]{{1,99}}+){_NO_DIGEST}",
    # With both @ and /. A path may hold an @ too, so the password ends at the first that is plainly before a host.
    rf"(?<!file){_USER}:{_NO_PORT}((?:(?!@{_PLAINLY_A_HOST}){_IN_ONE_URL}){{1,99}})(?<!/){_NO_DIGEST}{_HOST}",
    # A database's URL has no @ in its path.
    rf"{_DATABASE}{_USER}:(?!\d{{1,5}}[,;)|])({_IN_ONE_URL}{{1,99}})@{_HOST}",
]
_TOKEN_IN_A_URL = r"https?://([\w-]{20,200}+)@"

_ARGUMENT = r"""(?:'([^'\n]{1,200})'|"([^"\n]{1,200})"|([^\s'"`;|]{1,200}))"""
_LATER = r"\b[^\n|;]{0,200}? "  # in the same command
_USER_AND_PASSWORD = (
    r"""(?:'[^\s:']{0,99}:([^'\n]{1,200})'|"[^\s:"]{0,99}:([^"\n]{1,200})"|[^\s:]{0,99}:([^\s'"`]{1,200}))"""
)
_LITERAL = rf"""--from-literal[= ]["']?[\w.-]{{1,99}}={_ARGUMENT}"""
# Cues of which the lowered text must hold one, and a pattern whose last group is the password.
_IN_COMMANDS = [
    (("curl ",), rf"\bcurl{_LATER}(?:-[A-Za-z]{{0,4}}u ?|--(?:proxy-)?user[ =]){_USER_AND_PASSWORD}"),
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)\w{{0,9}}{_LATER}-p{_ARGUMENT}"),
    ((" login ",), rf"\b(?:docker|podman|az|oc|registry|cf) login{_LATER}-p {_ARGUMENT}"),
    (("sshpass", "twine", "mongo"), rf"\b(?:sshpass|twine|mongo(?:sh|dump|restore)?){_LATER}-p {_ARGUMENT}"),
    (("redis-cli", "valkey-cli"), rf"\b(?:redis|valkey)-cli{_LATER}-a {_ARGUMENT}"),
    (("sqlcmd", "zip ", "mosquitto_"), rf"\b(?:sqlcmd|zip|unzip|mosquitto_[ps]ub){_LATER}-P {_ARGUMENT}"),
    (("ldap",), rf"\bldap[a-z]{{1,9}}{_LATER}-w {_ARGUMENT}"),
    (("htpasswd",), rf"\bhtpasswd -\w{{0,4}}b\w{{0,4}} (?:\S{{1,200}} ){{2}}{_ARGUMENT}"),
    (("chpasswd",), rf"\becho {_USER_AND_PASSWORD} ?\| ?(?:sudo )?chpasswd"),
    (("--password-stdin", "sudo -s"), rf"\becho (?:-n )?{_ARGUMENT} ?\|[^\n|]{{0,200}}(?:--password-stdin|sudo -S)"),
    (("identified ",), r"""(?i)\bidentified (?:with \w{1,40} )?by ["']([^"'\n]{1,200})["']"""),
    (("openssl enc",), rf"\bopenssl enc{_LATER}-k {_ARGUMENT}"),
    (("ssh-keygen",), rf"\bssh-keygen{_LATER}-[NP] {_ARGUMENT}"),
    (("smbclient", "rpcclient"), rf"\b(?:smb|rpc)client{_LATER}-U \S{{1,99}}?%{_ARGUMENT}"),
    (("http -a",), rf"\bhttp -a {_USER_AND_PASSWORD}"),  # HTTPie
    (("rabbitmqctl",), rf"\b(?:add_user|change_password) \S{{1,99}} {_ARGUMENT}"),
    (("convertto-securestring",), rf"(?i)ConvertTo-SecureString (?:-String )?{_ARGUMENT}"),
    (("getconnection(",), r"""getConnection\([^()\n]{1,200}, ?"([^"\n]{1,200})"\)"""),  # JDBC
    (("jwt.",), r"""jwt\.(?:sign|verify|encode|decode)\([^()\n]{1,200}?, ?["']([^"'\n]{1,200})["'][,)]"""),
    (("wifi.begin(",), r"""WiFi\.begin\("[^"\n]{1,99}", ?"([^"\n]{1,200})"\)"""),
    (("mysqli",), r"""mysqli(?:_connect)?\((?:["'][^"'\n]{1,99}["'], ?){2}["']([^"'\n]{1,200})["']"""),
    (("7z ", "rar "), rf"\b(?:7z|rar|unrar){_LATER}-p{_ARGUMENT}"),
    (("snmp",), rf"\bsnmp[a-z]{{3,8}}{_LATER}-[cAX] {_ARGUMENT}"),
    (("mc alias set",), rf"\bmc alias set (?:\S{{1,200}} ){{3}}{_ARGUMENT}"),
    ((":5432:",), r"(?<!\S)[\w.*-]{1,99}+:5432:[A-Za-z*][\w-]{0,60}+:[\w-]{1,60}+:(\S{1,200})"),  # .pgpass
    (("@tcp(",), r":([^\s:]{1,200})@tcp\("),  # Go's MySQL driver
    (
        ("mnemonic", "phrase"),  # of a wallet
        r"""(?i)(?:mnemonic|(?:seed|recovery).?phrase)["']? ?[:=] ?["']?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})""",
    ),
    (("jdbc:oracle", "sqlplus"), r"(?:thin:|sqlplus )\w{1,99}/([^\s@]{1,200})@"),
    (
        ("auth", "login(", "credential"),
        r"""(?i)(?:auth|login|credentials?) ?=? ?\(["'][^"'\n]{1,99}["'], ?["']([^"'\n]{1,200})["']\)""",
    ),
]
# Here a plain word is no password.
_LESS_SURE = [
    (
        ("login", "cred"),
        r"(?i)\b(?:login|creds|credentials)(?:\**:\**| is| are) `?[\w.@-]{1,60}`?(?: ?/ ?|:)`?([^\s`]{1,200})",
    ),
    ((" / ",), r"@[\w-]{1,60}+\.[\w.]{2,60}+`? / `?([^\s`]{1,200})"),  # an account's address, then its password
    (("admin / ", "root / "), r"\b(?:admin|root) / `?([^\s`]{1,200})"),
    (
        ("_auth=", "_auth: "),
        r"""_AUTH(?:=|: )["']?[\w.-]{1,60}[:/]([^\s"'/]{1,200}+)(?!/)""",
    ),  # a user, then a password
    (("auth ",), r"(?m)(?:^|> )AUTH (?:\w{1,60} )?(\S{1,200})$"),  # Redis
    (
        ("hmac", "aes.new(", "fernet(", "secretkeyspec(", "secretstr(", "stripe("),  # the first text is the key
        r"""(?i)(?:hmac(?:\.new|\w{0,6})|aes\.new|fernet|secretkeyspec|secretstr|stripe)\("""
        r"""(?:["']sha\d{1,3}["'], ?)?b?["']([^"'\n]{8,200})["']""",
    ),
    (("cookie",), r"""(?i)cookie[^\n]{0,200}?(?:session|\bsid)=([^\s;"']{16,2000})"""),
    (("net user ",), rf"\bnet user \S{{1,99}} {_ARGUMENT}"),
    # MySQL's `-p word` asks for the password, and names a database.
    (
        (" -p ",),
        rf"(?m)^(?!.{{0,200}}(?:mysql|mariadb)).{{0,200}}? (?:-[uU]|--user(?:name)?) \S{{1,99}} -p {_ARGUMENT}",
    ),
    (("vault login",), r"vault login (\S{1,200})"),
]
_BY_CUE = {cue: pattern for cues, pattern in _IN_COMMANDS + _LESS_SURE for cue in cues}
_SURE = {pattern for _, pattern in _IN_COMMANDS}


def in_urls(text: str) -> Iterator[Span]:
    if "@" in text and (":/" in text or ":\\/" in text):
        found = [match for pattern in _PASSWORDS_IN_URLS for match in re.finditer(pattern, text)]
        found = [match for match in found if is_filled_in(match[1])]
        found += [match for match in re.finditer(_TOKEN_IN_A_URL, text) if is_secret(match[1], TOKEN, is_literal=True)]
        yield from ((*match.span(1), "password in a URL") for match in found)


def in_commands(text: str, lowered: str) -> Iterator[Span]:
    for cue in filter(lowered.__contains__, _BY_CUE):
        pattern = _BY_CUE[cue]
        for start, end in _lines_with(cue, lowered):
            for match in re.compile(pattern).finditer(text, start, end):
                last = match.lastindex or 0
                if is_secret(match[last], PASSWORD, is_literal=pattern in _SURE):
                    yield *match.span(last), "secret value"


def in_literals_of_a_secret(text: str) -> Iterator[Span]:
    """`kubectl create secret` takes any number of them."""
    for start, end in _lines_with("create secret ", text):
        for match in re.compile(_LITERAL).finditer(text, start, end):
            last = match.lastindex or 0
            if is_filled_in(match[last]):
                yield *match.span(last), "Kubernetes secret"


def _lines_with(cue: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (at := text.find(cue, end)) >= 0:
        line_break = text.find("\n", at)
        end = line_break if line_break >= 0 else len(text)
        yield text.rfind("\n", 0, at) + 1, end
