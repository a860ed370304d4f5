"""How long a hook may keep its agent waiting."""

import _thread  # `threading` takes longer to import than a hook that only hands over its work may take in all
import os
import time
from _collections_abc import Callable

_USUAL_SECONDS = 0.7


class Deadline:
    def __init__(self) -> None:
        self._began = time.monotonic()
        try:
            self.seconds = float(os.environ.get("WAKEIQ_HOOK_TIMEOUT", ""))
        except ValueError:
            self.seconds = _USUAL_SECONDS

    def left(self) -> float:
        return self._began + self.seconds - time.monotonic()

    @property
    def patience(self) -> float:
        """How long to wait for a write that can as well be made later."""
        return self.seconds / 4

    def extend_to(self, seconds: float) -> None:
        self.seconds = max(self.seconds, seconds)

    def run(self, work: Callable[[], object]) -> bool:
        """Whether it finished. It runs on a thread, so that a stuck pipe, git or server is left behind alike."""
        busy = _thread.allocate_lock()
        busy.acquire()

        def work_and_report() -> None:
            try:
                work()
            finally:
                busy.release()

        _thread.start_new_thread(work_and_report, ())
        while (left := self.left()) > 0:
            if busy.acquire(timeout=min(left, _thread.TIMEOUT_MAX)):
                return True
        return False
