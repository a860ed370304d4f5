"""Find the lines of a command's output that say why it failed, and know each again whatever its paths and numbers.

Only a cause that can come again counts. A failing test, a compile error, a merge conflict or a missing file belongs to
the moment, and "tests failed" says nothing.
"""

import re
import zlib
from enum import StrEnum

ERROR_CHARS = 300
_LAST_CHARS = 20_000
_LINE_CHARS = 600
_MOST_FINDINGS = 4
# A refusal often goes on to repeat the command, so only its opening is the same each time.
_WORDS_OF_A_REFUSAL = 4


class Kind(StrEnum):
    REFUSAL = "refusal"  # by a hook, a permission or .gitignore
    FINDING = "finding"  # of a linter or a formatter
    MISUSE = "misuse"  # the command does not work that way, or not on this machine
    OTHER = "other"


class Cause:
    def __init__(self, kind: Kind, line: str, rule: str = "") -> None:
        self.kind = kind
        self.line = line
        self.rule = rule  # a linter's name for what it found

    @property
    def signature(self) -> str:
        if self.rule:
            return digest(self.rule)
        words = _without_particulars(self.line[:ERROR_CHARS])
        return digest(" ".join(words[:_WORDS_OF_A_REFUSAL] if re.match(_REPEATS_THE_COMMAND, self.line) else words))


_TERMINAL_CODES = r"\x1b(?:\[[\d;?]*[A-Za-z]|\(B|\][^\x07]*\x07)|[\x00-\x08\x0b-\x1f\x7f]|</?tool_use_error>|[━─]{3,}"
_CUT = r"\[…\]$|(?:\.\.\.|…) ?\[?\d+ (?:characters|chars|tokens) truncated"
# What a shell, a task runner or a test runner puts before a program's own words.
_PREFIX = r"""(?x)^(?:
    \[[\w:.-]+\]\ | E\ {3} | FAILED\ \S+\ -\ | [×✖✗❌]\ *
  | (?:\(eval\)|zsh|(?:/\S+/)?(?:ba|da)?sh):(?:\ eval:)?(?:\ line)?(?:\ ?\d+:)?\ )+"""

_REPEATS_THE_COMMAND = r"(?i)blocked\b|permission to use\b"
_REFUSAL = r"""(?xi)
    ^blocked\b | ^permission\ denied\ \w | \bhook\b.{0,200}\b(?:denied|blocked|declined|blocking)\b | ^PreToolUse\b
  | \b(?:denied|blocked|rejected|refused)\ by\b | ^permission\ to\ .*\ denied | requires\ approval
  | execution\ (?:denied|blocked)
  | \S:\ permission\ denied | permission\ denied(?::\ \D|\ \() | operation\ not\ permitted | read-only\ file\ system
  | ignored\ by\ one\ of\ your\ \.gitignore | protected\ branch | repository\ rule\ violations
"""
_GIT_HOOK_FAILED = r"(?im)\b(?:pre-commit|pre-push|commit-msg)\b.{0,80}\b(?:failed|exited|declined)\b|^- hook id: "

# Each gives the rule's name as its group.
_RULES = (
    r"^\S+\.go:\d+(?::\d+)?: .* \((?!typecheck)([a-z]{3,30}\d*)\)$",  # golangci-lint
    r"^\d+:\d+ +error +\S.* {2}([@\w/-]+)$",  # ESLint
    r"^\S+:\d+(?::\d+)?:? (?:error )?((?!TS|F821|E999)[A-Z]{1,4}\d{3,4})\b",  # Ruff, Flake8, Pylint, markdownlint
    r"^((?!TS|F821)[A-Z]{1,4}\d{3,4}) (?:\[\*\] )?[A-Z`]",  # Ruff's longer form
    r"^\S+:\d+:\d+ (lint/\w+/\w+)",  # Biome
    r"^\S+:\d+:\d+: [CWE]: (?:\[Correctable\] )?(\w+/\w+):",  # RuboCop
)
FORMATTING = "formatting"
_NOT_FORMATTED = r"(?i)code style issues found|^would reformat|^diff in \S+:\d|formatter would have|not \w* ?formatted"

_MISUSE = r"""(?xi)
    \b(?:unknown|unrecogni[sz]ed|illegal|invalid|unexpected|unsupported|no\ such)\ (?:\w+\ )?
        (?:flag|option|argument|switch|(?:sub)?command|field|script|task|target)s?\b
  | flag\ provided\ but\ not\ defined | accepts\ .{0,30}\ arg | is\ not\ a\ \w+\ command
  | missing\ script | script\ not\ found | no\ task\ \S+\ found | no\ rule\ to\ make\ target | command\ \S+\ not\ found
  | command\ not\ found | ^[\w.-]+:\ not\ found$ | is\ not\ recognized\ as | no\ matches\ found:\ (?:--|\S+\?\w+=)
  | no\ module\ named | cannot\ find\ (?:module|package|dependency)\ '[^./] | externally-managed-environment
  | failed\ to\ verify\ certificate | certificate\ verify\ failed | missing\ required\ scopes
"""
# It has to be worded as a report. Source code and the names of tests mention errors too.
_ERROR = r"""(?x)
    ^(?:[\w.@\[\]/-]+:?\ ){0,2}                             # the program's name, and then:
        (?:[\w.]*(?:Error|Exception)(?:\ \[\w+\])?: | (?i:error|fatal|panic): | ERROR\b | ERR[!_] | npm\ error)
  | ^[\w.@\[\]-]+(?:\ [\w.@\[\]-]+){0,3}:\ .*
        (?i:\b(?:cannot|can't|could\ not|couldn't|unable\ to|not\ found|failed|needed|refused)\b)
  | ^(?i:cannot|could\ not|unable\ to|failed\ to)\b
  | \bE(?:CONN[A-Z]+|ADDRINUSE|NOTFOUND|MFILE|NOSPC|TIMEDOUT)\b
"""
_SAYS_NOTHING = r"""(?xi)
  # Advice, logs and source code
    ^(?:hint|help|note|usage|warning|warn|at|file|ok|pass|info|debug|raise|throw|return|if|except|catch)\b
  | ^[-+>$\#|✓✔{}"=*^_\d] | [;{(,]$ | ^Output: | \bsudo\ \w | error\ here | \bPASSED\b
  # Totals, and a runner's word that what it ran has failed
  | \b\d+\ (?:errors?|problems?|issues?)\b | \berrors?\ (?:were|occurred|during)\b
  | \b(?:task|tests?|command|script|build|checks?|recipe)\ failed | exit(?:ed\ with)?\ (?:code|status)
  | ^make(?:\[\d+\])?:\ \*\*\*\ \[ | could\ not\ compile | failed\ to\ push\ some | for\ more\ information
  | ^npm\ (?:error|ERR!)(?:\ (?:code|path|errno|syscall|command|workspace|location|lifecycle)\b|$)
  | ELIFECYCLE | RECURSIVE_RUN_FIRST_FAIL | complete\ log
"""
_AT_A_LINE_OF_CODE = r"^\S+\.\w+(?::\d+|\(\d+,\d+\))"
_OF_THE_MOMENT = r"""(?xi)
  # The state of the files, of git or of a service
    no\ such\ file | ENOENT | FileNotFound | directory\ not\ found | no\ matches\ found | did\ not\ match\ any
  | conflict | could\ not\ apply | would\ be\ overwritten | already\ exists | unknown\ revision | remote\ ref
  | not\ a\ git\ repository | no\ rebase\ in | internal\ server\ error | interrupted
  # A fault in the code that is being written
  | Assertion | ^(?:Key|Index|Attribute|Name|Type|Syntax|Reference|Value)Error | JSONDecodeError | \bexpect(?:ed)?\b
  | ^error\[E\d+\] | \berror\ TS\d | syntax\ error | parse\ error | unexpected\ EOF | ^jq:
  | \(typecheck\) | ^panic:\ runtime | ^(?:---\ )?FAIL | cannot\ find\ module\ '[./]
"""
# How a line starts when a program reports its own failure, as opposed to printing a text that mentions one.
_REPORTS_FAILURE = r"""(?x)
    (?:\w+\.)*\w*(?:Error|Exception)(?:\ \[\w+\])?:\       # Python, JavaScript, Java
  | (?i:error|fatal|panic)(?:\[\w+\])?:\                   # git, Rust, Go, pip
  | (?:FAILED|FAIL|ERROR|npm\ error|npm\ ERR!)\s           # test runners, npm
  | make(?:\[\d+\])?:\ \*\*\*
  | \S+\ (?:fatal\ )?error(?:\ TS\d+)?:\                   # compilers, after the file's name
  | \S+:\ .*(?:not\ found|Permission\ denied|No\ such\ file\ or\ directory)$
  | (?:\S+:\ )?(?i:unknown|unrecognized|illegal|command\ not\ found)\b.*[:-]
  | gh:\ .*\(HTTP\ \d+\)$ | .*\ ERROR\ task\ failed$ | husky\ -\ .*\ failed | The\ following\ paths\ are\ ignored
"""
_IS_PARTICULAR = r"""(?x)
    [^@/\\]*[/\\].*                   # a path or an address, but not a package such as @scope/name
  | [\w-]+\.[a-z]{1,4}\W?(?:\d.*)?    # a file's name
  | (?=[a-f-]*\d)[0-9a-f-]+\W?        # a number or a hash
"""
_IS_A_WORD = r"\D+\d{0,2}"  # such as `python3`


def digest(text: str) -> str:
    encoded = text.encode(errors="replace")
    return f"{zlib.crc32(encoded):08x}{zlib.crc32(encoded[::-1]):08x}"


def lines_of(output: str) -> list[str]:
    """The last lines that hold something, without colours, and without one that the agent cut short."""
    plain = re.sub(_TERMINAL_CODES, "", output[-_LAST_CHARS:].replace("\r", "\n"))
    lines = [line.strip()[:_LINE_CHARS] for line in plain.splitlines() if line.strip()]
    return [line for line, following in zip(lines, [*lines[1:], ""], strict=False) if not re.match(_CUT, following)]


def shows_failure(lines: list[str]) -> bool:
    """For output that comes with no exit status, or with that of a pipe's last program."""
    return any(re.match(_REPORTS_FAILURE, line) or _finding(re.sub(_PREFIX, "", line)) for line in lines)


def has_no_result(output: str) -> bool:
    """The call still runs, or the agent dropped it, as it does when one beside it fails."""
    if output.startswith("Command running in background"):
        return True
    return output.startswith("<tool_use_error>") and not re.search(_REFUSAL, " ".join(lines_of(output)))


def is_from_a_git_hook(lines: list[str]) -> bool:
    return bool(re.search(_GIT_HOOK_FAILED, "\n".join(lines)))


def find(lines: list[str], command: str = "") -> list[Cause]:
    """A linter may give several. Anything else gives one, or none."""
    lines = [re.sub(_PREFIX, "", line).strip() for line in lines]
    findings = {cause.rule: cause for cause in map(_finding, reversed(lines)) if cause}
    if findings:
        return list(findings.values())[-_MOST_FINDINGS:]
    telling = [line for line in _with_their_sequels(lines) if not re.search(_SAYS_NOTHING, line)]
    if "clippy" in command and (lints := [line for line in dict.fromkeys(telling) if line.startswith("error: ")]):
        return [Cause(Kind.FINDING, line) for line in lints[:_MOST_FINDINGS]]
    for kind, pattern in ((Kind.REFUSAL, _REFUSAL), (Kind.MISUSE, _MISUSE)):
        for line in telling:
            if re.search(pattern, line) and not re.match(_AT_A_LINE_OF_CODE, line):
                return [Cause(kind, line)]
    errors = [line for line in telling if re.search(_ERROR, line)]
    if not errors or any(re.match(r"--> \S+\.rs:", line) for line in lines):  # Rust's compiler
        return []
    # A traceback ends with its cause. Other programs begin with it, and go on to what followed from it.
    line = errors[-1] if any(one.startswith("Traceback") for one in lines) else errors[0]
    if re.search(_OF_THE_MOMENT, line) or re.match(_AT_A_LINE_OF_CODE, line) or len(_without_particulars(line)) < 3:
        return []
    was_not_permitted = any(re.search(r"\bE(?:PERM|ACCES)\b", one) for one in lines)
    return [Cause(Kind.REFUSAL if was_not_permitted else Kind.OTHER, line)]


def _finding(line: str) -> Cause | None:
    if re.search(_NOT_FORMATTED, line):
        return Cause(Kind.FINDING, line, FORMATTING)
    for pattern in _RULES:
        if found := re.search(pattern, line):
            return Cause(Kind.FINDING, line, found[1])
    return None


def _with_their_sequels(lines: list[str]) -> list[str]:
    """A line that ends in a colon is completed by the next."""
    return [
        f"{line} {following}" if line.endswith(":") and not line.startswith("Traceback") else line
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
    ]


def _without_particulars(line: str) -> list[str]:
    # What a program was fetching when it failed comes first, and differs with each call.
    reason = re.sub(r'^.*"https?://[^"]*": ', "", line)
    tokens = [
        token for token in re.findall(r"[^\s'\"`,()]+", reason.lower()) if not re.fullmatch(_IS_PARTICULAR, token)
    ]
    # A name may hold a number, as `test_4f2a` does.
    return [word for word in re.findall(r"[^\W_]+", " ".join(tokens)) if re.fullmatch(_IS_A_WORD, word)]
