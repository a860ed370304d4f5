"""Claude Desktop, which has neither hooks nor HTTP servers in its settings."""

import os

from wakeiq_client.adapters.base import Adapter, application_settings


class ClaudeDesktop(Adapter):
    name, title = "claude-desktop", "Claude Desktop"
    speaks_http = False

    def folder(self) -> str:
        return os.path.join(application_settings(), "Claude")

    def servers_file(self) -> str:
        return os.path.join(self.folder(), "claude_desktop_config.json")

    def bridge_entry(self, command: list[str]) -> dict:
        return {"command": command[0], "args": command[1:]}
