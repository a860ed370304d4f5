"""Which lines of a command's output say why it failed."""

import re

from wakeiq_client.events import Command

_LAST_CHARS, _LINE_CHARS = 20_000, 400
_ABOUT_AN_ERROR = r"(?i)error|exception|fatal|panic|denied|refused|not found|no such|cannot"
# How a line starts when a program reports its own failure, as opposed to printing a text that mentions one.
_REPORTS_FAILURE = r"""(?x)
    (?:\w+\.)*\w*(?:Error|Exception)(?:\ \[\w+\])?:\       # Python, JavaScript, Java
  | (?i:error|fatal|panic)(?:\[\w+\])?:\                   # git, Rust, Go, pip
  | (?:FAILED|FAIL|ERROR|npm\ error|npm\ ERR!)\s           # test runners, npm
  | make(?:\[\d+\])?:\ \*\*\*
  | \S+\ (?:fatal\ )?error(?:\ TS\d+)?:\                   # compilers, after the file's name
  | \S+:\ .*(?:not\ found|Permission\ denied|No\ such\ file\ or\ directory)$
"""
_SHOWS_TEXT = r"(?:^|[;&(]\s*)(?:cat|less|head|tail|sed|grep|rg|nl|git (?:log|show|diff|grep)|\w+ logs)\s"


def error_lines(command: Command) -> str:
    """Empty unless the command failed. Where the agent gives no exit status, the output has to show that."""
    if command.exit_status == 0:
        return ""
    lines = [line[:_LINE_CHARS] for line in command.output[-_LAST_CHARS:].splitlines() if line.strip()]
    if command.exit_status is None and not _looks_failed(command.line, lines):
        return ""
    telling = [line for line in lines if re.search(_ABOUT_AN_ERROR, line)]
    return "\n".join(telling[-3:] or lines[-5:])


def _looks_failed(command_line: str, lines: list[str]) -> bool:
    return not re.search(_SHOWS_TEXT, command_line) and any(re.match(_REPORTS_FAILURE, line) for line in lines)
