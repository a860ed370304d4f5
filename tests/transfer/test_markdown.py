import subprocess

import pytest

from tests.doors import commit, git, ids
from tests.transfer.test_sources import cards


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return tmp_path / "notes"

    return write


def mentions(agent, summary):
    return {one["summary"] for one in agent.get_context(snapshot_id=cards(agent)[summary]["id"])["mentions"]}


def test_only_a_status_line_of_a_record_in_force_supersedes(agent, bring, folder):
    records = {
        "adr/0001-react.md": "---\nstatus: superceded by ADR-0002\n---\n# React",
        "adr/0002-svelte.md": "# Svelte",
        "adr/0003-cache.md": "# Cache\n\nRedis replaces the cache in front of [Svelte](0002-svelte.md).",
        "adr/0004-vue.md": "# Vue\n\n| Status | Date |\n|---|---|\n| **Rejected** | 2023-05-01 |\n\nSupersedes ADR-2",
        "pay/adr/0002-adyen.md": "# Adyen",
    }
    assert bring(folder(records)).skips == []
    held = cards(agent)
    assert set(held) == {"Svelte", "Cache", "Vue (rejected)", "Adyen"}
    assert held["Vue (rejected)"]["timestamp"].startswith("2023-05-01")
    assert len(agent.get_context(snapshot_id=held["Svelte"]["id"])["supersedes"]) == 1
    assert bring(folder({"adr/0002-svelte.md": "---\nstatus: deprecated\n---\n# Svelte"})).updated == 1
    assert "Svelte (deprecated)" in cards(agent)


def test_a_vault_as_obsidian_writes_it(agent, bring, folder):
    notes = {
        "A/Notes.md": "# Of A",
        "B/Notes.md": "# Of B",
        "build/tea-methods.md": "---\naliases: [Brewing]\ncreated: '[[2022-05-06]]'\n---\n# Tea",
        "Shed.md": "---\ndescription: Role: storage\n---\n**Date:** Tuesday",
        "2023-05-01.md": "---\ntags: ['#plan']\n---\n# Monday\n\n"
        "[[A/Notes]] ![[Brewing]] [[Shed\\|it]] #urgent `#no` #fff",
    }
    report = bring(folder(notes))
    assert (report.skips, report.notices) == ([], ["Shed.md: `Tuesday` is no date, so it has the file's own"])
    monday = next(card for summary, card in cards(agent).items() if summary.startswith("Monday"))
    assert (monday["timestamp"][:10], monday["tags"]) == ("2023-05-01", ["plan", "urgent"])
    assert cards(agent)["Tea"]["timestamp"].startswith("2022-05-06")
    assert mentions(agent, monday["summary"]) == {"Of A", "Tea", "Role: storage"}


def test_a_moved_note_keeps_its_context_and_follows_later_edits(agent, bring, folder):
    root = folder({"pump.md": "The pump is old", "garden.md": "# Garden"})
    bring(root)
    (root / "pump.md").rename(root / "well.md")
    assert not bring(root).added.total()
    report = bring(folder({"well.md": "The pump is new", "garden.md": "# Garden\n\n[[well]]"}))
    assert (dict(+report.added), report.updated, report.skips, len(agent.load())) == ({"link": 1}, 2, [], 2)


def test_notes_that_say_the_same_stay_apart(agent, bring, folder):
    for name in ("Bob.md", "Alice.md", "2026-01-01.md", "2026-01-02.md"):
        assert bring(folder({name: "On call."})).added["context"] == 1
    assert len(cards(agent)) == 4


def test_a_rule_may_move_to_another_file_or_come_back(agent, bring, folder):
    rule, other = "- Never push to main\n", "- Be brief\n"
    for claude, agents, is_live in ((rule, other, True), (other, rule, True), (other, other, False), (rule, "", True)):
        bring(folder({"CLAUDE.md": claude, "AGENTS.md": agents}))
        assert ("Never push to main" in agent.bullets()) == ("Never push to main" in cards(agent)) == is_live


def test_facts_in_a_memory_index_are_kept(agent, bring, folder):
    bring(
        folder({"MEMORY.md": "- [Role](role.md) - who\n\n## Gotchas\n- Staging is on port 5544", "role.md": "Backend"})
    )
    assert "role.md" not in agent.get_context(snapshot_id=agent.search("5544")[0])["content"]


def test_rules_that_a_file_has_dropped_are_withdrawn(agent, bring, folder):
    first = "## Style\n- Use npm\n- Use tabs\n"
    root = folder({"CLAUDE.md": first, ".claude/rules/tests.md": "## Tests\n- Run them"})
    bring(root)
    agent.add("Learned here")
    folder({"CLAUDE.md": "## Code style\n- Use pnpm\n- Use tabs\n"})
    assert [bring(root / "CLAUDE.md", dry_run=dry).withdrawn for dry in (True, False, False)] == [2, 2, 0]
    assert set(agent.bullets()) == {"Use pnpm", "Use tabs", "Run them", "Learned here"}
    assert {summary.split(":")[0] for summary in cards(agent)} == {"Code style", "Tests"}
    bring(folder({"CLAUDE.md": first}))
    assert {summary.split(":")[0] for summary in cards(agent)} == {"Style", "Tests"}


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
