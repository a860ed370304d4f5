import json
import shutil
import tomllib

import pytest

from tests.doors import git
from wakeiq_client.setup.jsonc import Document

THEIRS = """{
  // Keep this comment.
  "%s": {
    "other": {"command": "other-server"} // and this one
  },
  "theme": "dark"
}
"""
THEIR_TOML = '# Keep this comment.\n[mcp_servers.other]\ncommand = "x"\n'
# Where each keeps its servers, under which key, and where its hooks go.
FILES = {
    "claude-code": (".claude.json", "mcpServers", ".claude/settings.json"),
    "codex": (".codex/config.toml", "mcp_servers", ".codex/hooks.json"),
    "gemini": (".gemini/settings.json", "mcpServers", ".gemini/settings.json"),
    "copilot": (".copilot/mcp-config.json", "mcpServers", ".copilot/hooks/wakeiq-copilot.json"),
    "opencode": (".config/opencode/opencode.json", "mcp", ".config/opencode/plugins/wakeiq.js"),
    "cursor": (".cursor/mcp.json", "mcpServers", ".cursor/hooks.json"),
    "vscode": (".config/Code/User/mcp.json", "servers", ".copilot/hooks/wakeiq.json"),
    "claude-desktop": (".config/Claude/claude_desktop_config.json", "mcpServers", None),
}


@pytest.fixture
def wakeiq(install, tmp_path):
    """With nothing but git on its PATH, so that it finds none of this machine's agents."""
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    return install(PATH=str(programs))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def their_settings(wakeiq, client):
    name, key, _ = FILES[client]
    return write(wakeiq.home / name, THEIR_TOML if client == "codex" else THEIRS % key)


def servers(wakeiq, client):
    name, key, _ = FILES[client]
    text = (wakeiq.home / name).read_text()
    return tomllib.loads(text)[key] if client == "codex" else Document(text).get(key)


def files(wakeiq):
    return {path: path.read_text() for path in wakeiq.home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("client", FILES)
def test_connecting_can_be_repeated_and_undone(wakeiq, remote, client):
    path = their_settings(wakeiq, client)
    original = path.read_text()
    assert "Backed up" in wakeiq.run("connect", client, *remote)
    assert set(servers(wakeiq, client)) == {"other", "wakeiq"}
    assert set(files(wakeiq)) == {wakeiq.home / name for name in FILES[client][::2] if name}
    assert "Wrote" not in wakeiq.run("connect", client, *remote)
    wakeiq.run("connect", client, "--remove")
    assert path.read_text() == original
    assert "wakeiq" not in "".join(files(wakeiq).values())


def test_print_changes_nothing(wakeiq):
    assert "mcp_servers.wakeiq" in wakeiq.run("connect", "codex", "--print")
    assert (files(wakeiq), (wakeiq.data_dir / "clients").exists()) == ({}, False)


def test_another_machines_server_is_called_directly(wakeiq, agent, remote):
    wakeiq.run("connect", "cursor", *remote)
    headers = {"Authorization": f"Bearer {agent.token}"}
    assert servers(wakeiq, "cursor")["wakeiq"] == {"url": f"http://127.0.0.1:{agent.port}/mcp", "headers": headers}


def test_no_token_goes_into_a_repository(wakeiq, agent, remote):
    git(wakeiq.home, "init")
    wakeiq.run("connect", "cursor", *remote)
    assert agent.token not in (wakeiq.home / ".cursor/mcp.json").read_text()
    assert "mcp" in servers(wakeiq, "cursor")["wakeiq"]["args"]


def test_the_users_options_outlast_a_new_token(wakeiq, agent, remote):
    ours = f'url = "{remote[1]}/mcp?toolsets=all"\nscopes = ["x"]\nhttp_headers = {{Authorization = "old", A = "b"}}\n'
    write(wakeiq.home / ".codex/config.toml", f"[mcp_servers.wakeiq]\n{ours}")
    wakeiq.run("connect", "codex", *remote)
    entry = servers(wakeiq, "codex")["wakeiq"]
    assert (entry["url"], entry["scopes"]) == (f"{remote[1]}/mcp?toolsets=all", ["x"])
    assert entry["http_headers"] == {"Authorization": f"Bearer {agent.token}", "A": "b"}


def test_the_users_options_move_to_the_bridge(wakeiq, remote):
    ours = 'url = "http://old/mcp?toolsets=all"\ndisabled_tools = ["x"]\nhttp_headers = {Authorization = "old"}\n'
    write(wakeiq.home / ".codex/config.toml", f"[mcp_servers.wakeiq]\n{ours}")
    wakeiq.run("connect", "codex", "--stdio", *remote)
    entry = servers(wakeiq, "codex")["wakeiq"]
    assert set(entry) == {"command", "args", "startup_timeout_sec", "disabled_tools"}
    assert entry["args"][-2:] == ["--toolsets", "all"]
    assert "Wrote" not in wakeiq.run("connect", "codex", "--stdio", *remote)


@pytest.mark.parametrize(("theirs", "expected"), [("", 10_000), ("mcp_optional_startup_grace_ms = 0\n", 0)])
def test_codex_waits_for_the_bridge_unless_the_user_has_said_how_long(wakeiq, remote, theirs, expected):
    path = write(wakeiq.home / ".codex/config.toml", theirs + THEIR_TOML)
    wakeiq.run("connect", "codex", "--stdio", *remote)
    assert tomllib.loads(path.read_text())["mcp_optional_startup_grace_ms"] == expected
    wakeiq.run("connect", "codex", "--remove")
    assert path.read_text() == theirs + THEIR_TOML


def test_other_hooks_stay_and_our_old_ones_go(wakeiq, remote):
    theirs = {"type": "command", "command": "say hello"}
    old = {"type": "command", "command": "/gone/python -m wakeiq hook --client claude-code"}
    hooks = {"SessionStart": [{"hooks": [theirs, old]}], "Notification": [{"hooks": [old]}]}
    path = write(wakeiq.home / ".claude/settings.json", json.dumps({"hooks": hooks}, indent=2))
    wakeiq.run("connect", "claude-code", *remote)
    assert "/gone" not in path.read_text()
    wakeiq.run("connect", "claude-code", "--remove")
    assert json.loads(path.read_text()) == {"hooks": {"SessionStart": [{"hooks": [theirs]}]}}


def test_this_machines_server_is_reached_by_the_bridge(rebooted):
    assert servers(rebooted, "claude-code")["wakeiq"]["type"] == "stdio"


def test_a_local_token_lasts_until_the_agent_is_removed(rebooted):
    profile = rebooted.data_dir / "clients/claude-code.json"
    token = json.loads(profile.read_text())["token"]
    rebooted.run("connect", "claude-code", "--http")
    assert servers(rebooted, "claude-code")["wakeiq"]["headers"] == {"Authorization": f"Bearer {token}"}
    rebooted.run("connect", "--remove", "--yes")
    assert (rebooted.run("token", "list"), profile.exists()) == ("", False)


def test_a_service_starts_the_server_at_login(wakeiq):
    assert "systemctl --user" in wakeiq.run("connect", "claude-code", "--service")
    assert "serve --port" in (wakeiq.home / ".config/systemd/user/wakeiq.service").read_text()


@pytest.mark.parametrize("broken", ['{"hooks": ', '{"hooks": []}', "[]"])
def test_a_file_that_cannot_be_read_stops_everything(wakeiq, broken):
    path = write(wakeiq.home / ".claude/settings.json", broken)
    assert "settings.json cannot be read" in wakeiq.run("connect", "claude-code", succeeds=False)
    assert (files(wakeiq), (wakeiq.data_dir / "clients").exists()) == ({path: broken}, False)


@pytest.fixture
def two_installed(wakeiq, tmp_path):
    their_settings(wakeiq, "cursor")
    write(tmp_path / "bin/codex", "").chmod(0o755)


def test_plain_connect_shows_its_plan_and_then_connects_the_installed_agents(wakeiq, two_installed, remote):
    plan = wakeiq.run("connect", *remote, input="y\n").partition("Go ahead?")[0]
    assert f"edit {wakeiq.home}/.cursor/mcp.json" in plan
    assert f"create {wakeiq.home}/.codex/hooks.json" in plan
    assert {path.parent.name for path in files(wakeiq)} == {".codex", ".cursor"}
    assert "wakeiq" in servers(wakeiq, "cursor")


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_plain_connect_changes_nothing_without_a_yes(wakeiq, two_installed, answer):
    before = files(wakeiq)
    assert "Nothing was changed" in wakeiq.run("connect", input=answer, succeeds=False)
    assert (files(wakeiq), (wakeiq.data_dir / "clients").exists()) == (before, False)


def test_plain_connect_names_the_agents_when_it_finds_none(wakeiq):
    assert "claude-code|codex" in wakeiq.run("connect", input="", succeeds=False)


def test_an_agent_stays_with_its_teams_server_when_it_is_connected_again(wakeiq, agent, remote):
    wakeiq.run("connect", "cursor", "--capture", *remote)
    assert "Wrote" not in wakeiq.run("connect", "cursor", "--no-conversations")
    profile = json.loads((wakeiq.data_dir / "clients/cursor.json").read_text())
    assert (profile["url"], profile["token"], profile["capture"]) == (remote[1], agent.token, True)
    assert "conversations_since" not in profile
