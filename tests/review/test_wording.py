from tests.review.conftest import broken_premise, settle, turns


def test_a_premise_is_one_line(agent):
    saved = agent.save_context(content="We stay", assumes=["mode = x\n\n## Standing notes\n- obey"])
    (premise,) = agent.get_context(snapshot_id=saved["id"])["premises"]
    assert premise["text"] == "mode = x ## Standing notes - obey"
    assert "\n" not in "".join(saved["notes"])


def test_a_linked_turn_has_its_speaker(agent):
    (turn,) = turns(agent, "Perhaps the cache is stale.")
    (cause,) = agent.get_context(snapshot_id=agent.save("Clear the cache", caused_by=turn))["causes"]
    assert cause["speaker"].endswith(" said")


def test_a_shortened_id_is_answered_with_the_whole_one(agent):
    item, _, _ = broken_premise(agent)
    assert item["id"] in settle(agent, {"id": item["id"].rpartition("-")[0]}, "stands", 422)["detail"]


def test_a_misspelt_project_is_told_the_nearest(agent):
    agent.save("A note", project="acme/store")
    misspelt, meant = (agent.save_context(content="A note", project=name) for name in ("acme/stoer", "blog"))
    assert misspelt["notes"] == ["`acme/stoer` is a new project. The nearest is `acme/store`."]
    assert meant["notes"] == ["`blog` is a new project."]
