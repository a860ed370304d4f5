import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.doors import git
from wakeiq.client.setup import toml_tables
from wakeiq.client.setup.jsonc import Document

THEIRS = """{
  // Keep this comment.
  "%s": {
    "other": {"command": "other-server"} // and this one
  },
  "theme": "dark"
}
"""
FILES = {
    "claude-code": (".claude.json", "mcpServers", ".claude/settings.json", "SessionStart"),
    "codex": (".codex/config.toml", "mcp_servers", ".codex/hooks.json", "SessionStart"),
    "cursor": (".cursor/mcp.json", "mcpServers", ".cursor/hooks.json", "sessionStart"),
    "vscode": (".config/Code/User/mcp.json", "servers", ".copilot/hooks/wakeiq.json", "SessionStart"),
    "gemini": (".gemini/settings.json", "mcpServers", ".gemini/settings.json", "SessionStart"),
    "claude-desktop": (".config/Claude/claude_desktop_config.json", "mcpServers", None, None),
}


@pytest.fixture
def remote(agent):
    return ["--url", f"http://127.0.0.1:{agent.port}", "--token", agent.token]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("client", FILES)
def test_connecting_is_repeatable_and_removing_leaves_what_was_there(install, agent, remote, client):
    wakeiq, (servers_file, key, hooks_file, event) = install(), FILES[client]
    original = '# Keep this comment.\n[mcp_servers.other]\ncommand = "x"\n' if client == "codex" else THEIRS % key
    path = write(wakeiq.home / servers_file, original)
    assert "wakeiq" in wakeiq.run("connect", client, "--print")
    assert path.read_text() == original
    assert "Backed up" in wakeiq.run("connect", client, *remote)
    assert "Wrote" not in wakeiq.run("connect", client, *remote)
    text = path.read_text()
    servers = tomllib.loads(text)[key] if client == "codex" else Document(text).get(key)
    assert ("Keep this comment" in text, set(servers)) == (True, {"other", "wakeiq"})
    if hooks_file:
        assert servers["wakeiq"]["url"] == f"http://127.0.0.1:{agent.port}/mcp"
        assert servers["wakeiq"]["http_headers" if client == "codex" else "headers"] == {
            "Authorization": f"Bearer {agent.token}"
        }
        assert len(Document((wakeiq.home / hooks_file).read_text()).get("hooks", event)) == 1
    else:
        assert "mcp" in servers["wakeiq"]["args"]
    wakeiq.run("connect", client, "--remove")
    assert "wakeiq" not in "".join(path.read_text() for path in wakeiq.home.rglob("*.*") if path.is_file())
    assert path.read_text().strip() == original.strip() or client == "gemini"


def test_codex_keeps_dotted_keys_comments_and_the_users_options(install, remote):
    wakeiq, original = install(), 'mcp_servers.docs.command = "npx"\nmodel = "gpt-5"\n'
    path = write(wakeiq.home / ".codex/config.toml", original)
    wakeiq.run("connect", "codex", *remote)
    following = '\n# Theirs.\n[profiles.fast]\nmodel = "mini"\n'
    path.write_text(path.read_text().replace('/mcp"', '/mcp?toolsets=all"\ndisabled_tools = [\n  "x",\n]') + following)
    path.write_text(path.read_text().replace("Bearer ", "Bearer old"))
    wakeiq.run("connect", "codex", *remote)
    ours = (settings := tomllib.loads(path.read_text()))["mcp_servers"]["wakeiq"]
    assert (settings["model"], ours["disabled_tools"], ours["url"][-4:]) == ("gpt-5", ["x"], "=all")
    assert ours["http_headers"] == {"Authorization": f"Bearer {remote[-1]}"}
    wakeiq.run("connect", "codex", "--remove")
    assert path.read_text() == original + following


@pytest.mark.parametrize("ours", ["[mcp_servers.'wakeiq']\r\nurl = 'x'\r\n", "mcp_servers.wakeiq.url = 'x'\r\n"])
def test_other_spellings_of_our_table_are_removed(ours):
    theirs = "# A note.\r\n" * 50 + "[other]\r\n"
    assert toml_tables.put(ours + theirs, "mcp_servers", "wakeiq", None) == theirs


def test_other_hooks_stay_and_the_token_is_kept_then_revoked(install):
    wakeiq, theirs = install(), {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "say hello"}]}]}}
    path = write(wakeiq.home / ".claude/settings.json", json.dumps(theirs, indent=2))
    assert "systemctl --user" in wakeiq.run("connect", "claude-code", "--service")
    assert "serve --port" in (wakeiq.home / ".config/systemd/user/wakeiq.service").read_text()
    assert "Wrote" not in wakeiq.run("connect", "claude-code")
    assert len(json.loads(path.read_text())["hooks"]["SessionStart"]) == 2
    wakeiq.run("connect", "claude-code", "--remove")
    assert (json.loads(path.read_text()), wakeiq.run("token", "list")) == (theirs, "")


@pytest.mark.parametrize("broken", ['{"hooks": ', '{"hooks": []}', "[]"])
def test_a_file_that_cannot_be_read_stops_everything(install, broken):
    wakeiq = install()
    path = write(wakeiq.home / ".claude/settings.json", broken)
    assert "settings.json cannot be read" in wakeiq.run("connect", "claude-code", succeeds=False)
    assert (path.read_text(), (wakeiq.home / ".claude.json").exists(), wakeiq.data_dir.exists()) == (
        broken,
        False,
        False,
    )


def test_no_token_goes_into_a_repository(install, agent, remote):
    wakeiq = install()
    git(wakeiq.home, "init")
    wakeiq.run("connect", "cursor", *remote)
    assert agent.token not in (text := (wakeiq.home / ".cursor/mcp.json").read_text())
    assert "mcp" in json.loads(text)["mcpServers"]["wakeiq"]["args"]


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"/*,}\n', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)


@given(
    st.dictionaries(st.sampled_from("abc"), VALUES),
    st.sampled_from("abcd"),
    VALUES.filter(bool),
    st.sampled_from([None, 2]),
)
def test_editing_json_changes_only_what_was_asked(data, key, value, indent):
    document = Document(json.dumps(data, indent=indent))
    document.put((key,), value)
    assert json.loads(document.text) == data | {key: value}
    document.remove(key)
    assert json.loads(document.text) == {name: data[name] for name in data.keys() - {key}}
