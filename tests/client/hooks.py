"""Run `wakeiq hook` and `wakeiq mcp` as an agent does."""

import asyncio
import json
import subprocess

from mcp import Client, StdioServerParameters

from tests.doors import WAKEIQ
from wakeiq_client import local

_NO_PROCESS = 2**31 - 1


def choose_port(wakeiq):
    """As if its server had last run on its own port, so that nothing calls the default one."""
    local.record(str(wakeiq.data_dir), f"http://127.0.0.1:{wakeiq.port}", pid=_NO_PROCESS)


class Hooks:
    def __init__(self, wakeiq, folder, client=None, session="s1"):
        self.wakeiq, self.folder, self.client, self.session = wakeiq, folder, client, session

    def send(self, payload, **environment):
        """What the hook printed, parsed. Whatever it is sent, it must exit with 0 and keep stderr empty."""
        done = subprocess.run(
            [self.wakeiq.program, "hook", *(["--client", self.client] if self.client else [])],
            input=payload if isinstance(payload, str) else json.dumps(payload),
            env=self.wakeiq.environment | environment,
            cwd=self.wakeiq.home,
            capture_output=True,
            text=True,
            timeout=90,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def fire(self, event, **fields):
        """Sends an event in Claude Code's shape, and returns the text that it adds."""
        reply = self.send({"session_id": self.session, "cwd": str(self.folder), "hook_event_name": event, **fields})
        if not reply:
            return ""
        assert reply["hookSpecificOutput"]["hookEventName"] == event
        return reply["hookSpecificOutput"]["additionalContext"]

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def prompt(self, text, **fields):
        return self.fire("UserPromptSubmit", prompt=text, **fields)

    def command(self, line, stdout):
        response = {"stdout": stdout, "stderr": ""}
        return self.fire("PostToolUse", tool_name="Bash", tool_input={"command": line}, tool_response=response)

    def failed_command(self, line, output, **fields):
        failure = {"tool_name": "Bash", "tool_input": {"command": line}, "error": f"Exit code 1\n{output}"}
        return self.fire("PostToolUseFailure", **failure, **fields)

    def compact(self, summary):
        return self.fire("PostCompact", compact_summary=summary)


def over_stdio(wakeiq, calls, mode="auto"):
    async def session():
        environment = wakeiq.environment | {"PYTHONIOENCODING": "cp1252"}
        async with Client(StdioServerParameters(command=WAKEIQ, args=["mcp"], env=environment), mode=mode) as client:
            return await calls(client)

    return asyncio.run(session())
