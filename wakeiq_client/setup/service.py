"""A user service that keeps the local server running: systemd, or launchd on macOS."""

import os
import platform
import plistlib
import shlex
import sys
from pathlib import Path

from wakeiq_client import local


def definition(folder: str) -> tuple[Path, str, str]:
    """The file, its text, and the command that turns it on."""
    command = [*local.program(), "serve", "--port", local.last_url(folder).rpartition(":")[2]]
    if platform.system() == "Darwin":
        path = Path.home() / "Library/LaunchAgents/wakeiq.plist"
        agent = {"Label": "wakeiq", "ProgramArguments": command, "EnvironmentVariables": {"WAKEIQ_DATA_DIR": folder}}
        return path, plistlib.dumps(agent | {"RunAtLoad": True}).decode(), f"launchctl load {shlex.quote(str(path))}"
    if platform.system() != "Linux":
        sys.exit("A service needs systemd or launchd. Hooks and the bridge start the server without one.")
    path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user/wakeiq.service"
    lines = [
        *("[Unit]", "Description=WakeIQ", "", "[Service]", f"ExecStart={shlex.join(command)}"),
        *(f"Environment={shlex.quote(f'WAKEIQ_DATA_DIR={folder}')}", "Restart=on-abnormal"),
        *("", "[Install]", "WantedBy=default.target", ""),
    ]
    return path, "\n".join(lines).replace("%", "%%"), "systemctl --user enable --now wakeiq"
