"""Errors that a caller is meant to read. Each message says how to put the call right."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Self

from wakeiq import limits

NEEDS_TOKEN = "Send `Authorization: Bearer <token>`. Make a token with `wakeiq token create NAME`."
BODY_TOO_LARGE = "The request body is larger than the limit of 4 MiB."
TOO_DEEP = f"The arguments are nested too deeply: the limit is {limits.METADATA_LEVELS} levels."
FAILED = "WakeIQ failed on this call. Its log has the cause."


class Worded(str):
    """A message for agents and the shell, which a page words in another way."""

    on_a_page: str

    def __new__(cls, message: str, on_a_page: str = "") -> Self:
        worded = super().__new__(cls, message)
        worded.on_a_page = on_a_page
        return worded


def with_hint(message: str, hint: str) -> Worded:
    """The hint names a tool, an argument or an option, so a page leaves it out."""
    return Worded(f"{message} {hint}", on_a_page=message)


class Refused(Exception):
    status = 422

    def __init__(self, message: object, *, fields: Mapping[str, str] | None = None) -> None:
        """`fields` says what is wrong with each argument, so that a form can show it beside that field."""
        super().__init__(message)
        self.fields = fields or {}


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    status = 404


class UnknownProject(NotFound):
    pass


class Conflict(Refused):
    status = 409


class TooMany(Refused):
    status = 429


class Unavailable(Refused):
    status = 503


def nearest(name: str, choices: Iterable[str]) -> str:
    """A sentence that names the closest valid choice, or nothing if there are no choices."""
    close = get_close_matches(name[:200], list(choices), n=1, cutoff=0)
    return f" The nearest is `{close[0]}`." if close else ""


def on_a_page(message: object) -> str:
    said = message.args[0] if isinstance(message, Refused) else message
    return said.on_a_page if isinstance(said, Worded) else str(said)
