"""The server on this machine: where it keeps its data, where it listens, and how to start it."""

import json
import os
import sys
import time
from contextlib import suppress

DEFAULT_PORT = 8765
SERVER_LOCK = "serve.lock"
NEEDS_A_SERVER = (
    "Only WakeIQ's client is installed here, so it needs a server elsewhere: "
    "run `wakeiq connect --url URL --token TOKEN`."
)
_STARTING_SECONDS = 10
_WARMING_UP_SECONDS = 30
# For Popen: the process outlives the terminal. The flags are CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP.
APART: dict = {"creationflags": 0x0800_0200} if sys.platform == "win32" else {"start_new_session": True}
_LAUNCH = f"import subprocess, sys; subprocess.Popen(sys.argv[1:], stdout=1, stderr=2, **{APART})"
# A hook inherits the settings of whatever project the user is working on. None of them is meant for WakeIQ.
_LLM_SETTINGS = ("LLM_PROVIDER", "OPENAI_", "LMSTUDIO_")
_NOT_OURS = ("DATABASE_URL", "REDIS_URL", *_LLM_SETTINGS, "DJANGO_SETTINGS_MODULE", "PYTHONPATH", "PYTHONHOME")


def data_dir(given: str | None = None) -> str:
    if chosen := given or os.environ.get("WAKEIQ_DATA_DIR"):
        return os.path.abspath(os.path.expanduser(chosen))
    from platformdirs import user_data_dir

    return user_data_dir("wakeiq")


def has_server() -> bool:
    """False where the client is installed alone."""
    packages = os.path.dirname(os.path.dirname(__file__))
    return os.path.isfile(os.path.join(packages, "wakeiq", "asgi.py"))


def require_server() -> None:
    if not has_server():
        raise OSError(NEEDS_A_SERVER)


def program() -> list[str]:
    """How to run this installation from anywhere. -P keeps a `wakeiq` folder in the working directory out of it."""
    return [sys.executable, "-P", "-m", "wakeiq" if has_server() else "wakeiq_client"]


def typed_command() -> str:
    """What a person types to run this installation. `uv run` puts its folder on PATH for us, but not for them."""
    import shlex
    import shutil

    ours = os.path.dirname(sys.executable)
    script = shutil.which("wakeiq", path=ours)
    theirs = [folder for folder in os.get_exec_path() if sys.prefix == sys.base_prefix or folder != ours]
    on_path = shutil.which("wakeiq", path=os.pathsep.join(theirs))
    if on_path and (not script or os.path.samefile(on_path, script)):
        return "wakeiq"
    return shlex.join([script] if script else program())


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


def json_names(folder: str) -> list[str]:
    try:
        return sorted(name.removesuffix(".json") for name in os.listdir(folder) if name.endswith(".json"))
    except FileNotFoundError:
        return []


def age(path: str) -> float:
    """Seconds since it was written. A missing file, or one from a clock that was ahead, is infinitely old."""
    try:
        seconds = time.time() - os.path.getmtime(path)
    except FileNotFoundError:
        return float("inf")
    return seconds if seconds > -1 else float("inf")


def write_private(path: str, text: str) -> None:
    """Whole or not at all, and readable by its owner alone."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    unfinished = f"{path}.{os.getpid()}.tmp"
    try:
        with open(os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(text.encode(errors="replace"))
        os.replace(unfinished, path)
    except OSError:
        with suppress(OSError):
            os.remove(unfinished)
        raise


def keep_out_of_git(folder: str) -> None:
    if not os.path.exists(path := os.path.join(folder, ".gitignore")):
        write_private(path, "*\n")


def record(folder: str, url: str, pid: int) -> None:
    write_private(os.path.join(folder, "server.json"), json.dumps({"url": url, "pid": pid}))
    with suppress(FileNotFoundError):
        os.replace(os.path.join(folder, "starting"), os.path.join(folder, "started"))


def is_starting(folder: str) -> bool:
    """Whether a hook or the bridge started the server so lately that it may still be loading."""
    return any(age(os.path.join(folder, name)) < _WARMING_UP_SECONDS for name in ("starting", "started"))


def last_url(folder: str) -> str:
    return read_json(os.path.join(folder, "server.json")).get("url", f"http://127.0.0.1:{DEFAULT_PORT}")


def start(folder: str) -> None:
    """Returns at once. The server's own lock makes sure that there is only one."""
    require_server()
    marker = os.path.join(folder, "starting")
    if age(marker) >= _STARTING_SECONDS:
        write_private(marker, "")
        launch(folder, [*program(), "serve", "--port", last_url(folder).rpartition(":")[2]])


def launch(folder: str, command: list[str]) -> None:
    """By way of a process that ends at once: some agents end all of their descendants when they leave."""
    import subprocess

    launcher = [sys.executable, "-I", "-S", "-c", _LAUNCH, *command]
    with open(os.path.join(folder, "server.log"), "ab") as log:
        subprocess.run(launcher, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment(folder), cwd=folder)
