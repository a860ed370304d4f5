"""Conversations are kept as they happen, with no tool call."""

import json
import os
import subprocess
import sys
import threading

import pytest

from tests.client.hooks import Hooks
from tests.doors import WAKEIQ, ago, commit, eventually, git
from tests.sessions.conftest import Transcript, capture, sessions
from wakeiq_client import adapters, agent_status, events, health, hook

PROMPT = "Where should the job queue live?"
ANSWER = "I kept the job queue in SQLite, because the hosting plan has no room for a second service."


@pytest.fixture
def transcript(tmp_path, repository):
    return Transcript(tmp_path / "s1.jsonl", repository)


@pytest.fixture
def claude(install, remote, repository):
    wakeiq = install()
    wakeiq.run("connect", "claude-code", *remote)
    return Hooks(wakeiq, repository, "claude-code")


def kept(agent, session="s1"):
    status, text = agent.http("GET", f"/api/v1/sessions/{session}")
    return [turn["content"] for turn in json.loads(text)["contexts"]] if status == 200 else []


def ask(hooks, transcript, prompt=PROMPT, answer=ANSWER):
    """An exchange, up to the event that ends it."""
    hooks.prompt(prompt, transcript_path=str(transcript.path))
    transcript.row("user", prompt).row("assistant", [{"type": "text", "text": answer}])


def stop(hooks, transcript, answer=ANSWER):
    assert hooks.fire("Stop", transcript_path=str(transcript.path), last_assistant_message=answer) == ""


def begin_another_session(hooks):
    """Its hook finishes what earlier sessions left, and does so before it ends."""
    return Hooks(hooks.wakeiq, hooks.folder, hooks.client, "later").start()


def test_an_exchange_is_kept_once_as_it_ends(hooks, transcript, agent):
    ask(hooks, transcript)
    stop(hooks, transcript)
    eventually(lambda: kept(agent))
    begin_another_session(hooks)
    assert kept(agent) == [PROMPT, ANSWER]


def test_an_answer_that_is_not_written_down_yet_is_taken_from_its_event(hooks, transcript, agent):
    transcript.row("user", PROMPT)
    stop(hooks, transcript)
    eventually(lambda: kept(agent) == [PROMPT, ANSWER])


def test_the_end_of_a_session_keeps_an_exchange_whose_hook_was_cut_short(hooks, transcript, agent):
    ask(hooks, transcript)
    assert hooks.fire("SessionEnd", transcript_path=str(transcript.path), reason="other") == ""
    eventually(lambda: kept(agent) == [PROMPT, ANSWER])


def test_a_killed_sessions_last_exchange_is_kept_when_the_next_begins(hooks, transcript, agent):
    ask(hooks, transcript)
    begin_another_session(hooks)
    assert kept(agent) == [PROMPT, ANSWER]


def test_a_session_stays_on_the_branch_where_it_worked(hooks, transcript, agent, repository):
    ask(hooks, transcript)
    git(repository, "switch", "-c", "undo")
    output = {"tool_name": "Bash", "tool_input": {"command": "git switch -c undo"}, "tool_response": {}}
    hooks.fire("PostToolUse", transcript_path=str(transcript.path), **output)
    git(repository, "switch", "main")
    stop(hooks, transcript)
    eventually(lambda: kept(agent))
    begin_another_session(hooks)
    assert agent.rest("GET", "/sessions/s1")["branch"] == "undo"


def test_a_transcript_too_long_for_a_sessions_start_is_finished_in_the_background(hooks, transcript, agent):
    hooks.prompt("Read the logs", transcript_path=str(transcript.path))
    for _ in range(6):
        transcript.tool("Read", {"file_path": "app.log"}, "a line of the log\n" * 30_000)
    transcript.row("assistant", ANSWER)
    begin_another_session(hooks)
    eventually(lambda: kept(agent) == [ANSWER])


def test_what_the_server_missed_waits_on_disk_with_no_secret_in_it(hooks, transcript, agent):
    token = hooks.wakeiq.environment["WAKEIQ_TOKEN"]
    hooks.wakeiq.environment["WAKEIQ_TOKEN"] = "wiq_revoked"
    ask(hooks, transcript, "Use redis://:swordfish77@cache <private>for Zanzibar</private>")
    call = {"type": "tool_use", "id": "open", "name": "Bash", "input": {"command": "psql postgres://a:swordfish77@db"}}
    transcript.row("assistant", [call])
    begin_another_session(hooks)
    stored = hooks.wakeiq.stored_bytes()
    assert (b"hosting plan" in stored, b"swordfish77" in stored, b"Zanzibar" in stored) == (True, False, False)
    transcript.path.unlink()
    hooks.wakeiq.environment["WAKEIQ_TOKEN"] = token
    begin_another_session(hooks)
    assert ANSWER in kept(agent)


def test_a_private_part_of_a_prompt_or_a_summary_never_leaves_the_machine(hooks, receiver):
    receiver.respond = lambda path, body: (200, {"text": "", "given": []})
    hooks.wakeiq.environment["WAKEIQ_URL"] = f"http://127.0.0.1:{receiver.start().port}"
    hooks.prompt("Fix the footer <private>for Zanzibar</private>")
    hooks.compact("We fixed the header <private>for Zanzibar")
    sent = json.dumps(receiver.bodies)
    assert ("footer" in sent, "header" in sent, "Zanzibar" in sent) == (True, True, False)


def test_what_was_said_with_capture_off_stays_out_once_it_is_on_again(hooks, transcript, agent, repository):
    git(repository, "config", "wakeiq.capture", "false")
    ask(hooks, transcript, "Draft the Timbuktu contract", "Here is a draft of the Timbuktu contract, in three parts.")
    begin_another_session(hooks)
    git(repository, "config", "wakeiq.capture", "true")
    ask(hooks, transcript)
    begin_another_session(hooks)
    assert kept(agent) == [PROMPT, ANSWER]


def test_a_resumed_session_keeps_nothing_from_before_connecting(claude, transcript, agent):
    transcript.row("user", "An old prompt", timestamp=ago(days=3))
    ask(claude, transcript)
    begin_another_session(claude)
    assert kept(agent) == [PROMPT, ANSWER]


def test_an_upgrade_turns_nothing_on(claude, transcript, agent):
    profile = claude.wakeiq.data_dir / "clients/claude-code.json"
    stored = json.loads(profile.read_text())
    profile.write_text(json.dumps({"url": stored["url"], "token": stored["token"]}))
    ask(claude, transcript)
    begin_another_session(claude)
    assert kept(agent) == []


def test_declining_holds_for_what_was_still_unread_and_for_later_connects(claude, transcript, agent, remote):
    ask(claude, transcript)
    claude.wakeiq.run("connect", "claude-code", "--no-conversations", *remote)
    assert "Conversations are not kept" in claude.wakeiq.run("connect", "claude-code", *remote)
    begin_another_session(claude)
    assert kept(agent) == []


@pytest.mark.parametrize(("option", "is_kept"), [("--capture", False), ("--capture-conversations", True)])
def test_another_machines_server_gets_conversations_only_when_asked(install, repository, receiver, option, is_kept):
    wakeiq, receiver.respond = install(), lambda path, body: (200, {"text": "", "given": []})
    elsewhere = (
        f"http://127.1:{receiver.start().port}"  # the receiver, by a name that is not known to be this machine's
    )
    wakeiq.run("connect", "claude-code", option, "--url", elsewhere, "--token", "wiq_token")
    git(repository, "config", "wakeiq.capture", "true")
    Hooks(wakeiq, repository, "claude-code").prompt(PROMPT)
    assert any("turns" in body for body in receiver.bodies) == is_kept


def test_consent_for_one_agent_is_none_for_another_that_runs_its_hooks(claude, agent):
    claude.prompt(PROMPT, timestamp="2027-01-02T07:47:16.693Z")
    assert kept(agent) == []


def test_of_a_subagent_only_the_report_is_kept(hooks, agent):
    hooks.prompt("Look into the queue", agent_id="helper")
    hooks.fire("SubagentStop", agent_id="helper", agent_type="Explore", last_assistant_message=ANSWER)
    assert eventually(lambda: kept(agent)) == [ANSWER]


def test_an_agent_with_no_transcript_is_kept_from_its_events(connected, repository, agent):
    cursor = Hooks(connected, repository, "cursor")
    common = {"cursor_version": "2.4.0", "conversation_id": "s1", "workspace_roots": [str(repository)]}
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(repository / "src/app.js")}}
    cursor.send(common | {"hook_event_name": "beforeSubmitPrompt", "prompt": PROMPT})
    cursor.send(common | {"hook_event_name": "postToolUse"} | edit)
    cursor.send(common | {"hook_event_name": "afterAgentResponse", "text": ANSWER})
    eventually(lambda: kept(agent) == [PROMPT, ANSWER])
    assert agent.rest("GET", "/sessions/s1")["files_changed"] == ["src/app.js"]


def test_a_row_that_is_left_out_is_reported(claude, transcript):
    ask(claude, transcript)
    transcript.write('{"type": "hologram"}\n')
    begin_another_session(claude)
    assert "`hologram`" in (claude.wakeiq.data_dir / "hooks/claude-code/stop.json").read_text()


def test_connect_counts_past_sessions_and_imports_none(install):
    wakeiq = install()
    (folder := wakeiq.home / ".claude/projects/-home-dev-shop").mkdir(parents=True)
    Transcript(folder / "monday.jsonl").row("user", PROMPT)
    assert "Past sessions on this machine: 1." in wakeiq.run("connect", "claude-code")
    assert PROMPT.encode() not in b"".join(path.read_bytes() for path in wakeiq.data_dir.glob("*.sqlite3*"))


def test_every_event_that_ends_an_answer_is_handled_in_the_background():
    ending = {name for one in adapters.BY_NAME.values() for name, kind in one.events.items() if kind == events.STOP}
    assert ending == {name.decode() for name in hook.UNANSWERED_EVENTS}


@pytest.mark.parametrize(("entrypoint", "is_typed"), [("cli", True), ("sdk-cli", False)])
def test_only_a_persons_prompt_counts_as_typed(hooks, receiver, entrypoint, is_typed):
    receiver.respond = lambda path, body: (200, {"text": "", "given": []})
    own = {"CLAUDE_CODE_ENTRYPOINT": entrypoint, "CLAUDE_CODE_SESSION_ID": "s1", "CLAUDE_PROJECT_DIR": "."}
    hooks.wakeiq.environment |= own | {"WAKEIQ_URL": f"http://127.0.0.1:{receiver.start().port}"}
    hooks.prompt("Remember that we use pnpm")
    hooks.prompt("Remember that we use pnpm", agent_id="helper")
    assert [body["is_typed"] for body in receiver.bodies if "is_typed" in body] == [is_typed, False]


def test_a_briefing_does_not_wait_for_a_capture_that_the_server_is_slow_to_store(hooks, transcript, receiver):
    answered = threading.Event()

    def respond(path, body):
        if path.endswith("/capture"):
            answered.wait(60)
        return 200, {"text": "The briefing", "given": []}

    receiver.respond = respond
    hooks.wakeiq.environment |= {"WAKEIQ_URL": f"http://127.0.0.1:{receiver.start().port}"}
    ask(hooks, transcript)
    hooks.wakeiq.environment["WAKEIQ_HOOK_TIMEOUT"] = "4"
    try:
        assert begin_another_session(hooks) == "The briefing"
    finally:
        answered.set()


def test_a_subagents_work_joins_its_session_and_clears_no_failing_test(hooks, agent, tmp_path, repository):
    capture(agent, PROMPT, session="s1", project="acme/api", failing_tests=["test_queue"])
    own = Transcript(tmp_path / "agent-a1.jsonl", repository)
    edit = {"type": "tool_use", "name": "Edit", "input": {"file_path": str(repository / "src/app.js")}}
    own.row("user", "Look into it", isSidechain=True).row("assistant", [edit], isSidechain=True)
    own.row("assistant", ANSWER, isSidechain=True)
    hooks.fire("SubagentStop", agent_id="a1", agent_transcript_path=str(own.path), last_assistant_message=ANSWER)
    eventually(lambda: kept(agent) == [PROMPT, ANSWER])
    (session,) = sessions(agent)
    assert (session["files_changed"], session["failing_tests"]) == (["src/app.js"], ["test_queue"])


@pytest.fixture
def wandered(hooks, transcript, repository):
    """The hooks of a session whose shell has gone into a repository inside the one where it began."""
    ask(hooks, transcript)
    return Hooks(hooks.wakeiq, commit(repository / "vendor", "Start", {"a.js": ""}))


def test_a_summary_stays_with_the_project_where_its_session_began(wandered, transcript, agent):
    wandered.fire("PostCompact", transcript_path=str(transcript.path), compact_summary=ANSWER)
    begin_another_session(wandered)
    assert [one["project"] for one in sessions(agent)] == ["acme/api"]


def test_capture_stays_off_when_the_shell_leaves_the_repository(wandered, transcript, agent, repository):
    git(repository, "config", "wakeiq.capture", "false")
    wandered.fire("PostCompact", transcript_path=str(transcript.path), compact_summary=ANSWER)
    begin_another_session(wandered)
    assert sessions(agent) == []


def test_what_a_token_may_not_save_holds_nothing_up_and_waits_for_a_new_token(install, repository, receiver):
    wakeiq, taken, refused = install(), [], {"elsewhere"}
    connect = ("connect", "claude-code", "--url", f"http://127.0.0.1:{receiver.start().port}", "--token", "wiq_any")

    def respond(path, body):
        if path.endswith("/summary"):
            if body["session"] in refused:
                return 403, {"detail": "It reaches only another project."}
            taken.append(body["session"])
        return 200, {"text": "", "given": []}

    receiver.respond = respond
    wakeiq.run(*connect)
    Hooks(wakeiq, repository, "claude-code", "elsewhere").compact(ANSWER)
    assert "only another project" in health.records(str(wakeiq.data_dir), "claude-code")["compaction"]["problem"]
    hooks = Hooks(wakeiq, repository, "claude-code", "here")
    hooks.compact(ANSWER)
    assert taken == ["here"]
    refused.clear()
    wakeiq.run(*connect)
    hooks.prompt(PROMPT)
    assert taken == ["here", "elsewhere"]


def test_a_summary_needs_the_consent_that_conversations_need(claude, agent, remote):
    claude.wakeiq.run("connect", "claude-code", "--no-conversations", *remote)
    claude.compact(ANSWER)
    assert sessions(agent) == []


def test_a_visit_to_a_repository_with_capture_off_ends_what_is_kept(hooks, agent, tmp_path):
    git(closed := commit(tmp_path / "payroll", "Start", {"a.py": ""}), "config", "wakeiq.capture", "false")
    hooks.prompt(PROMPT)
    hooks.command(f"cd {closed} && ls", "a.py")
    hooks.prompt("Now the bid")
    hooks.compact(ANSWER)
    assert kept(agent) == [PROMPT]


def test_the_last_answer_stays_out_when_only_the_transcript_shows_the_visit(hooks, transcript, agent, tmp_path):
    git(closed := commit(tmp_path / "payroll", "Start", {"a.py": ""}), "config", "wakeiq.capture", "false")
    transcript.row("user", PROMPT).tool("Grep", {"path": str(closed)})
    stop(hooks, transcript)
    eventually(lambda: kept(agent))
    begin_another_session(hooks)
    assert kept(agent) == [PROMPT]


def test_a_transcript_that_was_rewritten_longer_is_read_again(hooks, transcript, agent):
    ask(hooks, transcript)
    begin_another_session(hooks)
    transcript.path.write_text("")
    transcript.row("user", longer := "Compare the offers. " * 50 + "Which is cheaper?")
    begin_another_session(hooks)
    assert kept(agent) == [PROMPT, ANSWER, longer]


def test_a_full_disk_costs_neither_the_briefing_nor_the_session(claude, repository, agent):
    wakeiq = claude.wakeiq
    (folder := wakeiq.home / ".claude/projects/shop").mkdir(parents=True)
    event = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(repository)}
    without_room = subprocess.run(
        ["sh", "-c", 'ulimit -f 0 && exec "$0" hook --client claude-code', WAKEIQ],
        input=json.dumps(event | {"transcript_path": str(folder / "s1.jsonl")}),
        env=wakeiq.environment | {"WAKEIQ_HOOK_TIMEOUT": "60"},
        capture_output=True,
        text=True,
    )
    assert "acme/api" in without_room.stdout
    assert "no briefing" not in without_room.stdout
    assert list(wakeiq.data_dir.rglob("*.tmp")) == []
    assert "disk may be full" in agent_status.on_this_machine(str(wakeiq.data_dir))[0].problem
    Transcript(folder / "s1.jsonl", repository).row("user", PROMPT)
    begin_another_session(claude)
    eventually(lambda: kept(agent) == [PROMPT])
    assert agent_status.on_this_machine(str(wakeiq.data_dir))[0].problem == ""


@pytest.mark.parametrize(("is_piped", "printed"), [(True, "True"), (False, "False")])
def test_a_prompt_piped_into_copilot_is_headless(tmp_path, is_piped, printed):
    asking = "from wakeiq_client import adapters; print(adapters.BY_NAME['copilot'].is_headless({}))"
    (stand_in := tmp_path / "copilot").write_text(f'{sys.executable} -c "{asking}"; true')
    ends = os.pipe() if is_piped else os.openpty()[::-1]
    done = subprocess.run(["sh", stand_in], stdin=ends[0], capture_output=True, text=True)
    for end in ends:
        os.close(end)
    assert done.stdout.strip() == printed
