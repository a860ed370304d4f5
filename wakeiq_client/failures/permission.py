"""Whether failed commands may be kept with a conversation.

In a new data folder they are. In one from before they were kept, `connect` or `import` has to have said so.
"""

import json
import os
import time

from wakeiq_client import local
from wakeiq_client.connection import profiles

NOTICE = "Failed commands are kept too, masked and cut short, with their error lines and what made them pass."
NOTICE_OF_AN_IMPORT = f"{NOTICE} --no-errors leaves them out."
# In an agent's profile.
SINCE = "errors_since"
DECLINED = "declined_errors"


def since(folder: str, profile: dict, *, is_near: bool) -> float | None:
    """From when on, in Unix time; None if they may not. What was said of this machine holds for no other."""
    if profile.get(DECLINED):
        return None
    if SINCE in profile:
        return profile[SINCE]
    return local.read_json(_path(folder)).get("since") if is_near else None


def declined_for(folder: str) -> list[str]:
    """The agents that were connected with --no-errors."""
    return sorted(name for name, profile in profiles(folder).items() if profile.get(DECLINED))


def begin(folder: str, *, is_new: bool = False) -> None:
    """For every agent that uses this machine's server, and has not declined."""
    if not local.read_json(_path(folder)):
        local.write_private(_path(folder), json.dumps({"since": 0 if is_new else time.time()}))


def _path(folder: str) -> str:
    return os.path.join(folder, "errors.json")
