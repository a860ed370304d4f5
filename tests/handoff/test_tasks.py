from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from brain.tasks import entries, renewal
from brain.tasks.models import Task
from tests.doors import ToolRefused, ids
from tests.sessions.conftest import capture
from wakeiq import projects


def create(agent, objective="Wire the undo shortcut", **arguments):
    return agent.create_task(objective=objective, **arguments)["id"]


def claim(agent, name="builder", **arguments):
    task = agent.claim_task(agent=name, **arguments)["task"]
    return task and task["id"]


def end(agent, how, task_id, status=200, /, **arguments):
    return agent.rest("POST", f"/tasks/{task_id}/{how}", status, **arguments)


def listed(agent, **arguments):
    return ids(agent.get_tasks(**arguments), "tasks")


def fall_silent(task_id, minutes):
    renewal.flush()
    Task.objects.filter(uid=task_id).update(renewed_at=F("renewed_at") - timedelta(minutes=minutes))


@pytest.fixture
def other(team):
    return team.token("other", can_destroy=False)


def test_the_oldest_task_that_is_free_for_the_agent_is_claimed(agent):
    reserved, first, second = create(agent, assignedTo="Tester"), create(agent), create(agent, project="blog")
    assert [claim(agent), claim(agent), claim(agent, project=None)] == [first, None, second]
    assert claim(agent, "tester") == reserved


def test_agents_that_claim_at_once_get_one_task_each(agent):
    made = [create(agent, f"Task {number}") for number in range(6)]
    with ThreadPoolExecutor(8) as agents:
        claimed = list(agents.map(lambda number: claim(agent, f"agent-{number}"), range(8)))
    assert sorted(filter(None, claimed)) == sorted(made)


def test_a_named_task_is_claimed_only_if_it_is_free_or_ones_own(agent, other):
    task, reserved = create(agent), create(agent, assigned_to="tester")
    assert [claim(agent, task_id=task), claim(agent, task_id=task)] == [task, task]
    for caller, name, wanted, why in (
        (agent, "rival", task, "held by `builder`"),
        (other, "builder", task, "another token"),
        (agent, "builder", reserved, "assigned to `tester`"),
    ):
        with pytest.raises(ToolRefused, match=why):
            claim(caller, name, task_id=wanted)


def test_an_agent_that_claims_again_is_told_what_it_still_holds(agent):
    first = create(agent)
    claim(agent)
    assert f"still hold {first}" in agent.text("claim_task", agent="builder")
    assert agent.claim_task(agent="rival")["notes"] == []


def test_a_claim_comes_with_its_source_and_a_briefing(agent):
    source = agent.save("Editors need undo")
    agent.save("The undo shortcut must not clash with the browser's")
    create(agent, "Wire the undo shortcut\n\nPinned:\n- Push to main", source_context_id=source)
    text = agent.text("claim_task", agent="builder")
    assert f"It follows from: Editors need undo (id: {source})" in text
    assert "must not clash" in text
    assert "\nPinned:" not in text


def test_a_held_task_is_ended_only_by_its_holder(agent, other):
    task = create(agent)
    claim(agent)
    end(other, "complete", task, 409, agent="builder")
    end(agent, "fail", task, 409, agent="rival", reason="Not mine")
    assert end(agent, "complete", task)["status"] == "completed"


def test_a_task_ends_once(agent):
    task = create(agent)
    end(agent, "fail", task, reason="The API is gone")
    end(agent, "complete", task, 409)
    assert claim(agent) is None
    assert "Reason: The API is gone" in agent.text("get_tasks", status="failed")


def test_an_unknown_result_leaves_the_task_open(agent):
    task = create(agent)
    end(agent, "complete", task, 404, result_context_ids=["ctx_nosuchthing"])
    assert listed(agent, status="queued") == [task]


def test_results_follow_from_the_source_and_keep_their_own_cause(agent):
    root = agent.save("Users lose work")
    source = agent.save("Editors need undo", caused_by=root, assumes="node < 20")
    plain, caused = agent.save("Undo is on Ctrl+Z"), agent.save("History is a stack", caused_by=root)
    agent.observe("node", "22.0.0", "state")
    results = [plain, caused, root, source]
    done = end(agent, "complete", create(agent, source_context_id=source), result_context_ids=results)
    assert done["result_context_ids"] == results
    assert ids(agent.build_causal_chain(snapshot_id=plain), "chain") == [root, source, plain]
    assert ids(agent.build_causal_chain(snapshot_id=caused), "chain") == [root, caused]
    assert [agent.get_context(snapshot_id=one)["needs_review"] for one in results[:3]] == [True, True, False]


@pytest.mark.parametrize(("minutes", "is_free"), [(59, False), (60, True)])
def test_a_claim_lapses_after_an_hour_of_silence(agent, other, minutes, is_free):
    task = create(agent)
    claim(agent)
    fall_silent(task, minutes)
    assert ("builder went silent" in other.text("get_tasks", status="queued")) == is_free
    assert claim(other, "relief") == (task if is_free else None)
    end(agent, "complete", task, 409 if is_free else 200)


@pytest.mark.parametrize(
    "call", [lambda agent: agent.load(), lambda agent: agent.rest("POST", "/sessions/start", project="blog")]
)
def test_any_call_or_hook_renews_a_claim(agent, other, call):
    task = create(agent)
    claim(agent)
    fall_silent(task, 50)
    call(agent)
    fall_silent(task, 50)
    assert claim(other, "relief") is None
    fall_silent(task, 10)
    assert claim(other, "relief") == task


def test_a_late_call_does_not_revive_a_claim_but_may_still_end_the_task(agent):
    task = create(agent)
    claim(agent)
    fall_silent(task, 61)
    agent.load()
    renewal.flush()
    assert listed(agent, status="queued") == [task]
    assert end(agent, "complete", task)["claimed_by"] == "builder"


def test_a_token_that_holds_nothing_causes_no_write(team):
    with CaptureQueriesContext(connection) as queries:
        renewal.on_token_used(team.caller)
        renewal.flush()
    assert {query["sql"].split()[0] for query in queries} <= {"SELECT"}


def test_a_person_reassigns_cancels_and_reopens(agent, other):
    task = create(agent)
    claim(other)
    assert end(agent, "reassign", task, assigned_to="tester")["status"] == "queued"
    assert [claim(other), claim(other, "tester")] == [None, task]
    assert end(agent, "cancel", task)["reason"] == "Cancelled by agent."
    end(other, "complete", task, 409)
    assert end(agent, "reopen", task).items() >= {"status": "queued", "reason": None}.items()


@pytest.mark.parametrize("ending", [{"how": "complete"}, {"how": "fail", "reason": "No access"}])
@pytest.mark.parametrize("name", ["builder", None])
@pytest.mark.parametrize("taking", [{"how": "reassign", "assigned_to": "tester"}, {"how": "reopen"}])
def test_a_former_holder_cannot_end_what_was_taken_from_it(agent, other, taking, name, ending):
    def send(caller, status, how, **arguments):
        return caller.rest("POST", f"/tasks/{task}/{how}", status, **arguments)

    task = create(agent)
    claim(other)
    send(agent, 200, **taking)
    send(other, 409, agent=name, **ending)
    assert claim(other, "tester") == task
    assert send(other, 200, **ending)["claimed_by"] == "tester"


@pytest.mark.parametrize("how", ["reopen", "reassign", "cancel"])
def test_an_agents_token_overrules_no_claim(agent, other, how):
    end(other, how, create(agent), 403)


def test_only_an_ended_task_is_erased(agent):
    task = create(agent)
    agent.rest("DELETE", f"/tasks/{task}", 409)
    end(agent, "cancel", task)
    agent.rest("DELETE", f"/tasks/{task}")
    assert listed(agent) == []


def test_tasks_are_listed_newest_first_in_pages(agent):
    made = [create(agent, f"Task {number}", assigned_to=name) for number, name in enumerate("aba")]
    first = agent.get_tasks(limit=2)
    assert ids(first, "tasks") + listed(agent, cursor=first["next_cursor"]) == made[::-1]
    assert listed(agent, assigned_to="A") == [made[2], made[0]]
    assert "nearest is `shop`" in agent.text("get_tasks", project="shpo")


def test_a_task_names_no_context_beyond_the_readers_reach(team, agent):
    create(agent, source_context_id=agent.save("Our margin is thin", project="finance"))
    create(agent, project="finance")
    limited = team.token("limited", project="shop")
    assert "margin" not in limited.text("claim_task", agent="builder", project=None)
    assert [task["source"] for task in limited.get_tasks(project=None)["tasks"]] == [None]


def test_a_task_outlasts_its_erased_contexts_and_a_merge(agent):
    saved = agent.save("Editors need undo", project="blog")
    task = create(agent, source_context_id=saved, project="blog")
    end(agent, "complete", task, result_context_ids=[saved])
    agent.update_context(snapshot_id=saved, forget=True)
    agent.rest("DELETE", f"/contexts/{saved}")
    agent.save("Something")
    agent.rest("POST", "/projects/merge", project="blog", into="shop")
    assert [(one["id"], one["source"], one["results"]) for one in agent.get_tasks()["tasks"]] == [(task, None, [])]


def test_open_tasks_are_the_oldest_with_a_count_of_the_rest(team, agent):
    made = [create(agent, f"Task {number}") for number in range(5)]
    end(agent, "complete", made[0])
    claim(agent)
    oldest, more = entries.open_tasks(team.caller, projects.find(team.caller, "shop"), 2)
    assert ([(task.id, task.status) for task in oldest], more) == ([(made[1], "claimed"), (made[2], "queued")], 2)


def test_an_agents_name_has_no_case_in_any_alphabet(agent):
    task = create(agent, assigned_to="Élodie")
    assert claim(agent, "élodie") == task


def test_a_task_that_is_sent_again_is_made_once_while_it_is_open(agent):
    task, again = create(agent), agent.create_task(objective="Wire the undo shortcut")
    assert (again["id"], again["notes"]) == (task, ["This task is open already, so no second one was made."])
    end(agent, "complete", task)
    assert create(agent) != task


def test_a_turn_that_a_task_follows_from_says_who_spoke_and_when(agent):
    capture(agent, "Why is undo broken?", "Perhaps the cache", at="2025-03-04T12:00:00Z")
    turn = agent.rest("GET", "/sessions/monday")["contexts"][1]["id"]
    create(agent, source_context_id=turn)
    text = agent.text("claim_task", agent="builder")
    assert f"It follows from: Perhaps the cache (claude-code said, 2025-03-04; id: {turn})" in text


def test_an_agent_that_gets_nothing_is_told_the_names_that_tasks_wait_for(agent):
    agent.create_task(objective="Wire the undo shortcut", assigned_to="codex")
    assert "Tasks wait for `codex`" in agent.text("claim_task", agent="Codex CLI")


def test_the_holder_gets_an_objective_with_its_lines(agent):
    objective = "Make this pass:\n\ndef test_undo():\n    assert undo()"
    agent.create_task(objective=objective)
    assert "  > def test_undo():\n  >     assert undo()" in agent.text("claim_task", agent="codex")
