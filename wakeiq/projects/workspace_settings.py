"""What an owner can set for a workspace."""

from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

from wakeiq.accounts import audit
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Name
from wakeiq.errors import nearest
from wakeiq.models import Workspace
from wakeiq.storage import db


@cache
def zones() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones())}


def _known_zone(name: str) -> str:
    if name.lower() not in zones():
        raise ValueError(f"no such time zone.{nearest(name, zones().values())}")
    return zones()[name.lower()]


class WorkspaceSettings(Arguments):
    time_zone: Annotated[Name, AfterValidator(_known_zone)]
    retention_days: Annotated[int, Field(ge=1, le=36_500)] | None = None


def change(caller: Caller, chosen: WorkspaceSettings) -> None:
    caller.require_manage()
    with db.writing():
        Workspace.objects.filter(id=caller.workspace_id).update(**chosen.model_dump())
        audit.record(caller, "change settings", f"zone {chosen.time_zone}, retention {chosen.retention_days or 'off'}")
