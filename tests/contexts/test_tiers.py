import math
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import time_machine
from hypothesis import given, settings
from hypothesis import strategies as st

from contexts.jobs import decay_and_prune
from contexts.lifecycle import decay, pruning
from tests.doors import ago, ids
from wakeiq import projects


@given(st.floats(0, 2000), st.floats(0, 2000), st.integers(0, 500))
def test_relevance_never_rises_with_idle_time(idle, longer, accesses):
    earlier, later = decay.relevance(np.array([idle, idle + longer]), np.array([accesses] * 2))
    assert 0 <= later <= earlier <= 1


def test_the_curve_and_the_tiers(agent):
    saved = [agent.save(f"note {hours}", timestamp=ago(hours=hours)) for hours in (0.5, 12, 48, 800)]
    assert agent.get_memory_stats()["tiers"] == dict.fromkeys(decay.TIERS, 1)
    ranked = agent.get_context_with_relevance()
    assert ids(ranked) == saved[:3]
    assert ranked["contexts"][2]["score"] == pytest.approx(math.exp(-(1 / 12 + 23 / 72 + 24 / 336)), abs=1e-3)
    assert decay.relevance(np.array([48.0]), np.array([100]))[0] == pytest.approx(1.3 * 0.6223, abs=1e-3)


def test_what_counts_as_an_access(agent, person):
    saved = agent.save("An old note on caching", timestamp=ago(days=40))

    def seen():
        card = agent.load_context(personality_mode="archaeologist")["contexts"][-1]
        return card["access_count"], card["tier"]

    agent.load(personality_mode="prophet")
    person.get(f"/contexts/{saved}")
    person.get("/contexts", {"q": "caching"})
    assert seen() == (0, "expired")
    agent.save("It follows", caused_by=saved, timestamp=ago(days=3))
    assert seen() == (1, "archived")
    agent.search("old caching", limit=1)
    agent.get_context(snapshot_id=saved)
    assert seen() == (3, "active")


def test_only_what_fits_the_reply_counts_as_received(agent):
    agent.save_all([{"content": f"Note {number}. {'words ' * 30}", "timestamp": ago(days=2)} for number in range(20)])
    shown = agent.text("load_context", "max_chars=1500", limit=20).count("id: ctx_")
    assert 0 < agent.get_memory_stats()["tiers"]["active"] == shown < 20


def test_a_note_that_was_left_out_is_not_received_because_another_names_or_repeats_it(agent):
    left_out = agent.save("Use pnpm", timestamp=ago(days=3))
    filler = [{"content": f"Note {number}. {'words ' * 30}", "timestamp": ago(days=2)} for number in range(9)]
    agent.save_all([*filler, {"content": f"Use pnpm in CI too, as {left_out} says", "timestamp": ago(days=1)}])
    assert "left out" in agent.text("load_context", "max_chars=900", limit=20)
    assert agent.load_context(limit=20)["contexts"][-1]["access_count"] == 0


def old(content, days=100, **arguments):
    return {"content": content, "timestamp": ago(days=days), "action_type": "conversation", **arguments}


def test_pruning_sets_aside_and_an_access_revives(agent):
    stray, pinned, decision = agent.save_all([old("Lunch order"), old("House rule"), old("Go", action_type="decision")])
    agent.update_context(snapshot_id=pinned, pinned=True)
    newest = agent.save_all([old(f"chatter {number}", 50) for number in range(20)])
    assert ids(agent.prune_expired_contexts(dry_run=True)) == [stray]
    assert agent.get_memory_stats()["pruned"] == 0
    assert agent.prune_expired_contexts()["pruned"] == 1
    assert set(agent.load()) == {pinned, decision, *newest}
    assert agent.load(personality_mode="archaeologist", limit=1) == [stray]
    assert stray not in agent.load()
    assert agent.search("lunch order")[0] == stray
    assert stray in agent.load()


def test_what_needs_review_is_never_pruned(agent):
    flagged, stray = agent.save_all([old("Built for Node 18", assumes=["node < 20"]), old("Lunch order")])
    agent.save_all([old(f"chatter {number}", 50) for number in range(20)])
    assert set(ids(agent.prune_expired_contexts(dry_run=True))) == {flagged, stray}
    agent.observe("node", "22.11.0", "state")
    assert ids(agent.prune_expired_contexts(dry_run=True)) == [stray]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 50), st.sampled_from([400, 200, 1])), min_size=2, max_size=10))
def test_pruning_never_breaks_a_chain(new_team, steps):
    agent, saved = new_team().agent, []
    agent.save_all([old(f"filler {number}", 0) for number in range(20)])
    for number, (parent, days) in enumerate(steps):
        saved.append(agent.save(**old(f"step {number}", days), caused_by=saved[parent % number] if number else None))
    agent.prune_expired_contexts()
    for end in saved:
        chain = agent.build_causal_chain(snapshot_id=end)["chain"]
        assert chain[0]["id"] == saved[0]
        assert chain[-1]["state"] == "pruned" or {step["state"] for step in chain} == {"current"}


def test_a_decision_outlasts_chatter_however_often_the_jobs_ran(new_team):
    start, results = datetime.now(UTC), []
    for days in (range(1, 401), [400]):
        team = new_team()
        agent = team.agent
        decision = agent.save("We chose Postgres for the ledger because it needs transactions")
        agent.save_all([f"Chatted about the ledger, day {number}" for number in range(200)])
        if not agent.get_memory_stats()["notes"]:
            agent.indexed()
        for day in days:
            pruning.prune(projects.find(team.caller, "shop"), start + timedelta(day))
        assert agent.get_memory_stats()["pruned"] == 180
        found = agent.search_context(query="which database did we choose for the ledger")["contexts"]
        assert found[0]["id"] == decision
        results.append([card["score"] for card in found])
    assert results[0] == results[1]


def test_only_a_retention_setting_erases(team, agent):
    trashed = agent.save("A mistake")
    agent.update_context(snapshot_id=trashed, forget=True)
    with time_machine.travel(datetime.now(UTC) + timedelta(days=20)):
        for days, left in ((None, 1), (30, 1), (10, 0)):
            team.set(retention_days=days)
            decay_and_prune.function()
            assert agent.get_memory_stats()["in_trash"] == left


def test_a_read_only_token_counts_no_access(team, agent):
    saved, reader = agent.save("Carts are stored in PostgreSQL"), team.token("reader", read_only=True)
    assert reader.search("carts") == reader.load() == [saved]
    reader.get_context(snapshot_id=saved)
    assert reader.get_context(snapshot_id=saved)["access_count"] == 0
