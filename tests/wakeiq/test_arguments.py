import pytest

from tests.doors import ToolRefused


@pytest.mark.parametrize("tags", [["db", "ci"], '["db","ci"]', "db, ci", ["DB", " ci ", "db", ""]])
def test_tags_in_any_spelling(agent, tags):
    assert agent.save_context(content="Migrations run in the pipeline", tags=tags)["tags"] == ["db", "ci"]


def test_null_is_not_given_and_numbers_may_be_strings(agent):
    agent.save_all([f"note {number}" for number in range(7)])
    assert agent.save_context(content="it is so", tags=None, caused_by="", timestamp=None)["tags"] == []
    assert len(agent.load(limit="5")) == 5


def test_camel_case_and_arguments_inside_metadata(agent):
    cause = agent.save("root")
    metadata = f'{{"actionType": "refactor", "rationale": "tidier", "causedBy": "{cause}"}}'
    context = agent.get_context(snapshotId=agent.save("child", metadata=metadata, authorType="AI_Agent"))
    assert (context["action_type"], context["rationale"], context["author_type"]) == ("file_edit", "tidier", "ai-agent")
    assert context["causes"][0]["id"] == cause


def test_what_no_database_stores_is_cleaned(agent):
    saved = agent.save("a\x00b \ud83d Привет", tags=["x\x00y"], metadata={"k\x00": "\udc00"})
    context = agent.get_context(snapshot_id=saved)
    assert (context["content"], context["tags"], context["metadata"]) == ("ab \ufffd Привет", ["xy"], {"k": "\ufffd"})


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"content": "é" * (2**19 + 1)}, "1 MiB"),
        ({"content": " \n"}, "empty"),
        ({"project": "  "}, "empty"),
        ({"tags": [f"t{number}" for number in range(101)]}, "at most 100"),
        ({"metadata": {"a": "x" * 70_000}}, "64 KiB"),
        ({"metadata": nested(21)}, "20 levels"),
        ({"metadata": nested(200)}, "20 levels"),
        ({"timestamp": "2026-02-30"}, "not a time"),
        ({"timestamp": "03/04/2026"}, "not a time"),
        ({"timestamp": "2999-01-01T00:00:00Z"}, "future"),
        ({"action_type": "musing"}, "'decision'"),
    ],
    ids=range(11),
)
def test_bad_input_is_refused_and_nothing_is_stored(agent, arguments, cause):
    with pytest.raises(ToolRefused, match=cause):
        agent.save_context(**{"content": "fine"} | arguments)
    assert agent.rest("GET", "/projects")["projects"] == []


def test_other_limits(agent):
    agent.save("needle", metadata=nested(20))
    assert len(agent.search("needle " + "x" * 100_000)) == 1
    with pytest.raises(ToolRefused, match="100"):
        agent.load(limit=101)
    for path in ("/mcp", "/api/v1/contexts"):
        status, text = agent.http("POST", path, b"", **{"Content-Length": str(4 * 2**20 + 1)})
        assert (status, "4 MiB" in text) == (413, True)
    rows = [{"content": "x"}] * 1001
    assert "1000" in agent.rest("POST", "/contexts/batch", 422, project="shop", contexts=rows)["detail"]
