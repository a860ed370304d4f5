"""`wakeiq connect CLIENT`: make a token, and add the server and the hooks to the client's own settings."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
import tomllib
from functools import partial
from pathlib import Path
from typing import Any

from wakeiq.client import clients, local
from wakeiq.client.clients import Client
from wakeiq.client.connection import Connection, profile_path, run_locally
from wakeiq.client.repository import Repository
from wakeiq.client.setup import service, toml_tables
from wakeiq.client.setup.jsonc import Document

_NAME = "wakeiq"
_OUR_HOOK = "wakeiq hook --client"


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("wakeiq connect", description="Set a client up, keeping the rest of its settings.")
    parser.add_argument("client", choices=clients.NAMES)
    parser.add_argument("--print", action="store_true", help="show what would be added, and change nothing")
    parser.add_argument("--remove", action="store_true", help="take it out again, and revoke its token")
    parser.add_argument(
        "--stdio", action="store_true", help="use the stdio bridge, which starts the server when needed"
    )
    parser.add_argument("--service", action="store_true", help="also write a user service that starts it at login")
    parser.add_argument("--url", help="a server on another machine; needs --token or WAKEIQ_TOKEN")
    parser.add_argument("--token", default=os.environ.get("WAKEIQ_TOKEN"))
    parser.add_argument("--capture", action="store_true", help="let hooks send versions and summaries to that server")
    options = parser.parse_args(arguments)
    if options.url and not (options.url.startswith(("http://", "https://")) and (options.token or options.print)):
        parser.error("--url takes an address such as https://memory.example.com, and needs --token")
    return options


def connect(arguments: list[str]) -> None:
    options, folder = _options(arguments), local.data_dir()
    name, client = options.client, clients.named(options.client)
    remote = options.url and options.url.rstrip("/").removesuffix("/mcp")
    url, calling = remote or local.last_url(folder), ["--client", name, "--data-dir", folder]
    # Settings that are kept in a repository must not get the token, so they get the bridge.
    bridged = options.stdio or client.http is None or Repository(str(client.servers_file.resolve().parent)).is_git

    def planned(token: str, originals: dict[Path, str]) -> dict[Path, str]:
        program, *rest = local.program()
        server: dict[str, Any] = client.stdio | {"command": program, "args": [*rest, "mcp", *calling]}
        if not bridged:
            server = (client.http or {}) | {
                "url": f"{url}/mcp",
                client.headers_key: {"Authorization": f"Bearer {token}"},
            }
        hook = (subprocess.list2cmdline if os.name == "nt" else shlex.join)([*local.program(), "hook", *calling])
        return _edited(client, originals, *((None, None) if options.remove else (server, hook)))

    if options.print:
        return print("\n".join(f"# {path}\n{text}" for path, text in planned("TOKEN", {}).items()))
    paths = filter(None, (client.servers_file, client.hooks_file))
    originals = {path: path.read_bytes().decode(errors="surrogateescape") for path in paths if path.exists()}
    planned("TOKEN", originals)  # a file that cannot be read stops us before anything is changed
    token = _disconnect(folder, name) if options.remove else _store_profile(folder, options, remote)
    for path, text in planned(token, originals).items():
        if text != originals.get(path) and (path in originals or not options.remove):
            _replace(path, text, Path(folder, "clients/backups"))
    return _report(options, client, folder)


def _edited(client: Client, originals: dict[Path, str], server: dict | None, hook: str | None) -> dict[Path, str]:
    texts = dict(originals)
    edits = [
        (client.servers_file, partial(_set_server, server=server)),
        (client.hooks_file, partial(_set_hooks, command=hook)),
    ]
    for path, edit in edits:
        try:
            if path:
                texts[path] = edit(client, texts.get(path, ""))
                texts[path].encode()
        except (ValueError, TypeError, AttributeError) as error:
            sys.exit(
                f"{path} cannot be read ({error}). Nothing was changed. Mend it, or use --print and edit it yourself."
            )
    return texts


def _set_server(client: Client, text: str, server: dict | None) -> str:
    if client.servers_file.suffix == ".toml":
        held = tomllib.loads(text).get(client.servers_key, {}).get(_NAME)
        return toml_tables.put(text, client.servers_key, _NAME, server and _keeping_options(client, held, server))
    document = Document(text)
    if server:
        held = document.get(client.servers_key, _NAME)
        document.put((client.servers_key, _NAME), _keeping_options(client, held, server))
    else:
        document.remove(client.servers_key, _NAME)
    return document.text


def _keeping_options(client: Client, held: dict | None, server: dict) -> dict:
    """What the user added to our entry stays, as long as it leads to the same server in the same way."""
    if not held or str(held.get("url", "")).partition("?")[0] != server.get("url", ""):
        return server
    if "url" not in server:
        return held | server
    return server | held | {client.headers_key: held.get(client.headers_key, {}) | server[client.headers_key]}


def _set_hooks(client: Client, text: str, command: str | None) -> str:
    document = Document(text)
    for name, value in client.hooks_preamble.items():
        if command and document.get(name) is None:
            document.put((name,), value)
    for event, tool in client.events.items():
        handler = client.hook_fields | {"command": command}
        wanted = ({"matcher": tool} if tool else {}) | ({"hooks": [handler]} if client.nests_hooks else handler)
        if not (command and wanted in (document.get("hooks", event) or [])):
            _remove_our_hooks(document, "hooks", event)
            if command:
                document.append(("hooks", event), wanted)
    return document.text


def _remove_our_hooks(document: Document, *path: Any) -> bool:
    """Returns whether that left the list empty, in which case it goes too."""
    entries = document.get(*path) or []
    for place, entry in reversed(list(enumerate(entries))):
        if _OUR_HOOK in str(entry.get("command")) or _remove_our_hooks(document, *path, place, "hooks"):
            document.remove(*path, place)
    if emptied := bool(entries) and not document.get(*path):
        document.remove(*path)
    return emptied


def _store_profile(folder: str, options: argparse.Namespace, remote: str | None) -> str:
    path = profile_path(folder, options.client)
    if remote:
        profile = {"url": remote, "token": options.token, **({"capture": True} if options.capture else {})}
    else:
        stored = local.read_json(path)
        keep = ["--keep"] if "url" not in stored else []
        profile = {
            "token": run_locally(
                folder, "token", "create", options.client, "--replace", *keep, given=stored.get("token", "")
            )
        }
    local.write_private(path, json.dumps(profile))
    local.keep_out_of_git(folder)
    return profile["token"]


def _disconnect(folder: str, name: str) -> str:
    path = profile_path(folder, name)
    if stored := local.read_json(path):
        if "url" not in stored and f"\n{name}\t" in f"\n{run_locally(folder, 'token', 'list')}":
            run_locally(folder, "token", "revoke", name)
        os.remove(path)
    return ""


def _replace(path: Path, text: str, backups: Path) -> None:
    target = path.resolve()  # a link into a dotfiles folder stays a link
    if target.exists():
        backups.mkdir(0o700, parents=True, exist_ok=True)
        backup = shutil.copy2(
            target, backups / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}-{path.name.lstrip('.')}"
        )
        print(f"Backed up to {backup}")
    local.write_private(str(target), text)
    print(f"Wrote {path}")


def _report(options: argparse.Namespace, client: Client, folder: str) -> None:
    if options.remove:
        return print(f"{options.client} is disconnected. Its memories are kept.")
    connection = Connection(options.client, folder)
    print(f"{options.client} is set up for {connection.url}. Restart it to load WakeIQ. {client.afterwards}".rstrip())
    if not connection.is_ours:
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
    return None
