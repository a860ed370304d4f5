"""Codex's transcripts, which it calls rollouts."""

import glob
import json
import re
import shlex
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from wakeiq_client.adapters.base import files_named
from wakeiq_client.adapters.codex import is_headless_header, is_its_own, without_editors_state
from wakeiq_client.git_settings import short_hash
from wakeiq_client.repository import remote_path
from wakeiq_client.transcripts.reader import Reader, UnknownType
from wakeiq_client.transcripts.stretch import INTERRUPTION, REJECTION, answered, cleaned

_BOOKKEEPING = frozenset(
    """world_state token_usage_record compacted dynamic_tools_updated inter_agent_communication
    inter_agent_communication_metadata security_risk_score realtime_item id_allocation""".split()
)
_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
# What it puts around a plan, and after an answer that drew on its own memory.
_MARKUP = re.compile(r"</?proposed_plan>|<oai-mem-citation>(?:.*?</oai-mem-citation>|.*)", re.DOTALL)
_EXIT_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_WORKING_FOLDER = re.compile(r"\A<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)")


class CodexReader(Reader):
    client = "codex"

    @classmethod
    def recognises(cls, row: dict) -> bool:
        return _is_early_header(row) or (row.get("type") in ("session_meta", "response_item") and "payload" in row)

    def read(self, path: str, most_bytes: float = float("inf")) -> bool:
        self._path = Path(path).absolute()
        return super().read(path, most_bytes)

    def take(self, row: dict) -> None:
        if _is_early_header(row) or ("began_at" in self.notes and "payload" not in row):
            self._take_early_row(row)
            return
        kind = row["type"]
        if kind == "session_meta":
            self._take_header(row["payload"])
        elif kind == "turn_context":
            self.stretch.moved_to(row["payload"].get("cwd") or "")
        elif kind == "response_item":
            self._take_item(row)
        elif kind == "event_msg":
            self._take_event(row["payload"], row["timestamp"])
        elif kind not in _BOOKKEEPING:
            raise UnknownType(kind)

    def _take_early_row(self, row: dict) -> None:
        """The first format has bare items. Only its header has a time, and only a message says where it ran."""
        if _is_early_header(row):
            self.notes["began_at"] = row["timestamp"]
            self._take_header(row)
        elif "record_type" not in row:
            at = datetime.fromisoformat(self.notes["began_at"]) + timedelta(milliseconds=self.line)
            for part in row["content"] if row.get("role") == "user" else ():
                if folder := _WORKING_FOLDER.match(part.get("text", "")):
                    self.stretch.moved_to(folder[1])
            self._take_item({"timestamp": at.isoformat(), "payload": row})

    def _take_header(self, header: dict) -> None:
        stretch, source, git = self.stretch, header.get("source") or "", header.get("git") or {}
        self.notes["history"] = str(header["id"])
        if stretch.folder:  # a fork repeats its origin's header after its own
            return
        stretch.branch = git.get("branch") or ""
        # Without the host and any credentials, since a reader's state is written to disk.
        path = remote_path(git.get("repository_url") or "")
        stretch.remote_url = f"remote:{path}" if path else ""
        stretch.is_headless = is_headless_header(header)
        subagent = source.get("subagent") if isinstance(source, dict) else None
        self.is_subagent = bool(subagent)
        if not subagent:
            stretch.session = header["id"]
        elif "thread_spawn" in subagent:  # the other kinds are Codex's own housekeeping
            stretch.session = header.get("session_id") or subagent["thread_spawn"]["parent_thread_id"]
        stretch.began_in(header.get("cwd") or "")
        if (base := header.get("history_base")) and not subagent:
            self._take_back_from(base["end_ordinal_exclusive"])

    def _take_back_from(self, ordinal: int) -> None:
        """After a rewind, newer versions go on in a new file. Its header says how many of the earlier rows hold."""
        day, named = self._path.parent, f"rollout-*{glob.escape(self.stretch.session)}*.jsonl"
        is_by_date = day.name.isdigit() and day.parent.name.isdigit()
        for earlier in day.parents[2].glob(f"*/*/*/{named}") if is_by_date else day.glob(named):
            if earlier.name < self._path.name:
                self.stretch.rewound += _message_keys(earlier, ordinal)

    def _take_event(self, event: dict, at: str) -> None:
        if event["type"] == "item_completed":
            self._take_finished_work(event["item"])
        elif event["type"] == "turn_aborted" and event.get("reason") == "interrupted":
            self.next_prompt_follows = self.next_prompt_follows or INTERRUPTION
        elif event["type"] == "thread_rolled_back":
            self.stretch.rewound += self.exchanges.take_back(event["num_turns"])
        elif event["type"] == "user_message" and is_its_own(event.get("message", "")) and not self.is_subagent:
            # Its item was taken for Codex's own, but only what the person sends has this event.
            self.exchanges.begin("")
            self.prompt(event["message"], at, self.notes.get("history", ""))

    def _take_item(self, row: dict) -> None:
        item = row["payload"]
        if item["type"] == "message":
            self._take_message(row)
        elif item["type"] in ("function_call", "custom_tool_call"):
            self.withdraw_report()
            self._take_call(item)
        elif item["type"] == "function_call_output" and item["call_id"] in self.open_questions:
            self._take_answers(item, row["timestamp"])
        elif item["type"] == "function_call_output" and item["call_id"] in self.open_calls:
            output, exit_status = _result(str(item["output"]))
            if exit_status is not None:  # else it is still running
                self.stretch.ran(self.open_calls.pop(item["call_id"]), output, exit_status)

    def _take_call(self, call: dict) -> None:
        if call["name"] == "apply_patch":
            patch = call.get("input") or json.loads(call["arguments"])
            for path in files_named(patch):
                self.stretch.touched(path, changed=True, call=patch)
        elif call["name"] in _SHELL_TOOLS:
            given = json.loads(call["arguments"])
            self.open_call(call["call_id"], _line(given.get("cmd") or given["command"]), given.get("workdir") or "")
        elif call["name"] == "request_user_input":
            questions = [one for one in json.loads(call["arguments"])["questions"] if not one.get("isSecret")]
            self.open_questions[call["call_id"]] = {one["id"]: cleaned(one["question"]) for one in questions}

    def _take_answers(self, item: dict, at: str) -> None:
        questions = self.open_questions.pop(item["call_id"])
        if str(item["output"]).startswith("{"):  # else it says why nobody was asked
            given = json.loads(item["output"])["answers"]
            pairs = [(asked, ", ".join(given[name]["answers"])) for name, asked in questions.items() if name in given]
            self.prompt(answered(pairs), at, item["call_id"])

    def _take_message(self, row: dict) -> None:
        message, at = row["payload"], row["timestamp"]
        if message["role"] not in ("user", "assistant"):
            return
        texts = [part.get("text", "") for part in message["content"]]
        # Older versions give a message no id. A digest of the history up to it is the same in a fork, as an id is.
        if "history" in self.notes:
            self.notes["history"] = short_hash(self.notes["history"], texts)
        key = message.get("id") or self.notes.get("history", "")
        if message["role"] == "user":
            if not self.is_subagent and (own := _persons_parts(message, texts)):
                self.exchanges.begin("")
                self.prompt(without_editors_state("\n\n".join(filter(None, own))), at, key)
        elif not row.get("metadata", {}).get("compaction_output"):
            (self.report if self.is_subagent else self.answer)(_MARKUP.sub("", "\n\n".join(texts)), at, key)

    def _take_finished_work(self, item: dict) -> None:
        """Newer versions have these too, with the whole output, and for commands that ran on past their call."""
        if item.get("status") == "declined":
            self.open_calls.pop(item["id"], None)
            self.next_prompt_follows = REJECTION
            self.stretch.was_rejected(_line(item.get("command", "")))
        elif item["type"] == "CommandExecution":
            self.open_calls.pop(item["id"], None)
            self.stretch.starts(_line(item["command"]), (item.get("cwd") or "").removeprefix("file://"))
            self.stretch.ran(_line(item["command"]), item.get("aggregated_output") or "", item.get("exit_code"))
            for step in item.get("parsed_cmd", []):
                if step["type"] == "read":
                    self.stretch.touched(step["path"], changed=False)
        elif item["type"] == "FileChange":
            for path in item["changes"]:
                self.stretch.touched(path, changed=True)


def _is_early_header(row: dict) -> bool:
    return {"id", "timestamp", "instructions"} <= row.keys() and "type" not in row


def _persons_parts(message: dict, texts: list[str]) -> list[str]:
    kinds = (message.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_kinds") or []
    if len(kinds) == len(texts):
        return [text for text, kind in zip(texts, kinds, strict=True) if kind.startswith("user.")]
    return [text for text in texts if not is_its_own(text)]


def _message_keys(path: Path, first_ordinal: int) -> list[str]:
    keys = []
    with path.open("rb") as file:
        for line in (line for line in file if b'"message"' in line):
            with suppress(ValueError, LookupError, TypeError):  # that file's own reader reports it
                row = json.loads(line)
                if row["ordinal"] >= first_ordinal and row["payload"]["role"] in ("user", "assistant"):
                    keys.append(row["payload"]["id"])
    return keys


def _result(told: str) -> tuple[str, int | None]:
    """A command's output and exit status. The first versions give them as JSON."""
    with suppress(ValueError, LookupError, TypeError):
        result = json.loads(told)
        return result["output"], result["metadata"]["exit_code"]
    heading, _, output = told.partition("Output:\n")
    status = _EXIT_STATUS.search(heading)
    return output, int(status[1]) if status else None


def _line(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    return command[2] if len(command) == 3 and command[1] in ("-c", "-lc") else shlex.join(command)
