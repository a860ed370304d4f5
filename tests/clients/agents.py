"""The real agents, each run for one prompt in a temporary home, with no environment but what is given here."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import textwrap
from contextlib import suppress
from pathlib import Path

from tests.clients.model import Call

PROGRAMS = Path(__file__).parent / "node_modules/.bin"
_RUN_SECONDS = 240


class RealAgent:
    name: str
    program: str
    # Other agents whose hooks it runs, which are connected beside it.
    neighbours = ()
    server = "wakeiq"  # as in the names of its tools
    showing_hooks = ()  # the options that make it print what hooks tell the person

    def __init__(self, home, repository, model):
        self.home, self.repository, self.model = home, repository, model
        (temporary := home / "tmp").mkdir(exist_ok=True)
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), model.url)
        self.environment = proxies | {
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
            "HOME": str(home),
            "TMPDIR": str(temporary),
            "PATH": os.pathsep.join([str(Path(shutil.which("node")).parent), os.defpath]),
            # A busy machine must not make a hook miss its deadline.
            "WAKEIQ_HOOK_TIMEOUT": "14",
        }
        self.environment |= self.set_up()

    def set_up(self):
        """Points it at the scripted model, as a user who had yet to connect it. Returns its environment variables."""
        raise NotImplementedError

    def arguments(self, prompt):
        raise NotImplementedError

    def shell(self, command):
        """The step that runs a command."""
        raise NotImplementedError

    def read(self, path):
        """The step that reads a file."""
        raise NotImplementedError

    def tool(self, name, **arguments):
        """The steps that call one of WakeIQ's tools."""
        return [Call(name, arguments)]

    def converse(self, prompt, steps=(), *options):
        """Returns the requests that reached the model."""
        self.model.script, self.model.requests = list(steps), []
        self.printed = self.run(*self.arguments(prompt), *options)
        assert not self.model.script, f"{self.name} stopped early:\n{self.printed}"
        return self.model.requests

    def install_plugin(self, url, verb="install"):
        self.run("plugin", "marketplace", "add", url)
        self.run("plugin", verb, "wakeiq@wakeiq")

    def start(self, *arguments, **streams):
        command = [PROGRAMS / self.program, *arguments]
        place = {"cwd": self.repository, "env": self.environment | {"PWD": str(self.repository)}}
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, start_new_session=True, text=True, **place, **streams
        )

    def run(self, *arguments):
        # A file, since a pipe would stay open for as long as anything that the agent started.
        with tempfile.TemporaryFile("w+") as log:
            process = self.start(*arguments, stdout=log, stderr=log)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_RUN_SECONDS)
            end(process)
            log.seek(0)
            printed = log.read()
        assert process.returncode == 0, printed
        return printed

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def end(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class ClaudeCode(RealAgent):
    name, program = "claude-code", "claude"
    showing_hooks = ("--output-format", "stream-json", "--verbose")

    def install_plugin(self, url):
        super().install_plugin(url)
        self.server = "plugin_wakeiq_wakeiq"

    def set_up(self):
        quiet = dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"), "1")
        return quiet | {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "none"}

    def arguments(self, prompt):
        return ["-p", prompt, "--allowedTools", f"Bash Read Edit mcp__{self.server}"]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def read(self, path):
        return Call("Read", {"file_path": str(self.repository / path)})

    def tool(self, name, **arguments):
        """It offers a server's tools only once the model has asked for them."""
        return [Call("ToolSearch", {"query": f"select:mcp__{self.server}__{name}"}), Call(name, arguments)]


class Codex(RealAgent):
    name = program = "codex"

    def set_up(self):
        settings = f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            check_for_update_on_startup = false
            mcp_oauth_credentials_store = "file"
            analytics.enabled = false
            features = {{ plugins = false, apps = false, daemon_auto_start = false }}
            projects."{self.repository}".trust_level = "trusted"

            [model_providers.scripted]
            name = "Scripted"
            base_url = "{self.model.url}/v1"
            wire_api = "responses"
            env_key = "SCRIPTED_KEY"
        """
        self.write(".codex/config.toml", textwrap.dedent(settings))
        return {"SCRIPTED_KEY": "none"}

    def install_plugin(self, url):
        settings = self.home / ".codex/config.toml"
        settings.write_text(settings.read_text().replace("plugins = false", "plugins = true"))
        super().install_plugin(url, "add")

    def arguments(self, prompt):
        # A person trusts the hooks once, on a screen that a test does not have.
        return ["exec", "--dangerously-bypass-hook-trust", "-s", "workspace-write", prompt]

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})

    def read(self, path):
        return self.shell(f"sed -n 1,200p {path}")

    def tool(self, name, **arguments):
        """It offers a server's tools only once the model has searched for them."""
        search = {"type": "tool_search_call", "execution": "client", "arguments": {"query": f"wakeiq {name}"}}
        return [Call("tool_search", {}, search), Call(name, arguments, {"namespace": "mcp__wakeiq"})]


class Gemini(RealAgent):
    name = program = "gemini"

    def set_up(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(".gemini/settings.json", settings)
        self.write(".gemini/trustedFolders.json", {str(self.repository): "TRUST_FOLDER"})
        return {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "none", "GEMINI_CLI_NO_RELAUNCH": "1"}

    def arguments(self, prompt):
        return ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", prompt]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def read(self, path):
        return Call("read_file", {"file_path": path})


class Copilot(RealAgent):
    name = program = "copilot"
    neighbours = ("vscode",)

    def set_up(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "none",
            "COPILOT_MODEL": "gpt-4.1",
        }

    def arguments(self, prompt):
        return ["--allow-all-tools", "-p", prompt]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, path):
        return Call("view", {"path": str(self.repository / path)})


class OpenCode(RealAgent):
    name = program = "opencode"

    def set_up(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "none"},
            "models": {"script": {"limit": {"context": 200_000, "output": 8000}}},
        }
        self.write(".config/opencode/opencode.json", {"model": "scripted/script", "provider": {"scripted": provider}})
        switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in switches}

    def arguments(self, prompt):
        return ["run", *prompt.split()]  # it puts quotes around an argument with a space in it

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, path):
        return Call("read", {"filePath": str(self.repository / path)})


ALL = [ClaudeCode, Codex, Gemini, Copilot, OpenCode]
