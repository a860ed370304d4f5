from contextlib import suppress
from graphlib import TopologicalSorter

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from brain.notes.operations.context import update_context
from contexts.operations.why import build_causal_chain
from tests.doors import ToolRefused, ago, ids
from wakeiq.errors import Refused


def chain_of(agent, length):
    chain = [agent.save("step 0", rationale="kick-off")]
    for step in range(1, length):
        chain.append(agent.save(f"step {step}", caused_by=chain[-1]))
    return chain


def test_a_long_chain_takes_no_more_queries_and_keeps_both_ends(team, agent):
    chain, caller, counts = chain_of(agent, 150), team.caller, []
    for end in (9, 149):
        with CaptureQueriesContext(connection) as queries:
            assert [step.id for step in build_causal_chain(caller, snapshot_id=chain[end]).chain] == chain[: end + 1]
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 6
    text = agent.text("build_causal_chain", snapshot_id=chain[-1])
    assert len(text) <= 8000
    assert text.index("kick-off") < text.index("steps left out") < text.index(chain[-1])
    assert agent.get_causality_stats()["longest_chain"] == 150


def test_a_missing_parent_or_a_cycle_stores_nothing(agent):
    root, middle, end = chain_of(agent, 3)
    with pytest.raises(ToolRefused, match="No context has the id `ctx_gone`"):
        agent.save("orphan", dependencies=[root, "ctx_gone"])
    for link in ({"caused_by": end}, {"dependencies": [root]}, {"supersedes": [middle]}):
        with pytest.raises(ToolRefused, match="cycle"):
            agent.update_context(snapshot_id=root, content="changed", **link)
    assert agent.load() == [end, middle, root]
    assert agent.get_context(snapshot_id=root)["content"] == "step 0"
    assert agent.update_context(snapshot_id=middle, caused_by=[])["causes"] == []


NODE = st.integers(0, 4)


@settings(max_examples=25)
@given(st.lists(st.tuples(NODE, st.sampled_from(["caused_by", "dependencies", "supersedes"]), NODE), max_size=14))
def test_no_order_of_edits_makes_a_cycle(new_team, edits):
    team = new_team()
    saved, caller = team.agent.save_all(list("vwxyz")), team.caller
    for source, kind, target in edits:
        with suppress(Refused):
            update_context(caller, snapshot_id=saved[source], **{kind: saved[target]})
    graph = TopologicalSorter()
    for edge in team.agent.get_causal_graph()["edges"]:
        if edge["kind"] != "inferred":
            graph.add(edge["source"], edge["target"])
    graph.prepare()  # raises on a cycle
    assert team.agent.load(), "something is always current"


def test_inferred_links_join_related_work_only_and_can_be_settled(agent, needs_model):
    slow = agent.save("Checkout is slow because every request opens a database connection", timestamp=ago(days=3))
    edit = agent.save("Tidied imports", files=["db/pool.py"], timestamp=ago(days=2))
    agent.save("Lunch order for the offsite: two pizzas")
    pool = agent.save("Added a database connection pool to speed up checkout", files=["./db/pool.py"])
    later = agent.save("The connection pool holds ten database connections")
    agent.indexed()
    inferred = agent.reconstruct_reasoning(snapshot_id=pool)["inferred"]
    reasons = {link["id"]: link["reason"] for link in inferred}
    assert reasons.keys() == {slow, edit}
    assert ("similar meaning" in reasons[slow], "shared files" in reasons[edit]) == (True, True)
    assert "guesses" in agent.text("reconstruct_reasoning", snapshot_id=later)
    assert ids(agent.build_causal_chain(snapshot_id=pool), "chain") == [pool]
    agent.rest("POST", f"/contexts/{pool}/inferred/{slow}", verdict="confirm")
    agent.rest("POST", f"/contexts/{pool}/inferred/{edit}", verdict="dismiss")
    agent.reindex_project()
    agent.indexed()
    settled = agent.reconstruct_reasoning(snapshot_id=pool)
    assert (ids(settled, "causes"), settled["inferred"]) == ([slow], [])


def test_links_cross_projects_but_a_limited_token_does_not(team, agent):
    root = agent.save("All services log JSON lines to stdout", project="platform")
    child = agent.save("The shop logs JSON lines to stdout", caused_by=root)
    grandchild = agent.save("Dropped the text formatter", dependencies=[child])
    assert ids(agent.get_cross_project_dependents(snapshot_id=root)) == [child, grandchild]
    assert ids(agent.get_causal_graph(snapshot_id=grandchild), "nodes") == [root, child, grandchild]
    limited = team.token("limited", project="shop")
    for tool in ("build_causal_chain", "reconstruct_reasoning", "get_causal_graph", "get_context"):
        assert root not in limited.text(tool, "format=json", snapshot_id=child)
    limited.update_context(snapshot_id=child, caused_by="")
    assert ids(agent.get_context(snapshot_id=child), "causes") == [root]


def test_cross_project_widens_inferred_links_to_the_workspace(agent, needs_model):
    root = agent.save("All services log JSON lines to stdout", project="platform")
    wide = agent.save("Billing services log JSON lines to stdout", project="billing", cross_project=True)
    agent.indexed("billing")
    assert ids(agent.reconstruct_reasoning(snapshot_id=wide), "inferred") == [root]


def test_a_trashed_cause_keeps_its_place_but_not_its_words(agent):
    root, middle, end = chain_of(agent, 3)
    agent.update_context(snapshot_id=middle, forget=True)
    chain = agent.build_causal_chain(snapshot_id=end)["chain"]
    assert [step["summary"] for step in chain] == ["step 0", "(in the trash)", "step 2"]
    assert agent.get_causality_stats()["total"] == 2
    assert ids(agent.get_cross_project_dependents(snapshot_id=root)) == [end]


def test_the_graph_reaches_the_root_through_a_cause_that_is_also_a_guess(agent, needs_model):
    root = agent.save("Lunch is at noon")
    guessed = agent.save("Checkout opens a database connection for each request", caused_by=root)
    middle = agent.save("Ordered soup", caused_by=guessed)
    end = agent.save("Checkout now pools each database connection", caused_by=middle)
    agent.indexed()
    assert guessed in ids(agent.reconstruct_reasoning(snapshot_id=end), "inferred")
    graph = agent.get_causal_graph(snapshot_id=end)
    assert (ids(graph, "nodes"), graph["notes"]) == ([root, guessed, middle, end], [])


def test_a_graph_that_stops_short_says_so(agent):
    assert agent.get_causal_graph(snapshot_id=chain_of(agent, 4)[-1], depth=1)["notes"]


def test_the_statistics_follow_each_change(agent):
    first = agent.save("Sessions are stored in Redis with a timeout", action_type="decision")
    second = agent.save("The timeout of the sessions in Redis is an hour", action_type="research")
    agent.indexed()
    assert agent.get_causality_stats()["links"] == {"inferred": 1}
    assert agent.get_causality_stats()["decisions_without_rationale"] == 1

    agent.update_context(snapshot_id=first, rationale="It is there already")
    agent.rest("POST", f"/contexts/{second}/inferred/{first}", verdict="dismiss")
    stats = agent.get_causality_stats()
    assert (stats["with_rationale"], stats["decisions_without_rationale"], stats["links"]) == (1, 0, {"dismissed": 1})

    agent.update_context(snapshot_id=second, forget=True)
    stats = agent.get_causality_stats()
    assert (stats["total"], stats["action_types"], stats["links"]) == (1, {"decision": 1}, {})
