"""The long-lived threads that calls run on, each with its own connection, and the turns that reads take."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import close_old_connections

from wakeiq.storage.db import explained_errors

T = TypeVar("T")

# Each thread keeps its connection, which Django's own async handling would not.
# Calls that write have threads of their own, so that however many wait for their turn, reads and hooks go on.
readers = ThreadPoolExecutor(10, thread_name_prefix="reader")
writers = ThreadPoolExecutor(16, thread_name_prefix="writer")
# Reads that run at once only fight over the interpreter, and starve the writer whose lock other writers wait for.
_read_turn = threading.Lock()
_READ_WAITS_SECONDS = 0.1


class _Read(threading.local):
    is_running = has_turn = False


_read = _Read()


class _NotYet(BaseException):
    """No Exception, so that it passes the handlers that turn errors into replies."""

    def __init__(self, done: Future[None]) -> None:
        self.done = done


async def in_thread(function: Callable[..., T], *arguments: Any, writes: bool = False) -> T:
    """One that does not write may be called again: see `wait_for`."""
    pool, call = (writers, with_connection) if writes else (readers, _in_its_turn)
    while True:
        try:
            return await asyncio.get_running_loop().run_in_executor(pool, call, function, *arguments)
        except _NotYet as waiting:
            await asyncio.shield(asyncio.wrap_future(waiting.done))


def _in_its_turn(function: Callable[..., T], *arguments: Any) -> T:
    """A read waits a moment for those before it, but never for a slow one."""
    _read.is_running, _read.has_turn = True, _read_turn.acquire(timeout=_READ_WAITS_SECONDS)
    try:
        return with_connection(function, *arguments)
    finally:
        _read.is_running = False
        let_other_reads_pass()


def let_other_reads_pass() -> None:
    if _read.has_turn:
        _read.has_turn = False
        _read_turn.release()


def wait_for(done: Future[None]) -> None:
    """For another thread's slow work. A read gives its thread back and starts again later, or a few would take all."""
    if _read.is_running:
        raise _NotYet(done)
    done.result()


def with_connection(function: Callable[..., T], *arguments: Any) -> T:
    """Call on a long-lived thread, replacing its connection first if that has gone bad."""
    close_old_connections()
    with explained_errors():
        return function(*arguments)
