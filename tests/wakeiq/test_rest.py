import json

from tests.doors import Agent, ago, ids
from wakeiq.api.operations import all_operations


def test_a_context_lives_its_whole_life_over_rest(agent):
    saved = agent.rest("POST", "/contexts", project="acme/api", content="Invoices round half-even")["id"]
    assert ids(agent.rest("GET", "/contexts/search", query="invoice rounding")) == [saved]
    assert agent.rest("PATCH", f"/contexts/{saved}", content="Invoices round up")["versions"][0]["number"] == 1
    assert agent.rest("GET", f"/contexts/{saved}/versions/1")["content"] == "Invoices round half-even"
    assert "trash" in agent.rest("DELETE", f"/contexts/{saved}", 409)["detail"]
    agent.rest("PATCH", f"/contexts/{saved}", forget=True)
    agent.rest("DELETE", f"/contexts/{saved}")
    agent.rest("GET", f"/contexts/{saved}", 404)


def test_paging_neither_repeats_nor_skips_while_others_save(agent):
    moment = ago(hours=1)
    saved = agent.save_all([{"content": f"note {number}", "timestamp": moment, "tags": "a"} for number in range(25)])
    for narrowing in ({}, {"tags": "a"}):
        seen, cursor = [], ""
        while cursor is not None:
            page = agent.rest("GET", "/contexts", project="shop", limit=10, cursor=cursor, until=moment, **narrowing)
            seen, cursor = seen + ids(page), page["next_cursor"]
            agent.save(f"newer than page {len(seen)}", tags="a")
        assert seen == saved[::-1]
    assert "cursor" in agent.rest("GET", "/contexts", 422, project="shop", cursor="x")["detail"]


def test_a_batch_is_all_or_nothing_and_names_the_bad_row(agent):
    rows = [{"content": "fine"}, {"content": "bad", "timestamp": "soon"}]
    assert (
        "`contexts[1].timestamp`" in agent.rest("POST", "/contexts/batch", 422, project="shop", contexts=rows)["detail"]
    )
    rows[1] = {"content": "bad", "caused_by": "ctx_unknown"}
    agent.rest("POST", "/contexts/batch", 404, project="shop", contexts=rows)
    assert agent.rest("GET", "/projects")["projects"] == []


def test_errors_are_json_that_names_the_cause(agent):
    Agent(agent.port, "").rest("GET", "/contexts", 401, project="shop")
    assert "not JSON" in agent.http("POST", "/api/v1/contexts", b"{")[1]
    assert "JSON object" in agent.http("POST", "/api/v1/contexts", b"[]")[1]
    assert "No such route" in agent.rest("GET", "/nothing", 404)["detail"]


def test_openapi_lists_every_operation(agent):
    assert agent.http("GET", "/api/openapi.json", Authorization="Bearer wrong")[0] == 302
    paths = json.loads(agent.http("GET", "/api/openapi.json")[1])["paths"]
    assert {route["operationId"] for path in paths.values() for route in path.values()} == set(all_operations())
    assert (
        "content"
        in paths["/api/v1/contexts"]["post"]["requestBody"]["content"]["application/json"]["schema"]["required"]
    )
