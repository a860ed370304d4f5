"""Log formats. An exception's own message may quote stored text, so only its type and frames are written."""

import logging
import traceback
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from wakeiq.errors import Unavailable


class Plain(logging.Formatter):
    def formatException(self, exc_info: Any) -> str:
        kind, error, frames = exc_info
        if isinstance(error, Unavailable | OSError):  # these speak of the machine
            return f"{kind.__name__}: {error}"
        return f"Traceback (most recent call last):\n{''.join(traceback.format_tb(frames))}{kind.__name__}"


class Json(JsonFormatter):
    def formatException(self, exc_info: Any) -> str:
        return Plain().formatException(exc_info)
