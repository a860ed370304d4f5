"""From code to the conversation behind it, on real repositories."""

import subprocess

import pytest

from tests.doors import ToolRefused, ago, commit, git
from tests.sessions.conftest import Transcript, sessions
from wakeiq_client import blame, written

REQUEST = "Coupons can be forged by guessing their codes. Validate them against a list."
REASON = "Coupons are checked against a signed list because the till has no network at the weekend."
CODE = "SIGNED = load_signed_list()\n\ndef is_valid(coupon):\n    return coupon in SIGNED\n"
UNKNOWN = "No session that you can read"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with monkeypatch.context() as earlier:
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            earlier.setenv(name, ago(days=3))
        commit(tmp_path / "shop", "Start", {"README.md": "A shop for selling tea\n"})
    git(tmp_path / "shop", "switch", "-c", "coupons")
    return tmp_path / "shop"


def head(root):
    return subprocess.check_output(["git", "-C", root, "rev-parse", "--short", "HEAD"], text=True).strip()


def work(root, *, commits=True, code=CODE):
    """Two requests, of which the first leads to the code. Git's clock has whole seconds."""
    past, earlier = Transcript(root.parent / "monday.jsonl", root), {"timestamp": ago(minutes=9)}
    past.row("user", REQUEST, **earlier).row("assistant", REASON, timestamp=ago(minutes=8))
    call = {"type": "tool_use", "id": "1", "name": "Write", "input": {"file_path": "coupons.py", "content": code}}
    past.row("assistant", [call], timestamp=ago(minutes=7))
    past.row("user", "Which licence does the payment library have?", timestamp=ago(minutes=6))
    past.row("assistant", "The payment library is under the MIT licence.", timestamp=ago(minutes=5))
    commit(root, "Add coupons", {"coupons.py": CODE})
    if commits:
        past.row("user", "commit this").tool("Bash", {"command": "git commit"}, f"[coupons {head(root)}] Add coupons")
    return past.path


def why(agent, file, line):
    return agent.text("explain_code", changes=[blame.of_line(str(file), line)])


def squash(root):
    git(root, "switch", "main")
    git(root, "merge", "--squash", "coupons")
    git(root, "commit", "-m", "Discounts (#12)")


@pytest.mark.parametrize("commits", [True, False], ids=["by the agent", "by the person"])
def test_a_line_leads_to_its_request_and_reason(agent, root, take_in, commits):
    take_in(work(root, commits=commits))
    told = why(agent, root / "coupons.py", 4)
    assert [one for one in (head(root), REQUEST, REASON, "wrote the code") if one not in told] == []
    assert ("made the commit" in told, "licence" in told) == (commits, False)
    assert UNKNOWN in why(agent, root / "README.md", 1)


def test_a_squash_is_traced_from_either_end_and_drawn(agent, root, take_in, person):
    transcript, own_hash = work(root), head(root)
    squash(root)
    take_in(root)
    take_in(transcript)
    squashed = agent.reconstruct_reasoning(snapshot_id=head(root))
    (account,) = squashed["trail"]["sessions"]
    assert (squashed["summary"], account["commits"][0]["hash"]) == ("Discounts (#12)", own_hash)
    request = account["requests"][0]["id"]
    for end in (own_hash, request):
        assert agent.reconstruct_reasoning(snapshot_id=end)["trail"]["context_id"] == squashed["id"]
    for end in (squashed["id"], request):
        chain = person.get(f"/contexts/{end}").text.partition('class="chain')[2]
        assert chain.index(REQUEST) < chain.index(REASON) < chain.index(own_hash) < chain.index("Discounts")
    start = next(card for card in agent.load_context()["contexts"] if card["summary"] == "Start")
    assert UNKNOWN in agent.text("reconstruct_reasoning", snapshot_id=start["id"])


def test_a_commit_that_was_not_imported_leads_to_the_request(agent, root, take_in):
    take_in(work(root))
    assert agent.reconstruct_reasoning(snapshot_id=head(root))["summary"].startswith("Coupons can be forged")
    with pytest.raises(ToolRefused, match="no imported commit or session"):
        agent.reconstruct_reasoning(snapshot_id="abcdef0123")


def test_a_session_that_only_changed_the_file_is_a_guess(agent, root, take_in):
    take_in(work(root, commits=False, code="something = entirely_different()"))
    assert "a guess" in why(agent, root / "coupons.py", 4)


def test_a_later_commit_of_the_same_line_is_not_the_sessions(agent, root, take_in, monkeypatch):
    take_in(work(root))
    monkeypatch.setenv("GIT_AUTHOR_DATE", ago(minutes=-10))
    commit(root, "Add coupons", {"coupons.py": f"{CODE}\ndef is_known(coupon):\n    return coupon in SIGNED\n"})
    assert UNKNOWN in why(agent, root / "coupons.py", 7)


def test_a_session_that_only_replayed_a_commit_did_not_make_it(agent, root, take_in):
    past = Transcript(root.parent / "monday.jsonl", root).row("user", "Rebase this branch on the release")
    take_in(past.tool("Bash", {"command": "git commit -C HEAD"}, f"[detached HEAD {head(root)}] Start").path)
    assert UNKNOWN in why(agent, root / "README.md", 1)


def test_the_trail_has_the_sessions_reach_and_goes_with_it(agent, colleague, root, take_in):
    take_in(work(root))
    take_in(root)
    assert UNKNOWN in why(colleague, root / "coupons.py", 4)
    assert UNKNOWN in colleague.text("reconstruct_reasoning", snapshot_id=head(root))
    agent.rest("POST", "/sessions/share", project="shop", shared=True)
    assert REQUEST in why(colleague, root / "coupons.py", 4)
    agent.rest("DELETE", f"/sessions/{sessions(agent)[0]['id']}")
    assert UNKNOWN in why(agent, root / "coupons.py", 4)


@pytest.mark.parametrize(
    "call",
    [
        {"old_string": "kept_as_it_was = 1", "new_string": "kept_as_it_was = 1\n  the_new_line = 2\n}"},
        {"edits": [{"old_string": "", "new_string": "the_new_line = 2"}]},
        {"old_str": "", "new_str": "the_new_line=2"},
        "*** Update File: a.py\n-the_old_line = 2\n+the_new_line = 2\n*** Add File: b.py\n+in_another_file = 3",
    ],
)
def test_only_the_lines_that_an_edit_adds_are_marked(call):
    assert written.by_call(call, "a.py") == [written.mark("the_new_line = 2")]
