"""`wakeiq status` and `wakeiq stop`."""

import argparse
import os
import signal
import sys

from filelock import FileLock, Timeout

from wakeiq.client import local

_STOP_SECONDS = 30


def _is_free(folder: str, seconds: float) -> bool:
    """The server holds this lock while it lives, so a stale process id is never trusted."""
    try:
        with FileLock(os.path.join(folder, local.SERVER_LOCK), timeout=seconds):
            return True
    except Timeout:
        return False


def _running(folder: str) -> dict:
    return (
        {} if not os.path.isdir(folder) or _is_free(folder, 0) else local.read_json(os.path.join(folder, "server.json"))
    )


def status(arguments: list[str]) -> None:
    argparse.ArgumentParser("wakeiq status", description="Exits with 0 if the local server runs.").parse_args(arguments)
    folder = local.data_dir()
    if not (server := _running(folder)):
        sys.exit(f"WakeIQ is not running. Its data is in {folder}")
    print(f"WakeIQ is running at {server['url']} as process {server['pid']}. Its data is in {folder}")


def stop(arguments: list[str]) -> None:
    argparse.ArgumentParser("wakeiq stop", description="Stop the local server.").parse_args(arguments)
    folder = local.data_dir()
    if server := _running(folder):
        os.kill(server["pid"], signal.SIGTERM)
        if not _is_free(folder, _STOP_SECONDS):
            sys.exit(f"Process {server['pid']} is still finishing its work.")
    print("Stopped." if server else "WakeIQ is not running.")
