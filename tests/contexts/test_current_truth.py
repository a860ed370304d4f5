from tests.doors import ago, ids


def test_facts_about_one_subject_both_stay_current(agent):
    saved = agent.save_all(["ledger uses Postgres", "ledger uses Redis for rate limits"])
    assert set(agent.search("ledger")) == set(agent.load()) == set(saved)


def test_a_much_read_fact_goes_once_superseded(agent):
    old = agent.save("Deploys go through Jenkins", timestamp=ago(days=9))
    for _ in range(20):
        assert agent.search("deploys") == [old]
    new = agent.save("Deploys go through Buildkite", supersedes=[old], timestamp=ago(days=2))
    assert agent.search("deploys jenkins") == agent.load() == [new]
    assert agent.search("deploys", as_of=ago(days=3)) == agent.load(as_of=ago(days=3)) == [old]
    assert agent.load(as_of=ago(days=1)) == [new]
    assert agent.load(as_of=ago(days=10)) == []
    assert f"REPLACED BY {new}" in agent.text("get_context", snapshot_id=old)
    assert ids(agent.reconstruct_reasoning(snapshot_id=old), "superseded_by") == [new]


def test_trashing_or_unlinking_a_successor_brings_its_predecessor_back(agent):
    old = agent.save("Port 80")
    new = agent.save("Port 443", supersedes=[old])
    agent.update_context(snapshot_id=new, forget=True)
    assert agent.load() == agent.search("port") == [old]
    agent.update_context(snapshot_id=new, forget=False)
    assert agent.load() == [new]
    agent.update_context(snapshot_id=new, supersedes=[])
    assert agent.load() == [new, old]


def test_removing_the_middle_of_three_does_not_revive_the_first(agent):
    first = agent.save("Node 16")
    middle = agent.save("Node 18", supersedes=[first])
    last = agent.save("Node 20", supersedes=[middle])
    agent.update_context(snapshot_id=middle, forget=True)
    assert agent.load() == [last]
    agent.rest("DELETE", "/trash", project="shop")
    assert agent.search("node") == [last]
    agent.update_context(snapshot_id=last, forget=True)
    assert agent.load() == [first]


def test_deleting_the_successors_project_brings_its_predecessor_back(agent):
    old = agent.save("Port 80")
    agent.save("Port 443", supersedes=[old], project="trial")
    assert agent.search("port") == []
    agent.rest("DELETE", "/projects", project="trial")
    assert agent.search("port") == [old]


def test_a_successor_takes_over_the_pin(agent):
    first = agent.save("Never deploy on Friday")
    agent.update_context(snapshot_id=first, pinned=True)
    second, third = agent.save("Nor on Thursday", supersedes=[first]), agent.save("Deploy on Mondays only")
    assert [card["id"] for card in agent.prime_context()["pinned"]] == [second]
    assert agent.update_context(snapshot_id=third, supersedes=[second])["pinned"]
