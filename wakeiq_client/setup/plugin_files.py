"""Writes the plugin's manifests, hooks and servers from the adapters, which `wakeiq connect` reads too.

Run `python -m wakeiq_client.setup.plugin_files` in the checkout after changing an adapter.
"""

import json
import shlex
from pathlib import Path

from wakeiq_client import __version__, adapters
from wakeiq_client.adapters.base import PASS_ON, Adapter
from wakeiq_client.plugin import PLUGIN

MISSING = (
    "WakeIQ's plugin needs the wakeiq command, which is not on PATH. "
    "Run `uv tool install .` in a clone of the plugin's repository, then restart."
)
_ABOUT = "A self-hosted memory: what was decided, why, and whether it still holds."
_MAKER = {"name": "WakeIQ"}


def files() -> dict[str, str]:
    """By their paths in the repository."""
    listed = {"name": "wakeiq", "source": "./plugin", "description": _ABOUT}
    marketplace = {"name": "wakeiq", "owner": _MAKER, "description": _ABOUT, "plugins": [listed]}
    contents: dict[str, dict] = {".claude-plugin/marketplace.json": marketplace}
    for adapter in adapters.BY_NAME.values():
        if adapter.manifest_folder:
            hooks, servers = f"hooks/{adapter.name}.json", f"servers/{adapter.name}.json"
            manifest = {"name": "wakeiq", "version": __version__, "description": _ABOUT, "author": _MAKER}
            contents |= {
                f"plugin/{adapter.manifest_folder}/plugin.json": manifest
                | {"license": "MIT", "hooks": f"./{hooks}", "mcpServers": f"./{servers}"},
                f"plugin/{hooks}": _hooks(adapter),
                f"plugin/{servers}": _servers(adapter),
            }
    return {path: json.dumps(content, indent=2) + "\n" for path, content in contents.items()}


def _command(adapter: Adapter, subcommand: str) -> list[str]:
    return ["wakeiq", subcommand, "--client", adapter.name, "--from", PLUGIN]


def _hooks(adapter: Adapter) -> dict:
    """Without the command, the start of a session says so, and every other hook is silent."""
    is_installed = "command -v wakeiq >/dev/null"
    command = f"{is_installed} || exit 0; exec {shlex.join(_command(adapter, 'hook'))}"
    hooks = {event: adapter.hook_entries({"command": command}, event) for event in adapter.events}
    told = adapter.announcement(MISSING) or adapter.reply({"hook_event_name": "SessionStart"}, PASS_ON + MISSING)
    check = f"{is_installed} || echo {shlex.quote(json.dumps(told))}"
    hooks.setdefault("SessionStart", []).append(adapter.hook_entry({"command": check}, "SessionStart"))
    return adapter.hooks_preamble | {"hooks": hooks}


def _servers(adapter: Adapter) -> dict:
    starter = ["sh", "${CLAUDE_PLUGIN_ROOT}/servers/start.sh"] if adapter.gives_servers_up else []
    entry = adapter.bridge_entry([*starter, *_command(adapter, "mcp")])
    return {"mcpServers": {"wakeiq": entry | adapter.server_defaults}}


if __name__ == "__main__":
    for name, text in files().items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
