"""Editing other programs' JSON and TOML."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeiq_client.setup import toml_tables
from wakeiq_client.setup.jsonc import Document

OURS = {"command": "python", "args": ["-m", "wakeiq"], "http_headers": {"Authorization": "Bearer x"}}
SPELLINGS = {
    "a quoted name": "[mcp_servers.'wakeiq']\nurl = 'x'\n[mcp_servers.docs]\ncommand = 'npx'\n",
    "dotted keys": "mcp_servers.wakeiq.url = 'x'\nmcp_servers.docs.command = 'npx'\nmodel = 'gpt-5'\n",
    "dotted keys in a table": "[mcp_servers]\nwakeiq.url = 'x'\ndocs.command = 'npx'\n",
    "ours inline": "[mcp_servers]\nwakeiq = { url = 'x' }\ndocs = { command = 'npx' }\n",
    "ours inline and dotted": "mcp_servers.wakeiq = { url = 'x' }\nmcp_servers.docs = { command = 'npx' }\n",
    "theirs inline": "[mcp_servers]\ndocs = { command = 'npx' }\n",
    "all inline": "mcp_servers = { docs = { command = 'npx' }, wakeiq = { url = 'x' } }\nmodel = 'gpt-5'\n",
    "all inline without ours": "mcp_servers = { docs = { command = 'npx' } } # The docs.\n",
}


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize("ours", [OURS, None])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_our_table_is_replaced_however_the_servers_are_written(spelling, ours, line_break):
    following = "# Theirs.\n[profiles.fast]\nmodel = 'mini'\n".replace("\n", line_break)
    original = SPELLINGS[spelling].replace("\n", line_break) + following
    text = toml_tables.put(original, "mcp_servers", "wakeiq", ours)
    servers = {"docs": {"command": "npx"}} | ({"wakeiq": ours} if ours else {})
    assert tomllib.loads(text) == tomllib.loads(original) | {"mcp_servers": servers}
    assert following in text
    assert text.count("#") == original.count("#")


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
