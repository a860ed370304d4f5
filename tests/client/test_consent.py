"""A repository's `wakeiq.capture false` holds wherever a session came from, and after its folder has gone."""

import json
import shutil

import pytest

from tests.doors import commit, git
from tests.sessions.conftest import Transcript
from wakeiq_client.consent import Consent
from wakeiq_client.transcripts import formats, past

REMOTE = "git@git.example.test:acme/payroll.git"


@pytest.fixture
def consent(tmp_path):
    """Each call is a later hook or import."""
    return lambda: Consent(str(tmp_path / "data"))


@pytest.fixture
def allows(consent):
    return lambda folder, *hints: consent().checkouts.at(str(folder), *hints).allows


@pytest.fixture
def payroll(tmp_path):
    root = commit(tmp_path / "work/payroll", "Start", {"src/bid.py": ""})
    git(root, "remote", "add", "origin", REMOTE)
    git(root, "config", "wakeiq.capture", "false")
    return root


@pytest.fixture
def take_in(consent):
    def run(transcript):
        remarks = past.Remarks(pytest.fail, lambda what: None)
        (recording,) = past.recordings([transcript.path], consent(), remarks)
        pieces = past.pieces(recording, consent(), remarks, piece_bytes=1)
        return json.dumps([piece.stretch.arguments(piece.root) for piece in pieces])

    return run


def worktree(root, path):
    git(root, "worktree", "add", "-b", "fix/undo", str(path))
    return path


VISITS = {
    "the shell": lambda transcript, root: transcript.row("assistant", "Here", cwd=str(root / "src")),
    "a file": lambda transcript, root: transcript.tool("Read", {"file_path": "payroll/src/bid.py"}),
    "one command": lambda transcript, root: transcript.tool("Bash", {"command": "cd payroll && pytest"}),
    "printing": lambda transcript, root: transcript.tool("Bash", {"command": f"cat {root}/src/bid.py"}),
    "a search": lambda transcript, root: transcript.tool("Grep", {"path": str(root)}),
}


@pytest.mark.parametrize("visit", VISITS)
def test_nothing_is_kept_once_a_session_has_been_there(tmp_path, payroll, take_in, visit):
    transcript = Transcript(tmp_path / "s1.jsonl", payroll.parent).row("user", "Before")
    VISITS[visit](transcript, payroll).row("assistant", "Afterwards")
    kept = take_in(transcript)
    assert ("Before" in kept, "Afterwards" in kept, "bid.py" in kept) == (True, False, False)


def test_it_holds_for_the_sessions_subagents_until_the_repository_allows_capture(tmp_path, payroll, take_in):
    take_in(VISITS["a file"](Transcript(tmp_path / "s1.jsonl", payroll.parent), payroll))
    own = Transcript(tmp_path / "agent-1.jsonl", payroll.parent)
    own.row("assistant", "The report", isSidechain=True, sessionId="s1")
    assert "The report" not in take_in(own)
    git(payroll, "config", "wakeiq.capture", "true")
    assert "The report" in take_in(own)


def test_a_readers_state_has_no_command_or_test_from_there(tmp_path, payroll, consent):
    transcript = Transcript(tmp_path / "s1.jsonl", payroll)
    transcript.tool(
        "Bash", {"command": "pytest"}, "Exit code 1\nFAILED a.py::test_secret\n1 failed in 0.1s", is_error=True
    )
    transcript.row("assistant", [{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "psql secret"}}])
    (reader := formats.reader_for(path := str(transcript.path))(consent=consent())).read(path)
    assert "secret" not in json.dumps(reader.state())


def test_a_global_refusal_does_not_end_a_session_that_reads_a_temporary_file(tmp_path, payroll, take_in, monkeypatch):
    (tmp_path / "gitconfig").write_text("[wakeiq]\ncapture = false\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    git(payroll, "config", "wakeiq.capture", "true")
    transcript = Transcript(tmp_path / "s1.jsonl", payroll).tool("Read", {"file_path": str(tmp_path / "notes.txt")})
    assert "Afterwards" in take_in(transcript.row("user", "Afterwards"))
    assert "Outside" not in take_in(Transcript(tmp_path / "s2.jsonl", tmp_path).row("user", "Outside"))


def test_a_worktree_is_remembered_with_its_repository(tmp_path, payroll, allows):
    tree = worktree(payroll, tmp_path / "elsewhere")
    assert not allows(payroll)
    shutil.rmtree(tree)
    shutil.rmtree(payroll)
    assert (allows(tree / "src"), allows(payroll), allows(tmp_path / "never-seen")) == (False, False, True)


def test_a_later_refusal_reaches_a_worktree_that_is_gone_and_a_folder_that_was_moved(tmp_path, payroll, allows):
    git(payroll, "config", "--unset", "wakeiq.capture")
    tree = worktree(payroll, tmp_path / "elsewhere")
    assert allows(tree)
    assert allows(payroll)
    git(payroll, "worktree", "remove", str(tree))
    git(moved := payroll.rename(tmp_path / "moved"), "config", "wakeiq.capture", "false")
    assert (allows(moved), allows(tree), allows(payroll)) == (False, False, False)


def test_a_folder_that_was_never_seen_is_known_by_its_remote_or_its_name(tmp_path, payroll, allows):
    assert not allows(payroll.with_name("payroll.worktrees") / "undo")
    assert not allows(payroll.with_name("payroll-undo"), "", "fix/undo")
    assert not allows(tmp_path / "gone", "remote:acme/payroll")
    assert allows(payroll.with_name("payroll-docs"), "remote:acme/docs", "fix/undo")


def test_a_new_clone_in_its_place_keeps_the_refusal_until_that_is_taken_back(payroll, allows):
    assert not allows(payroll)
    shutil.rmtree(payroll)
    git(commit(payroll, "Start", {"a.py": ""}), "remote", "add", "origin", REMOTE)
    assert not allows(payroll)
    git(payroll, "config", "wakeiq.capture", "true")
    assert allows(payroll)


def test_unsetting_it_takes_it_back(payroll, allows):
    assert not allows(payroll)
    git(payroll, "config", "--unset", "wakeiq.capture")
    assert allows(payroll)
