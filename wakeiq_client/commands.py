"""Which command lines have output worth reading, which tool they run through any wrapper, and on which tests."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from wakeiq_client.shell import Words, pipelines

SHOWS_FILES = ("cat", "bat", "nl", "sed", "head", "tail", "less")
_LOOKS_INTO_FOLDERS = ("ls", "find", "grep", "rg", "tree", "git")
_LONGEST_REPORT = 1000
_SHELLS = ("sh", "bash", "zsh", "dash")
_SILENT = ("cd", "pushd", "export", "source", ".", "set", "unset", "sleep")
# Programs that run another, and the subcommands that do.
_WRAPPERS = frozenset(
    """timeout gtimeout time nice ionice nohup env sudo stdbuf xvfb-run caffeinate command exec cross-env dotenv npx
    bunx pnpx uvx c8 nyc uv:run poetry:run pdm:run pipenv:run hatch:run rye:run pixi:run pipx:run conda:run mamba:run
    micromamba:run coverage:run bundle:exec npm:exec pnpm:exec pnpm:dlx yarn:exec yarn:dlx bun:x mise:exec mise:x
    direnv:exec nix:develop docker:exec docker:run docker:compose docker-compose podman:exec podman:run""".split()
)
_NAMES_A_PACKAGE = ("--with", "--from", "--extra", "--group", "--package", "--name", "-n", "-p")
_RUNNERS = frozenset(
    "pytest py.test unittest jest vitest mocha rspec phpunit pest tox nox gotestsum test.sh run_tests.sh".split()
)
# These run tests when a word says so, as in `go test` or `npm run test:ci`.
_TASK_TOOLS = frozenset(
    """npm pnpm yarn bun make just task mise turbo nx cargo go dotnet mvn mvnw gradle gradlew rake rails playwright
    manage.py django-admin composer""".split()
)
# Whatever these do, they may print a build's time, coverage, versions or a disk's use.
_REPORTERS = frozenset("npm pnpm yarn bun cargo make mvn mvnw gradle gradlew coverage vite webpack df".split())
_KNOWN = _RUNNERS | _TASK_TOOLS | _REPORTERS
# What these print may be any old log, or come from another machine or revision.
_QUOTING = frozenset("cat bat less more head tail sed awk grep rg jq curl wget ssh gh kubectl journalctl".split())
_QUIET_GIT = ("add", "status", "fetch", "pull", "rev-parse")
_ASKS_VERSION = (["--version"], ["-version"], ["-v"], ["-V"], ["version"])

_TEST_TASK = re.compile(r"(?i)(?:^|[:_-])(?:tests?|spec|nextest)(?:$|[:_-])|(?-i:[a-z]Test$)")
_WHOLE_TASK = re.compile(r"(?:tests?|spec|nextest)(?:[:_-](?:all|ci|run|cov|coverage|race|full))?")
_TASKS_WITH_TESTS = {"make": ("check",), "gradle": ("check", "build"), "mvn": ("verify", "package", "install")}
_WHOLE_SUITE = re.compile(r"(?:\./)?(?:\.|\.\.\.|tests?|specs?|src|__tests__|.*\.slnx?)?/?")
_NOT_A_TEST = frozenset("run discover auto clean build test check lint fmt format typecheck install package".split())
_PICKS_BY_NAME = frozenset(
    """-k -t -run --run -Dtest --grep --fgrep --filter --tests --example --testNamePattern
    --test-name-pattern""".split()
)
_PICKS_OTHERWISE = frozenset(
    """-m -E -skip -short -pl --lf --last-failed --sw --deselect --ignore --co --collect-only --onlyChanged --changed
    --onlyFailures --only-failures --changedSince --shard --project --testPathPattern --testPathPatterns --tag --lib
    --doc --bin --test --package --no-run --exclude --ignored""".split()
)
# Short options mean different things to different tools.
_PICKS_FOR_TOOL: dict[str, tuple[str, ...]] = {
    "cargo": ("-p",),
    "rspec": ("-e",),
    "npm": ("-w", "--workspace"),
    "pnpm": ("-F",),
    "jest": ("-o",),
    **dict.fromkeys(("mocha", "playwright"), ("-g", "-f")),
    **dict.fromkeys(("gradle", "gradlew"), ("-x", "-p")),
    **dict.fromkeys(("mvn", "mvnw"), ("-DskipTests",)),
}
_TAKES_A_VALUE = frozenset(
    """-c -e -f -n -o -p -r -C -W -R -tags -timeout -coverprofile -covermode -coverpkg --tb --cov --cov-report --color
    --config --configuration --reporter --reporters --require --format --dist --junitxml --rootdir --timeout --features
    --target --profile --manifest-path --logger --verbosity --framework --settings --prefix --dir --cwd --pool --env
    --environment --test-reporter --import --console --import-mode --log-level""".split()
)


class Command:
    """One program of a command line, without its wrappers."""

    def __init__(self, pipeline: list[Words]) -> None:
        self.pipeline = pipeline
        words = _unwrapped(pipeline[0])
        self.tool, self.arguments = (_program(words[0]), words[1:]) if words else ("", [])
        self.asks_version = self.arguments in _ASKS_VERSION and not (self.tool in _RUNNERS and "-v" in self.arguments)
        filters = {_program(words[0]) for words in pipeline[1:]} - {"tee", "cat", "wakeiq"}
        self.shows_all, self.shows_end = not filters, filters <= {"tail"}
        self.runs_tests = self.is_partial = False
        # Where an earlier `cd` of the line has led.
        self.folder = ""
        self.picked_names: Words = []
        self.picked_paths: Words = []
        if not self.asks_version:
            self._read_tests()

    @property
    def is_read(self) -> bool:
        return self.asks_version or self.runs_tests or self.tool in _REPORTERS

    @property
    def quotes_text(self) -> bool:
        if self.asks_version:
            return False
        if self.tool in ("echo", "printf"):
            return any(character.isdigit() for word in self.arguments for character in word)
        if self.tool == "git":
            return not self.arguments or self.arguments[0] not in _QUIET_GIT
        return self.tool in _QUOTING or self.tool.startswith("docker")

    def _read_tests(self) -> None:
        arguments = self.arguments
        if self.tool == "node" and "--test" in arguments:
            arguments = [word for word in arguments if word != "--test"]
        elif self.tool in _TASK_TOOLS:
            with_tests = _TASKS_WITH_TESTS.get(self.tool.removesuffix("w"), ())
            tasks = [word for word in arguments if word in with_tests or (word[:1] != "-" and _TEST_TASK.search(word))]
            if not tasks:
                return
            self.is_partial = tasks[0] not in with_tests and not _WHOLE_TASK.fullmatch(tasks[0])
            at = arguments.index(tasks[0])
            arguments = [word for word in arguments[:at] if word.startswith("-")] + arguments[at + 1 :]
        elif self.tool not in _RUNNERS:
            return
        self.runs_tests = True
        self._read_selection(arguments)

    def _read_selection(self, arguments: Words) -> None:
        """A word that is not known to be harmless picks tests: to miss a whole run is the smaller error."""
        picking = _PICKS_OTHERWISE.union(_PICKS_FOR_TOOL.get(self.tool, ()))
        for before, word in pairwise(["", *arguments]):
            option, _, value = word.partition("=")
            if word.startswith("-"):
                if option in _PICKS_BY_NAME and value:
                    self.picked_names.append(value)
                # Vitest's --run only turns watching off.
                self.is_partial |= option in picking or (option in _PICKS_BY_NAME and word != "--run")
            elif before in _PICKS_BY_NAME and before != "--run":
                self.picked_names.append(word)
            elif before in picking or before in _TAKES_A_VALUE or word.isdigit() or word in _NOT_A_TEST:
                continue
            elif not _WHOLE_SUITE.fullmatch(word):
                self.picked_paths.append(word)
        self.is_partial |= bool(self.picked_names or self.picked_paths)


def commands(line: str) -> list[Command]:
    """The commands of a line that print something."""
    found, folder = [], ""
    for command in _commands(line):
        if command.tool in ("cd", "pushd") and command.arguments:
            folder = os.path.normpath(os.path.join(folder, command.arguments[-1]))
        elif command.tool and command.tool not in _SILENT:
            command.folder = folder
            found.append(command)
    return found


def places(line: str, folder: str) -> list[str]:
    """The folders that a line changes to, and the paths that it looks into. `folder` is where it starts."""
    found = []
    for command in _commands(line):
        words = [os.path.expanduser(word.replace("$HOME", "~", 1)) for word in command.arguments if word[:1] != "-"]
        if command.tool in ("cd", "pushd") and words:
            found.append(folder := os.path.normpath(os.path.join(folder, words[0])))
        elif command.tool in SHOWS_FILES or command.tool in _LOOKS_INTO_FOLDERS:
            found += filter(os.path.exists, (os.path.normpath(os.path.join(folder, word)) for word in words))
    return [path for path in found if "\0" not in path]


def reportable(line: str, folder: str = "") -> str:
    """The line, cut down to what prints, if its output says how things are now. Otherwise nothing.

    `folder` is where it ran, if that is on this machine.
    """
    found = commands(line)
    if not any(command.is_read for command in found) or any(command.quotes_text for command in found):
        return ""
    for command in found if folder else ():
        _name_the_go_folder(command, folder)
    short = "; ".join(" | ".join(map(shlex.join, command.pipeline)) for command in found)
    return short if len(short) <= _LONGEST_REPORT else ""


def _name_the_go_folder(command: Command, folder: str) -> None:
    """Below its module's root, `./...` is only part of the suite. The server must see that from the line alone."""
    # Some agents give the folder from before the line's `cd`, and some the one after it.
    target = os.path.join(folder, command.folder)
    place = os.path.abspath(target if os.path.isdir(target) else folder)
    if command.tool == "go" and not any(os.path.exists(os.path.join(place, name)) for name in ("go.mod", "go.work")):
        below = f"./{os.path.basename(place)}/..."
        command.pipeline[0] = [below if word == "./..." else word for word in command.pipeline[0]]


def _commands(line: str) -> Iterator[Command]:
    for pipeline in pipelines(line):
        command = Command(pipeline)
        if command.tool in _SHELLS and len(command.arguments) > 1 and command.arguments[0] in ("-c", "-lc", "-ec"):
            yield from (Command(inner + pipeline[1:]) for inner in pipelines(command.arguments[1]))
        else:
            yield command


def _program(word: str) -> str:
    return word.rpartition("/")[2].partition("@")[0].removesuffix(".exe")


def _unwrapped(words: Words) -> Words:
    """Wrappers have too many options to know, so the tool is the first known program after one."""
    is_wrapped = False
    for at, word in enumerate(words):
        program, following = _program(word), words[at + 1] if at + 1 < len(words) else ""
        if "=" in word or (is_wrapped and words[at - 1] in _NAMES_A_PACKAGE):
            continue
        if program in _WRAPPERS or f"{program}:{following}" in _WRAPPERS or _runs_a_tool(program, following):
            is_wrapped = True
        elif not is_wrapped or program in _KNOWN or program in _QUOTING or program in (*_SHELLS, "node", "git"):
            return words[at:]
    return words[-2:] if words[-1:] == ["--version"] and "docker" not in words else words


def _runs_a_tool(program: str, following: str) -> bool:
    if program.startswith(("python", "pypy")) or program == "py":
        return following in ("-m", "-u", "-W", "-X", "-B", "-I") or _program(following) in _KNOWN
    return program in ("pnpm", "yarn", "bun", "sh", "bash") and _program(following) in (*_RUNNERS, "playwright")
