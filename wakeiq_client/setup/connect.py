"""`wakeiq connect`: make a token, and add the server and the hooks to an agent's own settings."""

import argparse
import json
import os
import shutil
import sys
import time
from pathlib import Path

from wakeiq_client import adapters, events, health, local, spool, transport
from wakeiq_client.adapters.base import Adapter
from wakeiq_client.connection import Connection, profile_path, run_locally
from wakeiq_client.failures import permission
from wakeiq_client.repository import Repository
from wakeiq_client.setup import service, settings_files
from wakeiq_client.setup.settings_files import Route
from wakeiq_client.transcripts import past


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("wakeiq connect", description="Set an agent up, keeping the rest of its settings.")
    parser.add_argument("client", nargs="?", choices=adapters.BY_NAME, help="default: those that are installed")
    parser.add_argument("--yes", action="store_true", help="with no client named, go ahead without asking")
    parser.add_argument("--print", action="store_true", help="show what would be added, and change nothing")
    parser.add_argument("--remove", action="store_true", help="take it out again, and revoke its token")
    route = parser.add_mutually_exclusive_group()
    route.add_argument("--stdio", action="store_true", help="use the bridge; the default for this machine's server")
    route.add_argument("--http", action="store_true", help="call the server directly; the default with --url")
    route.add_argument("--plugin", action="store_true", help="its plugin has the hooks and tools, so add none")
    parser.add_argument("--service", action="store_true", help="also write a user service that starts it at login")
    parser.add_argument("--url", help="a server on another machine; needs --token or WAKEIQ_TOKEN")
    parser.add_argument("--token", default=os.environ.get("WAKEIQ_TOKEN"))
    parser.add_argument("--capture", action="store_true", help="let hooks send it versions and command output")
    kept = parser.add_mutually_exclusive_group()
    kept.add_argument("--capture-conversations", action="store_true", help="keep them on that server too")
    kept.add_argument("--no-conversations", action="store_true", help="keep none, even on this machine")
    errors = parser.add_mutually_exclusive_group()
    errors.add_argument("--no-errors", action="store_true", help="keep conversations without their failed commands")
    errors.add_argument("--capture-errors", action="store_true", help="keep those again, after --no-errors")
    options = parser.parse_args(arguments)
    with_plugins = [name for name, adapter in adapters.BY_NAME.items() if adapter.manifest_folder]
    if options.plugin and options.client not in with_plugins:
        parser.error(f"--plugin needs the name of an agent that has it: {', '.join(with_plugins)}")
    if options.url:
        if not options.url.startswith(("http://", "https://")) or not (options.token or options.print):
            parser.error("--url takes an address such as https://memory.example.com, and needs --token")
        options.url = transport.server_of(options.url)
        transport.require_an_address(options.url)
    return options


def _for_the_present_server(options: argparse.Namespace, stored: dict) -> argparse.Namespace:
    """An agent stays with its team's server, on the same terms, until it is removed or given another."""
    if options.url or not stored.get("url"):
        return options
    as_before = {
        "url": stored["url"],
        "token": stored["token"],
        "capture": options.capture or stored.get("capture"),
        "capture_conversations": options.capture_conversations or "conversations_since" in stored,
    }
    return argparse.Namespace(**vars(options) | as_before)


class Setup:
    """Connecting or disconnecting one agent."""

    def __init__(self, adapter: Adapter, options: argparse.Namespace, folder: str) -> None:
        self.adapter, self.folder = adapter, folder
        self.profile_path = profile_path(folder, adapter.name)
        self.options = _for_the_present_server(options, local.read_json(self.profile_path))

    def changes(self, token: str = "TOKEN") -> dict[Path, str]:
        originals = settings_files.read(self.adapter)
        route = None if self.options.remove or self.options.plugin else self._route(token)
        texts = settings_files.edited(self.adapter, originals, route)
        return {path: text for path, text in texts.items() if text != originals.get(path)}

    def additions(self) -> dict[Path, str]:
        return {} if self.options.plugin else settings_files.edited(self.adapter, {}, self._route("TOKEN"))

    def keeps_conversations(self) -> bool:
        options = self.options
        if options.remove or options.no_conversations or events.STOP not in self.adapter.events.values():
            return False
        is_near = not options.url or transport.is_loopback(options.url)
        has_declined = local.read_json(self.profile_path).get("declined_conversations")
        return options.capture_conversations or (is_near and not has_declined)

    def declines_errors(self) -> bool:
        has_declined = local.read_json(self.profile_path).get(permission.DECLINED)
        return self.options.no_errors or (bool(has_declined) and not self.options.capture_errors)

    def carry_out(self) -> None:
        if self.options.remove:
            changes = self.changes()
            self._remove_profile()
        else:
            changes = self.changes(self._store_profile())
            if self.keeps_conversations():
                spool.retry_refused(Connection(self.adapter.name, self.folder))
        for path, text in changes.items():
            _replace(path, text, Path(self.folder, "clients/backups"))
        health.forget(self.folder, self.adapter.name)
        print(self._outcome())

    def _route(self, token: str) -> Route:
        """The bridge starts a server that is down, and keeps the token out of settings that lie in a repository."""
        options = self.options
        wants_http = options.http or (options.url and not options.stdio)
        settings_folder = Path(self.adapter.servers_file()).resolve().parent
        if wants_http and self.adapter.speaks_http and not Repository(str(settings_folder)).is_git:
            return Route(self.folder, f"{options.url or local.last_url(self.folder)}/mcp", token)
        return Route(self.folder, None, token)

    def _store_profile(self) -> str:
        # With these two, `wakeiq status` can tell when the hooks are no longer there to fail.
        profile: dict = (
            {} if self.options.plugin else {"python": sys.executable, "hooks_file": self.adapter.hooks_file()}
        )
        stored = local.read_json(self.profile_path)
        if self.keeps_conversations():
            is_same_server = stored.get("url") == self.options.url
            profile["conversations_since"] = (is_same_server and stored.get("conversations_since")) or time.time()
        elif self.options.no_conversations or stored.get("declined_conversations"):
            profile["declined_conversations"] = True
        if self.declines_errors():
            profile[permission.DECLINED] = True
        elif self.keeps_conversations():
            profile[permission.SINCE] = (is_same_server and stored.get(permission.SINCE)) or time.time()
        if self.options.url:
            profile |= {"url": self.options.url, "token": self.options.token}
            if self.options.capture:
                profile["capture"] = True
        else:
            create = ("token", "create", self.adapter.name, "--replace", "--keep", "--no-destroy")
            profile["token"] = run_locally(self.folder, *create, given=stored.get("token", ""))
        local.write_private(self.profile_path, json.dumps(profile))
        local.keep_out_of_git(self.folder)
        return profile["token"]

    def _remove_profile(self) -> None:
        if not (stored := local.read_json(self.profile_path)):
            return
        if "url" not in stored:
            names = [line.partition("\t")[0] for line in run_locally(self.folder, "token", "list").splitlines()]
            if self.adapter.name in names:
                run_locally(self.folder, "token", "revoke", self.adapter.name)
        os.remove(self.profile_path)

    def _outcome(self) -> str:
        title = self.adapter.title
        if self.options.remove:
            of_the_plugin = " If it has WakeIQ's plugin, uninstall that too." if self.adapter.manifest_folder else ""
            return f"{title} is disconnected. Its memories are kept.{of_the_plugin}"
        url = self.options.url or local.last_url(self.folder)
        if self.options.plugin:
            return f"{title}'s plugin is set up for {url}."
        return f"{title} is set up for {url}. Restart it to load WakeIQ. {self.adapter.after_connecting}".rstrip()


def connect(arguments: list[str]) -> None:
    options, folder = _options(arguments), local.data_dir()
    chosen = [adapters.BY_NAME[options.client]] if options.client else _found(options, folder)
    setups = [Setup(adapter, options, folder) for adapter in chosen]
    if options.print:
        for setup in setups:
            print("\n".join(f"# {path}\n{text}" for path, text in setup.additions().items()))
        return
    if not options.remove and not all(setup.options.url for setup in setups):
        local.require_server()
    try:
        plans = {setup: setup.changes() for setup in setups}
    except settings_files.Unreadable as error:
        sys.exit(f"{error} Nothing was changed. Mend it, or use --print and edit it yourself.")
    if not options.client:
        _confirm(plans, options)
    for setup in setups:
        setup.carry_out()
    if not options.remove:
        for url in dict.fromkeys(setup.options.url for setup in setups):
            of_one_server = [setup for setup in setups if setup.options.url == url]
            if any(setup.adapter.events for setup in of_one_server):
                print(_about_conversations(of_one_server, url))
            _finish(of_one_server[0].options, folder, of_one_server[0].adapter.name)


def _found(options: argparse.Namespace, folder: str) -> list[Adapter]:
    everyone = adapters.BY_NAME.values()
    if options.remove:
        found = [adapter for adapter in everyone if os.path.exists(profile_path(folder, adapter.name))]
    else:
        found = [adapter for adapter in everyone if adapter.is_used() or shutil.which(adapter.program)]
    if not found:
        state = "connected" if options.remove else "installed"
        sys.exit(f"No agent seems to be {state}. Name one: wakeiq connect {'|'.join(adapters.BY_NAME)}")
    return found


def _confirm(plans: dict[Setup, dict[Path, str]], options: argparse.Namespace) -> None:
    print("This would take WakeIQ out of:" if options.remove else "This would connect:")
    for setup, changes in plans.items():
        server = "" if options.remove else f", to {setup.options.url or 'the server on this machine'}"
        print(f"\n  {setup.adapter.title}{server}")
        present_url = local.read_json(setup.profile_path).get("url")
        if present_url and present_url != setup.options.url:
            print(f"    disconnect it from {present_url}")
        for path in changes:
            print(f"    {'edit' if path.exists() else 'create'} {path}")
        if setup.keeps_conversations():
            print("    keep its conversations from now on")
        if not changes:
            print("    its settings need no change")
    print("\nEach file is backed up first, and the rest of it stays as it is.")
    if options.yes:
        return
    try:
        answer = input("Go ahead? [y/N] ")
    except EOFError:
        answer = ""
    if answer.strip().lower() not in ("y", "yes"):
        sys.exit("Nothing was changed. Name one agent to choose it alone, or add --yes.")


def _replace(path: Path, text: str, backups: Path) -> None:
    target = path.resolve()  # a link into a dotfiles folder stays a link
    if target.exists():
        backups.mkdir(0o700, parents=True, exist_ok=True)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}-{path.parent.name.lstrip('.')}-{path.name.lstrip('.')}"
        print(f"Backed up to {shutil.copy2(target, backups / name)}")
    if text:
        local.write_private(str(target), text)
        print(f"Wrote {path}")
    else:
        path.unlink()
        print(f"Removed {path}")


def _about_conversations(setups: list[Setup], url: str | None) -> str:
    if not any(setup.keeps_conversations() for setup in setups):
        return "\nConversations are not kept. Connect with --capture-conversations to keep them."
    lines = [
        "",
        f"Conversations are kept from now on, {f'at {url}' if url else 'on this machine'}, "
        "for you alone: what you type and what the agent answers,",
        "with credentials masked and anything in <private>…</private> left out.",
        "To keep none, connect with --no-conversations, or run `git config wakeiq.capture false` in a repository.",
    ]
    if not all(setup.declines_errors() for setup in setups):
        lines.append(f"{permission.NOTICE}\nAgents learn from them. To keep none, connect with --no-errors.")
    if count := past.count_on_this_machine():
        lines.append(
            f"Past sessions on this machine: {count:,}. `wakeiq import --sessions` brings them in, if you wish."
        )
    return "\n".join(lines)


def _finish(options: argparse.Namespace, folder: str, client: str) -> None:
    if options.url:
        connection = Connection(client, folder)
        if mismatch := connection.mismatch():
            sys.exit(mismatch)
        try:
            connection.post("/projects/resolve", {"project": "any"}, 10)
        except OSError as error:
            sys.exit(f"But that server did not take a test call: {error}")
    elif options.service:
        path, text, switch = service.definition(folder)
        local.write_private(str(path), text)
        print(f"Wrote {path}. Turn it on with: {switch}")
    else:
        print("A session's start brings the server up if it is down. To start it at login instead, add --service.")
