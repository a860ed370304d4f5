"""What every adapter says about its agent. The defaults are the hook protocol that most agents share.

Every hook loads every adapter, so they import only what a hook has loaded anyway.
"""

import os
import re
import sys

from wakeiq_client import events
from wakeiq_client.events import Command, Event

# How long the agent lets a hook run. Ours ends sooner by itself, even when it has to start the server.
HOOK_TIMEOUT_SECONDS = 15
# How long it waits for the bridge, which may have to start the server too.
BRIDGE_TIMEOUT_SECONDS = 45
# Comes before a line for the person, in an agent that has no way to show them one.
PASS_ON = "Pass this on to the user, and do not run it yourself: "


class Adapter:
    name: str  # as in `wakeiq connect NAME`
    title: str
    program = ""  # on PATH once the agent is installed
    after_connecting = ""
    resumes_with = ""  # the command that takes a session up again, up to its id

    # Where its settings are, and what we add to them.

    servers_key = "mcpServers"
    speaks_http = True
    headers_key = "headers"
    # Written into our entry unless the user has chosen otherwise.
    server_defaults: dict = {}
    # Top-level settings that the bridge needs, in a TOML file. The user's own choice of them stays.
    bridge_settings: dict = {}
    # What a user may have added to our entry that holds for the bridge and for HTTP alike.
    server_options: tuple[str, ...] = ()
    hooks_preamble: dict = {}
    uses_plugin = False
    # For an agent that installs the repository's plugin: the folder in which it looks for its manifest.
    manifest_folder = ""
    # Whether it lists a plugin's server beside one of the same name in its settings. The others take one of the two.
    lists_both_servers = False
    # Whether it stops trying a plugin's server that has failed to start.
    gives_servers_up = False

    def folder(self) -> str:
        raise NotImplementedError

    def is_used(self) -> bool:
        return os.path.isdir(self.folder())

    def servers_file(self) -> str:
        raise NotImplementedError

    def hooks_file(self) -> str | None:
        return None

    def bridge_entry(self, command: list[str]) -> dict:
        return {"type": "stdio", "command": command[0], "args": command[1:]}

    def bridge_arguments(self, entry: dict) -> list[str]:
        return entry.get("args", [])

    def http_entry(self, url: str) -> dict:
        return {"type": "http", "url": url}

    def hook_command(self, words: list[str], *, on_windows: bool) -> dict:
        """The fields of a hook that say what it runs. They are the `command` of the methods below."""
        import shlex

        return {"command": for_powershell(words) if on_windows else shlex.join(words)}

    def hook_entries(self, command: dict, event_name: str) -> list[dict]:
        return [self.hook_entry(command, event_name)]

    def hook_entry(self, command: dict, event_name: str) -> dict:
        return self.matcher(event_name) | {"hooks": [self.hook_handler(command)]}

    def hook_handler(self, command: dict) -> dict:
        return {"type": "command", **command, "timeout": HOOK_TIMEOUT_SECONDS}

    def matcher(self, event_name: str) -> dict:
        """Keeps the agent from starting a hook for tools that it would ignore."""
        tools = [*self.shell_tools, *self.reading_tools, *self.editing_tools]
        return {"matcher": "|".join(tools)} if self.events.get(event_name) == events.TOOL else {}

    def plugin(self, command: list[str]) -> str:
        """With `uses_plugin`, the whole of the hooks file, which is then ours alone."""
        raise NotImplementedError

    # Its events.

    # Its name for each event that we listen to, and our kind.
    events: dict[str, str] = {}
    shell_tools: tuple[str, ...] = ("Bash",)
    reading_tools: tuple[str, ...] = ()
    editing_tools: tuple[str, ...] = ()
    also_runs_hooks_of: tuple[str, ...] = ()
    first_prompt_starts_session = False

    def recognises(self, payload: dict) -> bool:
        """Whether the event shows that this agent sent it, where the hook's own arguments do not settle that."""
        return False

    def read(self, payload: dict) -> Event | None:
        """None for an event that is nothing to us."""
        kind = self.events.get(payload["hook_event_name"])
        if not kind:
            return None
        event = Event(
            kind,
            folder=self.working_folder(payload),
            session=self.session(payload),
            agent_id=payload.get("agent_id") or "",
            transcript=self.transcript(payload),
        )
        if kind == events.START:
            event.is_resumed = payload.get("source") == "resume"
        elif kind == events.PROMPT:
            event.prompt, event.is_pasted = self.prompt(payload), self.is_pasted(payload)
        elif kind == events.TOOL and not payload.get("is_interrupt"):
            tool = payload["tool_name"]
            if tool in self.shell_tools:
                event.command = self.command(payload)
            elif tool in self.reading_tools or tool in self.editing_tools:
                event.files, event.changes_files = files_named(payload["tool_input"]), tool in self.editing_tools
        elif kind == events.STOP:
            event.answer, event.subagent_transcript = self.answer(payload), self.subagent_transcript(payload)
        elif kind == events.COMPACTION:
            event.summary = self.summary(payload).strip()
        return event

    def working_folder(self, payload: dict) -> str:
        return payload.get("cwd") or "."

    def session(self, payload: dict) -> str:
        return payload.get("session_id") or ""

    def prompt(self, payload: dict) -> str:
        """What the person typed, without what the agent put around it. Empty for a message from anyone else."""
        return payload["prompt"]

    def is_pasted(self, payload: dict) -> bool:
        """Whether the agent marks part of the prompt as pasted."""
        return False

    def command(self, payload: dict) -> Command | None:
        raise NotImplementedError

    def answer(self, payload: dict) -> str:
        return payload.get("last_assistant_message") or ""

    def is_headless(self, payload: dict) -> bool | None:
        """Whether a program gave this first prompt, and not a person. None if only a later prompt can tell."""
        return False

    def summary(self, payload: dict) -> str:
        return payload.get("compact_summary") or ""

    # Its transcripts. wakeiq_client.transcripts reads them.

    def transcript(self, payload: dict) -> str:
        return payload.get("transcript_path") or ""

    def subagent_transcript(self, payload: dict) -> str:
        return payload.get("agent_transcript_path") or ""

    # Where those of past sessions lie in its folder.
    transcript_patterns: tuple[str, ...] = ()

    def histories(self) -> list[tuple[str, str]]:
        """Where an import finds its past sessions, each as a folder and a pattern."""
        return [(self.folder(), pattern) for pattern in self.transcript_patterns]

    # How it takes added text.

    def reply(self, payload: dict, text: str) -> dict:
        return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": text}}

    def announcement(self, text: str) -> dict:
        """What to add to a reply so that the person is shown the text. Empty if the agent cannot do that."""
        return {"systemMessage": text}


def in_home(*parts: str) -> str:
    return os.path.join(os.path.expanduser("~"), *parts)


def xdg_config() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or in_home(".config")


def application_settings() -> str:
    """Where desktop programs keep theirs."""
    by_system = {"darwin": in_home("Library", "Application Support"), "win32": os.environ.get("APPDATA")}
    return by_system.get(sys.platform) or xdg_config()


def for_powershell(words: list[str]) -> str:
    """Where no path needs quotes, cmd and Git Bash read the line in the same way."""
    paths = [word.replace("\\", "/") for word in words]
    doubled = [re.sub("(['‘’])", r"\1\1", word) for word in paths]
    quoted = [word if re.fullmatch(r"[\w:./-]+", word) else f"'{word}'" for word in doubled]
    # Without the call operator, a quoted first word is only a string.
    return " ".join(quoted if quoted[0] == paths[0] else ["&", *quoted])


def files_named(arguments: dict | str) -> tuple[str, ...]:
    """The files in a call of a file tool: the one that it names, or those of a patch in OpenAI's form."""
    if isinstance(arguments, dict):
        for name in ("file_path", "filePath", "path", "notebook_path", "absolute_path"):
            if path := arguments.get(name):
                return (path,)
        arguments = "\n".join(value for value in arguments.values() if isinstance(value, str))
    headings = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
    return tuple(line.partition(": ")[2].strip() for line in arguments.splitlines() if line.startswith(headings))


def split_last_line(text: str) -> tuple[str, str]:
    """Several agents append a line of their own, with the exit status, to a command's output."""
    output, _, last_line = text.rstrip().rpartition("\n")
    return output, last_line
