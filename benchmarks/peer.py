"""Save, search and list over MCP beside mcp-memory-service, on the same texts, taking turns."""

import argparse
import random
import time
from itertools import count, islice
from statistics import median

from benchmarks import corpus
from benchmarks.server import Client, milliseconds, running

_TURNS, _CALLS_A_TURN = 5, 20
_OURS = {"save": "save_context", "search": "search_context", "list": "load_context"}
_THEIRS = {"save": "memory_store", "search": "memory_search", "list": "memory_list"}


def _our_call(client: Client, action: str, text: str) -> str:
    arguments = {"save": {"content": text}, "search": {"query": text, "limit": 10}, "list": {"limit": 10}}
    return client.tool(_OURS[action], project="peer", **arguments[action])  # type: ignore[arg-type]


def _their_call(client: Client, action: str, text: str) -> str:
    # A conversation id turns off the peer's search for duplicates, which makes its saves faster.
    saving = {"content": text, "conversation_id": "peer"}
    arguments = {"save": saving, "search": {"query": text, "limit": 10}, "list": {"page_size": 10}}
    return client.tool(_THEIRS[action], **arguments[action])  # type: ignore[arg-type]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int, help="of a running, empty mcp-memory-service on this machine")
    parser.add_argument("--size", type=int, default=6000)
    options, chance = parser.parse_args(), random.Random(0)
    with running() as server:
        sides = {_our_call: server.client(), _their_call: Client(options.port, "")}
        del sides[_their_call].headers["Authorization"]
        # Numbered, since the peer refuses a text that it has already.
        notes = (f"{corpus.note(chance)} Ticket {number}." for number in count())
        for text in islice(notes, options.size):
            for call, client in sides.items():
                call(client, "save", text)
        for action in _OURS:
            taken: dict[object, list[float]] = {call: [] for call in sides}
            for _ in range(_TURNS):
                texts = [next(notes) if action == "save" else corpus.question(chance) for _ in range(_CALLS_A_TURN)]
                for call, client in sides.items():
                    sides[_our_call].await_index("peer")
                    time.sleep(0.5)
                    taken[call] += milliseconds(lambda text: call(client, action, text), texts)  # noqa: B023
            ours, theirs = map(median, taken.values())
            print(f"{action}: {ours:.1f} ms beside {theirs:.1f} ms, {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
