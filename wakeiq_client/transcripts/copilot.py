"""Copilot CLI's transcripts. VS Code writes its own in the same form."""

from wakeiq_client.adapters import copilot, vscode
from wakeiq_client.adapters.base import files_named
from wakeiq_client.branches import worked_on
from wakeiq_client.transcripts.reader import Reader, UnknownType
from wakeiq_client.transcripts.stretch import INTERRUPTION, PERSON, REJECTION, SCRIPT, answered

# It has over a hundred types of row, named `family.type`. These families hold no conversation but what is taken below.
_FAMILIES = frozenset(
    """abort agent assistant auto_mode_switch capabilities command commands elicitation exit_plan_mode external_tool
    hook human_response mcp mcp_app model pending_messages permission sampling sandbox session session_limits_exhausted
    skill subagent system tool tool_search ui user user_input workflow""".split()
)
_SHELL_TOOLS = ("bash", "powershell", *vscode.VsCode.shell_tools)
_READING_TOOLS = ("view", *vscode.VsCode.reading_tools)
_EDITING_TOOLS = ("edit", "create", *vscode.VsCode.editing_tools)


class CopilotReader(Reader):
    client = "copilot"

    @classmethod
    def recognises(cls, row: dict) -> bool:
        return row.get("type") in ("session.start", "user.message") and "data" in row

    def read(self, path: str, most_bytes: float = float("inf")) -> bool:
        """A rewind cuts rows out of the file, so the turns that were read before and are now missing were undone."""
        has_ended = super().read(path, most_bytes)
        if has_ended and (missing := self.notes.pop("not_seen_again", [])) and self.notes.get("was_rewound"):
            self.stretch.rewound += missing
        return has_ended

    def state_for_a_new_start(self) -> dict:
        return {"notes": {"not_seen_again": self.exchanges.keys()}}

    def take(self, row: dict) -> None:
        kind = row["type"]
        if kind.partition(".")[0] not in _FAMILIES:
            raise UnknownType(kind)
        data, stretch = row["data"], self.stretch
        if row.get("id") in self.notes.get("not_seen_again", ()):
            self.notes["not_seen_again"].remove(row["id"])
        is_subagents = "agentId" in row or "parentToolCallId" in data
        if kind in ("session.start", "session.resume"):
            self._take_header(data)
        elif kind == "session.context_changed":
            stretch.branch = worked_on(stretch.branch, data.get("branch"))
            stretch.moved_to(data.get("cwd") or "")
        elif kind == "user.message":
            # `source` names the agent or skill that wrote it. `transformedContent` has what hooks added.
            if not is_subagents and data.get("source") in (None, "user"):
                self.exchanges.begin("")
                self.prompt(data["content"], row["timestamp"], row["id"])
        elif kind == "system.message" and not is_subagents:
            self._take_system_prompt(data["content"])
        elif kind == "assistant.message":
            if not (is_subagents and data.get("toolRequests")):  # of a subagent, only its report
                self.answer(data["content"], row["timestamp"], row["id"])
        elif kind == "session.task_complete":
            self.answer(data.get("summary") or "", row["timestamp"], row["id"])
        elif kind == "permission.completed" and data["result"]["kind"] == "denied-interactively-by-user":
            self.next_prompt_follows = REJECTION
            stretch.was_rejected(self.open_calls.pop(data.get("toolCallId"), ""))
            self.prompt(data["result"].get("feedback") or "", row["timestamp"], row["id"])
        elif kind == "human_response.recorded" and data["response"].get("responseKind") == "ask_user":
            self.prompt(_chosen(data["response"]), row["timestamp"], row["id"])
        elif kind == "abort":
            self.next_prompt_follows = self.next_prompt_follows or INTERRUPTION
        elif kind == "session.info" and data.get("infoType") == "rewind":
            self.notes["was_rewound"] = True
        elif kind == "tool.execution_start":
            self._take_call(data)
        elif kind == "tool.execution_complete" and (line := self.open_calls.pop(data["toolCallId"], None)):
            result = data.get("result") or {}
            if told := result.get("detailedContent") or result.get("content"):
                command = copilot.shell_result(line, told)
                stretch.ran(line, command.output, command.exit_status)
            elif error := data.get("error"):
                stretch.was_refused(line, error["message"])

    def _take_header(self, data: dict) -> None:
        stretch, context = self.stretch, data.get("context") or {}
        stretch.session = data.get("sessionId") or stretch.session
        stretch.branch = worked_on(stretch.branch, context.get("branch"))
        if path := context.get("repository"):
            stretch.remote_url = f"remote:{path}"
        if "vscodeVersion" in data:
            stretch.client = vscode.VsCode.name
        stretch.moved_to(context.get("cwd") or "")

    def _take_system_prompt(self, text: str) -> None:
        """It comes just after the prompt that it is about."""
        self.stretch.is_headless = copilot.is_headless_prompt(text)
        for turn in self.stretch.turns[-1:]:
            if turn["role"] in (PERSON, SCRIPT):
                turn["role"] = SCRIPT if self.stretch.is_headless else PERSON

    def _take_call(self, data: dict) -> None:
        tool = data["toolName"]
        if tool in _SHELL_TOOLS:
            self.open_call(data["toolCallId"], data["arguments"]["command"])
        elif tool in _READING_TOOLS or tool in _EDITING_TOOLS:
            for path in files_named(data["arguments"]):
                self.stretch.touched(path, changed=tool in _EDITING_TOOLS, call=data["arguments"])


def _chosen(response: dict) -> str:
    """One question may have several fields."""
    fields = response.get("content") or {}
    values = {name: ", ".join(value) if isinstance(value, list) else str(value) for name, value in fields.items()}
    named = [value if len(values) == 1 else f"{name}: {value}" for name, value in values.items()]
    return answered([(response.get("message", ""), "; ".join(named))])
