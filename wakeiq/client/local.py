"""The server on this machine: where it keeps its data, where it listens, and how to start it."""

import json
import os
import sys
import time
from contextlib import suppress

DEFAULT_PORT = 8765
SERVER_LOCK = "serve.lock"
_STARTING_SECONDS = 10
# A hook inherits the settings of whatever project the user is working on. None of them is meant for WakeIQ.
_LLM_SETTINGS = ("LLM_PROVIDER", "OPENAI_", "LMSTUDIO_")
_NOT_OURS = ("DATABASE_URL", "REDIS_URL", *_LLM_SETTINGS, "DJANGO_SETTINGS_MODULE", "PYTHONPATH", "PYTHONHOME")


def data_dir(given: str | None = None) -> str:
    if chosen := given or os.environ.get("WAKEIQ_DATA_DIR"):
        return os.path.abspath(os.path.expanduser(chosen))
    from platformdirs import user_data_dir

    return user_data_dir("wakeiq")


def program() -> list[str]:
    """How to run this installation from anywhere. -P keeps a `wakeiq` folder in the working directory out of it."""
    return [sys.executable, "-P", "-m", "wakeiq"]


def environment(folder: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_NOT_OURS)} | {
        "WAKEIQ_DATA_DIR": folder
    }


def read_json(path: str) -> dict:
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError):
        return {}


def write_private(path: str, text: str) -> None:
    """Whole or not at all, and readable by its owner alone."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    unfinished = f"{path}.{os.getpid()}.tmp"
    with open(os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(text.encode(errors="replace"))
    os.replace(unfinished, path)


def keep_out_of_git(folder: str) -> None:
    if not os.path.exists(path := os.path.join(folder, ".gitignore")):
        write_private(path, "*\n")


def record(folder: str, url: str, pid: int) -> None:
    write_private(os.path.join(folder, "server.json"), json.dumps({"url": url, "pid": pid}))
    with suppress(FileNotFoundError):
        os.remove(os.path.join(folder, "starting"))


def last_url(folder: str) -> str:
    return read_json(os.path.join(folder, "server.json")).get("url", f"http://127.0.0.1:{DEFAULT_PORT}")


def start(folder: str) -> None:
    """Returns at once. The server's own lock makes sure that there is only one."""
    import subprocess

    marker = os.path.join(folder, "starting")
    if os.path.exists(marker) and time.time() - os.path.getmtime(marker) < _STARTING_SECONDS:
        return
    write_private(marker, "")
    with open(os.path.join(folder, "server.log"), "ab") as log:
        command = [*program(), "serve", "--port", last_url(folder).rpartition(":")[2]]
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment(folder),
            cwd=folder,
            start_new_session=True,
        )
