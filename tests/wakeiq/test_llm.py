"""Servers that call themselves compatible with OpenAI's, each in its own way."""

import pytest
from pydantic import BaseModel

from wakeiq import llm as client
from wakeiq.config import config


class Reason(BaseModel):
    text: str = ""


class Verdict(BaseModel):
    same: bool
    reasons: list[Reason] = []


ANSWER = '{"same": true, "reasons": []}'
REFUSED = 400, {"error": {"message": "no"}}


def completion(**message):
    return 200, {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}]}


def format_of(body):
    return body.get("response_format", {}).get("type")


def lm_studio_with_a_reasoning_model(body):
    return completion(content="", reasoning_content=ANSWER) if format_of(body) == "json_schema" else REFUSED


def deepseek(body):
    asks_for_json = "json" in body["messages"][0]["content"].lower()
    return completion(content=ANSWER) if format_of(body) == "json_object" and asks_for_json else REFUSED


def anthropic(body):
    is_strict = format_of(body) == "json_schema" and body["response_format"]["json_schema"].get("strict") is True
    return completion(content=ANSWER) if is_strict else REFUSED


def openai(body):
    schema = body["response_format"]["json_schema"]["schema"]
    for part in (schema, *schema["$defs"].values()):
        if part.get("additionalProperties") is not False or part.get("required") != list(part["properties"]):
            return REFUSED
    return completion(content=ANSWER)


def one_that_takes_no_format(body):
    return REFUSED if format_of(body) else completion(content=f"<think>Hm.</think>Here:\n```json\n{ANSWER}\n```\nDone.")


@pytest.fixture
def serve(llm, monkeypatch):
    monkeypatch.setattr(config, "llm_timeout", 60)

    def serve(behaviour):
        llm.respond = lambda path, body: behaviour(body)
        return llm

    return serve


@pytest.mark.parametrize(
    "server", [lm_studio_with_a_reasoning_model, deepseek, anthropic, openai, one_that_takes_no_format]
)
def test_each_server_gives_an_answer(serve, server):
    serve(server)
    assert client.ask("Compare.", {}, Verdict) == Verdict(same=True)


def test_a_refused_format_is_not_asked_for_again(serve):
    server = serve(deepseek)
    client.ask("Compare.", {}, Verdict)
    client.ask("Compare.", {}, Verdict)
    assert list(map(format_of, server.bodies)) == ["json_schema", "json_object", "json_object"]


def test_a_draft_in_the_reasoning_does_not_overrule_the_answer(serve):
    serve(lambda body: completion(content=ANSWER, reasoning_content='{"same": false}'))
    assert client.ask("Compare.", {}, Verdict).same


def test_a_request_that_is_refused_in_every_format_is_an_error(serve):
    serve(lambda body: REFUSED)
    with pytest.raises(client.LlmError, match="answered 400"):
        client.ask("Compare.", {}, Verdict)
