from brain import demo
from brain.notes.operations.saves import save_context
from tests import forms
from tests.doors import ago
from tests.sessions.conftest import capture
from wakeiq.accounts.access import caller_for_user


def step(person):
    return forms.texts(person.get("/"), "[aria-current=step] h3")


def test_a_new_user_is_led_to_a_first_recalled_memory(agent, person):
    assert step(person) == ["Connect an agent"]
    agent.rest("POST", "/hooks/health", client="codex", hooks=[{"hook": "start", "worked_at": ago(seconds=1)}])
    assert step(person) == ["Tell it something"]
    agent.save("The staging database is reset every Sunday night")
    assert step(person) == ["Ask about it in a new session"]
    agent.rest("POST", "/sessions/recall", project="shop", text="When is the staging database reset?")
    assert step(person) == []


def test_what_a_person_does_by_hand_is_no_agents_doing(team, agent, person):
    cause = save_context(caller_for_user(team.member.user), project="shop", content="We sell tea").id
    save_context(caller_for_user(team.member.user), project="shop", content="Tea is taxed less", caused_by=cause)
    agent.save("The staging database is reset every Sunday night", source="shell")
    assert step(person) == ["Connect an agent"]
    assert agent.get_propagation_stats()["uses"] == {}
    agent.save("Refunds go through the ledger")
    assert step(person) != ["Connect an agent"]


def test_an_agents_own_search_ends_the_first_steps(agent, person):
    agent.save("The staging database is reset every Sunday night")
    agent.search("staging")
    assert step(person) == []


def test_the_sample_takes_no_step_for_the_user(team, person):
    demo.fill(team.caller)
    assert step(person) == ["Connect an agent"]


def test_each_branch_shows_where_it_was_left(agent, person):
    capture(agent, "Add partial refunds", "Began.", session="a", branch="refunds", at=ago(hours=3))
    faster, finished = "The checkout now takes 90 ms.", "Partial refunds are implemented, and all tests pass."
    capture(agent, "Speed up the checkout", faster, session="b", branch="speed", at=ago(days=200))
    capture(agent, "Finish the partial refunds", finished, session="c", branch="refunds")
    assert forms.texts(person.get("/"), "#left .passage") == [finished, faster]


def test_what_was_told_shows_what_was_then_used(agent, person):
    saved = agent.save("Refunds go through the ledger")
    agent.prime_context(task="Add refunds to the ledger", session="monday")
    agent.record_use(snapshot_ids=[saved], session="monday")
    assert forms.texts(person.get("/"), "#told li") == ["Refunds go through the ledger ✓ used"]


def test_a_colleagues_briefings_are_theirs_alone(team, agent, person):
    agent.save("Refunds go through the ledger")
    team.add_member().agent.prime_context(task="Add refunds to the ledger")
    assert [forms.texts(person.get(path), "#told .entry") for path in ("/", "/recall")] == [[], []]


def test_a_broken_premise_needs_the_reader(agent, person):
    agent.save("Stay on Vite 5", assumes="node < 20")
    agent.observe("node", "22.1.0", "state")
    assert "Stay on Vite 5" in forms.texts(person.get("/"), "#needs-you .title")


def test_a_failing_hook_is_shown(agent, person):
    failed = {"hook": "start", "failed_at": ago(seconds=1), "problem": "It took too long."}
    agent.rest("POST", "/hooks/health", client="codex", hooks=[failed])
    assert "It took too long." in " ".join(forms.texts(person.get("/"), ".banner.bad"))  # a job may be failing too


def test_the_newest_notes_are_of_all_projects(agent, person):
    for start, project in enumerate(("shop", "blog")):
        agent.save_all([{"content": f"Note {n}", "timestamp": ago(hours=n)} for n in range(start, 20, 2)], project)
    assert forms.texts(person.get("/"), "#recent .title") == [f"Note {number}" for number in range(5)]
