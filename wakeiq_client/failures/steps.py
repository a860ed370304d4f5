"""The programs in a command line, each short enough to quote and plain enough to compare with another."""

import re
import shlex

from wakeiq_client.failures.causes import digest
from wakeiq_client.shell import Words, pipelines

COMMAND_CHARS = 200
_LONGEST_WORD = 80
_MOST_PATHS = 2
_MOST_BLAMED = 3
_LEFT_OUT = "…"

_KEYWORDS = frozenset("do then else elif if while until time ! { }".split())
_NOT_PROGRAMS = frozenset("for done fi case esac in echo printf true false exit wait $ [ [[ test".split())
_SET_THE_SCENE = ("cd", "export")
_SHOW_TEXT = frozenset("cat bat less more head tail sed awk nl grep rg jq diff journalctl".split())
_ONLY_LOOK = _SHOW_TEXT | frozenset("ls find wc pwd which type file stat tree sort uniq cut tr tee ps lsof".split())
_GIT_SHOWS_TEXT = frozenset("log show diff grep blame".split())
_GIT_ONLY_LOOKS = _GIT_SHOWS_TEXT | frozenset("status rev-parse ls-files check-ignore remote".split())
# Their operands are files or patterns, never a subcommand.
_NO_SUBCOMMANDS = _ONLY_LOOK | frozenset("cd rm cp mv mkdir touch sleep export source curl".split())


class Step:
    def __init__(self, words: Words, *, is_filter: bool = False) -> None:
        self.is_filter = is_filter  # it reads from a pipe
        if words[:2] == ["git", "-C"]:
            words = ["git", *words[3:]]
        self.words = _shortened(words)
        self.text = " ".join(map(_quoted, self.words))[:COMMAND_CHARS]
        self.head = _head(words)  # such as `gh pr diff`

    @property
    def program(self) -> str:
        return self.head.partition(" ")[0]

    @property
    def form(self) -> str:
        """The same for two calls that differ only in numbers, hashes and long texts."""
        return form_of(self.text)

    @property
    def outline(self) -> str:
        """The same for two calls that differ only in their operands."""
        return digest(" ".join([self.head, *sorted(self.options), "…"]))

    @property
    def options(self) -> set[str]:
        return {word.partition("=")[0] for word in self.words if word.startswith("-")}

    @property
    def terms(self) -> set[str]:
        return terms_of(self.text)

    @property
    def runs_own_script(self) -> bool:
        """As `python -c …` does. Two such calls look the same, and are not."""
        return self.words[-1:] == [_LEFT_OUT] and self.words[-2:-1] in (["-c"], ["-e"])

    @property
    def shows_text(self) -> bool:
        """What it prints may hold any old error."""
        if self.program == "git":
            return self.head.removeprefix("git ") in _GIT_SHOWS_TEXT
        return self.program in _SHOW_TEXT or bool({"logs", "--log", "--log-failed"} & set(self.words))

    @property
    def only_looks(self) -> bool:
        if self.program == "git":
            lists_branches = self.head == "git branch" and not self.options & {"-d", "-D", "-m", "--delete"}
            return lists_branches or self.head.removeprefix("git ") in _GIT_ONLY_LOOKS
        asks_about_itself = bool({"--help", "-h", "help", "--version"} & set(self.words))
        return asks_about_itself or self.shows_text or self.program in _ONLY_LOOK


def steps_of(line: str) -> list[Step]:
    steps = []
    for pipeline in pipelines(line):
        for place, words in enumerate(pipeline):
            while words and words[0] in _KEYWORDS:
                words = words[1:]
            step = Step(words, is_filter=place > 0)
            if re.match(r"[\w.]", step.head) and step.program not in _NOT_PROGRAMS:
                steps.append(step)
    return steps


def form_of(text: str) -> str:
    """`sleep 2` may pass where `sleep 60` is refused, so a single digit is not any number."""
    return digest(re.sub(r"\b[a-f]*\d[0-9a-f]*\b", lambda number: "0" if len(number[0]) == 1 else "00", text))


def terms_of(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*|[a-z]\w+", text.lower()))


def blamed(steps: list[Step], error: str) -> list[Step]:
    """The step that an error names. Where it names none, those that do something."""
    named = terms_of(error)
    quoted = terms_of(" ".join(re.findall(r"[\"'`]([\w:-]+)[\"'`]", error)))

    def evidence(step: Step) -> int:
        """An option or a subcommand says more than a part of a path, which several steps may have."""
        telling = named & (step.options | terms_of(step.head)) | quoted & step.terms
        return 3 * len(telling) + min(2, len(named & step.terms))

    steps = [step for step in steps if not (step.is_filter or step.program in _SET_THE_SCENE) or step.program in named]
    most = max(map(evidence, steps), default=0)
    suspects = [step for step in steps if evidence(step) == most]
    acting = [step for step in suspects if not step.only_looks and (most or step.program != "sleep")]
    return (acting or suspects[:1])[: 1 if most else _MOST_BLAMED]


def joined(steps: list[Step]) -> str:
    return " && ".join(step.text for step in steps)[:COMMAND_CHARS]


def _head(words: Words) -> str:
    words = [word for word in words if not re.match(r"\w+=", word)]
    if not words:
        return ""
    program = words[0].rpartition("/")[2]
    rest = words[3:] if program == "git" and words[1:2] == ["-c"] else words[1:]
    head = [program]
    for word in rest[: 0 if program in _NO_SUBCOMMANDS else 1 if program == "git" else 2]:
        if not re.fullmatch(r"[a-z][a-z\d:_-]*", word):
            break
        head.append(word)
    return " ".join(head)


def _shortened(words: Words) -> Words:
    """Without messages, scripts and long lists of files."""
    short: Words = []
    paths = 0
    for word in words:
        is_path = not word.startswith("-") and bool(re.search(r"/|\.\w+$", word))
        paths += is_path
        if len(word) > _LONGEST_WORD or re.search(r"\s", word) or (is_path and paths > _MOST_PATHS):
            name = re.match(r"[\w-]+=", word)
            word = f"{name[0] if name else ''}{_LEFT_OUT}"
        if word != _LEFT_OUT or short[-1:] != [_LEFT_OUT]:
            short.append(word)
    return short


def _quoted(word: str) -> str:
    return shlex.quote(word) if re.search(r"[*?&|;<>(){}\[\]'\"`]", word) or not word else word
