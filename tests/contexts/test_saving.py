from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tests.doors import ids


def test_a_near_repeat_is_kept_and_names_the_first(agent):
    first = agent.save("The replica listens on port 5433")
    agent.save("Lunch is at noon")
    second = agent.save_context(content="The replica listens on port 5434")
    assert ids(second, "related") == [first]
    assert len(agent.load()) == 3
    assert agent.save_context(content="The invoice template has a new logo")["related"] == []


def test_the_same_call_returns_the_first_id_while_that_is_current(agent):
    first = agent.save("Use pnpm")
    assert agent.save("Use pnpm") == first
    assert agent.save("Use pnpm", tags="js") != first
    agent.save("Use bun", supersedes=[first])
    again = agent.save("Use pnpm")
    assert again != first
    with time_machine.travel(datetime.now(UTC) + timedelta(minutes=11)):
        assert agent.save("Use pnpm") != again


@pytest.mark.parametrize(
    ("content", "action"),
    [
        ("We decided to keep SQLite for now", "decision"),
        ("Compared three queue libraries", "research"),
        ("Refactored the importer into two modules", "file_edit"),
        ("Ran the suite: 212 passed", "tool_use"),
        ("Maria prefers short replies", "conversation"),
    ],
)
def test_the_action_type_comes_from_the_text(agent, content, action):
    assert agent.save_context(content=content)["action_type"] == action


def test_summary_tags_and_source_have_defaults(agent):
    content = "# Cache plan\n\nSessions move to Valkey in session_store.py. " + "It is a long story. " * 30
    context = agent.get_context(snapshot_id=agent.save(content))
    assert context["summary"].startswith("Cache plan: Sessions move to Valkey")
    assert len(context["summary"]) <= 200
    assert {"valkey", "session_store.py"} <= set(context["tags"])
    assert (context["source"], context["rationale"], context["content"]) == ("agent", "", content)


def test_a_decision_is_asked_for_its_reason(agent):
    assert "no rationale" in agent.text("save_context", content="Stay on Vite 5")
    assert "no rationale" not in agent.text("save_context", content="Stay on Vite 6", rationale="plugins")


def test_an_edit_keeps_the_old_version_and_search_follows(agent):
    saved = agent.save("The limit is ten uploads", summary="Ten uploads", tags="quota")
    before = datetime.now(UTC).isoformat()
    edited = agent.update_context(snapshot_id=saved, content="The limit is fifty downloads", summary="")
    assert (edited["summary"], edited["tags"]) == ("The limit is fifty downloads", ["quota"])
    assert [version["summary"] for version in edited["versions"]] == ["Ten uploads"]
    assert agent.search("fifty", tags="quota") == [saved]
    assert agent.load_context(as_of=before)["contexts"][0]["summary"] == "Ten uploads"
    assert agent.update_context(snapshot_id=saved, tags=[])["tags"] == []
    assert agent.search("fifty", tags="quota") == []
    assert len(agent.update_context(snapshot_id=saved, pinned=True)["versions"]) == 2
    assert agent.get_memory_stats()["total"] == 1


def test_a_secret_under_a_metadata_key_is_masked(agent):
    saved = agent.save("Set up the database", metadata={"db": {"DB_PASSWORD": "hunter2abc99"}, "token": "per request"})
    assert agent.get_context(snapshot_id=saved)["metadata"] == {
        "db": {"DB_PASSWORD": "[masked]"},
        "token": "per request",
    }


def test_fixing_a_typo_keeps_a_written_summary(agent):
    saved = agent.save("Uplaods are capped at ten", summary="The upload limit")
    assert agent.update_context(snapshot_id=saved, content="Uploads are capped at ten")["summary"] == "The upload limit"


def test_a_derived_summary_follows_the_content(agent):
    saved = agent.save("Uploads are capped at ten")
    assert agent.update_context(snapshot_id=saved, content="Uploads are free")["summary"] == "Uploads are free"


def test_a_reworded_decision_is_still_one(agent):
    saved = agent.save("We decided to use pnpm.")
    assert agent.update_context(snapshot_id=saved, content="We use pnpm 9.")["action_type"] == "decision"


@pytest.mark.parametrize(("given", "expected"), [(None, "decision"), ("research", "research")])
def test_the_successor_of_a_decision_is_one_unless_it_says_otherwise(agent, given, expected):
    old = agent.save("We decided to use pnpm.")
    successor = agent.save_context(content="Packages come from bun.", supersedes=[old], action_type=given)
    assert successor["action_type"] == agent.get_context(snapshot_id=successor["id"])["action_type"] == expected
