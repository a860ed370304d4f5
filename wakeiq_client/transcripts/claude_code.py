"""Claude Code's transcripts."""

import re

from wakeiq_client.adapters.claude_code import ClaudeCode, is_notice, is_pasted, without_wrappers
from wakeiq_client.branches import worked_on
from wakeiq_client.transcripts.reader import SLASH_COMMAND, Reader, UnknownType
from wakeiq_client.transcripts.stretch import INTERRUPTION, PERSON, REJECTION, answered

# Row types that hold no conversation.
_BOOKKEEPING = frozenset(
    """summary progress file-history-snapshot custom-title ai-title tag last-prompt agent-name
    agent-color agent-setting pr-link mode permission-mode worktree-state attribution-snapshot atis-latch
    tools-used api-request api-request-route api-request-shape api-request-blob call-started
    cost-state content-replacement file-history-delta bridge-session frame-link relocated fork-context-ref
    history-suppression artifact-autoreact-ledger artifact-comment-monitor dev-mods declined-call""".split()
)
_THINKING = re.compile(r"\A\s*<thinking>(?:.*?</thinking>|.*)", re.DOTALL)
_REFUSAL = "The user doesn't want to proceed"
_BEFORE_THEIR_WORDS = "the user said:\n"
_AFTER_THEIR_WORDS = "\n\nNote: The user's next message"
_INTERRUPTED = "[Request interrupted"
_AFTER_A_TOOL_SEARCH = "Tool loaded."
_NOTHING_TO_SAY = "No response requested."
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]*)</command-name>")
# Its own commands whose arguments are words for the model. Those of the others, such as /model, are settings.
_COMMANDS_WITH_A_REQUEST = ("goal", "plan", "compact", "btw")
_FILE_TOOLS = {"Read": False, "Edit": True, "MultiEdit": True, "Write": True, "NotebookEdit": True}
_AFTER_THE_ANSWERS = ". You can now continue"


class ClaudeCodeReader(Reader):
    client = "claude-code"

    # The turn of a slash command, until the next row shows whether the client ran it itself.
    _command: dict | None = None

    @classmethod
    def recognises(cls, row: dict) -> bool:
        return "sessionId" in row and ("uuid" in row or "operation" in row)

    def take(self, row: dict) -> None:
        kind = row["type"]
        if kind in ("user", "assistant"):
            self._take_place(row)
            (self._take_user if kind == "user" else self._take_assistant)(row, _blocks(row["message"]["content"]))
        elif kind == "queue-operation":
            self._take_queue_operation(row)
        elif kind == "attachment":
            if row["attachment"].get("type") == "queued_command":
                self._take_queued_message(row)
        elif kind == "system":
            self._take_local_output(str(row.get("content")))
        elif kind not in _BOOKKEEPING:
            raise UnknownType(kind)

    def _take_place(self, row: dict) -> None:
        # A resumed session repeats earlier rows, so the last row knows best whose transcript this is.
        self.stretch.session = row["sessionId"]
        self.stretch.branch = worked_on(self.stretch.branch, row.get("gitBranch"))
        self.stretch.moved_to(row.get("cwd") or "")
        if self.stretch.is_headless is None and "entrypoint" in row:  # a subagent's file has no prompt to tell by
            self.stretch.is_headless = _runs_through_the_sdk(row)

    # The person

    def _take_user(self, row: dict, blocks: list[dict]) -> None:
        texts = [block["text"] for block in blocks if block["type"] == "text"]
        results = [block for block in blocks if block["type"] == "tool_result"]
        whole = "\n\n".join(texts)
        self._unqueue(whole)
        self._take_local_output(whole)
        for result in results:
            self._take_result(row, result)
        if row.get("isSidechain") or not texts:  # a subagent's prompt was written by the agent
            return
        if results and whole == _AFTER_A_TOOL_SEARCH:
            return
        if whole.startswith(_INTERRUPTED):
            self.next_prompt_follows = self.next_prompt_follows or INTERRUPTION
        if not _is_anothers(row, whole):
            if not results:
                self._begin_exchange(row)
            turn = self._take_prompt(row, texts, row["timestamp"], row["uuid"])
            command = _COMMAND_NAME.search(whole)
            self._command = turn if command and command[1] not in _COMMANDS_WITH_A_REQUEST else None

    def _take_prompt(self, marks: dict, texts: list[str], at: str, key: str) -> dict | None:
        if _origin(marks) == "human":  # an editor or an app runs it through the SDK too
            self.stretch.is_headless = False
        elif "entrypoint" in marks:
            self.stretch.is_headless = _runs_through_the_sdk(marks)
        own = [without_wrappers(text) for text in texts if _origin(marks) == "human" or not is_notice(text)]
        return self.prompt("\n\n".join(filter(None, own)), at, key, is_pasted=any(map(is_pasted, texts)))

    def _begin_exchange(self, row: dict) -> None:
        """A prompt that has the same parent as an earlier one was typed after a rewind to there."""
        if "parentUuid" not in row:
            return
        mark = row["parentUuid"] or row["sessionId"]
        taken_back = self.exchanges.take_back_from(mark)
        if row["uuid"] not in taken_back:  # else the row is only written again
            self.stretch.rewound += taken_back
        self.exchanges.begin(mark)

    def _take_local_output(self, text: str) -> None:
        if text.startswith("<local-command-std"):
            self.stretch.withdraw(self._command)
        self._command = None

    def _take_result(self, row: dict, result: dict) -> None:
        output, at, key = _text_of(result.get("content")), row["timestamp"], row["uuid"]
        command = self.open_calls.pop(result["tool_use_id"], None)
        is_an_answer = self.open_questions.pop(result["tool_use_id"], None) is not None
        if row.get("userFeedback") or (result.get("is_error") and output.startswith(_REFUSAL)):
            self.next_prompt_follows = INTERRUPTION if row.get("toolCallEnded") else REJECTION
            self.stretch.was_rejected(command or "")
            reason = (
                row.get("userFeedback") or output.partition(_BEFORE_THEIR_WORDS)[2].partition(_AFTER_THEIR_WORDS)[0]
            )
            if not is_notice(reason):
                self.prompt(without_wrappers(reason), at, key)
        elif is_an_answer and not result.get("is_error"):
            self.prompt(answered(_answers(row.get("toolUseResult"), output)), at, key)
        elif command:
            self.stretch.ran(command, output, _exit_status(output) if result.get("is_error") else 0)

    # What is sent while the agent works. Older versions have only the queue's row, which does not say who sent it.

    _queued: tuple[tuple[str, dict | None], ...] = ()

    def _take_queue_operation(self, row: dict) -> None:
        content = row.get("content")
        if not isinstance(content, str):
            return
        if row["operation"] == "enqueue" and not SLASH_COMMAND.match(content) and not is_notice(content):
            turn = self.stretch.said(PERSON, without_wrappers(content), row["timestamp"], is_pasted=is_pasted(content))
            self._queued += ((content, turn),)
        elif row["operation"] == "popAll":  # back into the editor, unsent
            for text, turn in self._queued:
                if turn and text == content:
                    turn["key"] = f"queued {turn['at']}"
                    self.stretch.rewound.append(turn["key"])

    def _take_queued_message(self, row: dict) -> None:
        message = row["attachment"]
        texts = [block["text"] for block in _blocks(message["prompt"]) if block["type"] == "text"]
        self._unqueue(whole := "\n\n".join(texts))
        is_a_prompt = message.get("commandMode", "prompt") == "prompt" and not row.get("isSidechain")
        if is_a_prompt and not _is_anothers(message, whole):
            at, key = message.get("timestamp") or row["timestamp"], message.get("source_uuid") or row["uuid"]
            self._take_prompt(row | message, texts, at, key)

    def _unqueue(self, delivered: str) -> None:
        """A row that delivers a queued message knows better whose it is. It may join several."""
        arrived = [one for one in self._queued if f"\n{one[0].strip()}\n" in f"\n{delivered.strip()}\n"]
        for _, turn in arrived:
            self.stretch.withdraw(turn)
        self._queued = tuple(one for one in self._queued if one not in arrived)

    # The agent

    def _take_assistant(self, row: dict, blocks: list[dict]) -> None:
        self._command = None
        said = [_THINKING.sub("", block["text"]) for block in blocks if block["type"] == "text"]
        calls = [block for block in blocks if block["type"] == "tool_use"]
        for call in calls:
            tool, given = call["name"], call["input"]
            if tool in _FILE_TOOLS and (path := given.get("file_path") or given.get("notebook_path")):
                self.stretch.touched(path, changed=_FILE_TOOLS[tool], call=given)
            elif tool in ClaudeCode.shell_tools:
                self.open_call(call["id"], given.get("command", ""))
            elif tool in ("Grep", "Glob"):
                self.stretch.starts("", given.get("path") or "")
            elif tool == "AskUserQuestion":
                self.open_questions[call["id"]] = {}
            elif tool == "ExitPlanMode":
                said.append(given.get("plan", ""))
        if row.get("isApiErrorMessage") or said == [_NOTHING_TO_SAY]:
            return
        if not row.get("isSidechain"):
            self.answer("\n\n".join(said), row["timestamp"], row["uuid"])
        elif calls:
            self.withdraw_report()
        elif said:
            self.report("\n\n".join(said), row["timestamp"], row["uuid"])


def _origin(marks: dict) -> str:
    return (marks.get("origin") or {}).get("kind", "")


def _runs_through_the_sdk(marks: dict) -> bool:
    return str(marks["entrypoint"]).startswith("sdk")


def _is_anothers(marks: dict, text: str) -> bool:
    """Whether the client or another agent wrote a message in the person's place. Its wording is the last resort."""
    if marks.get("isMeta") or marks.get("isCompactSummary"):
        return True
    if origin := _origin(marks):
        return origin != "human"
    return marks.get("promptSource") == "system" or marks.get("rowSource") == "harness" or is_notice(text)


def _answers(result: object, output: str) -> list[tuple[str, str]]:
    """Each question with the person's choice, and what they typed beside it."""
    if isinstance(result, dict) and result.get("answers"):
        beside = result.get("annotations") or {}
        return [
            (question, _with_note(str(choice), beside.get(question, {}).get("notes", "")))
            for question, choice in result["answers"].items()
        ]
    # The model is told: "Which port?"="6390" user notes: it is free, "Which host?"="local". You can now continue…
    question, *following = output.partition('"')[2].rsplit(_AFTER_THE_ANSWERS, 1)[0].split('"="')
    pairs = []
    for number, part in enumerate(following, 1):
        given, _, next_question = part.rpartition(', "') if number < len(following) else (part, "", "")
        choice, _, note = given.partition(" user notes: ")
        pairs.append((question, _with_note(choice.partition(" selected preview:")[0].removesuffix('"'), note)))
        question = next_question
    return pairs


def _with_note(choice: str, note: str) -> str:
    return choice if note.strip() in choice else f"{choice} ({note.strip()})"


def _blocks(content: str | list[dict]) -> list[dict]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(block.get("text", "") for block in content)
    return content if isinstance(content, str) else ""


def _exit_status(output: str) -> int:
    return int(found[1]) if (found := re.match(r"Exit code (\d{1,3})", output)) else 1
