"""What became of a session's work, from real repositories."""

import subprocess

import pytest

from tests.doors import ago, commit, git
from tests.sessions.conftest import Transcript, capture, sessions
from wakeiq_client import default_branch
from wakeiq_client.repository import Repository

REPORT = "Coupons are now validated against a signed list in src/coupons.py."
CODE = "SIGNED = load_signed_list()\n\ndef is_valid(coupon):\n    return coupon in SIGNED\n"


class Server:
    """In the place of a hook's connection."""

    def __init__(self, agent):
        self.agent, self.sent = agent, []

    def post(self, path, body):
        self.sent.append(body)
        return self.agent.rest("POST", path, **body)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", ago(days=3))
        return commit(tmp_path / "shop", "Start", {"README.md": "Shop\n"})


def head(root):
    return subprocess.check_output(["git", "-C", root, "rev-parse", "--short", "HEAD"], text=True).strip()


@pytest.fixture
def worked(agent, root):
    """A session has committed on a branch, and main has moved on."""
    git(root, "switch", "-c", "coupons")
    commit(root, "Add coupons", {"src/coupons.py": CODE})
    facts = {"branch": "coupons", "files_read": ["README.md"], "files_changed": ["src/coupons.py"]}
    made = [{"hash": head(root), "subject": "Add coupons"}]
    capture(agent, "Build the coupon feature", REPORT, at=ago(hours=1), commits=made, **facts)
    git(root, "switch", "main")
    commit(root, "Describe the shop", {"README.md": "A shop\n"})


def reported(agent, root):
    server = Server(agent)
    default_branch.report(server, Repository(str(root)))
    assert "SIGNED" not in str(server.sent)
    return sessions(agent)[0]["fate"]


def merge(root):
    git(root, "merge", "--no-ff", "-m", "Bring it in", "coupons")


def squash(root):
    git(root, "merge", "--squash", "coupons")
    git(root, "commit", "-m", "Discounts (#12)")


def rebase(root):
    git(root, "cherry-pick", "coupons")


@pytest.mark.parametrize("land", [merge, squash, rebase])
def test_work_is_merged_then_reverted_then_brought_back(agent, root, worked, land):
    assert reported(agent, root) == "not_merged"
    land(root)
    git(root, "branch", "-D", "coupons")
    assert reported(agent, root) == "merged"
    git(root, "revert", "--no-edit", "-m", "1", "HEAD")
    assert reported(agent, root) == "reverted"
    assert "reverted on 20" in agent.text("search_context", query="how are coupons validated")
    git(root, "revert", "--no-edit", "HEAD")
    assert reported(agent, root) == "merged"


def test_a_quote_from_work_that_was_not_merged_says_so(agent, root, worked, person):
    git(root, "branch", "-D", "coupons")
    reported(agent, root)
    assert "not merged" in agent.text("search_context", query="how are coupons validated")
    assert "not merged" in person.get("/sessions/monday").text


def test_a_clone_without_the_commit_goes_by_the_files(agent, root, worked, tmp_path):
    git(root, "clone", "--single-branch", root.as_uri(), tmp_path / "other" / "shop")
    assert reported(agent, tmp_path / "other" / "shop") == "not_merged"


def test_a_shallow_clone_says_nothing_of_what_it_cannot_see(agent, root, worked, tmp_path):
    squash(root)
    git(root, "rm", "src/coupons.py")
    commit(root, "Go on", {"README.md": "More\n"})
    git(root, "clone", "--depth=1", root.as_uri(), tmp_path / "other" / "shop")
    assert reported(agent, tmp_path / "other" / "shop") == ""


def test_a_file_that_was_made_and_removed_is_gone_but_a_renamed_one_is_not(agent, root, worked):
    merge(root)
    git(root, "switch", "-c", "removed")
    git(root, "rm", "src/coupons.py")
    git(root, "commit", "-m", "Drop coupons")
    git(root, "switch", "main")
    git(root, "mv", "src/coupons.py", "src/discounts.py")
    git(root, "commit", "-m", "Rename")
    reported(agent, root)
    assert "is gone" not in agent.text("search_context", query="how are coupons validated")
    git(root, "reset", "--hard", "removed")
    reported(agent, root)
    assert "`coupons.py` is gone" in agent.text("search_context", query="how are coupons validated")


def test_an_import_judges_past_sessions_at_once(agent, root, take_in, tmp_path):
    past = Transcript(tmp_path / "past.jsonl", root).row("user", "Say more in the README", gitBranch="words")
    past.tool("Edit", {"file_path": str(root / "README.md")}).row(
        "assistant", "The README says more.", gitBranch="words"
    )
    take_in(past.path)
    assert sessions(agent)[0]["fate"] == "not_merged"
