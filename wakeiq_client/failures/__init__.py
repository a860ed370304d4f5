"""Whether a command failed, and which lines of its output say why."""

import re

from wakeiq_client.events import Command
from wakeiq_client.failures import causes

_LINE_CHARS = 400
_ABOUT_AN_ERROR = r"(?i)error|exception|fatal|panic|denied|refused|not found|no such|cannot"
# With one of these, a line's exit status is only that of its last program.
_GOES_ON_AFTER_A_FAILURE = r"[|;\n]"


def has_failed(line: str, lines: list[str], exit_status: int | None) -> bool:
    """Where a pipe hides the exit status, or the agent gives none, the output has to show it."""
    if exit_status:
        return True
    if (exit_status == 0 and not re.search(_GOES_ON_AFTER_A_FAILURE, line)) or not causes.shows_failure(lines):
        return False
    from wakeiq_client.failures.steps import steps_of

    sources = [step for step in steps_of(line) if not step.is_filter]
    return bool(sources) and not any(step.shows_text for step in sources)


def error_lines(command: Command) -> str:
    """Empty unless the command failed. Its causes come first, so that they are not cut off."""
    lines = causes.lines_of(command.output)
    if not has_failed(command.line, lines, command.exit_status):
        return ""
    telling = [line for line in lines if re.search(_ABOUT_AN_ERROR, line)]
    found = [cause.line for cause in causes.find(lines)]
    others = [line[:_LINE_CHARS] for line in telling[-3:] or lines[-5:] if not any(one in line for one in found)]
    return "\n".join([*found, *others])
