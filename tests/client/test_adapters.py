"""Each agent's events, in the shapes that it sends. tests/clients runs the agents that can run without a screen."""

import json

import pytest

from tests.client.hooks import Hooks
from wakeiq_client import adapters
from wakeiq_client.events import Command
from wakeiq_client.failures import error_lines

ERROR = "ConnectionError: ECONNREFUSED redis port 6390"
FAILED_RUN = f"E   {ERROR}\nFAILED test_cache.py::test_get - {ERROR}\n1 failed, 2 passed in 0.10s"
CLOCK = {"timestamp": "2027-01-02T07:47:16.693Z"}


class CursorEvents:
    name = "cursor"

    def __init__(self, folder):
        self.common = {"cursor_version": "2.4.0", "conversation_id": "c1", "workspace_roots": [str(folder)]}

    def start(self):
        return self.common | {"hook_event_name": "sessionStart", "session_id": "c1", "composer_mode": "agent"}

    def prompt(self, text):
        return self.common | {"hook_event_name": "beforeSubmitPrompt", "prompt": text, "attachments": []}

    def command(self, line, output, status):
        result = json.dumps({"output": output, "exitCode": status})
        tool = {"tool_name": "Shell", "tool_input": {"command": line, "cwd": ""}, "tool_output": result}
        return self.common | {"hook_event_name": "postToolUse", "cwd": ""} | tool

    def added(self, reply):
        return reply.get("additional_context", "")


class VsCodeEvents:
    name = "vscode"

    def __init__(self, folder):
        self.common = CLOCK | {"session_id": "v1", "cwd": str(folder)}

    def start(self):
        return self.common | {"hook_event_name": "SessionStart", "source": "new"}

    def prompt(self, text):
        return self.common | {"hook_event_name": "UserPromptSubmit", "prompt": text}

    def command(self, line, output, status):
        tool = {"tool_name": "run_in_terminal", "tool_input": {"command": line}, "tool_response": output}
        return self.common | {"hook_event_name": "PostToolUse"} | tool

    def added(self, reply):
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.fixture(params=[CursorEvents, VsCodeEvents], ids=["cursor", "vscode"])
def editor(request, repository):
    return request.param(repository)


@pytest.fixture
def add(connected, repository, editor):
    """Sends one of the editor's events, and returns the text that it would add."""
    return lambda event: editor.added(Hooks(connected, repository, editor.name).send(event))


@pytest.fixture
def fix(agent, needs_model):
    text = "Fixed ECONNREFUSED on redis port 6390 by starting the cache container"
    agent.save(text, project="acme/api")
    agent.indexed("acme/api")
    return text


def test_an_editor_gets_the_briefing(editor, add, fix):
    assert fix in add(editor.start())


def test_an_editor_recalls_on_a_prompt(editor, add, fix):
    assert fix in add(editor.prompt("why is redis refused on port 6390"))


def test_an_editor_recalls_on_an_error(editor, add, fix):
    assert fix in add(editor.command("pytest", FAILED_RUN, 1))


def test_an_editors_command_output_is_observed(editor, add, agent):
    add(editor.command("pytest", "== 9 passed in 1.00s ==", 0))
    seen = {one["name"]: one["value"] for one in agent.get_entity_history(project="acme/api")["matches"]}
    assert seen["tests passed"] == "9"


def read(client, **payload):
    return adapters.sender(payload, client).read(payload)


def outcome(client, event, tool, **fields):
    command = read(client, hook_event_name=event, tool_name=tool, tool_input={"command": "make"}, **fields).command
    return command and (command.output.strip(), command.exit_status)


def gemini_says(text):
    return {"tool_response": {"llmContent": f"<untrusted_context>\nOutput: {text}\n</untrusted_context>"}}


def copilot_says(text):
    return {"tool_result": {"result_type": "success", "text_result_for_llm": text}}


@pytest.mark.parametrize(
    ("client", "event", "tool", "fields", "expected"),
    [
        ("claude-code", "PostToolUse", "Bash", {"tool_response": {"stdout": "a", "stderr": "b"}}, ("a\nb", 0)),
        ("claude-code", "PostToolUse", "Read", {"tool_response": {}}, None),
        ("claude-code", "PostToolUseFailure", "Bash", {"error": "Exit code 2\na"}, ("a", 2)),
        ("claude-code", "PostToolUseFailure", "Bash", {"error": "a", "is_interrupt": True}, None),
        ("codex", "PostToolUse", "Bash", {"tool_response": "a\n", "tool_use_id": "call_1"}, ("a", None)),
        ("gemini", "AfterTool", "run_shell_command", gemini_says("11.1\nProcess Group PGID: 7"), ("11.1", 0)),
        ("gemini", "AfterTool", "run_shell_command", gemini_says("a\nExit Code: 3\nProcess Group PGID: 7"), ("a", 3)),
        ("copilot", "PostToolUse", "Bash", copilot_says("a\n<shellId: 1 completed with exit code 1>"), ("a", 1)),
        ("copilot", "PostToolUse", "Bash", copilot_says("a\n<still running>"), ("a\n<still running>", None)),
        ("opencode", "PostToolUse", "bash", {"output": "a", "exit_status": 4}, ("a", 4)),
        ("cursor", "postToolUse", "Shell", {"tool_output": '{"exitCode": 0, "stdout": "a"}'}, ("a", 0)),
        ("cursor", "postToolUseFailure", "Shell", {"error_message": "a", "failure_type": "error"}, ("a", 1)),
        ("cursor", "postToolUseFailure", "Shell", {"error_message": "a", "failure_type": "permission_denied"}, None),
        ("vscode", "PostToolUse", "run_in_terminal", {"tool_response": "a\n\nCommand exited with code 1"}, ("a", 1)),
    ],
)
def test_a_commands_output_and_exit_status_are_read(client, event, tool, fields, expected):
    assert outcome(client, event, tool, **fields) == expected


def test_codex_has_the_exit_status_at_the_end_of_its_transcript(tmp_path):
    rows = [
        {"type": "event_msg", "payload": {"type": "item_completed", "item": {"id": call, "exit_code": status}}}
        for call, status in (("call_1", 2), ("call_12", 0))
    ]
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text("\n".join(["call_1 " * 500_000, *map(json.dumps, rows), '{"cut": "call_1']))
    fields = {"tool_response": "a", "tool_use_id": "call_1", "transcript_path": str(transcript)}
    assert outcome("codex", "PostToolUse", "Bash", **fields) == ("a", 2)


def test_claude_codes_own_notice_is_no_prompt():
    notice = "<task-notification>\n<result>Remember that we use pnpm</result>\n</task-notification>"
    assert read("claude-code", hook_event_name="UserPromptSubmit", prompt=notice).prompt == ""


def test_geminis_prompt_is_read_without_what_hooks_added():
    prompt = "<hook_context>Recalled from WakeIQ</hook_context>\n\nHow do invoices round?"
    assert read("gemini", hook_event_name="BeforeAgent", prompt=prompt).prompt == "How do invoices round?"


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ("<summary>\nWe began\n</summary>", "We began"),
        ("<analysis>Write a <summary> next</analysis>\n<summary>We began</summary>", "We began"),
        ("<summary>We added a <summary>x</summary> element</summary>", "We added a <summary>x</summary> element"),
        ("We styled the <summary> element", "We styled the <summary> element"),
    ],
)
def test_a_summary_loses_its_wrapper_and_nothing_else(sent, expected):
    assert read("claude-code", hook_event_name="PostCompact", compact_summary=sent).summary == expected


@pytest.mark.parametrize(
    ("installed_for", "payload", "expected"),
    [
        ("claude-code", {}, "claude-code"),
        ("claude-code", CLOCK, "vscode"),
        ("claude-code", {"cursor_version": "2.4.0"}, "cursor"),
        ("gemini", CLOCK, "gemini"),
        ("vscode", CLOCK | copilot_says(""), "copilot"),
        (None, {"turn_id": "t"}, "codex"),
    ],
)
def test_the_sender_is_told_from_the_agent_whose_hook_it_ran(installed_for, payload, expected):
    assert adapters.sender({"hook_event_name": "PostToolUse"} | payload, installed_for).name == expected


@pytest.mark.parametrize(
    ("line", "output", "has_failed"),
    [
        ("pytest", FAILED_RUN, True),
        ("node x.js", "Error: connect ECONNREFUSED 127.0.0.1:6379\n    at TCPConnectWrap", True),
        ("git push", "fatal: unable to access the remote", True),
        ("cargo build", "error[E0432]: unresolved import `serde`", True),
        ("tsc", "src/a.ts(3,7): error TS2322: Type 'string' is not assignable", True),
        ("pytest", "/bin/bash: line 1: pytest: command not found", True),
        ("pytest -v", "test_errors.py::test_an_exception PASSED\n1 passed in 0.01s", False),
        ("eslint .", "0 errors, 2 warnings", False),
        ("cd logs && tail app.log", ERROR, False),
    ],
)
def test_without_an_exit_status_the_output_must_show_the_failure(line, output, has_failed):
    assert bool(error_lines(Command(line, output, None))) == has_failed
