"""Run a function shortly, off the request's thread. Asking again before it has run changes nothing."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from queue import SimpleQueue
from typing import Any

from wakeiq.storage import threads

logger = logging.getLogger(__name__)

Call = tuple[Callable[..., Any], tuple[Hashable, ...]]

# How long a stop waits for running jobs. Each is safe to kill, so one that takes longer is left behind.
GRACE_SECONDS = 3
_THREADS = 6

stopping = threading.Event()
_changed = threading.Condition()
_due: dict[Call, float] = {}
_running: set[Call] = set()


def soon(delay: float, function: Callable[..., Any], *arguments: Hashable) -> None:
    """Run within `delay` seconds, and never twice at once."""
    call, due = (function, arguments), time.monotonic() + delay
    with _changed:
        if due < _due.get(call, float("inf")):
            _due[call] = due
            _changed.notify_all()


def start() -> None:
    stopping.clear()
    ready: SimpleQueue[Call] = SimpleQueue()
    # Daemons, unlike a ThreadPoolExecutor's threads, do not hold up the end of the process.
    threading.Thread(target=_dispatch, args=[ready], name="background", daemon=True).start()
    for _ in range(_THREADS):
        threading.Thread(target=_work, args=[ready], name="job", daemon=True).start()


def stop() -> None:
    """Wait a little for what is running, then run what is left. Long jobs watch `stopping` and end early."""
    with _changed:
        stopping.set()
        _changed.notify_all()
        _changed.wait_for(lambda: not _running, GRACE_SECONDS)
        left = [call for call in _due if call not in _running]
        _due.clear()
    for call in left:
        _run(call)


def _dispatch(ready: SimpleQueue[Call]) -> None:
    with _changed:
        while not stopping.is_set():
            waiting = {call: due for call, due in _due.items() if call not in _running}
            call = min(waiting, key=waiting.__getitem__, default=None)
            if not call or len(_running) >= _THREADS:
                _changed.wait()
            elif waiting[call] > time.monotonic():
                _changed.wait(waiting[call] - time.monotonic())
            else:
                del _due[call]
                _running.add(call)
                ready.put(call)


def _work(ready: SimpleQueue[Call]) -> None:
    while True:
        _run(ready.get())


def _run(call: Call) -> None:
    function, arguments = call
    try:
        threads.with_connection(function, *arguments)
    except Exception:
        logger.exception("%s failed", function.__name__)
    finally:
        with _changed:
            _running.discard(call)
            _changed.notify_all()
