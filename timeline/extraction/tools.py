"""What builders, coverage tools, package managers and `--version` print."""

import re
from collections.abc import Callable

from timeline import quantities
from timeline.extraction.found import Found, metric, version
from timeline.extraction.vocabulary import TOOLS
from wakeiq_client.shared import commands

_LONGEST_LINE = 300
_DURATION = r"(?P<value>(?:\d+m )?\d+(?:\.\d+)? ?(?:ms|s|min|m|seconds?))"
_PERCENT = r"(?P<value>[\d.]+%)"
_VERSION = r"v?(?P<version>\d+(?:\.\d+){1,3}(?:-?(?:a|b|rc|beta|alpha)\.?\d*)?)"
_PACKAGE = r"(?P<tool>@?[\w./-]+)"

_ASKS_VERSION = re.compile(r"(?:\$ )?(?:\S*/)?([^\s/]+) (?:--version|-version|-v|-V|version)$")
_BARE_VERSION = re.compile(rf"\s*(?:Version )?{_VERSION}")
_ASSET = re.compile(r"\s*(?:dist|build)/\S+\.(?:js|css)\s+([\d,.]+) kB(?: │.*)?")
_INSTALLED = "Successfully installed "
_WHEEL = re.compile(r"(?P<tool>[\w.-]{1,100})-(?P<version>\d[\w.+!]{0,50})")

_DISK = r"""(?x)
    (?:/dev/(?!loop)\S+|overlay)
    (?:\s+[\d.,]++\w{0,2}){3}    # size, used, free
    \s+(?P<value>\d+%)
    \s+(?:\d\S*\s+){0,3}         # macOS adds inodes
    (?P<mount>/\S*)
"""
_TOOL_SAYS_ITS_VERSION = rf"""(?x)
    (?:GNU\ |Apache\ )? (?P<tool>(?i:{TOOLS}))
    (?:\ \([^)]*\)|\ server)?    # gcc (Debian 12.2.0-14), Redis server
    (?:\ version:?)?
    \ (?:v=|"|nginx/)? {_VERSION} "?
    (?:[ ,](?:\(|\d|\ ?build\ |from\ /|sha=|building\ |LTS).*)?
"""

Reader = Callable[[re.Match[str]], list[Found]]


def _metric(name: str) -> Reader:
    return lambda match: metric(name, match["value"])


def _tool_version(match: re.Match[str]) -> list[Found]:
    return [version(match["tool"], match["version"])]


# Each matches a whole line.
_FORMATS: list[tuple[str, Reader]] = [
    (rf"TOTAL(?:\s+\d+){{2,4}}\s+{_PERCENT}", _metric("coverage")),  # coverage.py
    (rf"Statements\s*: {_PERCENT} \(.*", _metric("coverage")),  # Istanbul
    (r"All files\s*\|\s*([\d.]+)\s*\|.*", lambda match: metric("coverage", f"{match[1]}%")),
    (rf"(?:coverage:|total:\s+\(statements\))\s+{_PERCENT}(?: of statements)?", _metric("coverage")),  # Go
    (rf"\W*built in {_DURATION}", _metric("build time")),  # Vite
    (rf"\s*Finished .{{0,60}}target\(s\) in {_DURATION}", _metric("build time")),  # Cargo
    (rf"BUILD SUCCESSFUL in {_DURATION}", _metric("build time")),  # Gradle
    (rf"\W*(?:webpack \S{{0,20}}\s?)?[Cc]ompiled .{{0,30}}in {_DURATION}", _metric("build time")),
    (r"(?:found )?(?P<value>\d+)(?: \w+ severity)? vulnerabilit(?:y|ies)(?: \(.*\))?", _metric("vulnerabilities")),
    (_DISK, lambda match: metric(f"disk {match['mount']}", match["value"])),
    (rf"\s?\+ {_PACKAGE}(?: |==){_VERSION}", _tool_version),  # pnpm and uv
    (rf"(?:[├└]─[─┬]|[+`]--) {_PACKAGE}@{_VERSION}", _tool_version),  # npm ls, top level
    (rf"(?P<tool>go) version go{_VERSION} \S+", _tool_version),
    (rf"This is (?P<tool>perl) [^(]*\({_VERSION}\).*", _tool_version),
    (_TOOL_SAYS_ITS_VERSION, _tool_version),
]
_COMPILED = [(re.compile(source), reader) for source, reader in _FORMATS]


def read(lines: list[str], command: str) -> tuple[list[Found], list[str]]:
    """What was found, and the lines that no tool is known to print."""
    found: list[Found] = []
    assets: list[Found] = []
    other_lines = []
    # A bare version number belongs to a command only if nothing else on its line prints.
    printing = commands(command)
    asked = printing[0].tool if len(printing) == 1 and printing[0].asks_version else ""
    for line in lines:
        if line.startswith(_INSTALLED):
            found += _installed(line)
        elif len(line) > _LONGEST_LINE:
            other_lines.append(line)
        elif asked and (bare := _BARE_VERSION.fullmatch(line)):
            found.append(version(asked, bare["version"]))
            asked = ""
        elif asset := _ASSET.fullmatch(line):
            assets += metric("bundle size", f"{asset[1]} kB")
        elif known := _in_a_known_format(line):
            found += known
        else:
            other_lines.append(line)
            if prompt := _ASKS_VERSION.match(line):
                asked = prompt[1]
    if any("IUse%" in line for line in other_lines):  # df -i counts inodes in the same columns
        found = [one for one in found if not one.entity.startswith("disk ")]
    if assets:
        found.append(assets[0]._replace(value=quantities.plain(sum(float(one.value) for one in assets))))
    return found, other_lines


def _in_a_known_format(line: str) -> list[Found]:
    if any(map(str.isdigit, line)):
        for pattern, reader in _COMPILED:
            if match := pattern.fullmatch(line):
                return reader(match)
    return []


def _installed(line: str) -> list[Found]:
    """pip lists every package on one line, however long."""
    wheels = [_WHEEL.fullmatch(word) for word in line.removeprefix(_INSTALLED).split()]
    return [found for wheel in wheels if wheel for found in _tool_version(wheel)] if all(wheels) else []
