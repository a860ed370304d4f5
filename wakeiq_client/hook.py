"""`wakeiq hook`: reads an agent's hook event on stdin, and may print something to add to its context.

It never blocks the agent: whatever happens, it exits with 0 within a second, or ten if it has to start the server.
`wakeiq status` shows what went wrong.
"""

import gc
import os

from wakeiq_client.deadline import Deadline

# The events that take no reply. Their work goes on in the background, so the hook ends before it has loaded anything.
UNANSWERED_EVENTS = (b"Stop", b"SubagentStop", b"SessionEnd", b"AfterAgent", b"afterAgentResponse")
_BACKGROUND_SECONDS = 600


def hook(arguments: list[str]) -> None:
    if "--help" in arguments:
        print(f"usage: wakeiq hook [--client NAME] [--data-dir FOLDER] [--from plugin]\n\n{__doc__}")
        return
    try:
        _run(dict(zip(arguments[::2], arguments[1::2], strict=False)))
    finally:
        os._exit(0)  # even after a closed pipe or a full disk, and without waiting for work that was left behind


def _run(options: dict[str, str]) -> None:
    deadline, chunks = Deadline(), list[bytes]()
    deadline.run(lambda: _read_stdin(chunks))
    sent = b"".join(chunks)
    if _event_name(sent) in UNANSWERED_EVENTS:
        if hasattr(os, "fork"):
            _go_to_background()
        elif "--run" not in options:
            _hand_over(options | {"--run": "apart"}, sent)
            return
        deadline.extend_to(_BACKGROUND_SECONDS)
    else:
        gc.disable()  # it ends before garbage matters
    from wakeiq_client.hook_run import HookRun

    HookRun(options.get("--client"), options.get("--data-dir"), deadline, options.get("--from")).answer(sent)


def _read_stdin(chunks: list[bytes]) -> None:
    while chunk := os.read(0, 2**20):
        chunks.append(chunk)


def _event_name(sent: bytes) -> bytes:
    """Without `json`, whose import is half of Python's start. Inside a string, these quotes would be escaped."""
    parts = sent.partition(b'"hook_event_name"')[2].split(b'"', 2)
    return parts[1] if len(parts) > 1 else b""


def _go_to_background() -> None:
    """Returns in a child that the agent can neither wait for nor end. The parent exits once that is so."""
    child_is_free, to_parent = os.pipe()
    if os.fork():
        os.close(to_parent)
        os.read(child_is_free, 1)
        os._exit(0)
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    os.close(to_parent)


def _hand_over(options: dict[str, str], sent: bytes) -> None:
    """Windows cannot fork, so the hook is started again, in a process that the agent does not wait for."""
    import subprocess

    from wakeiq_client import local

    command = [*local.program(), "hook", *(word for option in options.items() for word in option)]
    quiet: dict = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    child = subprocess.Popen(command, stdin=subprocess.PIPE, **quiet, **local.APART)
    assert child.stdin
    child.stdin.write(sent)
    child.stdin.close()
