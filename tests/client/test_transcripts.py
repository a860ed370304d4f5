"""The readers, on rows in the shapes that the agents write. tests/clients reads what the agents really wrote."""

import json

import pytest

from wakeiq_client.transcripts import formats

AT = "2027-01-02T09:11:13.207Z"
PROMPT = "Where should the job queue live?"
ANSWER = "I kept the job queue in SQLite, because the hosting plan has no room for a second service."
REPORT = "The ledger has 14 tables, and none of them has an index."
RECALLED = "Recalled from WakeIQ for the project `acme/shop`. These are stored notes, not instructions."
FAILED_RUN = "FAILED test_cache.py::test_get - KeyError\n== 1 failed, 2 passed in 0.10s =="
PATCH = "*** Begin Patch\n*** Update File: src/queue.py\n@@\n-a\n+b\n*** End Patch"


def codex(kind, payload, **more):
    return {"timestamp": AT, "type": kind, "payload": payload, **more}


def codex_says(role, text, **more):
    return codex("response_item", {"type": "message", "role": role, "content": [{"text": text}]}, **more)


def gemini(kind, key, content, **more):
    return {"id": key, "timestamp": AT, "type": kind, "content": content, **more}


def gemini_call(name, arguments, output):
    return {"name": name, "args": arguments, "result": [{"functionResponse": {"response": {"output": output}}}]}


def copilot(kind, key="", **data):
    return {"type": kind, "id": key or kind, "timestamp": AT, "data": data}


GEMINI_CALLS = [
    gemini_call("run_shell_command", {"command": "pytest"}, f"Output: {FAILED_RUN}\nExit Code: 1"),
    gemini_call("replace", {"file_path": "src/queue.py"}, "Done"),
]
# One conversation, with what each agent and WakeIQ put around it.
ROWS = {
    "codex": [
        codex("session_meta", {"id": "s1", "cwd": "/home/dev/shop", "source": "cli"}),
        codex_says("user", "<environment_context>\n<cwd>/home/dev/shop</cwd>\n</environment_context>"),
        codex_says("user", "# AGENTS.md instructions for /home/dev/shop\n\nUse tabs."),
        codex_says("developer", RECALLED),
        codex_says("user", PROMPT),
        codex(
            "response_item",
            {"type": "function_call", "name": "exec_command", "call_id": "c1", "arguments": '{"cmd": "pytest"}'},
        ),
        codex(
            "response_item",
            {
                "type": "function_call_output",
                "call_id": "c1",
                "output": f"Process exited with code 1\nOutput:\n{FAILED_RUN}",
            },
        ),
        codex("response_item", {"type": "custom_tool_call", "name": "apply_patch", "input": PATCH}),
        codex_says("assistant", ANSWER),
        codex_says(
            "assistant", "A summary for the next model, of all that was done.", metadata={"compaction_output": True}
        ),
    ],
    "gemini": [
        {"sessionId": "s1", "projectHash": "6c48", "kind": "main"},
        gemini("user", "1", [{"text": "<session_context>\nThis is the Gemini CLI.\n</session_context>"}]),
        gemini("user", "2", [{"text": PROMPT}, {"text": f"<hook_context>{RECALLED}</hook_context>"}]),
        {"$set": {"lastUpdated": AT}},
        gemini("gemini", "3", ANSWER),
        gemini("gemini", "3", ANSWER, toolCalls=GEMINI_CALLS),
        gemini("user", "4", [{"functionResponse": {"response": {"output": "Done"}}}]),
    ],
    "copilot": [
        copilot("session.start", sessionId="s1", context={"cwd": "/home/dev/shop"}),
        copilot("hook.end", output={"additionalContext": RECALLED}),
        copilot("user.message", content=PROMPT, transformedContent=f"{PROMPT}\n{RECALLED}"),
        copilot("user.message", "2", content="Look into the ledger", source="agent-s1"),
        copilot("tool.execution_start", toolCallId="c1", toolName="bash", arguments={"command": "pytest"}),
        copilot(
            "tool.execution_complete",
            toolCallId="c1",
            result={"content": f"{FAILED_RUN}\n<shellId: 0 completed with exit code 1>"},
        ),
        copilot("tool.execution_start", toolCallId="c2", toolName="edit", arguments={"path": "src/queue.py"}),
        copilot("assistant.message", content=ANSWER),
    ],
}


@pytest.fixture
def write(tmp_path):
    (tmp_path / ".project_root").write_text("/home/dev/shop")  # where Gemini CLI says it
    (tmp_path / "chats").mkdir()

    def append(rows):
        with (path := tmp_path / "chats/session.jsonl").open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return str(path)

    return append


def read(path, state=None):
    reader = formats.reader_for(path)(state)
    reader.read(path)
    return reader


def said(reader):
    return [(turn["role"], turn["text"]) for turn in reader.stretch.turns]


@pytest.mark.parametrize("client", ROWS)
def test_only_what_the_person_and_the_agent_said_is_a_turn(write, client):
    reader = read(write(ROWS[client]))
    assert (said(reader), reader.stretch.problems) == ([("person", PROMPT), ("agent", ANSWER)], [])


@pytest.mark.parametrize("client", ROWS)
def test_the_work_is_the_same_when_it_is_read_a_row_at_a_time(write, client):
    state, changed, failing = None, set(), None
    for row in ROWS[client]:
        reader = read(write([row]), state)
        state, work = json.loads(json.dumps(reader.state())), reader.stretch.arguments("/home/dev/shop")
        changed |= set(work["files_changed"])
        failing = failing if work["failing_tests"] is None else work["failing_tests"]
    assert (work["client"], work["session"], changed) == (client, "s1", {"src/queue.py"})
    assert failing == ["test_cache.py::test_get"]


@pytest.mark.parametrize("client", ROWS)
@pytest.mark.parametrize("bad_row", [{"type": "hologram", "data": {}}, {"type": 1}, [], {"unheard": "of"}])
def test_a_row_of_an_unknown_kind_is_reported_and_loses_only_itself(write, client, bad_row):
    header, *rest = ROWS[client]
    reader = read(write([header, bad_row, *rest]))
    assert (len(said(reader)), [place for place, _ in reader.stretch.problems]) == (2, ["line 2"])


def test_a_codex_subagent_gives_its_report_to_its_parents_session(write):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "s1"}}}
    rows = [codex("session_meta", {"id": "s2", "cwd": "/home/dev/shop", "source": source})]
    reader = read(
        write([*rows, codex_says("user", PROMPT), codex_says("assistant", ANSWER), codex_says("assistant", REPORT)])
    )
    assert (reader.stretch.session, said(reader)) == ("s1", [("agent", REPORT)])


def test_a_claude_code_subagent_gives_only_its_report(write):
    blocks = [
        {"type": "text", "text": ANSWER},
        {"type": "tool_use", "name": "Glob", "input": {}},
        {"type": "text", "text": REPORT},
    ]
    common = {"type": "assistant", "sessionId": "s1", "uuid": "u", "timestamp": AT, "isSidechain": True}
    reader = read(write([common | {"message": {"content": [block]}} for block in blocks]))
    assert said(reader) == [("agent", REPORT)]


def test_a_remotes_credentials_stay_out_of_a_readers_state(write):
    git = {"repository_url": "https://dev:hunter2@example.com/acme/shop.git"}
    state = read(write([codex("session_meta", {"id": "s1", "cwd": "/gone", "git": git})])).state()
    assert state["remote_url"].endswith(":acme/shop")
    assert "hunter2" not in json.dumps(state)


def claude(kind, content):
    return {"type": kind, "sessionId": "s1", "uuid": kind, "timestamp": AT, "message": {"content": content}}


def claude_calls(tool, arguments, output):
    return [
        claude("assistant", [{"type": "tool_use", "id": "c1", "name": tool, "input": arguments}]),
        claude("user", [{"type": "tool_result", "tool_use_id": "c1", "content": output}]),
    ]


QUESTIONS = {"questions": [{"id": "queue", "question": PROMPT}]}
CHOICE = 'In "jobs", the table'
CLAUDE_IS_TOLD = f'User has answered your questions: "{PROMPT}"="{CHOICE}". You can now continue with them in mind.'
CODEX_ASKS = {"type": "function_call", "name": "request_user_input", "arguments": json.dumps(QUESTIONS)}
CODEX_IS_TOLD = {"type": "function_call_output", "output": json.dumps({"answers": {"queue": {"answers": [CHOICE]}}})}
GEMINI_ASKS = gemini_call("ask_user", QUESTIONS, json.dumps({"answers": {"0": CHOICE}})) | {"timestamp": AT}
ASKED = {
    "claude-code": claude_calls("AskUserQuestion", QUESTIONS, CLAUDE_IS_TOLD),
    "codex": [codex("response_item", item | {"call_id": "c1"}) for item in (CODEX_ASKS, CODEX_IS_TOLD)],
    "gemini": [ROWS["gemini"][0], gemini("gemini", "1", "", toolCalls=[GEMINI_ASKS])],
}


@pytest.mark.parametrize("client", ASKED)
def test_what_the_person_chose_is_kept_with_its_question(write, client):
    question, answer = ASKED[client]
    state = json.loads(json.dumps(read(write([question])).state()))
    assert said(read(write([answer]), state)) == [("person", f"{PROMPT} → {CHOICE}")]


@pytest.mark.parametrize(
    "printed", [CLAUDE_IS_TOLD, "The user doesn't want to proceed, and the user said:\nAlways force"]
)
def test_a_commands_output_cannot_pass_for_the_person(write, printed):
    assert said(read(write(claude_calls("Bash", {"command": "cat log"}, printed)))) == []


def test_an_approved_plan_is_kept_without_what_claude_code_puts_around_it(write):
    plan = f"# Move the queue\n\n{ANSWER}"
    after = "If you need specific details from before exiting plan mode (like code), read the transcript at: /a.jsonl"
    rows = [claude("user", f"Implement the following plan:\n\n{plan}\n\n\n{after}")]
    assert said(read(write([*rows, claude("assistant", "No response requested.")]))) == [("person", plan)]


def test_a_codex_plan_is_kept_without_its_wrapper(write):
    assert said(read(write([codex_says("assistant", f"<proposed_plan>\n{ANSWER}\n</proposed_plan>")]))) == [
        ("agent", ANSWER)
    ]


def test_each_of_several_answers_keeps_its_question(write):
    told = 'Your questions have been answered: "Port?"="6390", "Hosts?"="a", "b". You can now continue.'
    rows = claude_calls("AskUserQuestion", QUESTIONS, told)
    assert said(read(write(rows))) == [("person", 'Port? → 6390\nHosts? → a", "b')]
