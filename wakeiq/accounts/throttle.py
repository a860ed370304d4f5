"""A cap on each token's calls a minute, in each process. It is there to stop a runaway loop, not real use."""

import time
from collections import Counter

from wakeiq.config import config
from wakeiq.errors import TooMany

_minute = 0
_calls: Counter[str] = Counter()


def count(token_digest: str) -> None:
    global _minute
    if (minute := int(time.time() // 60)) != _minute:
        _minute = minute
        _calls.clear()
    _calls[token_digest] += 1
    if _calls[token_digest] > config.rate_limit:
        raise TooMany(f"This token has passed its limit of {config.rate_limit} calls a minute. Wait, then try again.")
