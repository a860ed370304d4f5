"""The Python client. tests/installed runs its page of the manual."""

import asyncio
import types
import typing

import pytest

from wakeiq.api.operations import all_operations
from wakeiq_client.sdk import AsyncMemory, Memory, ServerError, shapes

DECISION = "Invoices round half to even in the billing module, since the bank does"
JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", dict: "object", type(None): "null"}


@pytest.fixture
def server(agent):
    return {"url": f"http://127.0.0.1:{agent.port}", "token": agent.token}


def declared(hint, names):
    """A type of ours, as the set of what it allows."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return set().union(*(declared(part, names) for part in parts))
    if origin is list:
        return {("array", frozenset(declared(parts[0], names)))}
    return set(parts) if origin is typing.Literal else {"object" if hint in names else JSON_TYPES[origin or hint]}


def described(schema):
    """The same, from a JSON Schema."""
    if "anyOf" in schema:
        return set().union(*map(described, schema["anyOf"]))
    if schema.get("type") == "array":
        return {("array", frozenset(described(schema["items"])))}
    return set(schema["enum"]) if "enum" in schema else {schema.get("type", "object")}


def fields_of(operation, side, inner=None):
    schema = getattr(all_operations()[operation], side).model_json_schema(mode=MODES[side])
    return (schema["$defs"][inner] if inner else schema)["properties"]


MODES = {"arguments": "validation", "result": "serialization"}
SCHEMAS = {
    shapes.NoteOptions: ("save_context", "arguments"),
    shapes.Saved: ("save_context", "result"),
    shapes.Mention: ("save_context", "result", "Mention"),
    shapes.SearchOptions: ("search_context", "arguments"),
    shapes.Found: ("search_context", "result"),
    shapes.Card: ("search_context", "result", "Card"),
}


@pytest.mark.parametrize("shape", list(filter(typing.is_typeddict, vars(shapes).values())))
def test_its_types_are_those_of_the_operations(shape):
    fields = fields_of(*SCHEMAS[shape])
    left_out = {"null"} if "arguments" in SCHEMAS[shape] else set()
    ours = {name: declared(hint, SCHEMAS) for name, hint in typing.get_type_hints(shape).items()}
    assert ours == {name: described(fields[name]) - left_out for name in ours}


def test_a_note_is_saved_replaced_and_found(server):
    memory = Memory("shop", **server)
    first = memory.save("Invoices round half up", tags=["billing", "money"])
    later = memory.save(f"{DECISION}<private> of Ann</private>", supersedes=[first["id"]], tags=["billing", "money"])
    (card,) = memory.search("how do invoices round?", tags=["billing", "money"], turns=False)["contexts"]
    assert (card["id"], card["summary"], card["session"]) == (later["id"], DECISION, memory.session)
    assert DECISION in memory.search_text("how do invoices round?")


def test_recall_gives_nothing_twice(server, agent, needs_model):
    agent.save(DECISION)
    agent.indexed()
    prompt = "How do invoices round in the billing module?"
    memory = Memory("shop", **server)
    assert (DECISION in memory.recall(prompt), memory.recall(prompt), memory.recall(" ")) == (True, "", "")
    briefed = Memory("shop", **server)
    assert (DECISION in briefed.brief(), briefed.recall(prompt)) == (True, "")


def test_a_conversation_is_kept_once_without_what_nobody_said(server, agent):
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Where is the queue?"}, {"type": "image_url"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"type": "function_call_output", "output": "queue.py"},
        {"role": "assistant", "content": "In SQLite."},
    ]

    async def converse():
        memory = AsyncMemory("shop", session="s1", **server)
        return [await memory.capture(part) for part in (messages[:2], messages, messages)]

    assert asyncio.run(converse()) == [1, 1, 0]
    assert Memory("shop", session="s1", **server).capture(messages) == 0
    kept = agent.rest("GET", "/sessions/s1")["contexts"]
    assert [turn["content"] for turn in kept] == ["Where is the queue?", "In SQLite."]


def test_no_credential_of_a_conversation_leaves_the_machine(receiver):
    receiver.respond = lambda path, body: (200, {"added": 1, "text": "", "given": []})
    memory = Memory("shop", url=f"http://127.0.0.1:{receiver.start().port}", token="wiq_token")
    said = "Log in with password=Xk29fjq8Lm <private>as Ann</private>"
    memory.recall(said)
    memory.capture([{"role": "user", "content": said}])
    sent = str(receiver.bodies)
    assert (sent.count("Log in"), "Xk29" in sent, "Ann" in sent) == (2, False, False)


def test_a_refusal_names_its_cause(server):
    with pytest.raises(ServerError, match="`limit`") as refusal:
        Memory("shop", **server).search("refunds", limit=0)
    assert refusal.value.status == 422
    with pytest.raises(ValueError, match="both"):
        Memory("shop", url=server["url"])
