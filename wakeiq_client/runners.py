"""What test runners print: their summaries, and the names of the tests that failed."""

import re
from collections import Counter
from collections.abc import Iterator

# A tally's word, and what it counts. Any other word ("rerun", "warnings", "subtests passed") is passed over.
_OUTCOMES = {
    **dict.fromkeys(("passed", "passing", "pass", "succeeded"), "passed"),
    **dict.fromkeys(("failed", "failing", "fail", "failure", "failures", "timed out", "cancelled"), "failed"),
    **dict.fromkeys(("error", "errors", "error occurred outside of examples"), "errors"),
    "errors occurred outside of examples": "errors",
    **dict.fromkeys(("skipped", "skip", "skips", "ignored", "pending"), "skipped"),
    **dict.fromkeys(("deselected", "filtered out"), "left out"),
    **dict.fromkeys(("example", "examples", "runs", "tests run", "tests", "test completed", "tests completed"), "run"),
}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION = re.compile(r"(?<![\d.])(\d{1,9}(?:\.\d{1,9})?) ?(ms|s|m|h)")
_NUMBER_FIRST = re.compile(r"(?<![\d,])(?P<count>\d{1,9}(?:,\d{3}){0,2}) (?P<word>[a-z]+(?: (?!in\b)[a-z]+){0,4})")
_WORD_FIRST = re.compile(r"(?<![A-Za-z])(?P<word>[A-Za-z]{1,12}(?: [a-z]{1,12})?)[:=] {0,9}(?P<count>\d{1,9})\b")

_TALLY = r"\d[\d,]{0,11}(?<!,) [a-z]+(?: (?!in\b)[a-z]+){0,4}(?: \(\d+ [a-z, \d]+\))?"
_TALLIES = rf"(?P<tallies>{_TALLY}(?:(?:[,;]| \|) {_TALLY})*+)"
_TIME = r"(?P<time>\d[\d.]*+ ?[a-z]{1,7}(?: \d[\d.]*+ ?[a-z]{1,7}){0,2})"
# Each matches a whole line. The name tells `suite_runs` how to take it.
_SUMMARIES = [
    ("cargo", rf"test result: \w+\. {_TALLIES}(?:; finished in {_TIME})?"),
    ("nextest", rf" *Summary \[ *{_TIME}\] [\d/]+ tests? run: {_TALLIES}"),
    ("jest", rf" *Tests:? +{_TALLIES}(?: \(\d+\))?"),  # and Vitest
    ("files", rf" *(?:Test Suites:|Test Files) +{_TALLIES}(?: \(\d+\))?"),
    ("errors", r" *Errors +(?P<tallies>\d+ errors?)"),  # Vitest's unhandled ones
    ("maven", r"(?:\[\w+\] )?(?P<labelled>Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+)(?:, Flakes: \d+)?"),
    ("dotnet", rf" *\w+! +- (?P<labelled>Failed: [\w ,:]+?)(?:, Duration: (?:< )?{_TIME})?(?: - .*)?"),
    ("dotnet", rf"Test summary: (?P<labelled>total: [\w ,:]+?)(?:, duration: {_TIME})?"),
    ("dotnet", r" +(?P<labelled>(?:Passed|Failed|Skipped|succeeded|failed|skipped): \d+)"),
    ("phpunit", r"(?P<labelled>Tests: \d+, Assertions: [\w ,:]+)\."),
    ("phpunit", r"OK \((?P<tallies>\d+ tests, \d+ assertions?)\)"),
    ("unittest", rf"Ran (?P<tallies>\d+ tests?) in {_TIME}"),
    ("unittest verdict", r"(?:OK|FAILED) \((?P<labelled>[a-z ]+=[\w ,=]+)\)"),
    ("node", r"[#ℹ] (?P<word>pass|fail|skipped|cancelled) (?P<count>\d{1,9})"),
    # pytest, Mocha, Playwright, Bun, RSpec, Minitest and Gradle
    ("plain", rf"[= ]*+{_TALLIES}(?: in {_TIME}(?: \([\d:]+\))?)?[= ]*+"),
    ("plain", rf" *{_TALLIES} \({_TIME}\)"),
    ("time", rf" *(?:Time:|Duration|Finished in) +{_TIME}(?:, .*| \(.*)?"),
]
_FAILURES = [
    # pytest
    r"(?:FAILED|ERROR|SUBFAILED(?>.{0,99}?[)\]](?= ))) (?P<name>[^\s\[]+\.py(?:::[^\s\[]+)?(?:\[.*?\])?)(?: - .*)?",
    r"(?P<name>[^\s:]+\.py::.+?) (?:FAILED|ERROR)(?: +\[ *\d+%\])?",  # pytest -v
    r"(?:FAIL|ERROR): \w+ \((?P<name>[\w.]+)\).*",  # unittest
    r" *● (?!Console$|Test suite failed to run|Validation |Deprecation )(?P<name>.+)",  # Jest
    r" FAIL  (?P<name>\S+(?: > .+)|\S+(?= \[ ))(?: \[ .*)?",  # Vitest
    r" *not ok \d+ - (?P<name>[^#]+)",  # TAP
    r" *✖ (?P<name>.+) \([\d.]+ms\)",  # node --test
    r"\(fail\) (?P<name>.+?)(?: \[[\d.]+m?s\])?",  # Bun
    r" +\d+\) (?P<name>\[[\w -]+\] › [^─]+)─*",  # Playwright
    r"test (?P<name>.+?)(?: - should panic)? \.\.\. FAILED",  # Cargo
    r"---- (?P<name>.+) stdout ----",  # Cargo, when quiet
    r" +(?:FAIL|TIMEOUT|SIG[A-Z]+) \[[ \d.]+s\] (?:\([ \d/]+\) )?\S+ (?P<name>\S+)",  # nextest
    r"(?P<name>[\w.$]+ > .+) FAILED",  # Gradle
    r"\[ERROR\] (?:\w++\.(?=\w++\.))*+(?P<name>[\w$]++\.\w++).*Time elapsed: .* <<< (?:FAILURE|ERROR)!",  # Maven
    r"\[ERROR\]   (?P<name>[\w$]++\.\w++)(?::\d|->| »).*",  # Maven's list at the end
    r"rspec \S+ # (?P<name>.+)",
    r"An error occurred while loading (?P<name>\S+\.rb)\..*",  # RSpec
    r"(?P<name>[\w:]+#test_\w+)(?: \[.*\])?:",  # Minitest
    r"\d+\) (?P<name>[\w\\]+::\w++).*",  # PHPUnit
    r" *[Ff]ailed (?P<name>\w+\.\S+(?:\(.*\))?) [\[(][<\d][\w .]*[\])]",  # dotnet
]
_SUMMARY_PATTERNS = [(runner, re.compile(source)) for runner, source in _SUMMARIES]
_FAILURE_PATTERNS = [re.compile(source) for source in _FAILURES]
_MAY_NAME_A_FAILURE = re.compile(r"FAIL|ERROR|ailed |[●✖#]|not ok|\(fail|\d\) |^---- |^An error|TIMEOUT|SIG")
_DIGIT = re.compile(r"\d")
_JEST_FILE = re.compile(r" ?FAIL +(\S+)")
_MOCHA_TITLE = re.compile(r" {4,}\d+\) (.+)")
_PYTEST_PROGRESS = re.compile(r"([.FEsxXR,uy-]++) *\[ *(\d+)%\]")
_GO_TEST = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \(")
_GO_PACKAGE = re.compile(r"(ok|FAIL)\s+(\S+)\s+(?:[\d.]+s\b|\(cached\)|\[(?:build|setup) failed\])")


class Summary:
    def __init__(self, runner: str, counts: Counter[str], seconds: float | None = None) -> None:
        self.runner, self.counts, self.seconds = runner, counts, seconds


def summary(line: str) -> Summary | None:
    if not _DIGIT.search(line):
        return None
    for runner, pattern in _SUMMARY_PATTERNS:
        if match := pattern.fullmatch(line):
            parts = match.groupdict("")
            tallies = [
                *_NUMBER_FIRST.finditer(parts.get("tallies", "")),
                *_WORD_FIRST.finditer(parts.get("labelled", "")),
            ]
            counts: Counter[str] = Counter()
            for tally in [match] if runner == "node" else tallies:
                word = "tests" if runner == "unittest" else tally["word"].lower()
                if outcome := _OUTCOMES.get(word):
                    counts[outcome] += int(tally["count"].replace(",", ""))
            spans = _DURATION.findall(parts.get("time", ""))
            return Summary(runner, counts, sum(float(n) * _SECONDS[unit] for n, unit in spans) if spans else None)
    return None


def failing_names(lines: list[str]) -> Iterator[str]:
    jest_file, is_mocha = "", any(" passing (" in line for line in lines)
    for line in filter(_MAY_NAME_A_FAILURE.search, lines):
        if file := _JEST_FILE.match(line):
            jest_file = file[1]
        if line.endswith("● Test suite failed to run") and jest_file:
            yield jest_file
        elif is_mocha and (title := _MOCHA_TITLE.fullmatch(line)):
            yield title[1]
        elif match := next(filter(None, (pattern.fullmatch(line) for pattern in _FAILURE_PATTERNS)), None):
            yield match["name"].strip()


def pytest_progress(lines: list[str]) -> list[Summary]:
    """With `-qq`, which a `-q` in the project's settings makes common, pytest prints only a mark for each test."""
    rows = [row for line in lines if (row := _PYTEST_PROGRESS.fullmatch(line))]
    if not rows or rows[-1][2] != "100":
        return []
    marks = Counter("".join(row[1] for row in rows))
    return [Summary("pytest", Counter(passed=marks["."], failed=marks["F"] + marks["E"], skipped=marks["s"]))]


def go_results(lines: list[str]) -> tuple[Summary | None, list[str]]:
    """`go test` prints no summary, and names the tests that pass only when verbose. Subtests are not counted."""
    counts: Counter[str] = Counter()
    names: list[str] = []
    in_package: list[str] = []
    has_run = False
    for line in lines:
        if test := _GO_TEST.match(line):
            has_run = True
            verdict, name = test.groups()
            if "/" not in name:
                counts[{"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}[verdict]] += 1
                if verdict == "FAIL":
                    in_package.append(name)
        elif package := _GO_PACKAGE.match(line):
            has_run |= "[no tests to run]" not in line
            if package[1] == "FAIL" and not in_package:  # it did not build, or it crashed
                counts["failed"] += 1
                names.append(package[2])
            names += [f"{name} ({package[2]})" for name in in_package]
            in_package = []
    return Summary("go", counts) if has_run else None, names + in_package
