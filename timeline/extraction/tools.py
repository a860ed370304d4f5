"""What test runners, builders, package managers and `--version` print."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import PurePath

from timeline import quantities
from timeline.extraction.found import Found, metric, version
from timeline.extraction.vocabulary import TOOLS

_LONGEST_LINE = 300
_SECONDS = r"(\d+(?:\.\d+)? ?(?:ms|s|min|m|seconds?))\b"
_VERSION = r"v?(\d+(?:\.\d+){1,3}(?:-?(?:a|b|rc|beta|alpha)\.?\d*)?)"
_OUTCOMES = {
    **dict.fromkeys(("passed", "passing", "pass"), "tests passed"),
    **dict.fromkeys(("failed", "failing", "fail", "error", "errors"), "tests failed"),
    **dict.fromkeys(("skipped", "ignored", "pending"), "tests skipped"),
}
_TALLY = (
    rf"\d[\d,]* (?:{'|'.join(_OUTCOMES)}|xfailed|xpassed|deselected|warnings?|total|todo|flaky|measured|filtered out)"
)
# pytest, cargo, Jest, Vitest, Mocha and Playwright
_TEST_SUMMARY = re.compile(
    rf"[=\s]*(?P<prefix>Tests:?\s+|test result: \w+\. )?(?P<tallies>{_TALLY}(?:(?:[,;]| \|) {_TALLY})*)"
    rf"(?:(?:; finished)? in {_SECONDS}(?: \([\d:]+\))?| \({_SECONDS}\)| \(\d+\))?[=\s]*"
)
_UNITTEST = re.compile(r"^Ran (\d{1,9}) tests? in ([\d.]{1,12}s)\s{1,6}(?:OK|FAILED)(?: \((.{1,200})\))?", re.MULTILINE)
_ASKS_VERSION = re.compile(r"(?:\$ )?(\S+) (?:--version|-version|-v|-V|version)\s*$")
_ASSET = re.compile(r"\s*(?:dist|build)/\S+\.(?:js|css)\s+([\d,.]+) kB(?: │.*)?")


def _metric(name: str) -> Callable[[re.Match[str]], list[Found]]:
    return lambda match: metric(name, match[1])


def _minutes_and_seconds(match: re.Match[str]) -> list[Found]:
    return metric("build time", f"{int(match[1]) * 60 + float(match[2])} s")


def _tool_version(match: re.Match[str]) -> list[Found]:
    return [version(match[1], match[2])]


def _installed(match: re.Match[str]) -> list[Found]:
    return [version(name, number) for name, _, number in (part.rpartition("-") for part in match[1].split()) if name]


def _surefire(match: re.Match[str]) -> list[Found]:
    run, failures, errors, skipped = map(int, match.groups())
    counts = {"passed": run - failures - errors - skipped, "failed": failures + errors, "skipped": skipped}
    return [Found(f"tests {outcome}", "metric", str(count)) for outcome, count in counts.items()]


_BUILT = (
    r"(?:\W*built in|\s*Finished .{0,60}target\(s\) in|BUILD SUCCESSFUL in|\W*(?:webpack \S*\s?)?[Cc]ompiled .{0,30}in)"
)
_FORMATS: list[tuple[str, Callable[[re.Match[str]], list[Found]]]] = [
    (r"[#ℹ] (pass|fail|skipped) (\d+)$", lambda match: metric(_OUTCOMES[match[1]], match[2])),  # node --test
    (r"(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)$", _surefire),
    (r"TOTAL(?:\s+\d+){2,4}\s+([\d.]+%)$", _metric("coverage")),
    (r"Statements\s*: ([\d.]+%) \(", _metric("coverage")),
    (rf"\s?\+ (@?[\w./-]+)(?: |==){_VERSION}$", _tool_version),  # pnpm and uv
    (r"All files\s*\|\s*([\d.]+)\s*\|", lambda match: metric("coverage", f"{match[1]}%")),
    (r"(?:coverage:|total:\s+\(statements\))\s+([\d.]+%)(?: of statements)?$", _metric("coverage")),
    (rf"{_BUILT} (\d+)m ([\d.]+)s$", _minutes_and_seconds),
    (rf"{_BUILT} {_SECONDS}$", _metric("build time")),
    (r"(?:found )?(\d+)(?: \w+ severity)? vulnerabilit(?:y|ies)(?: \(.*\))?$", _metric("vulnerabilities")),
    (r"(?:/dev/(?!loop)\S+|overlay)(?:\s+[\d.,]+\w{0,2}){3}\s+(\d+%)\s+(?:\d\S*\s+){0,3}(/\S*)$", lambda match: metric(f"disk {match[2]}", match[1])),
    (rf"(?:[├└]─[─┬]|[+`]--) (@?[\w./-]+)@{_VERSION}$", _tool_version),  # npm ls, top level
    (r"Successfully installed ((?:[\w.-]+-\d[\w.+]*\s?)+)$", _installed),
    (rf"(go) version go{_VERSION} \S+$", _tool_version),
    (rf"(?:GNU |Apache )?(?i:({TOOLS}))(?: \([^)]*\)| server)?(?: version:?)? (?:v=|\"|nginx/)?{_VERSION}\"?(?:[ ,](?:\(|\d| ?build |from /|sha=|building |LTS).*)?$", _tool_version),
    (rf"This is (perl) .*\({_VERSION}\)", _tool_version),
]  # fmt: skip
_COMPILED = [(re.compile(source), reader) for source, reader in _FORMATS]


def with_summaries_on_one_line(text: str) -> str:
    """unittest spreads over three lines what pytest says in one."""

    def as_pytest(match: re.Match[str]) -> str:
        counts = {name: int(count) for name, count in re.findall(r"(\w[\w ]*)=(\d+)", match[3] or "")}
        failed, passed = counts.get("failures", 0) + counts.get("errors", 0), int(match[1]) - sum(counts.values())
        return f"{f'{failed} failed, ' * bool(failed)}{max(passed, 0)} passed in {match[2]}"

    return _UNITTEST.sub(as_pytest, text)


def is_a_test_run(found: list[Found]) -> bool:
    return any(one.entity in _OUTCOMES.values() for one in found)


def read(lines: list[str], command: str) -> tuple[list[Found], list[str]]:
    """What was found, and the lines that no tool is known to print."""
    found: list[Found] = []
    summaries, assets, other_lines = [], [], []
    asked = _ASKS_VERSION.match(command)
    for line in lines:
        if len(line) > _LONGEST_LINE or not any(map(str.isdigit, line)):
            other_lines.append(line)
            asked = _ASKS_VERSION.match(line[:_LONGEST_LINE]) or asked
        elif asked and (bare := re.fullmatch(rf"(?:Version )?{_VERSION}", line.strip())):
            found.append(version(PurePath(asked[1]).name, bare[1]))
            asked = None
        elif summary := _TEST_SUMMARY.fullmatch(line.strip()):
            summaries.append(summary)
        elif asset := _ASSET.fullmatch(line):
            assets += metric("bundle size", f"{asset[1]} kB")
        elif known := next((reader(match) for pattern, reader in _COMPILED if (match := pattern.match(line))), None):
            found += known
        else:
            other_lines.append(line)
            asked = _ASKS_VERSION.match(line) or asked
    if any("IUse%" in line for line in other_lines):  # df -i counts inodes in the same columns
        found = [one for one in found if not one.entity.startswith("disk ")]
    return [*found, *_test_totals(summaries), *_added_up(assets)], other_lines


def _test_totals(summaries: list[re.Match[str]]) -> list[Found]:
    """Cargo prints a summary for each target, and those add up. Otherwise a later run replaces an earlier one."""
    found = []
    for summary in summaries:
        tallies = re.findall(r"(\d[\d,]*) (\w+)", summary["tallies"])
        # Errors count as failures, but "2 errors" alone may come from any tool.
        if any(outcome in _OUTCOMES and not outcome.startswith("error") for _, outcome in tallies):
            counted = (metric(_OUTCOMES[outcome], count) for count, outcome in tallies if outcome in _OUTCOMES)
            found += _added_up([one for own in counted for one in own])
        if took := summary[3] or summary[4]:
            found += metric("test time", took)
    if all((summary["prefix"] or "").startswith("test result") for summary in summaries):
        return _added_up(found)
    return list({one.entity: one for one in found}.values())


def _added_up(found: list[Found]) -> list[Found]:
    totals: dict[tuple[str, str], float] = defaultdict(float)
    for one in found:
        totals[one.entity, one.unit] += float(one.value)
    return [Found(entity, "metric", quantities.plain(total), unit) for (entity, unit), total in totals.items()]
