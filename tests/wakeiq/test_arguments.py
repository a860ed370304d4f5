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
        ({"metadata": nested(150)}, "20 levels"),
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


def test_id_stands_for_snapshot_id(agent):
    saved = agent.save("Carts are kept for a week")
    result = agent.rpc("tools/call", {"name": "get_context", "arguments": {"id": saved}}, "format=json")["result"]
    assert result["structuredContent"]["id"] == saved


def test_project_stands_for_context_id(agent):
    agent.add("Run the linter")
    assert agent.rest("GET", "/playbook", project="shop")["context_id"] == "shop"


def test_two_names_for_one_argument_must_agree(agent):
    first, second = agent.save("Carts are kept for a week"), agent.save("Mail goes through a relay")
    with pytest.raises(ToolRefused, match="given twice"):
        agent.get_context(id=first, snapshot_id=second)


@pytest.mark.parametrize(
    "written", ["2026-03-19T14:00:00 01:00", "19.03.2026 13:00", "Thu, 19 Mar 2026 15:00 GMT+2", 1773925200]
)
def test_an_argument_takes_a_time_as_files_spell_it(agent, written):
    saved = agent.save("Carts are kept for a week", timestamp=written)
    assert agent.get_context(snapshot_id=saved)["timestamp"] == "2026-03-19T13:00:00Z"


@pytest.mark.parametrize("day", ["2026-03-19", "19 March 2026", "19.03.2026", "2026年3月19日"])
def test_a_day_as_an_end_lasts_until_midnight(agent, day):
    saved = agent.save("Carts are kept for a week", timestamp="2026-03-19T23:30:00Z")
    agent.save("Carts are kept for a month", timestamp="2026-03-20T00:30:00Z")
    assert agent.search("carts", until=day) == [saved]
