"""Run a function shortly, off the request's thread. Asking again before it has run changes nothing."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from wakeiq.storage import db

logger = logging.getLogger(__name__)

Call = tuple[Callable[..., Any], tuple[Hashable, ...]]

stopping = threading.Event()
_changed = threading.Condition()
_due: dict[Call, float] = {}
_running: set[Call] = set()
_dispatcher: threading.Thread | None = None


def soon(delay: float, function: Callable[..., Any], *arguments: Hashable) -> None:
    """Run within `delay` seconds, and never twice at once."""
    call, due = (function, arguments), time.monotonic() + delay
    with _changed:
        if due < _due.get(call, float("inf")):
            _due[call] = due
            _changed.notify()


def start() -> None:
    global _dispatcher
    stopping.clear()
    _dispatcher = threading.Thread(target=_dispatch, name="background", daemon=True)
    _dispatcher.start()


def stop() -> None:
    """Wait for what is running, then run what is left. Long jobs watch `stopping` and end early."""
    with _changed:
        stopping.set()
        _changed.notify()
    if _dispatcher:
        _dispatcher.join()
    for call in list(_due):
        del _due[call]
        _run(call)


def _dispatch() -> None:
    with ThreadPoolExecutor(6, thread_name_prefix="job") as executor, _changed:
        while not stopping.is_set():
            waiting = {call: due for call, due in _due.items() if call not in _running}
            call = min(waiting, key=waiting.__getitem__, default=None)
            if call and waiting[call] <= time.monotonic():
                del _due[call]
                _running.add(call)
                executor.submit(_run, call)
            else:
                _changed.wait(waiting[call] - time.monotonic() if call else None)


def _run(call: Call) -> None:
    function, arguments = call
    try:
        db.with_connection(function, *arguments)
    except Exception:
        logger.exception("%s failed", function.__name__)
    finally:
        with _changed:
            _running.discard(call)
            _changed.notify()
