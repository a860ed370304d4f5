"""Follow a session's commands and edits, and note which commands failed and what made them pass.

Readers report each call here. Only what may leave the machine is held: a failure is masked and cut short, and of a
command that passed there is only a digest.
"""

import copy
import re
from datetime import datetime
from enum import StrEnum

from wakeiq_client.failures import causes, guards, has_failed
from wakeiq_client.failures.causes import Cause, Kind
from wakeiq_client.failures.steps import COMMAND_CHARS, Step, blamed, joined, steps_of, terms_of
from wakeiq_client.masking import MASK, mask
from wakeiq_client.private import without_private

MOST_FAILURES = 200
MOST_PASSES = 1000
MOST_FILES = 3
_LONGEST_LINE = 8000
_LAST_OUTPUT_CHARS = 24_000
_MOST_OPEN = 12
_MOST_REFUSED = 20
# How many commands later a failure can still be put right: by another command, or so that the same one passes.
_REPLACED_WITHIN = 3
_FIXED_WITHIN = 20
_MOST_PREPARATIONS = 2
_ALIKE_ENOUGH = 0.5
# These find out how things stand, and so put nothing right.
_CHECKS = r"""(?x)\b(?:
    test|check|lint|fmt|vet|tsc|typecheck|clippy|validate|verify|pytest|vitest|jest|sleep|view|list|doc|api|curl
)s?\b"""
_MENDS = r"--write|--fix|:fix\b|\b(?:fmt|format|black)\b(?!.*check)"


class Remedy(StrEnum):
    INSTEAD = "instead"  # another command worked
    FIRST = "first"  # the same command passed after another
    EDITS = "edits"  # the same command passed after edits


class Attempts:
    def __init__(self, since: float | None) -> None:
        """`since` is from when on failures may be kept, in Unix time. With None, nothing is noted."""
        self.since = since
        self.failures: list[dict] = []  # those that are new, or have been fixed since they were sent
        self.passed: dict[str, str] = {}  # when each form of command last passed
        self._open: list[dict] = []  # failures that nothing has put right yet, each with what was tried
        self._just_fixed: list[dict] = []
        self._refused: list[str] = []

    def state(self) -> dict:
        state = {"open": self._open, "just_fixed": self._just_fixed, "refused": self._refused}
        return {name: value for name, value in state.items() if value}

    def go_on_from(self, state: dict) -> None:
        if self.since is not None:
            state = copy.deepcopy(state)
            self._open = state.get("open", [])
            self._just_fixed = state.get("just_fixed", [])
            self._refused = state.get("refused", [])

    def arguments(self) -> dict:
        """For /sessions/capture."""
        passed = [{"form": form, "at": at} for form, at in self.passed.items()]
        return {"failures": self.failures[-MOST_FAILURES:], "passed": passed[-MOST_PASSES:]}

    @property
    def has_news(self) -> bool:
        return bool(self.failures or self.passed)

    def drop_news(self) -> None:
        self.failures, self.passed = [], {}

    def ran(self, line: str, output: str, exit_status: int | None, at: str, folder: str = "") -> None:
        """Paths are kept from `folder` on."""
        if not self._may_keep(at) or causes.has_no_result(output):
            return
        self._just_fixed = []
        is_unsafe = guards.is_unsafe_command(line[:_LONGEST_LINE])
        steps = steps_of(_relative(_masked(without_private(line)[:_LONGEST_LINE]), folder))
        lines = causes.lines_of(output)
        for case in self._open:
            case["commands"] += 1
        if is_unsafe:  # whatever passes next may owe it to this
            self._open = []
        if has_failed(line, lines, exit_status):
            self._note_failure(steps, output, at, folder)
        elif not is_unsafe and not _hides_errors(line):
            self._note_pass(steps, lines, at)
        self._open = [case for case in self._open if case["commands"] < _FIXED_WITHIN][-_MOST_OPEN:]

    def was_rejected(self, line: str) -> None:
        """By the person."""
        if self.since is not None:
            self._note_refusal([step for step in steps_of(_masked(line)) if not step.only_looks])

    def edited(self, path: str, folder: str = "") -> None:
        self._just_fixed = []
        if guards.configures_a_guard(path.replace("\\", "/")):
            self._open = []
        for case in self._open:
            files = dict.fromkeys([*case["files"], _relative(_masked(path), folder)[-COMMAND_CHARS:]])
            case["files"] = list(files)[: MOST_FILES + 1]
            case["explained_at"] = case["said_at"]

    def agent_spoke(self, at: str) -> None:
        """What it said last before it acted explains a fix. Failing that, what it says straight afterwards."""
        for case in self._open:
            case["said_at"] = at
        for failure in self._just_fixed:
            self._send(failure | {"explained_at": at})
        self._just_fixed = []

    def _may_keep(self, at: str) -> bool:
        return self.since is not None and bool(at) and datetime.fromisoformat(at).timestamp() >= self.since

    def _send(self, failure: dict) -> None:
        identity = ("at", "error", "command")
        self.failures = [one for one in self.failures if any(one[name] != failure[name] for name in identity)]
        self.failures.append(failure)

    def _note_failure(self, steps: list[Step], output: str, at: str, folder: str) -> None:
        # Masked whole, since a line alone may not show that it holds a credential.
        lines = causes.lines_of(_masked(without_private(output)[-_LAST_OUTPUT_CHARS:]))
        found, by_a_git_hook = causes.find(lines, joined(steps)), causes.is_from_a_git_hook(lines)
        if by_a_git_hook:
            steps = [step for step in steps if step.head in ("git commit", "git push")] or steps
            self._note_refusal(steps)
        for cause in found:
            if not (culprits := blamed(steps, _naming_the_command(cause, lines))):
                continue
            kind = Kind.REFUSAL if by_a_git_hook and cause.kind != Kind.FINDING else cause.kind
            error = guards.without_unsafe_advice(" ".join(_relative(cause.line, folder).split()))[: causes.ERROR_CHARS]
            failure = {"at": at, "kind": kind, "signature": cause.signature, "rule": cause.rule[:COMMAND_CHARS]}
            failure |= {"command": joined(culprits), "error": error}
            self._send(failure)
            if kind == Kind.REFUSAL:
                self._note_refusal(culprits)
            elif not by_a_git_hook and not self._was_refused(culprits):
                self._open_case(failure)

    def _note_refusal(self, steps: list[Step]) -> None:
        self._open = []
        self._refused = list(dict.fromkeys([*self._refused, *(step.head for step in steps)]))[-_MOST_REFUSED:]

    def _was_refused(self, steps: list[Step]) -> bool:
        """In any spelling: `git -C shop merge` after `git merge`."""
        return any(terms_of(head) <= step.terms for head in self._refused for step in steps)

    def _open_case(self, failure: dict) -> None:
        """What was tried before the same error came again did not help."""
        self._open = [case for case in self._open if case["failure"]["signature"] != failure["signature"]]
        tried: dict = {"commands": 0, "files": [], "preparations": [], "said_at": None, "explained_at": None}
        self._open.append({"failure": failure} | tried)

    def _note_pass(self, steps: list[Step], lines: list[str], at: str) -> None:
        steps = [step for step in steps if not step.is_filter]
        for step in steps:
            if (step.program == "git" or not step.only_looks) and not step.runs_own_script:
                self.passed |= {step.form: at, step.outline: at}
        if self._was_refused(steps):
            self._open = []
        # An error that a passing run prints too was never the cause.
        still_printed = {cause.signature for cause in causes.find(lines)} if self._open else set()
        self._open = [case for case in self._open if not self._settles(case, steps, still_printed)]

    def _settles(self, case: dict, steps: list[Step], still_printed: set[str]) -> bool:
        failure = case["failure"]
        failed = steps_of(failure["command"])
        if failure["signature"] in still_printed or not failed:
            return True
        menders = [step.text for step in steps if re.search(_MENDS, step.text)]
        if failure["rule"] == causes.FORMATTING and menders:  # an agent seldom checks again after that
            self._note_fix(case | {"files": []}, Remedy.FIRST, menders[:1])
            return True
        forms = [step.form for step in steps]
        if all(step.form in forms for step in failed):
            _note_preparations(case, steps[: forms.index(failed[0].form)])
            self._note_fix(case, Remedy.EDITS if case["files"] else Remedy.FIRST, case["preparations"])
            return True
        may_be_replaced = failure["kind"] != Kind.FINDING and not case["files"] and len(failed) == 1
        is_soon = case["commands"] <= _REPLACED_WITHIN
        if may_be_replaced and is_soon and (replacement := _replacement(failed[0], failure, steps)):
            case["explained_at"] = case["said_at"]
            self._note_fix(case, Remedy.INSTEAD, [replacement.text])
            return True
        _note_preparations(case, steps)
        return False

    def _note_fix(self, case: dict, remedy: Remedy, commands: list[str]) -> None:
        """After many changes, or none, nobody knows what helped."""
        fix = " && ".join(commands)
        is_clear = len(commands) <= _MOST_PREPARATIONS and len(case["files"]) <= MOST_FILES
        if not (fix or case["files"]) or not is_clear or len(fix) > COMMAND_CHARS or MASK in fix:
            return
        fixed = case["failure"] | {"remedy": remedy, "fix": fix, "files": case["files"], "tries": case["commands"]}
        self._send(fixed | {"explained_at": case["explained_at"]})
        if not case["explained_at"]:
            self._just_fixed.append(fixed)


def _masked(text: str) -> str:
    return mask(without_private(text).encode(errors="replace").decode().replace("\0", ""))[0]


def _relative(text: str, folder: str) -> str:
    return text.replace(f"{folder}/", "") if len(folder) > 1 else text


def _hides_errors(line: str) -> bool:
    """Such a line may have failed without showing it."""
    return bool(re.search(r"2> ?/dev/null|&> ?/dev/null|2>&1 *\| *(?:grep|rg|wc)\b", line))


def _naming_the_command(cause: Cause, lines: list[str]) -> str:
    """The cause, with the lines in which a program says who is speaking."""
    if cause.kind == Kind.REFUSAL and "ignore" not in cause.line:
        # A hook's message may repeat the whole line. What it objects to comes first.
        return " ".join(cause.line.split()[:3])
    naming = [line for line in lines if re.match(r"(?i)usage:|hint:|> \S+@|.*\btask failed", line)]
    is_lint = cause.kind == Kind.FINDING
    return " ".join(["lint format fmt check prettier eslint ruff clippy" if is_lint else cause.line, *naming[:3]])


def _note_preparations(case: dict, steps: list[Step]) -> None:
    for step in steps:
        if case["failure"]["kind"] == Kind.FINDING:
            may_have_helped = "fix" in step.terms or "--fix" in step.options
        else:
            goes_home = step.program == "cd" and step.words[-1].startswith(("/", "~"))
            may_have_helped = not (step.only_looks or goes_home or re.search(_CHECKS, step.head))
        if may_have_helped and step.text not in case["preparations"]:
            case["preparations"] = [*case["preparations"], step.text][: _MOST_PREPARATIONS + 1]
            case["explained_at"] = case["said_at"]


def _replacement(failed: Step, failure: dict, steps: list[Step]) -> Step | None:
    """The step that does what the failed one was meant to, in another way."""
    objected_to = failed.terms & terms_of(failure["error"]) - {failed.program}

    def likeness(step: Step) -> float:
        lists_choices = "--help" in step.words or failed.head.startswith(f"{step.text} ")  # as `npm run` does
        if lists_choices or (step.only_looks and step.head != failed.head):
            return 0
        is_same_call = step.head == failed.head or failed.terms - {failed.program} <= step.terms
        is_misuse = failure["kind"] == Kind.MISUSE
        has_same_file = is_misuse and any("/" in word and word in failed.words[1:] for word in step.words)
        if not (is_same_call or has_same_file) and objected_to <= step.terms:
            return 0
        shared = 2 * len(failed.terms & step.terms) / (len(failed.terms) + len(step.terms) or 1)
        is_corrected = is_misuse and step.head == failed.head and objected_to - step.terms
        runs_it_otherwise = has_same_file and len(failed.terms - step.terms) <= 2
        return max(shared, _ALIKE_ENOUGH) if is_corrected or runs_it_otherwise else shared

    best = max(steps, key=likeness, default=None)
    return best if best and likeness(best) >= _ALIKE_ENOUGH else None
