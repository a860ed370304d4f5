import asyncio
import json

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.doors import Agent, ToolRefused
from wakeiq.api.mcp.tools import DAILY


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_client_saves_and_searches(agent, mode, revision):
    async def session():
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {agent.token}"}, trust_env=False) as http:
            transport = streamable_http_client(f"http://127.0.0.1:{agent.port}/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                assert client.protocol_version == revision
                assert "save_context" in client.instructions
                assert "search_context" in [tool.name for tool in (await client.list_tools()).tools]
                await client.call_tool("save_context", {"project": "shop", "content": "Привет, the cache is Valkey"})
                refused = await client.call_tool("search_context", {"querry": "cache"})
                return await client.call_tool("search_context", {"query": "cache"}), refused

    found, refused = asyncio.run(session())
    assert "Привет, the cache is Valkey" in found.content[0].text
    assert found.structured_content is None
    assert refused.is_error
    assert "The nearest is `query`" in refused.content[0].text


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_a_notification_is_accepted_without_a_redirect(agent, path):
    assert agent.http("POST", path, {"jsonrpc": "2.0", "method": "notifications/initialized"}) == (202, "")


def listed(agent, toolsets=""):
    return {tool["name"]: tool for tool in agent.rpc("tools/list", options=f"toolsets={toolsets}")["result"]["tools"]}


def test_the_daily_tool_list_is_small(agent):
    daily = listed(agent)
    assert daily.keys() == set(DAILY)
    assert len(daily) <= 24
    assert len(json.dumps(list(daily.values()), separators=(",", ":"))) <= 13_000


def test_toolsets_add_to_the_daily_tools(agent):
    assert listed(agent, "daily,upkeep").keys() == {*DAILY, *listed(agent, "upkeep")} > set(DAILY)
    assert "`insights`" in agent.rpc("tools/list", options="toolsets=insight")["error"]["message"]


def test_schemas_are_flat(agent):
    assert not [word for word in ("$ref", "anyOf", "oneOf", "allOf") if word in json.dumps(listed(agent, "all"))]


def test_hints_say_which_tools_only_read(agent):
    reads = {name: tool["annotations"]["readOnlyHint"] for name, tool in listed(agent, "all").items()}
    assert (reads["search_context"], reads["save_context"], reads["prune_expired_contexts"]) == (True, False, False)


def test_every_listed_argument_is_described_or_needs_no_description(agent):
    bare = {
        name
        for tool in listed(agent, "all").values()
        for name, field in tool["inputSchema"]["properties"].items()
        if not field.keys() & {"description", "enum"}
    }
    assert bare <= {
        *("project", "content", "summary", "tags", "rationale", "query", "text", "message", "limit", "reason"),
        *("task_id", "value", "unit", "section", "dry_run", "window_hours"),
    }


def test_the_instructions_fit_every_client(agent):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    assert 200 < len(agent.rpc("initialize", hello)["result"]["instructions"]) < 2000


def test_strangers_and_other_sites_are_turned_away(agent):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "load_context", "arguments": {}}}
    assert Agent(agent.port, "wiq_wrong").http("POST", "/mcp", call)[0] == 401
    assert agent.http("POST", "/mcp", call, Origin="https://elsewhere.example")[0] == 403
    assert agent.http("POST", "/mcp", call, Host="elsewhere.example")[0] == 421
    assert agent.http("POST", "/mcp", b"{not json")[0] == 400


def test_a_cut_reply_says_what_was_left_out(agent):
    agent.save_all([f"Note {number}: {'a long sentence about caching ' * 10}" for number in range(60)])
    text = agent.text("load_context", limit=60)
    assert 7000 < len(text) <= 8000
    assert f"[{60 - text.count('id: ctx_')} more entries left out" in text
    assert len(agent.text("load_context", "max_chars=600", limit=60)) <= 600
    assert "left out" not in agent.text("load_context", "max_chars=90000", limit=60)
    with pytest.raises(ToolRefused, match="max_chars"):
        agent.text("load_context", "max_chars=few")


def test_long_content_is_read_whole_by_following_the_offsets(agent):
    content = "".join(f"Line {number} of the log.\n" for number in range(1500))
    saved, read, offset = agent.save(content), "", 0
    while True:
        text = agent.text("get_context", snapshot_id=saved, offset=offset)
        assert len(text) <= 8000
        body, more, rest = text.split("\n\n", 1)[1].rpartition("\n\n[")
        read += (body or rest).removeprefix("```\n").removesuffix("\n```")
        if not more:
            break
        offset = int(rest.rpartition("offset=")[2].rstrip(".]"))
    assert read == content


def test_mistakes_name_the_nearest_valid_thing(agent):
    agent.save("anything")
    with pytest.raises(ToolRefused, match="nearest is `load_context`"):
        agent.load_contexts()
    assert "nearest is `shop`" in agent.text("load_context", project="shpo")
    with pytest.raises(ToolRefused, match="`content` is required"):
        agent.save_context()


@pytest.mark.parametrize(("levels", "request_id"), [(300, 7), (100_000, None)])
def test_json_that_is_too_deep_to_parse_is_refused_with_its_cause(agent, levels, request_id):
    arguments = '{"metadata": ' + "[" * levels + "]" * levels + "}"
    message = '{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "save_context", "arguments": '
    answer = json.loads(agent.http("POST", "/mcp", (message + arguments + "}}").encode())[1])
    assert (answer["id"], "nested too deeply" in answer["error"]["message"]) == (request_id, True)
    assert "nested too deeply" in agent.http("POST", "/api/v1/contexts", arguments.encode())[1]
