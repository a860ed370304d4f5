"""The last step of what a command prints. An agent's shell may be reading it, and `head` may stop doing so."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from wakeiq_client.wrappers import defused, defused_json


class Output:
    """Stands in for `sys.stdout`."""

    def __init__(self, stream: TextIO, *, is_json: bool) -> None:
        self._stream = stream
        self._defused = defused_json if is_json else defused

    def write(self, text: str) -> int:
        with while_it_is_read(self._stream):
            self._stream.write(self._defused(text))
        return len(text)

    def flush(self) -> None:
        with while_it_is_read(self._stream):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def while_it_is_read(stream: TextIO) -> Iterator[None]:
    """Once the reader has left, the rest goes nowhere, and the command still finishes its work."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
