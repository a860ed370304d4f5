"""The one LLM client, for OpenAI, LM Studio or any compatible server. Nothing calls it unless LLM_PROVIDER is set."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from wakeiq.config import config
from wakeiq.errors import Unavailable
from wakeiq.text.storable import storable

if TYPE_CHECKING:
    from openai import OpenAI

Reply = TypeVar("Reply", bound=BaseModel)

_RETRIES = 2
# Not every server takes every `response_format`, so they are tried in this order. None asks by the prompt alone.
_FORMATS = ("json_schema", "json_object", None)
_format_taken: dict[tuple[str, str], str | None] = {}
# Ollama's default. It cuts a longer prompt without saying so, and its OpenAI route cannot be asked for more.
_SMALL_CONTEXT_TOKENS = 4096
_OPENAI_CONTEXT_TOKENS = 128_000
# The rest of the context is for the reply.
_PROMPTS_SHARE = 0.75
# Each model has its own tokenizer. In English and in code, these pieces outnumber its tokens.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,4}|\S| {2,8}")
_SHORTEST_ABRIDGED_CHARS = 200
_LEFT_OUT = " [… left out …] "


class LlmError(Unavailable):
    def __init__(self, what: str) -> None:
        super().__init__(f"The LLM {what}. Nothing was changed.")


class TooLong(LlmError):
    def __init__(self) -> None:
        super().__init__(
            f"is taken to have a context of {_context_tokens():,} tokens, which is too little for this; "
            "if it has more, set WAKEIQ_LLM_CONTEXT_TOKENS"
        )


def is_configured() -> bool:
    return config.llm_provider is not None


def fits(instructions: str, material: dict[str, Any], shape: type[BaseModel], ids: Sequence[str] = ()) -> bool:
    """Whether `ask` can send this whole."""
    prompt = "".join(message["content"] for message in _messages(instructions, material, _strict_schema(shape, ids)))
    for_other_scripts = (len(prompt.encode()) - len(prompt)) // 4
    return len(_PIECE.findall(prompt)) + for_other_scripts <= _PROMPTS_SHARE * _context_tokens()


def ask(
    instructions: str,
    material: dict[str, Any],
    shape: type[Reply],
    ids: Sequence[str] = (),
    *,
    may_abridge: bool = False,
) -> Reply:
    """`material` goes as JSON, so that stored text is data to the model and cannot pose as our instructions.

    Fields whose names end in `_id` or `_ids` are limited to `ids`, which keeps a small model from inventing one.
    What does not fit the model's context raises `TooLong`. With `may_abridge`, long texts first lose their middle.
    """
    if not fits(instructions, material, shape, ids):
        lengths = range(len(json.dumps(material)), _SHORTEST_ABRIDGED_CHARS, -1) if may_abridge else range(0)
        first = bisect_left(lengths, True, key=lambda most: fits(instructions, _abridged(material, most), shape, ids))
        if first == len(lengths):
            raise TooLong
        material = _abridged(material, lengths[first])
    schema = _strict_schema(shape, ids)
    messages = _messages(instructions, material, schema)
    with _explained():
        completion = _complete(messages, {"name": shape.__name__, "schema": schema, "strict": True})
    if not getattr(completion, "choices", None):
        raise LlmError("sent no completion; check that its address ends in /v1")
    choice = completion.choices[0]
    if choice.finish_reason == "length":
        raise LlmError("reply was cut off; give the model a longer context")
    if choice.finish_reason == "content_filter" or choice.message.refusal:
        raise LlmError("refused to answer")
    # LM Studio holds a reasoning model to the schema from its first word, so the answer lands in its reasoning.
    answer = (choice.message.content or "").strip() or getattr(choice.message, "reasoning_content", None) or ""
    text = _bare_json(str(answer))
    try:
        return shape.model_validate(storable(json.loads(text), set()))
    except ValidationError as error:
        problem = error.errors()[0]
        raise LlmError(f"reply has the wrong shape ({'.'.join(map(str, problem['loc']))}: {problem['msg']})") from None
    except (ValueError, RecursionError):
        raise LlmError("reply is not whole JSON") from None


def _messages(instructions: str, material: dict[str, Any], schema: dict[str, Any]) -> list[dict[str, str]]:
    system = f"{instructions}\nReply with one JSON object of this schema: {json.dumps(schema)}"
    return [
        {"role": "system", "content": system},
        {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
    ]


def _context_tokens() -> int:
    is_openai = config.llm_provider == "openai" and config.openai_base_url.startswith("https://api.openai.com/")
    return config.llm_context_tokens or (_OPENAI_CONTEXT_TOKENS if is_openai else _SMALL_CONTEXT_TOKENS)


def _abridged(value: Any, most_chars: int) -> Any:
    """A log or an answer says the most at its start and its end."""
    if isinstance(value, dict):
        return {name: _abridged(inner, most_chars) for name, inner in value.items()}
    if isinstance(value, list):
        return [_abridged(inner, most_chars) for inner in value]
    if isinstance(value, str) and len(value) > most_chars:
        half = (most_chars - len(_LEFT_OUT)) // 2
        return value[:half] + _LEFT_OUT + value[-half:]
    return value


def _strict_schema(shape: type[BaseModel], ids: Sequence[str]) -> dict[str, Any]:
    """A strict one requires every field and allows no other."""
    schema = shape.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        if fields := part.get("properties"):
            part |= {"required": list(fields), "additionalProperties": False}
        for name, field in (fields or {}).items():
            field.pop("default", None)
            if name.endswith("_id"):
                field["enum"] = ["", *ids]
            elif name.endswith("_ids"):
                field |= {"items": {"type": "string", "enum": [*ids] or [""]}, "maxItems": len(ids)}
    return schema


def _complete(messages: list[Any], json_schema: dict[str, Any]) -> Any:
    """Starts from the format that this server and model took last."""
    import openai

    client = _client()
    model = config.lmstudio_model if config.llm_provider == "lmstudio" else config.openai_model
    server = (str(client.base_url), model)
    formats: dict[str | None, Any] = {
        "json_schema": {"type": "json_schema", "json_schema": json_schema},
        "json_object": {"type": "json_object"},
        None: openai.omit,
    }
    untried = list(_FORMATS[_FORMATS.index(_format_taken.get(server, _FORMATS[0])) :])
    while True:
        name = untried.pop(0)
        try:
            completion = client.chat.completions.create(model=model, messages=messages, response_format=formats[name])
        except (openai.BadRequestError, openai.UnprocessableEntityError):
            if not untried:
                raise
        else:
            _format_taken[server] = name
            return completion


def _bare_json(answer: str) -> str:
    """Without the thoughts before it, or the code fence and the words around it."""
    if answer.lstrip().startswith("<think>"):
        answer = answer.partition("</think>")[2]
    if answer.lstrip().startswith("{") or "```" not in answer:
        return answer
    return answer.partition("```")[2].rpartition("```")[0].removeprefix("json")


def embed(texts: list[str]) -> list[list[float]]:
    with _explained():
        made = _client().embeddings.create(model=config.openai_embedding_model, input=texts, encoding_format="float")
    if len(getattr(made, "data", None) or ()) != len(texts):
        raise LlmError("sent the wrong number of embeddings")
    return [entry.embedding for entry in sorted(made.data, key=lambda entry: entry.index)]


def _client() -> "OpenAI":
    if config.llm_provider == "lmstudio":
        # Never OPENAI_API_KEY: that belongs to another service.
        address, key = config.lmstudio_base_url, config.lmstudio_api_key
    else:
        address, key = config.openai_base_url, config.openai_api_key
    return _connect(address, key.get_secret_value() or "none", config.llm_timeout)


@cache
def _connect(address: str, key: str, timeout: float) -> "OpenAI":
    from openai import OpenAI

    return OpenAI(base_url=address, api_key=key, timeout=timeout, max_retries=_RETRIES)


@contextmanager
def _explained() -> Iterator[None]:
    """A server's own message is left out: it may quote the text or the key."""
    import openai

    try:
        yield
    except openai.APITimeoutError:
        raise LlmError(f"did not answer within {config.llm_timeout:g} s (WAKEIQ_LLM_TIMEOUT)") from None
    except openai.APIStatusError as error:
        hints = {
            400: "; check the model's name, and that its context is long enough",
            401: f"; check {'LMSTUDIO' if config.llm_provider == 'lmstudio' else 'OPENAI'}_API_KEY",
            404: "; check the model's name",
        }
        raise LlmError(f"server answered {error.status_code}{hints.get(error.status_code, '')}") from None
    except openai.APIConnectionError:
        raise LlmError("server could not be reached") from None
    except (openai.OpenAIError, ValueError):
        raise LlmError("server's reply could not be read") from None
