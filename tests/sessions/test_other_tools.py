"""Past sessions from OpenCode, Cursor and claude-mem, and what else `import --sessions` finds."""

import json
import os
import re

import pytest

from brain.sessions import past
from brain.transfer import memory_folders
from brain.transfer.items import Options, Report
from tests.doors import commit, git
from tests.sessions.conftest import Transcript, capture, said, sessions
from tests.sessions.other_tools import MARCH_9, ClaudeMem, CursorEditor, OpenCode, cursor_transcript
from wakeiq.errors import Refused

ASKED = "Why do refunds come out short?"
ANSWER = "Refunds were rounded down for each line."
FAILED = "FAILED tests/test_a.py::test_cents - assert 1\n=== 1 failed, 4 passed in 0.20s ==="
AT_TEN = "<timestamp>Monday, Mar 9, 2026, 3:30 PM (UTC+5:30)</timestamp>\n"
BUBBLES = [{"type": 1, "text": ASKED}, {"type": 2, "text": ANSWER}]


def opencode(home, folder):
    database = OpenCode(home / ".local/share/opencode/opencode.db").session(folder=folder)
    return database.say("user", ASKED).say("assistant", ANSWER).path


def cursor_editor(home, folder):
    database = CursorEditor(home / ".config/Cursor/User/globalStorage/state.vscdb")
    return database.session("monday", BUBBLES, folder).path


def cursor(home, folder):
    rows = [("user", f"{AT_TEN}<user_query>\n{ASKED}\n</user_query>"), ("assistant", f"{ANSWER}\n\n[REDACTED]")]
    return cursor_transcript(home, folder, rows)


def claude_mem(home, folder):
    database = ClaudeMem(home / ".claude-mem/claude-mem.db").session(project=folder.name).prompt(ASKED)
    return database.note(narrative=ANSWER, files_read=[str(folder / "a.py")]).path


each_tool = pytest.mark.parametrize("write", [opencode, cursor_editor, cursor, claude_mem])


@pytest.fixture
def ledger(tmp_path):
    root = commit(tmp_path / "my-ledger", "Start", {"a.py": ""})
    git(root, "remote", "add", "origin", "git@git.example.test:acme/ledger.git")
    return root


@each_tool
def test_a_session_keeps_its_date_and_project_stays_private_and_comes_once(
    agent, colleague, take_in, tmp_path, ledger, write
):
    path = write(tmp_path, ledger)
    before = path.read_bytes()
    assert take_in(path, no_errors=True) == "Transcripts: added 2 turns, 1 session to `acme/ledger`."
    assert said(agent) == [ASKED, ANSWER]
    assert sessions(agent)[0]["started_at"].startswith("2026-03-09T10:00")
    assert sessions(colleague) == []
    assert take_in(path.parent).startswith("Transcripts: added nothing; 1 there already.")
    assert path.read_bytes() == before


@each_tool
def test_a_repository_that_opted_out_is_left_out(agent, take_in, tmp_path, ledger, write):
    git(ledger, "config", "wakeiq.capture", "false")
    assert "wakeiq.capture is false" in take_in(write(tmp_path, ledger))
    assert sessions(agent) == []


@each_tool
def test_what_hooks_kept_is_not_kept_again(agent, take_in, tmp_path, ledger, write):
    live = [{"role": "person", "text": ASKED}, {"role": "agent", "text": ANSWER}]
    capture(agent, project="acme/ledger", turns=live)
    take_in(write(tmp_path, ledger))
    assert said(agent) == [ASKED, ANSWER]


@pytest.mark.parametrize("write", [opencode, cursor_editor, claude_mem])
def test_a_damaged_database_is_named(take_in, tmp_path, ledger, write):
    path = write(tmp_path, ledger)
    path.write_bytes(path.read_bytes()[:200])
    assert f"{path.name}: it cannot be read (database disk image is malformed)" in take_in(path)


def test_a_database_of_no_known_tool_is_refused(take_in, tmp_path):
    class Shop(OpenCode):
        schema = "CREATE TABLE orders (id)"

    with pytest.raises(Refused, match="is not a database of claude-mem, OpenCode, Cursor or Wake Intelligence"):
        take_in(Shop(tmp_path / "shop.db").path)


# OpenCode


@pytest.fixture
def database(tmp_path):
    return OpenCode(tmp_path / "opencode.db")


def test_opencodes_own_words_are_left_out_and_its_work_is_recorded(agent, take_in, database, monkeypatch):
    monkeypatch.setattr(past, "_PIECE_BYTES", 1)
    database.session().say("user", ASKED).message("user", {"type": "text", "text": "Briefing", "synthetic": True})
    database.message("assistant", {"type": "reasoning", "text": "Rounding, perhaps"})
    database.tool("edit", {"filePath": "/home/dev/shop/src/refunds.py"})
    database.tool("bash", {"command": "pytest"}, output=FAILED, metadata={"exit": 1})
    refusal = "The user rejected permission to use this specific tool call with the following feedback: Not yet"
    database.tool("bash", {"command": "git push"}, error=refusal)
    database.tool("question", {"questions": [{"question": "Round up?"}]}, metadata={"answers": [["No"]]})
    database.say("assistant", "All that happened so far", summary=True).say("assistant", ANSWER)
    take_in(database.path)
    assert said(agent) == [ASKED, "Not yet", "Round up? → No", ANSWER]
    (session,) = sessions(agent)
    assert (session["client"], session["files_changed"]) == ("opencode", ["src/refunds.py"])
    assert session["failing_tests"] == ["tests/test_a.py::test_cents"]


@pytest.mark.parametrize("allows", ["true", "false"])
def test_a_subagent_gives_its_report_unless_it_went_where_it_may_not(agent, take_in, database, ledger, allows):
    git(ledger, "config", "wakeiq.capture", allows)
    report = f'<task id="helper">\n<task_result>\n{ANSWER}\n</task_result>\n</task>'
    database.session().say("user", ASKED).tool("task", {}, output=report, metadata={"sessionId": "helper"})
    database.session("helper", parent_id="monday").say("user", "Look at the ledger")
    database.tool("read", {"filePath": str(ledger / "a.py")}).say("assistant", ANSWER)
    take_in(database.path)
    assert len(sessions(agent)) == 1
    assert said(agent) == ([ASKED, ANSWER] if allows == "true" else [ASKED])


def test_a_fork_and_a_session_that_went_on_add_only_what_is_new(agent, take_in, database):
    take_in(database.session().say("user", ASKED, at=MARCH_9).path)
    database.say("assistant", ANSWER).session("fork").say("user", ASKED, at=MARCH_9).say("user", "And invoices?")
    assert "added 2 turns, 2 sessions" in take_in(database.path)
    assert said(agent, "fork") == ["And invoices?"]


def test_a_scripts_prompt_and_an_undone_turn_are_marked(agent, take_in, database):
    no_person = [{"permission": "question", "pattern": "*", "action": "deny"}]
    database.session(permission=no_person, revert={"messageID": "undone"})
    take_in(database.say("user", ASKED).say("user", "Drop the table", id="undone").path)
    turns = agent.rest("GET", "/sessions/monday")["contexts"]
    assert [(one["source"], one["rewound"]) for one in turns] == [("a script", False), ("a script", True)]


@pytest.mark.parametrize("part", ['{"type": "te', "[1]", None, {"type": "tool"}])
def test_a_damaged_part_loses_only_itself(agent, take_in, database, part):
    database.session().say("user", ASKED).message("assistant", part).say("assistant", ANSWER)
    assert "opencode.db, session monday, part prt_" in take_in(database.path)
    assert said(agent) == [ASKED, ANSWER]


# Cursor


def test_cursors_transcript_gives_its_files_and_its_subagents_report(agent, take_in, tmp_path, ledger):
    rows = [("user", "<open_files>a.py</open_files>"), ("user", f"<user_query>{ASKED}</user_query>")]
    path = cursor_transcript(tmp_path, ledger, [*rows, ("assistant", "", ("StrReplace", {"path": "a.py"}))])
    of_helper = [("user", "Look"), ("assistant", "Looking.", ("Read", {"path": "a.py"})), ("assistant", ANSWER)]
    helper = cursor_transcript(tmp_path, ledger, of_helper, "monday/subagents/helper.jsonl")
    for file in (path, helper):
        os.utime(file, (MARCH_9 / 1000,) * 2)
    take_in(path.parent)
    assert said(agent) == [ASKED, ANSWER]
    (session,) = sessions(agent)
    assert (session["files_changed"], session["started_at"][:10]) == (["a.py"], "2026-03-09")


def test_cursors_transcript_of_a_folder_that_is_gone_needs_its_marker_or_a_project(agent, take_in, tmp_path):
    path = cursor(tmp_path, "/home/dev/old-shop")
    assert "does not say where it ran" in take_in(path)
    (path.parents[2] / ".workspace-trusted").write_text(json.dumps({"workspacePath": "/home/dev/old-shop"}))
    assert "to `old-shop`" in take_in(path)


def test_cursors_editor_gives_commands_and_loses_only_what_is_damaged(agent, take_in, tmp_path):
    result = json.dumps({"output": FAILED, "exitCodeV2": 1})
    ran = {"name": "run_terminal_cmd", "params": json.dumps({"command": "pytest"}), "result": result}
    edited = {"name": "edit_file_v2", "params": json.dumps({"relativeWorkspacePath": "src/a.py"})}
    calls = [{"type": 2, "text": "", "toolFormerData": call} for call in (ran, edited)]
    editor = CursorEditor(tmp_path / "state.vscdb").session("draft", [])
    editor.session("monday", [*BUBBLES, {"type": 2}, *calls], "/c:/Users/dev/shop", createdOnBranch="refunds")
    editor.insert("cursorDiskKV", key="bubbleId:monday:monday-2", value=None)
    printed = take_in(editor.insert("cursorDiskKV", key="composerData:broken", value="{").path)
    assert "session monday, message 3: Cursor no longer has it" in printed
    assert "session broken, its header: it is not whole JSON" in printed
    (session,) = sessions(agent)
    assert (session["project"], session["branch"], session["files_changed"]) == ("shop", "refunds", ["src/a.py"])
    assert session["failing_tests"] == ["tests/test_a.py::test_cents"]


def test_an_older_editors_session_is_placed_by_its_workspace(agent, take_in, tmp_path):
    class Workspace(CursorEditor):
        schema = "CREATE TABLE ItemTable (key, value)"

    workspace = Workspace(tmp_path / "workspaceStorage/a1/state.vscdb")
    workspace.insert("ItemTable", key="composer.composerData", value={"allComposers": [{"composerId": "monday"}]})
    workspace.path.with_name("workspace.json").write_text(json.dumps({"folder": "file:///home/dev/caf%C3%A9"}))
    editor = CursorEditor(tmp_path / "globalStorage/state.vscdb").session("monday", [], "", conversation=BUBBLES)
    assert "to `café`" in take_in(editor.path)
    assert said(agent) == [ASKED, ANSWER]


# claude-mem


def test_claude_mems_notes_stand_between_the_prompts(agent, take_in, tmp_path):
    memory = ClaudeMem(tmp_path / "claude-mem.db").session(project="shop/fix-refunds", platform_source="codex")
    memory.prompt("/plan fix the refunds").prompt("[media prompt]")
    memory.note(title="Rounding", narrative=ANSWER, facts=["The bank rounds to even"], files_modified="src/a.py")
    memory.note(text="No time", created_at="soon").prompt("Thanks")
    memory.note("session_summaries", request="Fix refunds", next_steps="Backfill March")
    assert "observations, row 2: its time cannot be read" in take_in(memory.path)
    assert said(agent) == [
        "fix the refunds",
        f"Rounding\n\n{ANSWER}\n\n- The bank rounds to even",
        "Thanks",
        "Asked: Fix refunds\n\nNext steps: Backfill March",
    ]
    (session,) = sessions(agent)
    assert (session["project"], session["client"], session["files_changed"]) == ("shop", "codex", ["src/a.py"])


def test_a_note_that_lost_its_session_still_comes(agent, take_in, tmp_path):
    memory = ClaudeMem(tmp_path / "claude-mem.db").session()
    take_in(memory.note(memory_session_id="lost", project="fix", merged_into_project="blog", text=ANSWER).path)
    assert (sessions(agent)[0]["project"], said(agent, "lost")) == ("blog", [ANSWER])


def test_claude_mems_prompt_and_the_transcripts_are_one_turn(agent, take_in, tmp_path, transcript):
    take_in(ClaudeMem(tmp_path / "claude-mem.db").session().prompt(ASKED).path)
    take_in(transcript.row("user", ASKED).row("assistant", ANSWER).path)
    assert said(agent) == [ASKED, ANSWER]


# `import --sessions`


def remember(home, folder):
    memory = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(folder)) / "memory"
    memory.mkdir(parents=True)
    (memory / "MEMORY.md").write_text("- [Rounding](rounding.md)\n")
    (memory / "rounding.md").write_text(f"---\nname: rounding\n---\n{ANSWER} In {folder.name}.")
    return memory


def test_all_that_is_on_the_machine_is_found_or_named(install, ledger):
    wakeiq = install()
    home = wakeiq.home
    OpenCode(home / ".local/share/opencode/opencode.db").session("tuesday", ledger).say("user", "And invoices?")
    cursor_editor(home, ledger)
    cursor_transcript(home, ledger, [("user", ASKED), ("assistant", f"{ANSWER}\n\n**Thinking it over**")])
    of_claude_mem = claude_mem(home, ledger)
    beside = remember(home, ledger).parent
    (beside / "garbled.jsonl").write_bytes(b"\xff\xfe\0\1")
    (beside / "moved.jsonl").symlink_to("nowhere")
    git(payroll := commit(home / "payroll", "Start", {"a.py": ""}), "config", "wakeiq.capture", "false")
    refused, gone, moved = (remember(home, home / name) for name in ("payroll", "gone", "old-blog"))
    Transcript(moved.parent / "s.jsonl", home / "old-blog").row("user", "<command-name>/clear</command-name>")

    assert wakeiq.spawn("import", "--sessions").wait(180) == 0
    printed = wakeiq.log.read_text()
    for expected in (
        "Transcripts: added 3 turns, 2 sessions to `acme/ledger`; 2 not taken.",
        "Claude Code memory: added 2 contexts to `acme/ledger`, `old-blog`.",
        f"Not taken: {beside}/garbled.jsonl: it is damaged",
        f"Not taken: {beside}/moved.jsonl: it cannot be read (No such file or directory)",
        f"{refused} is left out, as wakeiq.capture is false in {payroll}",
        f"{gone} is left out, as the folder that it is about is gone",
        f"`wakeiq import {of_claude_mem}` brings it in",
    ):
        assert expected in printed
    assert wakeiq.run("import", "--sessions").count("added nothing; 2 there already") == 2


def test_auto_memory_is_not_shown_to_colleagues_unasked(team, agent, colleague, tmp_path, ledger):
    notices = []
    report = Report(on_skip=pytest.fail, on_notice=notices.append)
    memory_folders.take(team.caller, [remember(tmp_path, ledger)], Options(team.caller.zone), report)
    assert "your colleagues would read it" in notices[0]
    assert agent.rest("GET", "/projects")["projects"] == []
