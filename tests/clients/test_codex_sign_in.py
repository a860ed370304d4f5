"""Codex signs in to a team's server by OAuth, with no token given to it."""

import re
import subprocess
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from bs4 import BeautifulSoup

from tests.clients.agents import Codex, end
from tests.clients.machine import PROJECT
from tests.clients.model import Say


def consent(sign_in_link, address):
    """What the member does in their browser. It ends on the page that Codex serves for the purpose."""
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    browser.open(sign_in_link, timeout=60).close()
    with browser.open(address, timeout=60) as page:
        allow = BeautifulSoup(page, "html.parser").find(attrs={"name": "allow"})
    fields = {field["name"]: field.get("value", "") for field in allow.find_parent("form").select("[type=hidden]")}
    browser.open(address, urlencode(fields | {"allow": allow["value"]}).encode(), timeout=60).close()


def test_codex_signs_in_and_saves(machine):
    url = f"http://127.0.0.1:{machine.wakeiq.port}"
    machine.wakeiq.start(WAKEIQ_PUBLIC_URL=url)
    codex = machine.install(Codex)
    with (codex.home / ".codex/config.toml").open("a") as settings:
        settings.write(f'\n[mcp_servers.wakeiq]\nurl = "{url}/mcp"\nrequired = true\n')
    codex.environment["BROWSER"] = "true"
    with codex.start("mcp", "login", "wakeiq", stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as login:
        try:
            address = next(found[0] for line in login.stdout if (found := re.search(rf"{url}/\S*client_id\S+", line)))
            consent(machine.wakeiq.run("login").strip(), address)
            assert login.wait(60) == 0, login.stdout.read()
        finally:
            end(login)
    codex.converse("Save it", [*codex.tool("save_context", project=PROJECT, content="Signed in"), Say("Done.")])
    assert machine.texts() == ["Signed in"]
