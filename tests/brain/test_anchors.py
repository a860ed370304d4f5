"""Notes that name a repository's files, as its default branch moves."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from brain.models import DefaultBranch
from brain.notes.operations.saves import save_context
from brain.reviews import anchors, named_files
from contexts.models import Context, Origin
from tests.doors import ago, commit, eventually, git
from wakeiq import projects
from wakeiq.storage import db
from wakeiq_client import default_branch
from wakeiq_client.connection import Connection
from wakeiq_client.repository import Repository


def code(name, lines=range(60)):
    return "".join(f"{name}_setting_{number} = {number}\n" for number in lines)


FILES = {"src/retry.py": code("retry"), "src/cache.py": code("cache"), "src/rate_limit.py": code("limit")}


class Checkout:
    def __init__(self, folder, connection):
        self.folder, self.connection = folder, connection

    def report(self):
        default_branch.report(self.connection, Repository(str(self.folder)))
        anchors.check_all()

    def change(self, *command, message="Tidy up", files=None):
        if command:
            git(self.folder, *command)
        commit(self.folder, message, files or {})
        self.report()


@pytest.fixture
def unreported(agent, tmp_path, monkeypatch):
    monkeypatch.setenv("WAKEIQ_URL", f"http://127.0.0.1:{agent.port}")
    monkeypatch.setenv("WAKEIQ_TOKEN", agent.token)
    (tmp_path / "shop").mkdir()
    commit(tmp_path / "shop", "Start", FILES)
    git(tmp_path / "shop", "config", "wakeiq.project", "shop")
    agent.save("The shop sells tea")
    return Checkout(tmp_path / "shop", Connection(folder=str(tmp_path / "data")))


@pytest.fixture
def checkout(unreported):
    unreported.report()
    return unreported


def reason(agent, uid):
    return agent.get_context(snapshot_id=uid)["review_reason"]


def caveat(agent, uid):
    return agent.get_context(snapshot_id=uid)["caveat"]


@pytest.mark.parametrize(
    "note",
    [
        {"content": "Retries are capped in `src/retry.py`."},
        {"content": "Retries are capped", "files": ["./src/retry.py"]},
        {"content": "Retries are capped", "rationale": "See /home/dev/shop/src/retry.py:12"},
    ],
)
def test_a_deleted_file_flags_its_note_with_the_commit(agent, checkout, note):
    saved = agent.save(**note)
    checkout.change("rm", "src/retry.py", message="Use the library's retries")
    assert reason(agent, saved).startswith("It names src/retry.py, which commit ")
    assert "(“Use the library's retries”) deleted on 20" in reason(agent, saved)


def test_a_deleted_test_is_only_mentioned_while_other_named_files_are_there(agent, checkout):
    checkout.change(files={"tests/test_retry.py": code("test")})
    beside = agent.save("Retries are capped in src/retry.py, as tests/test_retry.py shows")
    alone = agent.save("tests/test_retry.py needs a network")
    checkout.change("rm", "tests/test_retry.py")
    assert (reason(agent, beside), caveat(agent, beside)) == ("", "tests/test_retry.py has been deleted since.")
    assert reason(agent, alone)


def test_what_follows_from_the_note_is_not_flagged(agent, checkout):
    follower = agent.save("Raised the cap", caused_by=agent.save("Retries are capped in src/retry.py"))
    checkout.change("rm", "src/retry.py")
    assert reason(agent, follower) == ""


def test_a_deletion_on_another_branch_counts_once_it_is_merged(agent, checkout):
    saved = agent.save("Retries are capped in src/retry.py")
    git(checkout.folder, "switch", "-c", "tidy")
    checkout.change("rm", "src/retry.py")
    assert reason(agent, saved) == ""
    git(checkout.folder, "switch", "main")
    git(checkout.folder, "merge", "--no-ff", "-m", "Merge tidy", "tidy")
    checkout.report()
    assert "Merge tidy" in reason(agent, saved)


def test_a_file_that_comes_back_clears_the_flag(agent, checkout):
    saved = agent.save("Retries are capped in src/retry.py")
    checkout.change("rm", "src/retry.py")
    checkout.change(files=FILES)
    assert reason(agent, saved) == ""


def test_a_review_outlasts_later_commits(agent, checkout):
    saved = agent.save("Retries are capped in src/retry.py and cached in src/cache.py")
    checkout.change("rm", "src/retry.py")
    agent.update_context(snapshot_id=saved, reviewed=True)
    checkout.change(files={"src/cache.py": code("cache", range(61))})
    assert reason(agent, saved) == ""


def test_taking_the_name_out_clears_the_flag(agent, checkout):
    saved = agent.save("Retries are capped in src/retry.py")
    checkout.change("rm", "src/retry.py")
    agent.update_context(snapshot_id=saved, content="The library caps retries")
    anchors.check_all()
    assert reason(agent, saved) == ""


def test_a_rename_is_followed_and_flags_nothing(team, agent, checkout):
    saved = agent.save("Page caching is set in src/cache.py")
    checkout.change("mv", "src/cache.py", "src/caching.py")
    assert (reason(agent, saved), caveat(agent, saved)) == ("", "src/cache.py is now src/caching.py.")
    assert len(anchors.moved_to(projects.find(team.caller, "shop"), ["src/caching.py"])) == 1
    checkout.change("rm", "src/caching.py")
    assert "src/cache.py (later src/caching.py)" in reason(agent, saved)


def test_a_file_that_is_moved_and_rewritten_is_known_by_its_name(agent, checkout):
    saved = agent.save("Page caching is set in src/cache.py")
    checkout.change("rm", "src/cache.py", files={"lib/cache.py": code("other")})
    assert reason(agent, saved) == ""
    assert caveat(agent, saved) == "src/cache.py is now lib/cache.py. lib/cache.py has been largely rewritten since."


@pytest.mark.parametrize(("lines", "is_said"), [(range(5, 70), False), (range(200), False), (range(52, 120), True)])
def test_a_note_says_when_its_file_has_been_largely_rewritten(agent, checkout, lines, is_said):
    saved = agent.save("Page caching is set in src/cache.py")
    checkout.change(files={"src/cache.py": code("cache", lines)})
    assert ("src/cache.py has been largely rewritten since" in agent.text("search_context", query="caching")) == is_said
    assert reason(agent, saved) == ""


def test_a_note_is_tied_to_a_file_that_reaches_the_branch_later(agent, checkout):
    saved = agent.save("Refunds are rounded in src/refunds.py")
    anchors.check_all()
    checkout.change(files={"src/refunds.py": code("refund")})
    checkout.change("rm", "src/refunds.py")
    assert "src/refunds.py" in reason(agent, saved)


def test_the_first_report_finds_deletions_since_a_note_was_written(agent, unreported):
    earlier = agent.save("Retries are capped in src/retry.py", timestamp=ago(days=3))
    git(unreported.folder, "rm", "src/retry.py")
    commit(unreported.folder, "Tidy up", {})
    later = agent.save("Nobody misses src/retry.py", timestamp=ago(seconds=-60))
    unreported.report()
    assert (bool(reason(agent, earlier)), reason(agent, later)) == (True, "")


@pytest.mark.parametrize(("origin", "action_type"), [(Origin.CAPTURED, "decision"), (Origin.COMMIT, "file_edit")])
def test_turns_and_commits_are_never_flagged(agent, unreported, origin, action_type):
    saved = agent.save("Capped the retries in src/retry.py", action_type=action_type)
    with db.writing():
        Context.objects.filter(uid=saved).update(origin=origin)
    unreported.report()
    unreported.change("rm", "src/retry.py")
    assert reason(agent, saved) == ""


def test_a_clone_that_is_behind_undoes_nothing(agent, checkout):
    saved = agent.save("Retries are capped in src/retry.py")
    checkout.change("rm", "src/retry.py")
    git(checkout.folder, "reset", "--hard", "HEAD~1")
    checkout.report()
    assert reason(agent, saved)


def test_a_rewritten_history_is_read_anew(agent, checkout):
    saved = agent.save("Retries are capped in src/retry.py")
    checkout.change("rm", "src/retry.py")
    checkout.change("reset", "--hard", "HEAD~1", files={"README.md": "Tea"})
    assert reason(agent, saved) == ""


def test_anchors_follow_a_merge_of_projects(agent, checkout):
    saved = agent.save("Retries are capped in src/retry.py", project="store")
    agent.rest("POST", "/projects/merge", project="shop", into="store")
    checkout.change("rm", "src/retry.py")
    assert reason(agent, saved)


def test_a_hook_hands_the_report_to_another_process(agent, checkout):
    saved = agent.save("Retries are capped in src/retry.py")
    git(checkout.folder, "rm", "src/retry.py")
    commit(checkout.folder, "Tidy up", {})
    with pytest.warns(ResourceWarning, match="still running"):
        default_branch.report_later(checkout.connection, Repository(str(checkout.folder)))
    eventually(lambda: reason(agent, saved))


def test_checking_a_new_note_costs_the_same_among_many(team, agent, checkout):
    costs = []
    for size in (1, 500):
        agent.save_all([f"Note {number} of {size} on src/cache.py" for number in range(size)])
        anchors.check_all()
        with db.writing():  # keeps the server's own job out of the count
            save_context(team.caller, project="shop", content=f"One more on src/cache.py, {size}")
            with CaptureQueriesContext(connection) as queries:
                anchors.check(DefaultBranch.objects.within(team.caller).get())
        costs.append(len(queries))
    assert costs[1] == costs[0]


@pytest.mark.parametrize(
    ("named", "meant"),
    [
        ("src/rate_limit.py", "src/rate_limit.py"),
        ("rate_limit.py", "src/rate_limit.py"),
        ("index.ts", None),
        ("web/index.ts", "apps/web/index.ts"),
        ("user_store.go", None),
        ("other/rate_limit.py", None),
    ],
)
def test_a_short_name_means_a_file_only_if_it_can_mean_no_other(named, meant):
    files = ["src/rate_limit.py", "apps/web/index.ts", "a/user_store.go", "b/user_store.go"]
    assert named_files.meant_by(named, files) == meant


@pytest.mark.parametrize(
    ("text", "relied_on"),
    [
        ("Removed the old `src/a.py`; use src/b.py.", ["src/b.py"]),
        ("src/a.py was deleted in favour of src/b.py", ["src/b.py"]),
        ("Moved the parser from src/a.py to src/b.py", ["src/b.py"]),
        ("src/a.py → src/b.py", ["src/b.py"]),
        ("Old sessions are deleted by src/a.py", ["src/a.py"]),
        ("src/a.py removed the lock, and os.path is fine", ["src/a.py", "os.path"]),
    ],
)
def test_a_note_does_not_rely_on_a_file_that_it_says_is_gone(text, relied_on):
    assert named_files.relied_on(text, []) == relied_on
