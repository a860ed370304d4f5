"""Claude Code's transcripts."""

import re

from wakeiq_client.adapters.claude_code import typed
from wakeiq_client.branches import worked_on
from wakeiq_client.transcripts.reader import Reader, UnknownType
from wakeiq_client.transcripts.stretch import AGENT, PERSON, answered

# Row types that hold no conversation.
_BOOKKEEPING = frozenset(
    """system summary attachment progress file-history-snapshot custom-title ai-title tag last-prompt agent-name
    agent-color agent-setting pr-link mode permission-mode worktree-state attribution-snapshot atis-latch
    tools-used api-request api-request-route api-request-shape api-request-blob call-started
    cost-state content-replacement file-history-delta bridge-session frame-link relocated fork-context-ref
    history-suppression artifact-autoreact-ledger artifact-comment-monitor dev-mods""".split()
)
_THINKING = re.compile(r"\A\s*<thinking>(?:.*?</thinking>|.*)", re.DOTALL)
_REFUSAL, _THEIR_WORDS = "The user doesn't want to proceed", "the user said:\n"
_NOTHING_TO_SAY = "No response requested."
_FILE_TOOLS = {"Read": False, "Edit": True, "MultiEdit": True, "Write": True, "NotebookEdit": True}


class ClaudeCodeReader(Reader):
    client = "claude-code"

    @classmethod
    def recognises(cls, row: dict) -> bool:
        return "sessionId" in row and ("uuid" in row or "operation" in row)

    def take(self, row: dict) -> None:
        kind, stretch = row["type"], self.stretch
        if kind == "queue-operation":
            # What is typed while the agent works may never get a row of its own.
            if row["operation"] == "enqueue" and isinstance(row.get("content"), str) and row["content"][:1] != "/":
                stretch.said(PERSON, typed(row["content"]), row["timestamp"])
        elif kind in ("user", "assistant"):
            # A resumed session repeats earlier rows, so the last row knows best whose transcript this is.
            stretch.session = row["sessionId"]
            stretch.folder = stretch.folder or row.get("cwd") or ""
            stretch.branch = worked_on(stretch.branch, row.get("gitBranch"))
            stretch.is_headless = str(row.get("entrypoint")).startswith("sdk")
            content = row["message"]["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            (self._take_user if kind == "user" else self._take_assistant)(row, blocks)
        elif kind not in _BOOKKEEPING:
            raise UnknownType(kind)

    def _take_user(self, row: dict, blocks: list[dict]) -> None:
        said = [typed(block["text"]) for block in blocks if block["type"] == "text"]
        for block in blocks:
            if block["type"] == "tool_result":
                output = _text_of(block.get("content"))
                command = self.open_calls.pop(block["tool_use_id"], None)
                questions = self.open_questions.pop(block["tool_use_id"], None)
                if block.get("is_error") and output.startswith(_REFUSAL):
                    said.append(typed(output.partition(_THEIR_WORDS)[2]))
                elif questions is not None:
                    said.append(answered(_answers(output)))
                elif command:
                    self.stretch.ran(command, output, _exit_status(output) if block.get("is_error") else 0)
        # A subagent's prompt was written by the agent.
        if not any(row.get(mark) for mark in ("isMeta", "isCompactSummary", "isSidechain")):
            self.stretch.said(PERSON, "\n\n".join(said), row["timestamp"], row["uuid"])

    def _take_assistant(self, row: dict, blocks: list[dict]) -> None:
        said = [_THINKING.sub("", block["text"]) for block in blocks if block["type"] == "text"]
        for block in blocks:
            if block["type"] != "tool_use":
                continue
            tool, given = block["name"], block["input"]
            if tool in _FILE_TOOLS and (path := given.get("file_path") or given.get("notebook_path")):
                self.stretch.touched(path, changed=_FILE_TOOLS[tool])
            elif tool == "Bash":
                self.open_calls[block["id"]] = given.get("command", "")
            elif tool == "AskUserQuestion":
                self.open_questions[block["id"]] = {}
            elif tool == "ExitPlanMode":
                said.append(given.get("plan", ""))
        if row.get("isApiErrorMessage") or row["message"].get("model") == "<synthetic>" or said == [_NOTHING_TO_SAY]:
            return
        if not row.get("isSidechain"):
            self.stretch.said(AGENT, "\n\n".join(said), row["timestamp"], row["uuid"])
        elif any(block["type"] == "tool_use" for block in blocks):
            self.withdraw_report()
        elif said:
            self.report("\n\n".join(said), row["timestamp"], row["uuid"])


def _answers(output: str) -> list[tuple[str, str]]:
    """They come back as: …your questions: "Which port?"="6390", "Which host?"="local". You can now continue…"""
    question, *following = output.partition('"')[2].rpartition('"')[0].split('"="')
    pairs = []
    for part in following[:-1]:
        answer, _, next_question = part.rpartition(', "')
        pairs.append((question, answer.removesuffix('"')))
        question = next_question
    return [*pairs, (question, following[-1])] if following else []


def _text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(block.get("text", "") for block in content)
    return content if isinstance(content, str) else ""


def _exit_status(output: str) -> int:
    return int(found[1]) if (found := re.match(r"Exit code (\d{1,3})", output)) else 1
