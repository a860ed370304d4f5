"""Opaque cursors for lists in order of time: rows added meanwhile neither repeat nor hide others."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def cursor_at(moment: datetime, row_id: int) -> str:
    return f"{(moment - _EPOCH) // _TICK:x}.{row_id:x}"


def _read(cursor: Any) -> tuple[datetime, int]:
    try:
        ticks, row_id = (int(part[:15], 16) for part in str(cursor).split("."))
        return _EPOCH + ticks * _TICK, row_id
    except (ValueError, OverflowError):
        raise ValueError("not a cursor; send `next_cursor` as it came") from None


Cursor = Annotated[tuple[datetime, int], BeforeValidator(_read), WithJsonSchema({"type": "string"})]
