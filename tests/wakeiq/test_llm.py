"""Servers that call themselves compatible with OpenAI's, each in its own way."""

import inspect
import json

import pytest
from openai.types.shared import chat_model
from pydantic import BaseModel, SecretStr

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


def test_openai_has_announced_no_end_of_the_default_model():
    offered, _, deprecated = inspect.getsource(chat_model).partition("Deprecated values")
    assert f'"{config.openai_model}"' in offered
    assert '"gpt-4o-mini"' in deprecated
    assert f'"{config.openai_model}"' not in deprecated


def test_a_local_server_gets_its_own_token_and_never_that_of_openai(serve, monkeypatch):
    server = serve(lambda body: (401, {"error": {"message": "no"}}))
    monkeypatch.setattr(config, "openai_api_key", SecretStr("for-openai"))
    for token in ("", "for-the-local-server"):
        monkeypatch.setattr(config, "lmstudio_api_key", SecretStr(token))
        with pytest.raises(client.LlmError, match="401; check LMSTUDIO_API_KEY"):
            client.ask("Compare.", {}, Verdict)
    assert server.authorizations == ["Bearer none", "Bearer for-the-local-server"]


LONG_LOG = "Starting the build.\n" + "warning: unused import in module 4711\n" * 1000 + "The linker failed."


@pytest.mark.parametrize("text", [LONG_LOG, "会话保存在数据库中。" * 300], ids=["a log", "Chinese"])
def test_what_a_small_model_would_cut_is_not_sent(serve, monkeypatch, text):
    server = serve(openai)
    with pytest.raises(client.TooLong, match=r"4,096 tokens.*WAKEIQ_LLM_CONTEXT_TOKENS"):
        client.ask("Compare.", {"log": text}, Verdict)
    assert server.bodies == []
    monkeypatch.setattr(config, "llm_context_tokens", 32768)
    client.ask("Compare.", {"log": text}, Verdict)
    assert json.loads(server.bodies[0]["messages"][1]["content"]) == {"log": text}


def test_abridging_keeps_short_texts_and_both_ends_of_a_long_one(serve):
    server = serve(openai)
    client.ask("Compare.", {"steps": [LONG_LOG], "outcome": "It failed"}, Verdict, may_abridge=True)
    sent = json.loads(server.bodies[0]["messages"][1]["content"])
    start, end = sent["steps"][0].split("[… left out …]")
    assert (start[:19], end[-18:], sent["outcome"]) == ("Starting the build.", "The linker failed.", "It failed")
    assert 4000 < len(start + end) < 9000


def test_the_models_of_openai_get_a_long_prompt_whole(monkeypatch):
    monkeypatch.setattr(config, "llm_provider", "openai")
    assert client.fits("Compare.", {"log": LONG_LOG}, Verdict)
    monkeypatch.setattr(config, "openai_base_url", "http://127.0.0.1:11434/v1")
    assert not client.fits("Compare.", {"log": LONG_LOG}, Verdict)
