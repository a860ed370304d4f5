"""What the plugin's hooks and bridge need, since they may run with no `wakeiq connect` before them, or beside it."""

import json
import os
import sys
import time

from wakeiq_client import local
from wakeiq_client.connection import Connection, profile_path, run_locally

# The value of `--from` in the plugin's commands.
PLUGIN = "plugin"
ENROLLING_SECONDS = 9.5
_SECONDS_BETWEEN_TRIES = 300


def profile(connection: Connection) -> dict:
    return local.read_json(profile_path(connection.folder, connection.client or ""))


def is_replaced(connection: Connection) -> bool:
    """Whether `wakeiq connect` has put the same hooks and tools into the agent's own settings."""
    return "hooks_file" in profile(connection)


def request_for_consent(connection: Connection) -> str:
    """Empty once the person has chosen."""
    if not profile(connection).keys().isdisjoint({"conversations_since", "declined_conversations"}):
        return ""
    command = f"wakeiq connect {connection.client} --plugin"
    return (
        f"WakeIQ keeps no conversation until you agree. To have them kept, for you alone, run "
        f"`{command} --capture-conversations`. To decline, run `{command} --no-conversations`."
    )


def enrol(folder: str, client: str) -> None:
    """Give the agent a token for this machine's server, and no consent. A hook and the bridge may both be at it."""
    from filelock import FileLock

    local.require_server()
    os.makedirs(folder, 0o700, exist_ok=True)
    with FileLock(os.path.join(folder, "enrolling.lock")):
        if not os.path.exists(path := profile_path(folder, client)):
            token = run_locally(folder, "token", "create", client, "--replace", "--no-destroy")
            local.write_private(path, json.dumps({"token": token}))
            local.keep_out_of_git(folder)


def enrol_from_a_hook(folder: str, client: str) -> None:
    """In a process of its own: the first time it also makes the database, which may outlast the hook."""
    marker = os.path.join(folder, "enrolling")
    if local.age(marker) > _SECONDS_BETWEEN_TRIES or os.path.getsize(marker):
        local.write_private(marker, "")
        local.launch(folder, [sys.executable, "-P", "-m", __name__, folder, client])
    while not os.path.exists(profile_path(folder, client)) and local.age(marker) < ENROLLING_SECONDS:
        time.sleep(0.05)


if __name__ == "__main__":
    enrol(*sys.argv[1:])
    local.write_private(os.path.join(sys.argv[1], "enrolling"), "It worked, so another agent need not wait to try.")
