import json
import shutil

import pytest

from tests.doors import ago, commit, git
from tests.sessions.conftest import Transcript, said, sessions

ANSWER = "Refunds were rounded down for each line; now only the total is rounded."


def talk(transcript):
    return transcript.row("user", "Why do refunds come out short?").row("assistant", [{"type": "text", "text": ANSWER}])


def test_only_what_was_typed_or_found_becomes_a_turn(agent, transcript, take_in):
    transcript.row("user", "<command-name>/plan</command-name>\n<command-args>fix the refunds</command-args>")
    transcript.row("user", "Base directory for this skill: /skills", isMeta=True)
    transcript.row("assistant", [{"type": "thinking", "thinking": "Rounding, perhaps"}])
    transcript.tool("Read", {"file_path": "refunds.py"}, "def refund():")
    transcript.row("user", "[Request interrupted by user]")
    transcript.row("user", "<task-notification>done</task-notification>\nRead the output file to retrieve the result")
    transcript.row("user", "<agent-notification><status>completed</status></agent-notification>")
    transcript.row("assistant", f"<thinking>It may be this. {ANSWER}</thinking>")
    transcript.row("user", "<system-reminder>Recalled notes</system-reminder>only the totals")
    transcript.row("user", "This session is being continued", isCompactSummary=True).row("assistant", ANSWER)
    take_in(transcript.path)
    assert said(agent) == ["fix the refunds", "only the totals", ANSWER]


def test_the_record_has_files_commits_and_the_tests_that_still_fail(agent, transcript, take_in):
    talk(transcript).tool("Read", {"file_path": "/home/dev/shop/README.md"})
    transcript.tool("Edit", {"file_path": "/home/dev/shop/src/refunds.py"}).tool("Read", {"file_path": "/etc/hosts"})
    failure = "Exit code 1\nFAILED tests/test_a.py::test_cents - assert 1\n=== 1 failed, 4 passed in 0.20s ==="
    transcript.tool("Bash", {"command": "pytest"}, failure, is_error=True)
    transcript.tool("Bash", {"command": "git commit -am x"}, "[main 1a2b3c4] Round the total\n 1 file changed")
    take_in(transcript.path)
    (session,) = sessions(agent)
    assert (session["files_read"], session["files_changed"]) == (["README.md"], ["src/refunds.py"])
    assert [(made["hash"], made["subject"]) for made in session["commits"]] == [("1a2b3c4", "Round the total")]
    assert session["failing_tests"] == ["tests/test_a.py::test_cents"]


def test_the_project_comes_from_where_it_ran(agent, tmp_path, take_in):
    root = commit(tmp_path / "checkout", "Start", {"src/a.py": ""})
    git(root, "remote", "add", "origin", "git@git.example.test:acme/ledger.git")
    take_in(talk(Transcript(tmp_path / "one.jsonl", root / "src")).path)
    assert [one["project"] for one in sessions(agent)] == ["acme/ledger"]


def test_a_repository_that_opted_out_is_left_out(agent, tmp_path, take_in):
    root = commit(tmp_path / "checkout", "Start", {"a.py": ""})
    git(root, "config", "wakeiq.capture", "false")
    assert "wakeiq.capture is false" in take_in(talk(Transcript(tmp_path / "one.jsonl", root)).path, project="shop")
    assert sessions(agent) == []


def test_a_fork_adds_only_what_is_new(agent, transcript, take_in):
    shutil.copy(talk(transcript).path, fork := transcript.path.with_name("tuesday.jsonl"))
    Transcript(fork).row("user", "Now the invoices")
    assert "added 3 turns, 2 sessions" in take_in(fork.parent)
    assert "added nothing; 2 there already" in take_in(fork.parent)
    assert said(agent, "tuesday") == ["Now the invoices"]


@pytest.mark.parametrize("row", ['{"type": "user", "mess', '{"type": "hologram"}', '{"type": "user"}', "[1]", "\0"])
def test_a_bad_row_loses_only_itself(agent, transcript, take_in, row):
    transcript.row("user", "Before").write(row + "\n").row("user", "After")
    assert "monday.jsonl, line 2: " in take_in(transcript.path)
    assert said(agent) == ["Before", "After"]


def test_a_transcript_that_is_being_written_imports_as_far_as_it_goes(agent, transcript, take_in):
    whole = talk(transcript).path.read_text()
    transcript.path.write_text(whole[:-40])
    assert "still being written" in take_in(transcript.path)
    transcript.path.write_text(whole)
    take_in(transcript.path)
    assert said(agent) == ["Why do refunds come out short?", ANSWER]


def test_a_dry_run_stores_nothing(agent, transcript, take_in):
    assert "would add 2 turns, 1 session" in take_in(talk(transcript).path, dry_run=True)
    assert agent.rest("GET", "/projects")["projects"] == []


@pytest.mark.parametrize(
    "text",
    ["Port 6390.", "Next.js 15 breaks our image loader.", "I'll use advisory locks.", "Let me look at the file:"],
)
def test_no_answer_is_dropped_for_its_wording(agent, transcript, take_in, text):
    take_in(transcript.row("assistant", text).path)
    assert said(agent) == [text]


def test_a_transcript_that_ends_on_main_stays_with_its_feature_branch(agent, transcript, take_in):
    transcript.row("user", "Move the carts", gitBranch="carts").row("user", "Back to main", gitBranch="main")
    take_in(transcript.path, project="shop")
    assert agent.rest("GET", "/sessions")["sessions"][0]["branch"] == "carts"


def test_what_gemini_writes_again_after_a_compaction_is_kept_once(agent, tmp_path, take_in):
    asked = [{"text": "Why do refunds come out short?"}]
    summary = [("user", [{"text": "<state_snapshot>"}]), ("gemini", [{"text": "Got it. Thanks for the context!"}])]
    messages = [("user", asked), ("gemini", ANSWER), *summary, ("user", asked), ("gemini", [{"text": ANSWER}])]
    rows = [{"sessionId": "monday", "projectHash": "6c48"}]
    for number, (kind, content) in enumerate(messages):
        rows.append({"id": str(number), "timestamp": ago(hours=1), "type": kind, "content": content})
    (tmp_path / ".project_root").write_text("/home/dev/shop")
    (tmp_path / "chats").mkdir()
    (tmp_path / "chats/session.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    take_in(tmp_path / "chats")
    assert said(agent) == [asked[0]["text"], ANSWER]


def test_the_summary_counts_sessions_and_not_their_files(transcript, tmp_path, take_in):
    talk(transcript)
    report = "The ledger has 14 tables, and none of them has an index."
    Transcript(tmp_path / "agent-1.jsonl").row("assistant", report, isSidechain=True, sessionId="monday")
    Transcript(tmp_path / "empty.jsonl").row("user", "<command-name>/clear</command-name>")
    assert take_in(tmp_path, no_errors=True) == "Transcripts: added 3 turns, 1 session to `shop`."


def test_the_summary_promises_no_way_to_bring_an_erased_session_back(agent, transcript, take_in):
    take_in(talk(transcript).path)
    agent.rest("DELETE", "/sessions/monday")
    assert take_in(transcript.path, with_erased=True) == "Transcripts: added nothing; 1 left out as deleted here."


def test_a_plans_heading_is_its_sessions_title(agent, transcript, take_in):
    take_in(transcript.row("user", f"Implement the following plan:\n\n# Fix refunds\n\n## Context\n{ANSWER}").path)
    assert sessions(agent)[0]["title"] == "Fix refunds"


def test_a_file_in_the_agents_own_worktree_is_the_repositorys(agent, transcript, take_in):
    take_in(talk(transcript).tool("Edit", {"file_path": "/home/dev/shop/.claude/worktrees/fix/src/a.py"}).path)
    assert sessions(agent)[0]["files_changed"] == ["src/a.py"]


@pytest.mark.parametrize("damage", [{"sessionId": 5}, {"cwd": "/a\0"}, {"gitBranch": ["x"]}, {"timestamp": "soon"}])
def test_a_damaged_field_is_reported_and_loses_no_other_row(agent, transcript, take_in, damage):
    talk(transcript.row("user", "First", **damage)).row("user", "Last", **damage)
    assert "line 1" in take_in(transcript.path)
    assert ANSWER in said(agent)


def test_half_an_emoji_loses_no_turn(agent, transcript, take_in):
    take_in(transcript.row("assistant", f"{ANSWER} \ud83d").path)
    assert said(agent) == [f"{ANSWER} ?"]
