from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from brain.models import Learning
from brain.prediction import learning
from tests.doors import ToolRefused, ago, eventually, ids
from wakeiq.jobs import write_behind


def reasons(agent, **arguments):
    return {card["id"]: card["reasons"] for card in agent.prime_context(**arguments)["contexts"]}


def filler(agent, count=30):
    return agent.save_all([f"Unrelated note number {number}" for number in range(count)])


def test_a_task_brings_back_its_match_however_old(agent):
    wanted = agent.save("Refunds go through the ledger, never straight to Stripe", timestamp=ago(days=300))
    filler(agent)
    agent.prune_expired_contexts()
    assert wanted not in ids(agent.prime_context(limit=100))
    best = agent.prime_context(task="add partial refunds")["contexts"][0]
    assert (best["id"], best["reasons"][0], best["access_count"]) == (wanted, "matches_task", 0)
    assert wanted not in ids(agent.prime_context(task="rename the logo file"))


def test_what_served_a_task_before_comes_back_with_its_companions(agent):
    runbook, contact = agent.save_all(["Runbook seven", "Ask the platform team"])
    filler(agent)
    for day in range(3):
        agent.record_use(snapshot_ids=[runbook, contact], task="rotate the certificates", session=f"s{day}")
    primed = reasons(agent, task="certificates expire soon", limit=2)
    assert primed.keys() == {runbook, contact}
    assert "served_similar_tasks" in primed[runbook]
    assert "high_frequency" in reasons(agent)[contact]
    assert ids(agent.prime_context(current_snapshot_id=runbook))[0] == contact


def test_files_and_links_count(agent):
    by_file, cause = agent.save_all([{"content": "Mind the lock order", "files": "src/pay.py"}, "Tenants are isolated"])
    current = agent.save("Added a column", caused_by=cause)
    filler(agent)
    write_behind.flush_all()  # the citation counts as a use from here on
    assert "matches_files" in reasons(agent, files=["./src/pay.py"], limit=1)[by_file]
    assert "linked_to_current" in reasons(agent, current_snapshot_id=current, limit=1)[cause]


def test_what_was_reported_as_unhelpful_sinks(agent):
    filler(agent)
    first = ids(agent.prime_context(task="unrelated note"))[0]
    agent.record_use(snapshot_ids=[first], helpful=False)
    assert first not in ids(agent.prime_context(task="unrelated note", limit=2))
    assert agent.get_context(snapshot_id=first)["access_count"] == 0


def test_opening_and_citing_teach_without_record_use(agent):
    opened, cited = agent.save_all(["Runbook seven", "Runbook eight"])
    filler(agent)
    agent.prime_context(task="rotate the certificates")
    agent.get_context(snapshot_id=opened)
    agent.save("Rotated them", caused_by=cited)
    assert agent.get_propagation_stats()["uses"] == {"cited": 1, "opened": 1}
    assert set(ids(agent.prime_context(task="certificates expire", limit=3))) > {opened, cited}


def test_the_hit_rate_counts_ones_own_briefings_that_went_unused(team, agent):
    saved = agent.save("Refunds go through the ledger")
    for session in "abcd":
        agent.prime_context(task="refunds", session=session)
    agent.record_use(snapshot_ids=[saved], session="a")
    team.add_member().agent.prime_context(task="refunds")
    stats = agent.get_learning_stats()
    assert (stats["briefings"], stats["hit_rate"]) == (4, 0.25)


def test_a_superseded_context_is_never_primed(agent):
    old = agent.save("Deploys go through Jenkins")
    agent.record_use(snapshot_ids=[old], task="deploy")
    agent.update_context(snapshot_id=old, pinned=True)
    agent.save("Deploys go through Buildkite", supersedes=[old])
    text = agent.text("prime_context", task="deploy")
    assert ("Jenkins" in text, "Buildkite" in text) == (False, True)


def test_the_next_access_follows_past_gaps_and_is_not_in_the_past(agent):
    saved, now = agent.save("Weekly report", timestamp=ago(days=60)), datetime.now(UTC)
    for days in (24, 17, 10):
        with time_machine.travel(now - timedelta(days)):
            agent.record_use(snapshot_ids=[saved])
    expected = datetime.fromisoformat(agent.get_high_value_contexts()["contexts"][0]["predicted_next_access"])
    assert abs(expected - (now + timedelta(4))) < timedelta(minutes=1)


def teach(agent, episodes):
    """A project in which a task's own words mislead: fifteen other contexts get used in turn."""
    saved = agent.save_all([f"topic{number} notes" for number in range(episodes + 15)])
    agent.indexed()
    for step in range(episodes):
        task = {"task": f"topic{step + 15}", "session": str(step)}
        agent.prime_context(**task)
        agent.record_use(snapshot_ids=[saved[step % 15]], **task)


def test_better_weights_are_adopted_as_plain_numbers(agent):
    agent.save("Use Go")
    before = agent.get_learning_stats()["weights"]
    teach(agent, 120)
    agent.update_predictions()  # the hourly job may have come first
    stats = agent.get_learning_stats()
    assert stats["weights"]["rare_words"] < before["rare_words"]
    assert stats["hit_rate"] > stats["recency_hit_rate"]
    assert not agent.update_predictions()["adopted"]


def test_worse_weights_are_not_adopted(team, agent, monkeypatch):
    teach(agent, 40)
    monkeypatch.setattr(learning, "fit", lambda examples, prior: -prior)
    outcome = agent.update_predictions()
    assert outcome["new_score"] < outcome["old_score"]
    assert Learning.objects.get(project__workspace=team.member.workspace).weights == {}


def test_replies_say_what_to_do(agent):
    assert "save_context" in agent.text("prime_context")
    saved = agent.save("Use Go")
    assert "record_use" in agent.text("update_predictions")
    assert "record_use" in " ".join(agent.get_memory_health()["advice"])
    with pytest.raises(ToolRefused, match="'prophet'"):
        agent.load(personality_mode="oracle")
    with pytest.raises(ToolRefused, match="Use a whole id"):
        agent.record_use(snapshot_ids=[saved, "ctx_nope"])
    assert agent.get_propagation_stats()["uses"] == {}


def test_a_task_is_masked_and_the_pages_show_what_the_agent_got(agent, person):
    agent.save("Refunds go through the ledger")
    reply = agent.text("prime_context", task="refunds on redis://:swordfish77@cache")
    page = eventually(
        lambda: "[masked]" in (text := person.get("/recall", {"occasion": "task", "text": "refunds"}).text) and text
    )
    assert "swordfish77" not in page
    assert reply.splitlines()[-1].split(" (")[0] in page


def test_a_briefing_gives_the_end_of_a_short_note_too(agent, needs_model):
    agent.save(f"The first plan was to keep RabbitMQ. {'Ops has run it for years. ' * 8}In the end we move to Kafka.")
    agent.indexed()
    assert "move to Kafka" in agent.text("prime_context", task="Should the message queue stay on RabbitMQ?")
