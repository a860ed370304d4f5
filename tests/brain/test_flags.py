"""How flags are worded, how they spread, and how they stood in the past."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from brain.models import Flag
from brain.notes.operations.saves import save_context
from brain.reviews import flags, past
from brain.reviews.spread import MOST_INHERITED
from contexts.models import Context, Link, LinkKind, Origin
from tests.doors import ago
from timeline.jobs import perceive
from wakeiq.storage import db


def reason(agent, uid):
    return agent.get_context(snapshot_id=uid)["review_reason"]


def reason_then(uid, **back):
    context_id = Context.objects.get(uid=uid).id
    return past.reasons_at([context_id], datetime.now(UTC) - timedelta(**back))[context_id]


def chain(agent, premises):
    """Contexts that each follow from the one before. Linked here, since that takes 600 calls otherwise."""
    uids = agent.save_all([{"content": f"Step {place}", "assumes": [one]} for place, one in enumerate(premises)])
    ids = dict(Context.objects.filter(uid__in=uids).values_list("uid", "id"))
    pairs = zip(uids[1:], uids, strict=False)
    with db.writing():
        Link.objects.bulk_create(Link(context_id=ids[a], target_id=ids[b], kind=LinkKind.CAUSED_BY) for a, b in pairs)
    return uids


def test_a_chain_that_shares_a_premise_has_one_flag_for_each_context(team, agent):
    chain(agent, ["node < 20"] * 600)
    agent.observe("node", "22.0.0", "state")
    assert Flag.objects.within(team.caller).count() == 600


def test_a_chain_of_different_premises_has_a_few_flags_for_each_context(team, agent):
    chain(agent, [f"tool{place} < 2" for place in range(60)])
    rows = [{"entity": f"tool{place}", "observation_type": "state", "value": "3.0"} for place in range(60)]
    agent.rest("POST", "/observations", project="shop", observations=rows)
    assert 60 < Flag.objects.within(team.caller).count() <= 60 * (1 + MOST_INHERITED)


def test_a_save_below_a_long_flagged_chain_costs_what_it_does_below_a_short_one(new_team):
    costs = []
    for length in (2, 600):
        team = new_team()
        last = chain(team.agent, ["node < 20"] * length)[-1]
        team.agent.observe("node", "22.0.0", "state")
        with CaptureQueriesContext(connection) as queries:
            saved = save_context(team.caller, project="shop", content="One more", caused_by=last)
        assert "node became 22.0.0" in reason(team.agent, saved.id)
        costs.append(sum(len(query["sql"]) for query in queries if "brain_" in (query["sql"] or "")))
    assert costs[1] < 1.1 * costs[0]


def test_reviewing_a_chain_from_its_end_flags_nothing_again(agent):
    uids = []
    for place in range(9):
        agent.observe("p95", f"{300 + place} ms")
        uids.append(agent.save(f"Step {place}", assumes=["p95 < 200 ms"], caused_by=uids[-1] if uids else ""))
    for uid in uids[:1:-1]:
        agent.update_context(snapshot_id=uid, reviewed=True)
    assert [bool(reason(agent, uid)) for uid in uids] == [True] * 2 + [False] * 7


@pytest.fixture
def replaced(agent):
    old = agent.save("Use Jenkins", action_type="decision", timestamp=ago(days=9))
    follower = agent.save("Wrote a Jenkinsfile", caused_by=old, timestamp=ago(days=8))
    return old, follower, agent.save("Use Buildkite", supersedes=[old], timestamp=ago(days=3))


def test_a_flag_says_what_was_replaced_and_by_what(agent, replaced):
    old, follower, new = replaced
    assert reason(agent, follower) == (
        f"It follows from “Use Jenkins” ({old}), which was replaced on {ago(days=3)[:10]} by “Use Buildkite” ({new})."
    )


def test_a_flag_follows_an_edit_of_what_it_quotes(agent, replaced):
    _, follower, new = replaced
    agent.update_context(snapshot_id=new, summary="Use Woodpecker")
    assert "by “Use Woodpecker”" in reason(agent, follower)


def test_a_flag_never_quotes_the_trash(agent, replaced):
    _, follower, new = replaced
    agent.save("Use Woodpecker", supersedes=[new])
    agent.update_context(snapshot_id=new, forget=True)
    assert "by “Use Woodpecker”" in reason(agent, follower)


def test_a_flag_never_quotes_a_successor_in_another_project(agent):
    old = agent.save("Use Jenkins", action_type="decision")
    follower = agent.save("Wrote a Jenkinsfile", caused_by=old)
    agent.save("Use Buildkite", supersedes=[old], project="platform")
    assert reason(agent, follower).endswith("by a context in another project.")


def test_a_flag_never_quotes_a_private_note(team, agent, replaced):
    _, follower, new = replaced
    with db.writing():
        Context.objects.filter(uid=new).update(private=True, member=team.member)
        flags.on_graph_changed([Context.objects.get(uid=new).id])
    assert reason(agent, follower).endswith("by a turn or a personal note.")


def test_a_private_notes_premise_is_in_no_alert(team, agent):
    agent.observe("ci", "green", "state")
    note = agent.save("My own plan", assumes=["ci = green"])
    with db.writing():
        Context.objects.filter(uid=note).update(private=True, member=team.member)
    agent.observe("ci", "red", "state")
    perceive.function()
    assert [alert["text"] for alert in agent.rest("GET", "/alerts")["alerts"]] == ["ci: green → red"]


def test_a_note_whose_file_was_deleted_needs_review_by_itself(agent):
    note = agent.save("Deploy on Fridays", files=["notes/deploy.md"], metadata={"deleted_at_source": "2026-05-01"})
    follower = agent.save("Deployed", caused_by=note)
    with db.writing():
        Context.objects.filter(uid=note).update(origin=Origin.IMPORTED)
        flags.on_graph_changed([Context.objects.get(uid=note).id])
    assert "the file notes/deploy.md, which had been deleted by 2026-05-01" in reason(agent, note)
    assert reason(agent, follower) == ""


def test_the_past_has_the_flags_of_a_premise_that_holds_again(agent):
    decision = agent.save("Stay on Vite 5", assumes=["node < 20"], timestamp=ago(days=9))
    follower = agent.save("Patched the plugin", caused_by=decision, timestamp=ago(days=8))
    for days, version in ((9, "18.1.0"), (6, "22.0.0"), (2, "18.2.0")):
        agent.observe("node", version, "state", observed_at=ago(days=days))
    assert [bool(reason_then(follower, days=days)) for days in (7, 4, 1)] == [False, True, False]
    assert f"node became 22.0.0 on {ago(days=6)[:10]}" in reason_then(decision, days=4)


def test_the_past_knows_no_later_replacement(replaced):
    assert [bool(reason_then(replaced[1], days=days)) for days in (4, 2)] == [False, True]


def test_a_review_counts_from_when_it_was_made_even_once_its_cause_is_gone(agent):
    decision = agent.save("Stay on Vite 5", assumes=["node < 20"], timestamp=ago(days=9))
    agent.observe("node", "22.0.0", "state", observed_at=ago(days=5))
    agent.update_context(snapshot_id=decision, reviewed=True)
    reviewed = datetime.now(UTC)
    agent.observe("node", "24.0.0", "state")
    context_id = Context.objects.get(uid=decision).id
    assert "22.0.0" in reason_then(decision, days=1)
    assert past.reasons_at([context_id], reviewed) == {context_id: ""}
    assert "24.0.0" in reason_then(decision, days=0)


@pytest.mark.parametrize("seed", range(4))
def test_flags_kept_step_by_step_equal_those_worked_out_anew(team, agent, seed):
    chance, uids = random.Random(seed), [agent.save("The root", action_type="decision")]
    for step in range(25):
        one = chance.choice(uids)
        match chance.choice(["save", "save", "replace", "observe", "review", "trash"]):
            case "save":
                premises = chance.choice([[], ["a < 2"], ["b < 2"]])
                links = {"caused_by": one, "dependencies": [chance.choice(uids)]}
                uids.append(agent.save(f"Step {step}", action_type="decision", assumes=premises, **links))
            case "replace":
                uids.append(agent.save(f"Step {step}", action_type="decision", supersedes=[one], caused_by=uids[-1]))
            case "observe":
                agent.observe(chance.choice("ab"), chance.choice(["1.0", "3.0"]), "state")
            case "review":
                agent.update_context(snapshot_id=one, reviewed=True)
            case "trash" if len(uids) > 2 and one != uids[-1]:
                agent.update_context(snapshot_id=one, forget=True)
                uids.remove(one)
    contexts = Context.objects.within(team.caller)
    kept = dict(contexts.values_list("id", "review_reason"))
    with db.writing():
        flags.refresh(kept)
    assert dict(contexts.values_list("id", "review_reason")) == kept
    assert past.reasons_at(kept, datetime.now(UTC)) == kept
