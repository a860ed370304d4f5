"""How long a hook may keep its agent waiting."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_USUAL_SECONDS = 0.7


class Deadline:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self.seconds = _USUAL_SECONDS
        with suppress(ValueError):
            self.seconds = float(os.environ.get("WAKEIQ_HOOK_TIMEOUT", ""))

    def left(self) -> float:
        return self._began + self.seconds - time.monotonic()

    def extend_to(self, seconds: float) -> None:
        self.seconds = max(self.seconds, seconds)

    def run(self, work: Callable[[], None]) -> bool:
        """Whether it finished. It runs on a thread, so that a stuck pipe, git or server is left behind alike."""
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        while worker.is_alive() and (left := self.left()) > 0:
            worker.join(left)
        return not worker.is_alive()
