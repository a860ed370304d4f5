"""Work out the new text of an agent's settings files. Everything in them that is not ours stays as it is."""

import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from wakeiq_client import local
from wakeiq_client.adapters.base import Adapter
from wakeiq_client.setup import toml_tables
from wakeiq_client.setup.jsonc import Document

_NAME = "wakeiq"
_OUR_HOOK = re.compile(r"wakeiq(_client)? hook --client")
# What a user may ask of the replies: in the server's address, or by the bridge's option.
_REPLY_OPTIONS = {"toolsets": "--toolsets", "max_chars": "--max-chars"}


class Unreadable(Exception):
    pass


@dataclass(frozen=True)
class Route:
    """How the agent reaches WakeIQ."""

    data_folder: str
    url: str | None  # None: through the bridge
    token: str


def read(adapter: Adapter) -> dict[Path, str]:
    """Those of the agent's files that exist."""
    paths = [Path(name) for name in (adapter.servers_file(), adapter.hooks_file()) if name]
    return {path: path.read_bytes().decode(errors="surrogateescape") for path in paths if path.exists()}


def edited(adapter: Adapter, originals: dict[Path, str], route: Route | None) -> dict[Path, str]:
    """With no route, WakeIQ is taken out. An empty text means that the file should not exist."""
    texts = dict(originals)
    for name, edit in ((adapter.servers_file(), _with_server), (adapter.hooks_file(), _with_hooks)):
        if not name or not (route or Path(name) in originals):
            continue
        path = Path(name)
        try:
            texts[path] = edit(adapter, texts.get(path, ""), route)
            texts[path].encode()
        except (ValueError, TypeError, AttributeError) as error:
            raise Unreadable(f"{path} cannot be read ({error}).") from None
    return texts


def _command(adapter: Adapter, subcommand: str, route: Route) -> list[str]:
    return [*local.program(), subcommand, "--client", adapter.name, "--data-dir", route.data_folder]


def _with_server(adapter: Adapter, text: str, route: Route | None) -> str:
    key = adapter.servers_key
    if adapter.servers_file().endswith(".toml"):
        present = tomllib.loads(text).get(key, {}).get(_NAME, {})
        text = toml_tables.put(text, key, _NAME, _entry(adapter, present, route) if route else None)
        return toml_tables.put_defaults(text, adapter.bridge_settings if route and not route.url else {})
    document = Document(text)
    if route:
        document.put((key, _NAME), _entry(adapter, document.get(key, _NAME) or {}, route))
    else:
        _remove_with_empty_parent(document, key, _NAME)
    return document.text


def _entry(adapter: Adapter, present: dict, route: Route) -> dict:
    """What the user added to our entry stays. If the route changes, only what holds for any route does."""
    present_url = str(present.get("url", "")).partition("?")[0]
    is_same_route = present_url == (route.url or "")
    kept = {name: value for name, value in present.items() if is_same_route or name in adapter.server_options}
    reply_options = _reply_options(adapter, present)
    if route.url:
        ours = adapter.http_entry(f"{route.url}?{urlencode(reply_options, safe=',')}".removesuffix("?"))
        ours[adapter.headers_key] = kept.get(adapter.headers_key, {}) | {"Authorization": f"Bearer {route.token}"}
    else:
        command = _command(adapter, "mcp", route)
        for name, value in reply_options.items():
            if name in _REPLY_OPTIONS:
                command += [_REPLY_OPTIONS[name], value]
        ours = adapter.bridge_entry(command)
    return ours | adapter.server_defaults | kept | ours  # ours come first in the file, and win


def _reply_options(adapter: Adapter, entry: dict) -> dict[str, str]:
    options = dict(parse_qsl(str(entry.get("url", "")).partition("?")[2]))
    words = [word for argument in adapter.bridge_arguments(entry) for word in argument.split("=", 1)]
    for name, flag in _REPLY_OPTIONS.items():
        if flag in words[:-1]:
            options[name] = words[words.index(flag) + 1]
    return options


def _with_hooks(adapter: Adapter, text: str, route: Route | None) -> str:
    if adapter.uses_plugin:
        return adapter.plugin(_command(adapter, "hook", route)) if route else ""
    document, wanted = Document(text), {}
    if route:
        command = adapter.hook_command(_command(adapter, "hook", route), on_windows=sys.platform == "win32")
        wanted = {event: adapter.hook_entries(command, event) for event in adapter.events}
        for name, value in adapter.hooks_preamble.items():
            if document.get(name) is None:
                document.put((name,), value)
    # Those that are right already stay in their place: Codex ties its trust in a hook to that.
    missing = {
        event: entries
        for event, entries in wanted.items()
        if any(entry not in (document.get("hooks", event) or []) for entry in entries)
    }
    for event in list(document.get("hooks") or {}):
        if event in missing or event not in wanted:
            _remove_our_hooks(document, "hooks", event)
    for event, entries in missing.items():
        for entry in entries:
            document.append(("hooks", event), entry)
    return document.text


def _remove_our_hooks(document: Document, *path: Any) -> None:
    entries = document.get(*path)
    for place, entry in reversed(list(enumerate(entries if isinstance(entries, list) else []))):
        if not isinstance(entry, dict):
            continue
        handlers = entry.get("hooks", [entry])
        ours = [number for number, handler in enumerate(handlers) if _is_ours(handler)]
        if ours and len(ours) == len(handlers):
            _remove_with_empty_parent(document, *path, place)
        else:
            for number in reversed(ours):
                document.remove(*path, place, "hooks", number)


def _is_ours(handler: dict) -> bool:
    return bool(_OUR_HOOK.search(" ".join(map(str, [handler.get("command"), *(handler.get("args") or ())]))))


def _remove_with_empty_parent(document: Document, *path: Any) -> None:
    if document.get(*path) is not None:
        document.remove(*path)
        if len(path) > 1 and document.is_bare(*path[:-1]):
            _remove_with_empty_parent(document, *path[:-1])
