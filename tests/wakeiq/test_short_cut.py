"""The short cut for plain tool calls answers as the SDK does. A request with an Origin always goes to the SDK."""

import json

import pytest
from django.db import OperationalError
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from tests.test_access_walk import victim  # noqa: F401
from wakeiq import errors
from wakeiq.api.mcp import short_cut, tools
from wakeiq.api.operations import Operation


def call(name="get_causality_stats", arguments=None, **more):
    params = {"name": name, "arguments": {"project": "shop"} if arguments is None else arguments, **more}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


@pytest.fixture
def short_cuts(monkeypatch):
    """The calls that took it."""
    taken, answer = [], short_cut.answer
    monkeypatch.setattr(short_cut, "answer", lambda *given: taken.append(given[1]) or answer(*given))
    return taken


def same_answer(agent, message, options="", **headers):
    ours = agent.http("POST", f"/mcp?{options}", message, **headers)
    sdks = agent.http("POST", f"/mcp?{options}", message, Origin="http://localhost", **headers)
    assert (ours[0], json.loads(ours[1] or "null")) == (sdks[0], json.loads(sdks[1] or "null")), message
    return json.loads(ours[1] or "null")


def test_every_tool(agent, victim, short_cuts, monkeypatch):  # noqa: F811
    """A tool runs once for both ways, since a second run would give other ids and times."""
    results, run = {}, tools.call

    def once(caller, name, arguments, options):
        key = repr((caller, name, arguments, options))
        if key not in results:
            results[key] = run(caller, name, arguments, options)
        return results[key]

    monkeypatch.setattr(tools, "call", once)
    answers = []
    for name, tool in tools.tools().items():
        arguments = {one: value for one, value in victim.items() if one in tool.arguments.model_fields}
        answers += [same_answer(agent, call(name, arguments), options) for options in ("", "format=json")]
    assert len(results) == len(short_cuts) == 2 * len(tools.tools())
    assert sum(not answer["result"]["isError"] for answer in answers) > 0.7 * len(answers)


def test_every_tools_refusal_of_its_arguments(agent, short_cuts):
    for name in (*tools.tools(), "no_such_tool", ""):
        assert same_answer(agent, call(name, {"nonsense": [1]}))["result"]["isError"]
    assert len(short_cuts) == len(tools.tools()) + 2


@pytest.mark.parametrize("kind", [errors.Refused, *errors.Refused.__subclasses__(), OperationalError, KeyError])
def test_every_kind_of_error(agent, short_cuts, monkeypatch, kind):
    def fail(*arguments):
        raise kind("It went wrong: é")

    monkeypatch.setattr(Operation, "answer", fail)
    assert same_answer(agent, call())["result"]["isError"]
    assert len(short_cuts) == 1


def test_ordinary_and_malformed_messages(agent):
    agent.save("The queue is Valkey")
    plain = json.dumps(call())
    metas = [{}, None, 5, {"progressToken": 1}, {"progressToken": True}, {"progressToken": [1]}, {"own/note": "x"}]
    metas.append({"io.modelcontextprotocol/protocolVersion": "2026-07-28"})
    messages = [
        *(call() | {"id": one} for one in ("a", "", "7", 0, -1, 2**70, True, None, 1.5, 1.0, [1], "\ud800")),
        *(call() | {"params": one} for one in (None, [], {}, {"name": 5}, {"name": "get_learning_stats"})),
        *(call(arguments=one) for one in ([], "{}", 5, {"project": "\ud800"}, {"project": float("nan")})),
        *(call(_meta=one) for one in metas),
        *(call(**one) for one in ({"task": {"ttl": 1}}, {"task": 5}, {"requestState": 5}, {"meta": 5})),
        *(call() | one for one in ({"jsonrpc": "1.0"}, {"method": "tools/cal"}, {"result": {}}, {"error": 1})),
        [call()],
        plain.encode("utf-16"),
        plain.encode("utf-8-sig"),
        plain[:-1].encode(),
        plain.replace('"shop"', "[" * 400 + "]" * 400).encode(),
    ]
    for message in messages:
        same_answer(agent, message)


@pytest.mark.parametrize(
    "headers",
    [
        *({"MCP-Protocol-Version": one} for one in (*HANDSHAKE_PROTOCOL_VERSIONS, "2026-07-28", "1999-01-01")),
        *({"Accept": one} for one in ("*/*", "application/json", "text/event-stream", "application/json-seq")),
        {"Content-Type": "application/json; charset=utf-8"},
        {"Mcp-Session-Id": "stale"},
        {"Mcp-Method": "ping"},
    ],
    ids=str,
)
def test_headers(agent, headers):
    assert same_answer(agent, call(), **headers)


def test_options_in_the_url(agent):
    for options in ("max_chars=few", "max_chars=600", "format=other", "toolsets=nonsense"):
        assert "result" in same_answer(agent, call(), options)
