"""Copilot CLI's transcripts. VS Code writes its own in the same form."""

from wakeiq_client.adapters import copilot, vscode
from wakeiq_client.adapters.base import files_named
from wakeiq_client.branches import worked_on
from wakeiq_client.transcripts.reader import Reader, UnknownType
from wakeiq_client.transcripts.stretch import AGENT, PERSON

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

    def take(self, row: dict) -> None:
        kind = row["type"]
        if kind.partition(".")[0] not in _FAMILIES:
            raise UnknownType(kind)
        data, stretch = row["data"], self.stretch
        is_subagents = "agentId" in row or "parentToolCallId" in data
        if kind in ("session.start", "session.resume"):
            self._take_header(data)
        elif kind == "session.context_changed":
            stretch.branch = worked_on(stretch.branch, data.get("branch"))
        elif kind == "user.message":
            # `source` names the agent or skill that wrote it. `transformedContent` has what hooks added.
            if not is_subagents and data.get("source") in (None, "user"):
                stretch.said(PERSON, data["content"], row["timestamp"], row["id"])
        elif kind == "assistant.message":
            if not (is_subagents and data.get("toolRequests")):  # of a subagent, only its report
                stretch.said(AGENT, data["content"], row["timestamp"], row["id"])
        elif kind == "tool.execution_start":
            self._take_call(data)
        elif kind == "tool.execution_complete" and (line := self.open_calls.pop(data["toolCallId"], None)):
            result = data.get("result") or {}
            if told := result.get("detailedContent") or result.get("content"):
                command = copilot.shell_result(line, told)
                stretch.ran(line, command.output, command.exit_status)

    def _take_header(self, data: dict) -> None:
        stretch, context = self.stretch, data.get("context") or {}
        stretch.session = data.get("sessionId") or stretch.session
        stretch.folder = stretch.folder or context.get("cwd") or ""
        stretch.branch = worked_on(stretch.branch, context.get("branch"))
        if path := context.get("repository"):
            stretch.remote_url = f"remote:{path}"
        if "vscodeVersion" in data:
            stretch.client = vscode.VsCode.name

    def _take_call(self, data: dict) -> None:
        tool = data["toolName"]
        if tool in _SHELL_TOOLS:
            self.open_calls[data["toolCallId"]] = data["arguments"]["command"]
        elif tool in _READING_TOOLS or tool in _EDITING_TOOLS:
            for path in files_named(data["arguments"]):
                self.stretch.touched(path, changed=tool in _EDITING_TOOLS)
