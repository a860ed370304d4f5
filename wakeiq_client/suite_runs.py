"""What a command's output says about a run of the tests. Pure, and light enough for a hook or an importer."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from wakeiq_client import runners
from wakeiq_client.commands import Command, commands

_LONGEST_LINE, _MOST_NAMES = 400, 200
_RUNNER_CHARS = 40
_FIGURES = ("passed", "failed", "seconds", "is_whole", "is_clean")
COLOURS = re.compile(r"\x1b\[[\d;?]{0,20}[A-Za-z]")
# What Turborepo, `pnpm -r`, mise and Compose put before each line of a task.
_TASK_PREFIX = re.compile(r"[@\w./-]++(?::test[\w:-]*:| test[\w:-]*:| +\|) |\[test[\w:-]*\] ")
_PICKED = re.compile(r"Ran all test suites (?:matching|with tests|related|within)|Run options: include ")
_STOPPED = re.compile(
    r"""!+\ (?:stopping\ after|Interrupted|KeyboardInterrupt|xdist)  # pytest
      | \ *Summary\ \[.{1,20}\]\ \d+/\d+\ test                       # nextest
      | error:\ could\ not\ compile                                  # Cargo
      | \[ERROR\]\ +mvn\ .{1,9}\ -rf\ :                              # Maven leaves its later modules out
      | panic:\ test\ timed\ out | Test\ Run\ Aborted
      | .*\ errors?\ occurred\ outside\ of\ examples""",
    re.VERBOSE,
)
_STOPS_AT_A_FAILURE = frozenset(("--bail", "--fail-fast", "-failfast", "--stop-on-failure", "--max-failures"))
_CAPTURED = re.compile(r"-+ Captured \w+ \w+ -+")
_AFTER_THE_CAPTURED = re.compile(r"=+ short test summary info =+|Results \(")
# A task runner's word that something failed, for when the exit status is lost in a pipe.
_FAILED_TASK = re.compile(
    r"""FAIL$ | FAILED\ \( | (?:\[\w+\]\ )?BUILD\ FAIL | make(?:\[\d+\])?:\ \*\*\* | npm\ (?:error|ERR!)
      | \ ?ELIFECYCLE | ERROR\ task\ failed | error\ Command\ failed | .*:\ error\ [A-Z]+\d+:""",
    re.VERBOSE,
)
# These print a summary for each package, so output that was cut has no totals.
_BY_PACKAGE = {"go", "cargo", "dotnet"}


class SuiteRun(NamedTuple):
    passed: int | None  # None where the runner does not say
    failed: int  # with errors, and files that did not load
    skipped: int
    seconds: float | None
    failing: tuple[str, ...]
    is_partial: bool  # only some tests were picked
    is_complete: bool  # it ran to its end, and its verdict was seen
    is_clean: bool  # nothing failed, the command included

    @property
    def is_whole(self) -> bool:
        return self.is_complete and not self.is_partial


def read(command: str, output: str, exit_status: int | None = None) -> SuiteRun | None:
    """None unless the output tells of tests that ran. `command` is the shell's line, or empty if it is not known."""
    lines = _lines(output)
    testing = [one for one in commands(command) if one.runs_tests]
    summaries = list(_summaries(lines))
    if not summaries and all(one.shows_all for one in testing):
        summaries = runners.pytest_progress(lines)
    go, go_names = runners.go_results(lines)
    if go:
        summaries.append(go)
    counts = _added_up(summaries, is_a_test_command=bool(testing))
    is_gradle_green = any(one.tool.startswith("gradle") for one in testing) and "BUILD SUCCESSFUL" in output
    if not (counts["passed"] or counts["failed"] or go or is_gradle_green):
        return None

    kinds = {summary.runner for summary in summaries}
    is_cut = bool(kinds & _BY_PACKAGE) and not all(one.shows_all for one in testing)
    hides_failures = is_cut and (counts["failed"] or "dotnet" in kinds or not all(one.shows_end for one in testing))
    is_picked = bool(testing) and all(map(_picks_tests, testing))
    has_totals = not is_cut and not is_gradle_green and not (go and not go.counts["passed"])
    return SuiteRun(
        passed=counts["passed"] if has_totals else None,
        failed=counts["failed"],
        skipped=counts["skipped"] if has_totals else 0,
        seconds=None if is_cut or go else _seconds(summaries),
        failing=tuple(dict.fromkeys([*go_names, *runners.failing_names(lines)]))[:_MOST_NAMES]
        if counts["failed"]
        else (),
        is_partial=is_picked or _leaves_tests_out(lines, counts, testing),
        is_complete=not hides_failures and not _has_stopped(lines, counts, testing),
        is_clean=not counts["failed"] and not exit_status and not any(map(_FAILED_TASK.match, lines)),
    )


def still_failing(before: Sequence[str], command: str, run: SuiteRun) -> list[str]:
    """The names of the tests that fail after this command's run, given those that failed before it."""
    names_all_failures = run.is_complete and (run.is_clean or bool(run.failing))
    testing = [one for one in commands(command) if one.runs_tests]
    if names_all_failures and not run.is_partial:
        return list(run.failing)
    kept = [name for name in before if not (names_all_failures and any(_picks(one, name) for one in testing))]
    return list(dict.fromkeys([*kept, *run.failing]))[-_MOST_NAMES:]


def figures(command: str, run: SuiteRun) -> dict:
    """What is kept of a run. Of the command, that is only the name of a known tool."""
    runner = next((one.tool for one in commands(command) if one.runs_tests or one.is_read), "")
    return {"runner": runner[:_RUNNER_CHARS]} | {name: getattr(run, name) for name in _FIGURES}


def _lines(output: str) -> list[str]:
    lines: list[str] = []
    for line in map(_without_go_event, COLOURS.sub("", output).splitlines()):
        prefix = _TASK_PREFIX.match(line)
        if line := line[prefix.end() if prefix else 0 :][:_LONGEST_LINE].rstrip():
            lines.append(line)
    return lines


def _without_go_event(line: str) -> str:
    """`go test -json` wraps each line of its usual output."""
    if line.startswith('{"Time":'):
        with suppress(ValueError, RecursionError):
            return str(json.loads(line).get("Output", ""))
    return line


def _summaries(lines: list[str]) -> Iterator[runners.Summary]:
    """pytest quotes what a failing test printed, which may look like a summary. Its own comes last."""
    is_quoting, last_quoted = False, None
    for line in lines:
        if _CAPTURED.fullmatch(line):
            is_quoting = True
        elif _AFTER_THE_CAPTURED.match(line):
            is_quoting, last_quoted = False, None
        elif found := runners.summary(line):
            if not is_quoting:
                yield found
            elif found.counts["failed"] or found.counts["errors"] or not last_quoted:
                last_quoted = found
    if last_quoted:  # pytest was told to print no short summary
        yield last_quoted


def _has_stopped(lines: list[str], counts: Counter[str], testing: list[Command]) -> bool:
    options = {word.partition("=")[0] for one in testing for word in one.arguments}
    if counts["failed"] and options & _STOPS_AT_A_FAILURE:
        return True
    # Cargo leaves its later targets out, unless it is told to go on.
    if "--no-fail-fast" not in options and any(line.startswith("error: test failed, to rerun") for line in lines):
        return True
    return any(map(_STOPPED.match, lines))


def _picks_tests(command: Command) -> bool:
    """Go tests only the package of the current folder, or with `./...` those below it too."""
    if command.is_partial or command.tool != "go":
        return command.is_partial
    is_in_a_subfolder = bool(command.folder) and not command.folder.startswith(("/", "~", "$", "."))
    return is_in_a_subfolder or not any(word.endswith("...") for word in command.arguments)


def _added_up(summaries: list[runners.Summary], *, is_a_test_command: bool) -> Counter[str]:
    """Workspaces, targets and environments each print a summary, and one that is green clears no other."""
    total: Counter[str] = Counter()
    failed_files = 0
    has_tests = is_a_test_command or any(one.counts["passed"] or one.counts["failed"] for one in summaries)
    for summary in summaries:
        counts = summary.counts.copy()
        if summary.runner == "files":  # a file that did not load has no tests to count
            failed_files = counts["failed"]
            continue
        if summary.runner == "plain" and not counts.keys() & {"passed", "failed", "skipped"}:
            # "2 errors" or "3 examples" alone may come from any tool.
            counts = Counter(errors=counts["errors"] if has_tests and summary.seconds is not None else 0)
        failed = max(counts["failed"] + counts["errors"], failed_files)
        if counts["run"] or summary.runner == "unittest verdict":
            counts["passed"] = counts["run"] - failed - counts["skipped"]
        total.update({"passed": counts["passed"], "failed": failed, "skipped": counts["skipped"]})
        total["left out"] += counts["left out"]
        failed_files = 0
    total["failed"] += failed_files
    return +total


def _seconds(summaries: list[runners.Summary]) -> float | None:
    """A time on a line of its own counts only if the summaries give none."""
    in_summaries = [one.seconds for one in summaries if one.counts and one.seconds is not None]
    alone = [one.seconds for one in summaries if one.runner == "time" and one.seconds is not None]
    return sum(in_summaries or alone) if in_summaries or alone else None


def _leaves_tests_out(lines: list[str], counts: Counter[str], testing: list[Command]) -> bool:
    """A project's own settings may leave slow tests out of every run, so a command that picks none is believed."""
    return not testing and (bool(counts["left out"]) or any(map(_PICKED.match, lines)))


def _picks(command: Command, name: str) -> bool:
    """Whether a partial run included the test, as far as its name tells."""
    wanted = [part.strip("^$()*. ") for one in command.picked_names for part in re.split(r"\|| or ", one)]
    paths = [path.removesuffix("...").strip("./") for path in command.picked_paths]
    return any(part and part in name for part in wanted or paths) or bool(
        {"--lf", "--last-failed"} & {*command.arguments}
    )
