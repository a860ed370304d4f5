import subprocess

import pytest

from brain.transfer.following import catch_up_all
from tests.doors import commit, git, ids
from tests.transfer.reading import cards

FIRST = "# 1. Use MySQL\n\nDate: 2023-02-01\n\n## Status\n\nSuperseded by [2. Use Postgres](0002-use-postgres.md)\n"
SECOND = (
    "# 2. Use Postgres\n\nDate: 14 March 2024\n\n## Status\n\nAccepted\n\n## Context\n\nWe need\ntransactional DDL.\n"
)
THIRD = "---\nstatus: proposed\ndate: 2024-05-01\n---\n# Add replicas\n\n"
THIRD += "This builds on [the choice](./0002-use-postgres.md).\n"


@pytest.fixture(autouse=True)
def no_scheduled_following(monkeypatch):
    """These tests say when it runs."""
    monkeypatch.setattr("brain.transfer.following.catch_up_all", lambda: None)


def test_a_repository_becomes_memory_with_dates_and_links(agent, bring, tmp_path):
    files = {
        "docs/adr/0001-use-mysql.md": FIRST,
        "docs/adr/0002-use-postgres.md": SECOND,
        "docs/adr/0003-replicas.md": THIRD,
    }
    root = commit(tmp_path / "checkout", "Record the decisions", files | {"README.md": "Not memory"})
    commit(
        root,
        "Add rules\n\nAgents kept using npm.",
        {"AGENTS.md": "# Tools\n\n- Use pnpm,\n  never npm\n- Run the linter\n"},
    )
    git(root, "remote", "add", "origin", "https://example.com/acme/shop.git")
    assert (bring(root, project="", dry_run=True).added["context"], agent.load()) == (6, [])
    assert bring(root, project="").summary(False) == "Repository: added 6 contexts, 2 links, 2 bullets to `acme/shop`."
    held = cards(agent)
    postgres = held["2. Use Postgres"]
    assert "1. Use MySQL (superseded)" not in held
    assert (postgres["timestamp"], postgres["rationale"]) == ("2024-03-14T00:00:00Z", "We need transactional DDL.")
    assert ids(agent.get_context(snapshot_id=held["Add replicas (proposed)"]["id"]), "causes") == [postgres["id"]]
    assert held["Add rules"]["id"] in agent.search("why not npm")
    assert list(agent.bullets()) == ["Use pnpm, never npm", "Run the linter"]
    assert not bring(root / "docs/adr", project="").added.total()
    commit(root, "Reword", {"docs/adr/0002-use-postgres.md": SECOND.replace("DDL", "migrations")})
    again = bring(root, project="")
    assert (again.added.total(), again.updated, len(agent.get_context(snapshot_id=postgres["id"])["versions"])) == (
        1,
        1,
        1,
    )


def test_amended_commits_and_reverted_merges(agent, bring, tmp_path):
    root = commit(tmp_path / "checkout", "Start", {"a": "1"})
    git(root, "switch", "-c", "feature")
    commit(root, "Add coupons", {"b": "1"})
    bring(root)
    (root / "b").write_text("2")
    git(root, "commit", "-a", "--amend", "--no-edit")
    git(root, "switch", "main")
    git(root, "merge", "--no-ff", "feature", "-m", "Merge")
    merge = subprocess.check_output(["git", "-C", root, "rev-parse", "--short", "HEAD"], text=True).strip()
    commit(root, f"Undo\n\nThis reverts commit {merge} (Merge).", {"b": ""})
    report = bring(root)
    assert (report.added["context"], report.updated, set(cards(agent))) == (1, 1, {"Start", "Undo"})
    assert len(ids(agent.load_context(state="superseded"))) == 1


@pytest.fixture
def checkout(tmp_path):
    return commit(tmp_path / "checkout", "Start", {"docs/adr/0001-use-mysql.md": "# 1. Use MySQL\n"})


def test_each_revert_undoes_the_last(agent, bring, checkout):
    commit(checkout, "Cache the search page", {"cache.py": "SECONDS = 300"})
    bring(checkout)
    for is_current in (False, True, False):
        git(checkout, "revert", "--no-edit", "HEAD")
        catch_up_all()
        assert ("Cache the search page" in cards(agent)) == is_current


def test_a_moved_remote_doubles_nothing(agent, bring, checkout):
    git(checkout, "remote", "add", "origin", "https://example.com/old/shop.git")
    bring(checkout, project="")
    git(checkout, "remote", "set-url", "origin", "https://example.com/new/store.git")
    (checkout / "docs/adr/0001-use-mysql.md").write_text("# 1. Keep to MariaDB\n")
    report = bring(checkout, project="")
    assert (report.added.total(), report.updated) == (0, 1)


def test_new_commits_and_records_come_in_by_themselves(agent, bring, checkout):
    bring(checkout)
    commit(checkout, "Switch", {"docs/adr/0002-use-postgres.md": "# 2. Use Postgres\n\nSupersedes ADR-1\n"})
    catch_up_all()
    assert set(cards(agent)) == {"Start", "Switch", "2. Use Postgres"}
    assert not bring(checkout).added.total()


def test_only_the_default_branch_is_followed(agent, bring, checkout):
    bring(checkout)
    commit(checkout, "Reword", {"docs/adr/0001-use-mysql.md": "# 1. Use MySQL 8\n"})
    git(checkout, "switch", "-c", "trial")
    commit(checkout, "Try", {"docs/adr/0001-use-mysql.md": "# 1. Use SQLite\n"})
    catch_up_all()
    assert set(cards(agent)) == {"Start", "Reword", "1. Use MySQL 8"}


def test_a_record_from_another_branch_is_not_taken_for_deleted(agent, bring, checkout):
    git(checkout, "switch", "-c", "trial")
    bring(commit(checkout, "Try", {"docs/adr/0002-try.md": "# 2. Try\n"}))
    git(checkout, "switch", "main")
    git(checkout, "rm", "docs/adr/0001-use-mysql.md")
    commit(checkout, "Drop", {"docs/adr/0003-none.md": "# 3. Nothing\n"})
    catch_up_all()
    assert [summary for summary, card in cards(agent).items() if card["needs_review"]] == ["1. Use MySQL"]


def test_a_repository_that_says_no_is_not_followed(agent, bring, checkout):
    bring(checkout)
    git(checkout, "config", "wakeiq.capture", "false")
    commit(checkout, "Secret", {"a": "1"})
    catch_up_all()
    assert "Secret" not in cards(agent)


def test_a_preview_starts_no_following(agent, bring, checkout):
    agent.save("Here before")
    bring(checkout, dry_run=True)
    commit(checkout, "Later", {"a": "1"})
    catch_up_all()
    assert list(cards(agent)) == ["Here before"]


def test_another_repository_in_its_folder_is_not_followed(agent, bring, checkout, tmp_path):
    bring(checkout)
    checkout.rename(tmp_path / "away")
    commit(checkout, "Unrelated", {"a": "1"})
    catch_up_all()
    assert "Unrelated" not in cards(agent)
