"""Codex's transcripts, which it calls rollouts."""

import json
import re
import shlex

from wakeiq_client.adapters.base import files_named
from wakeiq_client.adapters.codex import is_headless_header, without_editors_state
from wakeiq_client.repository import remote_path
from wakeiq_client.transcripts.reader import Reader, UnknownType
from wakeiq_client.transcripts.stretch import AGENT, PERSON, answered, cleaned

_BOOKKEEPING = frozenset(
    """turn_context world_state token_usage_record compacted dynamic_tools_updated inter_agent_communication
    inter_agent_communication_metadata security_risk_score realtime_item id_allocation""".split()
)
_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
# Older versions do not say which parts of a user message are their own, which are an element or their rule files.
_ITS_OWN = re.compile(r"<(\w+_\w+|skill|image)\b[^>]{0,200}>|</image>|# AGENTS\.md instructions")
# What it puts around a plan, and after an answer that drew on its own memory.
_MARKUP = re.compile(r"</?proposed_plan>|<oai-mem-citation>(?:.*?</oai-mem-citation>|.*)", re.DOTALL)
_EXIT_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)


class CodexReader(Reader):
    client = "codex"

    @classmethod
    def recognises(cls, row: dict) -> bool:
        return row.get("type") in ("session_meta", "response_item") and "payload" in row

    def take(self, row: dict) -> None:
        kind = row["type"]
        if kind == "session_meta":
            self._take_header(row["payload"])
        elif kind == "response_item":
            self._take_item(row)
        elif kind == "event_msg":
            if row["payload"]["type"] == "item_completed":
                self._take_finished_work(row["payload"]["item"])
        elif kind not in _BOOKKEEPING:
            raise UnknownType(kind)

    def _take_header(self, header: dict) -> None:
        stretch, source, git = self.stretch, header.get("source") or "", header.get("git") or {}
        if stretch.folder:  # a fork may repeat its origin's header after its own
            return
        stretch.folder, stretch.branch = header["cwd"], git.get("branch") or ""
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

    def _take_item(self, row: dict) -> None:
        item = row["payload"]
        if item["type"] == "message":
            self._take_message(row)
        elif item["type"] in ("function_call", "custom_tool_call"):
            self.withdraw_report()
            if item["name"] == "apply_patch":
                for path in files_named(item.get("input") or json.loads(item["arguments"])):
                    self.stretch.touched(path, changed=True)
            elif item["name"] in _SHELL_TOOLS:
                arguments = json.loads(item["arguments"])
                self.open_calls[item["call_id"]] = _line(arguments.get("cmd") or arguments["command"])
            elif item["name"] == "request_user_input":
                questions = [one for one in json.loads(item["arguments"])["questions"] if not one.get("isSecret")]
                self.open_questions[item["call_id"]] = {one["id"]: cleaned(one["question"]) for one in questions}
        elif item["type"] == "function_call_output" and item["call_id"] in self.open_questions:
            self._take_answers(item, row["timestamp"])
        elif item["type"] == "function_call_output" and item["call_id"] in self.open_calls:
            heading, _, output = str(item["output"]).partition("Output:\n")
            if status := _EXIT_STATUS.search(heading):  # else it is still running
                self.stretch.ran(self.open_calls.pop(item["call_id"]), output, int(status[1]))

    def _take_answers(self, item: dict, at: str) -> None:
        questions = self.open_questions.pop(item["call_id"])
        if str(item["output"]).startswith("{"):  # else it says why nobody was asked
            given = json.loads(item["output"])["answers"]
            pairs = [(asked, ", ".join(given[name]["answers"])) for name, asked in questions.items() if name in given]
            self.stretch.said(PERSON, answered(pairs), at, item["call_id"])

    def _take_message(self, row: dict) -> None:
        message, at = row["payload"], row["timestamp"]
        key = message.get("id") or ""
        if message["role"] == "user" and not self.is_subagent:
            self.stretch.said(PERSON, _typed(message), at, key)
        elif message["role"] == "assistant" and not row.get("metadata", {}).get("compaction_output"):
            text = _MARKUP.sub("", "\n\n".join(part["text"] for part in message["content"] if "text" in part))
            if self.is_subagent:
                self.report(text, at, key)
            else:
                self.stretch.said(AGENT, text, at, key)

    def _take_finished_work(self, item: dict) -> None:
        """Newer versions have these too, with the whole output, and for commands that ran on past their call."""
        if item["type"] == "CommandExecution":
            self.open_calls.pop(item["id"], None)
            self.stretch.ran(_line(item["command"]), item.get("aggregated_output") or "", item.get("exit_code"))
            for step in item.get("parsed_cmd", []):
                if step["type"] == "read":
                    self.stretch.touched(step["path"], changed=False)
        elif item["type"] == "FileChange":
            for path in item["changes"]:
                self.stretch.touched(path, changed=True)


def _typed(message: dict) -> str:
    texts = [part.get("text", "") for part in message["content"]]
    kinds = (message.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_kinds") or []
    if len(kinds) == len(texts):
        own = [text for text, kind in zip(texts, kinds, strict=True) if kind.startswith("user.")]
    else:
        own = [text for text in texts if not _ITS_OWN.match(text.lstrip())]
    return without_editors_state("\n\n".join(own))


def _line(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    return command[2] if len(command) == 3 and command[1] in ("-c", "-lc") else shlex.join(command)
