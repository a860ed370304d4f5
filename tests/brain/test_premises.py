import pytest

from brain.models import Flag, Premise
from tests.doors import ToolRefused, ago
from timeline.jobs import perceive
from wakeiq.projects import deletion


def flagged(agent, **arguments):
    return {card["id"] for card in agent.load_context(limit=100, **arguments)["contexts"] if card["needs_review"]}


@pytest.mark.parametrize(
    ("premise", "kind", "value", "status"),
    [
        ("node <= 20", "state", "20.11.1", "holds"),
        ("node < 20", "state", "v20.0.0", "broken"),
        ("node > 3.9", "state", "3.10", "holds"),
        ("node = 20.x", "state", "20.4.1", "holds"),
        ("node == 1.2.0", "state", "1.2", "holds"),
        ("Node ≤ 200 ms", "metric", "0.2 s", "holds"),
        ("node <= 200ms", "metric", "0.25 s", "broken"),
        ("node > $1,000", "price", "$1.2k", "holds"),
        ("node < 5 MB", "metric", "3 s", "incomparable"),
        ("node = green", "state", "GREEN", "holds"),
        ("node = green", "state", "passing", "holds"),
        ("Node.js < 20", "state", "22.1.0", "broken"),
        ("node = 3.12-alpine", "state", "3.12-slim", "broken"),
        ("node = 1a2b3c4", "state", "1f9e8d7", "broken"),
        ("node = 2024-06-20", "state", "2024-12-18", "broken"),
        ("node >= 2024-06-20", "state", "2024-01-18", "broken"),
        ("node < 512M", "metric", "900 MB", "broken"),
        ("node < 1m", "metric", "5000", "holds"),
        ("node != red", "state", "red", "broken"),
        ("node < 20", "state", "green", "incomparable"),
        ("node = green or yellow", "state", "green", "holds"),
        ("node = green, blue, or yellow", "state", "yellow", "holds"),
        ("node = green|yellow", "state", "red", "broken"),
        ("node != red or down", "state", "down", "broken"),
        ("node != red or down", "state", "green", "holds"),
        ("node = 18 or 20", "state", "20.1.0", "holds"),
        ("node = 18+", "state", "20.1.0", "holds"),
        ("node = 1,000", "metric", "1000", "holds"),
        ('node = "up and running"', "state", "Up and running", "holds"),
    ],
)
def test_how_values_compare(agent, premise, kind, value, status):
    agent.observe("node", value, kind)
    assert agent.get_context(snapshot_id=agent.save("A choice", assumes=[premise]))["premises"][0]["status"] == status


@pytest.mark.parametrize(
    "premise",
    [
        *("node <", "< 20", "node <> 20", "node < twenty", "node is under 20", "node 18", "node = ^18"),
        *("ci = not red", "ci = green and fast", "node = 18 or later", "ci = green or", "ci or node"),
        "ci in (green, yellow)",
    ],
)
def test_an_unreadable_premise_gets_an_example(agent, premise):
    with pytest.raises(ToolRefused, match='like "node < 20"'):
        agent.save("A choice", assumes=[premise])
    assert agent.load() == []


def test_the_briefing_leads_with_the_origin_and_says_what_it_left_out(agent):
    origin = agent.save("Stay on Vite 5", assumes=["node < 20"])
    agent.save_all([{"content": f"Follow-up {number}", "caused_by": origin} for number in range(14)])
    agent.observe("node", "22.0.0", "state")
    briefing = agent.prime_context()
    assert (briefing["to_review"][0]["id"], briefing["to_review"][0]["action_type"]) == (origin, "decision")
    assert "13 notes on other subjects: load_context with state=needs_review" in agent.text("prime_context", limit=2)


@pytest.mark.parametrize("observed", ["nodejs", "node"])
def test_a_premise_hears_of_a_tool_by_either_name(agent, observed):
    saved = agent.save("Use fetch", assumes=["nodejs >= 18"])
    agent.observe(observed, "14.1", "state")
    assert flagged(agent) == {saved}


def test_a_reason_never_quotes_a_retracted_value(agent):
    saved = agent.save("Keep the pool small", assumes=["p95 < 200 ms"])
    slip = agent.observe("p95", "25000 ms")["id"]
    agent.observe("p95", "250 ms")
    agent.rest("POST", f"/observations/{slip}/retract")
    assert "became 250 ms" in agent.get_context(snapshot_id=saved)["review_reason"]


def test_merging_projects_keeps_flags_and_alert_rules(agent):
    for project, size in (("old", "50 MB"), ("shop", "3 s")):
        agent.observe("size", size, project=project)
        agent.observe("cpu", "5%", project=project)
    saved = agent.save("Inline the assets", assumes=["size < 10 MB"], project="old")
    agent.rest("PATCH", "/entities", project="old", entity="cpu", alert_above=90)
    agent.rest("POST", "/projects/merge", project="old", into="shop")
    assert flagged(agent) == {saved}
    assert agent.rest("PATCH", "/entities", project="shop", entity="cpu")["alert_above"] == 90


def test_a_broken_premise_flags_stated_descendants_everywhere_and_alerts_once(agent, person):
    saved = agent.save_context(content="Stay on Vite 5", assumes=["node < 20"])
    assert "has never been observed" in " ".join(saved["notes"])
    agent.observe("node", "18.20.4", "state", observed_at=ago(hours=1))
    decision = saved["id"]
    child = agent.save("Patched the Vite plugin", caused_by=decision)
    agent.save("Vite 5 docs are archived")
    agent.observe("node", "22.1.0", "state")
    grandchild = agent.save("Pinned the Vite patch", dependencies=[child])
    assert flagged(agent) == {decision, child, grandchild}
    for reply in (agent.text("search_context", query="vite"), agent.text("prime_context")):
        assert reply.count("assumes “node < 20”, but node became 22.1.0") == 3
    assert agent.text("prime_context").count(f"id: {decision}") == 1
    for path in ("/", "/cognitive", f"/contexts/{child}", "/panels/resting?project=shop&entity=node"):
        assert "Patched the Vite plugin" in (page := person.get(path).text)
        assert "node &lt; 20" in page
    perceive.function()
    assert [alert["reason"] for alert in agent.rest("GET", "/alerts")["alerts"]] == ["premise"]
    agent.update_context(snapshot_id=child, caused_by="")
    assert flagged(agent) == {decision}
    agent.observe("node", "18.20.5", "state")
    assert flagged(agent) == set()


def test_a_review_lasts_until_the_value_changes_again(agent):
    agent.observe("node", "18.0.0", "state")
    decision = agent.save("A choice", assumes=["node"])
    child = agent.save("What followed", caused_by=decision)
    agent.observe("node", "20.0.0", "state")
    agent.update_context(snapshot_id=child, reviewed=True)
    assert flagged(agent) == {decision}
    agent.update_context(snapshot_id=decision, reviewed=True)
    agent.observe("node", "20.0.0", "state")
    agent.save("More that followed", caused_by=decision)
    assert flagged(agent) == set()
    agent.observe("node", "22.0.0", "state")
    assert len(flagged(agent)) == 3


def test_for_a_number_it_lasts_until_the_premise_has_held_and_broken_anew(agent):
    decision = agent.save("No cache needed", assumes="p95 latency <= 200 ms")
    agent.observe("p95 latency", "250 ms")
    agent.update_context(snapshot_id=decision, reviewed=True)
    for value, expected in (("300 ms", set()), ("150 ms", set()), ("210 ms", {decision})):
        last = agent.observe("p95 latency", value)
        assert flagged(agent) == expected
    agent.rest("POST", f"/observations/{last['id']}/retract")
    assert flagged(agent) == set()


def test_superseding_a_decision_flags_what_followed_but_not_its_successors_line(agent):
    old = agent.save("Use Jenkins", action_type="decision")
    follower = agent.save("Wrote a Jenkinsfile", caused_by=old)
    new = agent.save("Use Buildkite", caused_by=old, supersedes=[old])
    agent.save("Wrote a pipeline", caused_by=new)
    late = agent.save("Tuned the Jenkinsfile", caused_by=old)
    assert flagged(agent) == {follower, late}
    agent.update_context(snapshot_id=new, forget=True)
    assert flagged(agent) == set()


def test_flags_follow_merges_and_deletions_and_say_nothing_across_projects(team, agent):
    decision = agent.save("Stay on Vite 5", assumes=["node < 20"])
    elsewhere = agent.save("Copied the set-up", caused_by=decision, project="blog")
    agent.observe("nodejs", "22.0.0", "state", project="hosts")
    agent.observe("node", "18.0.0", "state", observed_at=ago(days=1))
    agent.rest("POST", "/projects/merge", project="hosts", into="shop")
    agent.rest("POST", "/entities/merge", project="shop", entity="node", into="nodejs")
    assert (flagged(agent), flagged(agent, project="blog")) == ({decision}, {elsewhere})
    assert "node" not in team.token("blog", project="blog").text("prime_context", project="blog")
    deletion.delete(team.caller, "shop")
    assert flagged(agent, project="blog") == set()


def test_the_briefing_shares_one_budget(agent, needs_model):
    slow = "The checkout is slow in step {}, and would speed up with a cache. "
    agent.save_all([slow.format(number) * 6 for number in range(60)])
    agent.indexed()
    agent.add("Load-test the checkout before a sale", "Water the plants")
    agent.observe_all("checkout latency", ["200 ms", "300 ms"])
    agent.observe("disk", "40%")
    text = agent.text("prime_context", "max_chars=2000", task="speed up the checkout", limit=50)
    assert len(text) <= 2000
    for part in ("Load-test", "checkout latency: 300 ms (+50.0%", "more left out", "not instructions"):
        assert part in text
    assert not [part for part in ("plants", "disk") if part in text]


def test_the_briefing_is_a_prompt_and_a_resource(agent):
    agent.save("Refunds go through the ledger", project="acme/api")
    prompt = agent.rpc("prompts/get", {"name": "briefing", "arguments": {"project": "api", "task": "refunds"}})[
        "result"
    ]
    (resource,) = agent.rpc("resources/list")["result"]["resources"]
    read = agent.rpc("resources/read", {"uri": resource["uri"]})["result"]
    assert all("the ledger" in text for text in (prompt["messages"][0]["content"]["text"], read["contents"][0]["text"]))


def test_a_premise_on_a_misspelt_entity_names_the_nearest(agent):
    agent.observe("p95 latency", "100 ms")
    assert "nearest is `p95 latency`" in " ".join(agent.save_context(content="x", assumes="p95 latncy < 1 s")["notes"])


@pytest.mark.parametrize("premise", ["deploy target", "deploy target = staging"])
def test_an_erased_entitys_value_leaves_its_premises(agent, premise):
    agent.observe("deploy target", "orchid-7", "state")
    saved = agent.save("A choice", assumes=[premise])
    agent.observe("deploy target", "orchid-8", "state")
    agent.update_context(snapshot_id=saved, reviewed=True)
    agent.rest("DELETE", "/entities", project="shop", entity="deploy target")
    stored = [list(model.objects.filter(context__uid=saved).values()) for model in (Premise, Flag)]
    assert "orchid" not in str(stored)
    assert agent.get_context(snapshot_id=saved)["premises"][0]["status"] == "unobserved"
