"""`wakeiq hook`: reads an agent's hook event on stdin, and may print something to add to its context.

It never blocks the agent: whatever happens, it exits with 0 within a second.
"""

import json
import os
import re
import sys
import threading
import time
import zlib
from contextlib import suppress

from wakeiq.client import local, spool
from wakeiq.client.connection import Connection, ServerError, profile_path
from wakeiq.client.repository import Repository
from wakeiq.text.masking import mask

_SECONDS = 0.7
_OUTPUT_CHARS, _ERROR_CHARS, _PROMPT_CHARS, _SUMMARY_CHARS = 200_000, 600, 8000, 250_000
_SESSION_DAYS = 14
_UNREACHABLE = "cannot be reached, so there is no briefing yet."
_STARTING = "was not running and is starting. Its briefing follows with the next prompt."
_SHELL_TOOLS = ("bash", "shell", "run_shell_command", "run_in_terminal")
# Commands whose output says how things are now. What `cat` prints may be any old log.
_KNOWN_COMMAND = (
    r"(?:(?:uv|poetry|pdm|pipenv) run |npx |pnpm exec |bunx |python3? -m |\w+=\S+ )*(?:\S*/)?"
    r"(?:(?:pytest|unittest|tox|nox|coverage|jest|vitest|mocha|playwright|vite|webpack|npm|pnpm|yarn|bun|cargo|make|mvnw?|gradlew?|df)\b"
    r"|go test|node --test|[\w.-]+ (?:--version|-version|-v|-V|version)\s*$)"
)
_PRINTS_FILES = r"(?:^|[;&(]\s*)(?:cat|less|head|tail|sed|grep|rg|echo|git|curl|ssh|docker)\s(?!--version)"
_EVENTS = {
    "sessionstart": "start",
    **dict.fromkeys(("userpromptsubmit", "beforeagent"), "prompt"),
    **dict.fromkeys(("posttooluse", "aftertool", "posttoolusefailure"), "tool"),
    "postcompact": "compacted",
}


class Hook:
    def __init__(self, options: dict[str, str], event: dict) -> None:
        self.event, self.client = event, options.get("--client")
        self.name = str(event.get("hook_event_name") or event.get("hookEventName") or "")
        self.connection = Connection(self.client, options.get("--data-dir"))
        self.repository = Repository((event.get("workspace_roots") or [event.get("cwd") or "."])[0])
        self.captures = self.repository.captures(self.connection.captures)
        session = str(event.get("session_id") or event.get("sessionId") or event.get("conversation_id") or "")[:200]
        self.where = {"project": self.repository.project, "session": session}
        self.state_path = os.path.join(
            self.connection.folder, "sessions", f"{zlib.crc32(str(self.where).encode()):08x}"
        )
        self.state = local.read_json(self.state_path)
        self.text = ""

    def run(self) -> None:
        # Cursor and VS Code run Claude Code's hooks beside their own.
        host = "cursor" if "cursor_version" in self.event else "vscode" if "hookEventName" in self.event else None
        if host and host != self.client and os.path.exists(profile_path(self.connection.folder, host)):
            return
        try:
            getattr(self, _EVENTS[self.name.lower()])()
            spool.send(self.connection, _SECONDS)
        except ConnectionError:
            # `wakeiq stop` holds until the next session: only a briefing that is still owed starts the server.
            if self.state.get("owes_briefing") and self.connection.is_ours and self.connection.token:
                self.text = self.text.replace(_UNREACHABLE, _STARTING)
                local.start(self.connection.folder)

    def start(self) -> None:
        # A new or compacted context has none of what was given before.
        given = self.state.get("given", []) if self.event.get("source") == "resume" else []
        self._remember(given=given, owes_briefing=True)
        self._forget_old_sessions()
        about = f"WakeIQ (project `{self.where['project']}`)"
        self.text = f"{about} {_UNREACHABLE}"
        try:
            self._brief()
        except ServerError as error:
            self.text = f"{about} gave no briefing: {error}" + " `wakeiq connect` sets it up again." * (
                error.status == 401
            )

    def prompt(self) -> None:
        if self.state.get("owes_briefing"):
            self._brief()
        self._recall(str(self.event.get("prompt", ""))[:_PROMPT_CHARS], is_error=False)

    def tool(self) -> None:
        if str(self.event.get("tool_name", "")).lower() not in _SHELL_TOOLS or self.event.get("is_interrupt"):
            return
        command, (output, failed) = str(self.event["tool_input"]["command"]), self._outcome()
        # Of `cd x && pytest | tail`, the command that prints is `pytest`.
        *earlier, final = re.split(r"&&|[;\n]", command.replace("\\\n", " ").strip())
        last = re.sub(r"\s*2>&1", "", final.partition("|")[0].strip())
        # A bare version number belongs to the last command only if nothing before it prints.
        printer = last if all(re.match(r"\s*(?:cd|export|source|\.)\s", part) for part in earlier) else "several"
        if (
            self.captures
            and output.strip()
            and re.match(_KNOWN_COMMAND, last)
            and not re.search(_PRINTS_FILES, command)
        ):
            told = {"command": mask(printer)[0][:1000], "output": mask(output[-_OUTPUT_CHARS:])[0]}
            self.connection.post("/sessions/output", self.where | told, _SECONDS)
        if failed:
            lines = output.strip().splitlines()
            telling = [line for line in lines if re.search(r"(?i)error|exception|fatal|denied|not found|cannot", line)]
            self._recall(mask("\n".join(telling[-3:] or lines[-5:]))[0][:_ERROR_CHARS], is_error=True)

    def compacted(self) -> None:
        if self.captures and (summary := str(self.event.get("compact_summary") or "").strip()):
            now = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds := time.time())) + f"{seconds % 1:.6f}Z"[1:]
            told = {
                "summary": mask(summary)[0][:_SUMMARY_CHARS],
                "timestamp": now,
                "session": self.where["session"] or now,
            }
            spool.add(self.connection, "/sessions/summary", self.where | told)

    def printed(self) -> str:
        if self.client == "cursor" or "cursor_version" in self.event:
            return json.dumps({"additional_context": self.text})
        return json.dumps({"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": self.text}})

    def _outcome(self) -> tuple[str, bool]:
        """The command's output, and whether it failed, in any client's shape."""
        if error := self.event.get("error") or self.event.get("error_message"):
            return re.sub(r"^Exit code \d+\n?", "", str(error)), True
        response = self.event.get("tool_response") or json.loads(self.event.get("tool_output") or "{}")
        if not isinstance(response, dict):
            return str(response), False
        if gemini := str(response.get("llmContent") or ""):
            return gemini.removeprefix("Output: "), "\nExit Code: " in gemini
        return f"{response.get('stdout', '')}\n{response.get('stderr', '')}", bool(response.get("exitCode"))

    def _brief(self) -> None:
        self.connection.request("GET", "/healthz", None, _SECONDS)  # learn that it is down before spending time on git
        with suppress(ServerError):  # a summary that waited belongs in the briefing
            spool.send(self.connection, _SECONDS)
        from wakeiq.client import manifests

        versions = manifests.versions(self.repository) if self.captures and self.repository.is_git else {}
        self.text = self.connection.post("/sessions/start", self.where | {"versions": versions}, _SECONDS)["text"]
        self._remember(owes_briefing=False)

    def _recall(self, text: str, *, is_error: bool) -> None:
        if text.strip():
            asked = {"text": mask(text)[0], "is_error": is_error, "given": self.state.get("given", [])}
            if found := self.connection.post("/sessions/recall", self.where | asked, _SECONDS)["text"]:
                self.text = f"{self.text}\n\n{found}".strip()
                self._remember()

    def _remember(self, **changes: object) -> None:
        self.state |= changes
        self.state["given"] = list(dict.fromkeys(self.state.get("given", []) + re.findall(r"id: (\S+)\)", self.text)))[
            -1000:
        ]
        local.write_private(self.state_path, json.dumps(self.state))

    def _forget_old_sessions(self) -> None:
        for entry in os.scandir(os.path.dirname(self.state_path)):
            if time.time() - entry.stat().st_mtime > _SESSION_DAYS * 86_400:
                os.remove(entry.path)


def hook(arguments: list[str]) -> None:
    if "--help" in arguments:
        print(f"usage: wakeiq hook [--client NAME] [--data-dir FOLDER]\n\n{__doc__}")
        return
    started: list[Hook] = []

    def work() -> None:
        try:
            event = json.loads(b"".join(iter(lambda: os.read(0, 2**20), b"")))
            started.append(Hook(dict(zip(arguments[::2], arguments[1::2], strict=False)), event))
            started[0].run()
        except Exception as error:  # no fault of ours may get in the agent's way
            if os.environ.get("WAKEIQ_LOG_LEVEL", "").upper() == "DEBUG":
                print(f"wakeiq hook: {error!r}", file=sys.stderr)

    # On a thread, so that one deadline covers a stuck pipe, a stuck git and a stuck server alike.
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(_SECONDS)
    if started and started[0].text:
        print(started[0].printed(), flush=True)
    os._exit(0)
