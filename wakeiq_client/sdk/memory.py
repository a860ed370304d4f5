"""One conversation's way to a project's memory."""

import asyncio
import functools
import uuid
from collections.abc import Callable, Coroutine, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, cast

from wakeiq_client import limits
from wakeiq_client.connection import Connection, of_the_agents
from wakeiq_client.private import without_private
from wakeiq_client.sdk.shapes import Found, NoteOptions, Saved, SearchOptions
from wakeiq_client.transcripts.stretch import AGENT, PERSON, Stretch, cleaned
from wakeiq_client.wrappers import defused

_SPEAKERS = {"user": PERSON, "assistant": AGENT}
_QUERY_CHARS = 8_000
_MOST_GIVEN = 1000


class Memory:
    """Make one for each conversation. It holds no connection, so it needs no closing.

    Without `url` and `token` it uses WAKEIQ_URL and WAKEIQ_TOKEN, or else the server that this machine's agents use.
    A refused call raises `ServerError`, and any other failure another `OSError`.
    """

    def __init__(
        self, project: str, *, session: str = "", agent: str = "python", url: str = "", token: str = ""
    ) -> None:
        if bool(url) != bool(token):
            raise ValueError("Give both `url` and `token`, or neither.")
        self.project, self.session, self.agent = project, session or str(uuid.uuid4()), agent
        self._connection = Connection(url=url, token=token) if url else of_the_agents()
        self._given: list[str] = []
        self._captured: set[tuple[str, str]] = set()

    def save(self, content: str, **options: Unpack[NoteOptions]) -> Saved:
        """Save a note. The server masks credentials, and says so in `notes`."""
        note = {"content": content, "session": self.session, "source": self.agent, **options}
        public = {name: without_private(value) if isinstance(value, str) else value for name, value in note.items()}
        return cast(Saved, self._call("POST /contexts", public))

    def search(self, query: str, **options: Unpack[SearchOptions]) -> Found:
        """Find notes and what was said, the best first."""
        return cast(Found, self._call("GET /contexts/search", {"query": cleaned(query, _QUERY_CHARS), **options}))

    def search_text(self, query: str, max_chars: int = limits.REPLY_CHARS) -> str:
        """The same, worded for a model to read."""
        asked = {"project": self.project, "query": cleaned(query, _QUERY_CHARS)}
        return defused(self._server().call_tool("search_context", asked, f"max_chars={max_chars}"))

    def brief(self) -> str:
        """What a model should know at the start: standing notes, lessons, and where work was left."""
        self._given = []
        return self._told("POST /sessions/start", {})

    def recall(self, prompt: str) -> str:
        """What clearly bears on a prompt, and has not been given since the briefing. Often nothing."""
        text = cleaned(prompt, _QUERY_CHARS)
        return text and self._told("POST /sessions/recall", {"text": text, "given": self._given[-_MOST_GIVEN:]})

    def capture(self, messages: Iterable[Mapping[str, Any]]) -> int:
        """Keep what the user and the assistant said, from messages in OpenAI's form. Returns how many were new.

        Give the whole conversation or only its latest part: the same words are kept once in a session.
        """
        spoken = [(_SPEAKERS[one["role"]], _text_of(one)) for one in messages if one.get("role") in _SPEAKERS]
        stretch, now = Stretch(self.agent, consent=None), datetime.now(UTC).isoformat()
        stretch.session = self.session
        for turn in spoken:
            if turn not in self._captured:
                stretch.said(*turn, now)
        added = sum(self._call("POST /sessions/capture", part)["added"] for part in stretch.requests(root=""))
        self._captured.update(spoken)
        return added

    def _told(self, route: str, arguments: dict) -> str:
        reply = self._call(route, {"session": self.session, "client": self.agent, **arguments})
        self._given += reply["given"]
        return defused(reply["text"])

    def _call(self, route: str, arguments: dict) -> dict:
        return self._server().call(route, {"project": self.project, **arguments})

    def _server(self) -> Connection:
        """This machine's is started if it is down."""
        self._connection.ensure_token()
        if self._connection.is_ours:
            self._connection.ensure_up()
        return self._connection


def _text_of(message: Mapping[str, Any]) -> str:
    """Without its images and its calls of tools."""
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _on_a_thread(
    method: Callable[Concatenate[Memory, _Arguments], _Result],
) -> Callable[Concatenate["AsyncMemory", _Arguments], Coroutine[Any, Any, _Result]]:
    @functools.wraps(method)
    async def awaitable(self: "AsyncMemory", /, *given: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        return await asyncio.to_thread(method, self._memory, *given, **named)

    return awaitable


class AsyncMemory:
    """`Memory` for asyncio, with the same arguments and methods."""

    def __init__(
        self, project: str, *, session: str = "", agent: str = "python", url: str = "", token: str = ""
    ) -> None:
        self._memory = Memory(project, session=session, agent=agent, url=url, token=token)
        self.project, self.session, self.agent = project, self._memory.session, agent

    save = _on_a_thread(Memory.save)
    search = _on_a_thread(Memory.search)
    search_text = _on_a_thread(Memory.search_text)
    brief = _on_a_thread(Memory.brief)
    recall = _on_a_thread(Memory.recall)
    capture = _on_a_thread(Memory.capture)
