import asyncio
import json
import re
import sqlite3
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import httpx2
from django.test import Client as Browser
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from tests.doors import Agent, eventually
from wakeiq.config import config

PASSWORD = "a long way home"


def joined(person, name, role):
    link = re.search(r"/invite/[\w-]+", person.post("/settings/members", {"action": "invite", "role": role}).text)[0]
    browser = Browser()
    assert "too short" in browser.post(link, {"username": name, "password": "short"}).text
    assert browser.post(link, {"username": name, "password": PASSWORD}).status_code == 302
    assert Browser().get(link).status_code == 404
    return browser


def test_an_editor_joins_is_recorded_is_demoted_and_leaves(team, agent, person):
    name, saved = f"sam{team.member.id}", agent.save("Ours")
    editor = joined(person, name, "editor")
    token = Agent(
        team.port, re.search(r"wiq_\w+", editor.post("/settings", {"action": "create_token", "name": "agent"}).text)[0]
    )
    token.update_context(snapshot_id=saved, pinned=True)
    token.rest("DELETE", "/projects", 403, project="shop")
    assert editor.post("/settings/members", {"action": "invite", "role": "owner"}).status_code == 403
    assert f"{name}, through agent</span>: update context {saved}" in person.get("/settings/members").text
    person.post("/settings/members", {"action": "set_role", "name": name, "role": "viewer"})
    token.rest("POST", "/contexts", 403, project="shop", content="no")
    assert "needs an owner" in person.post("/settings/members", {"action": "remove", "name": team.caller.name}).text
    person.post("/settings/members", {"action": "remove", "name": name})
    token.rest("GET", "/projects", 401)
    assert editor.get("/").status_code == 302
    assert agent.load() == [saved]


def test_signing_in_by_password_is_throttled(team, person):
    name = f"kim{team.member.id}"
    joined(person, name, "viewer")

    def attempt(password):
        return Browser().post("/login", {"username": name, "password": password}).status_code

    assert attempt(PASSWORD) == 302
    assert [attempt("wrong") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert attempt(PASSWORD) == 429


def test_a_runaway_token_is_slowed_and_others_are_not(team, agent, monkeypatch):
    monkeypatch.setattr(config, "rate_limit", 3)
    assert 429 in [agent.http("GET", "/api/v1/projects")[0] for _ in range(8)]
    team.token("other").rest("GET", "/projects")


def test_behind_a_proxy(install):
    wakeiq = install(
        WAKEIQ_PUBLIC_URL="https://memory.example.com", WAKEIQ_METRICS_TOKEN="watcher", WAKEIQ_LOG_FORMAT="json"
    )
    agent = wakeiq.start(LLM_PROVIDER="lmstudio", LMSTUDIO_BASE_URL=f"http://127.0.0.1:{wakeiq.port}/api/v1/none")
    link = urlsplit(wakeiq.run("login").strip())
    reply = httpx2.get(f"http://127.0.0.1:{wakeiq.port}{link.path}", headers={"Host": link.netloc}, trust_env=False)
    assert all("Secure" in cookie for cookie in reply.headers.get_list("set-cookie"))
    assert (reply.status_code, agent.http("GET", "/login", Host="other.example.com")[0]) == (302, 421)
    agent.save("The xyzzy plan", project="vault")
    eventually(lambda: "enrich_contexts failed" in wakeiq.log.read_text())
    assert agent.http("GET", "/metrics")[0] == 401
    metrics, log = Agent(wakeiq.port, "watcher").http("GET", "/metrics")[1], wakeiq.log.read_text()
    assert 'wakeiq_operation_seconds_count{operation="save_context",outcome="ok"} 1.0' in metrics
    assert (
        json.loads(next(line for line in log.splitlines() if "enrich_contexts failed" in line))["levelname"] == "ERROR"
    )
    assert not [word for word in ("xyzzy", "vault") if word in metrics + log]


class Memory:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


def test_the_official_client_completes_oauth(install):
    wakeiq, storage, returned = install(), Memory(), {}
    origin = f"http://127.0.0.1:{wakeiq.port}"
    wakeiq.start(WAKEIQ_PUBLIC_URL=origin)
    browser = httpx2.Client(base_url=origin, trust_env=False)
    browser.get(wakeiq.run("login").strip())

    def fields_of(page):
        return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))

    async def consent(url):
        page = browser.get(url).text
        assert "into the workspace default?" in page
        returned.update(
            parse_qs(urlsplit(browser.post(url, data=fields_of(page) | {"allow": "yes"}).headers["location"]).query)
        )

    async def callback():
        return AuthorizationCodeResult(**{name: values[0] for name, values in returned.items()})

    async def session():
        about = OAuthClientMetadata(
            client_name="Desk", redirect_uris=["http://localhost:1/back"], token_endpoint_auth_method="none"
        )
        auth = OAuthClientProvider(f"{origin}/mcp", about, storage, consent, callback)
        async with (
            httpx2.AsyncClient(auth=auth, trust_env=False) as http,
            Client(streamable_http_client(f"{origin}/mcp", http_client=http)) as client,
        ):
            return await client.call_tool("save_context", {"project": "shop", "content": "Through OAuth"})

    assert "Saved" in asyncio.run(session()).content[0].text
    holder, ping = Agent(wakeiq.port, storage.tokens.access_token), {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert holder.token.encode() not in wakeiq.stored_bytes()
    holder.rest("GET", "/projects", 401)
    registered = browser.post("/oauth/register/", json={"redirect_uris": ["http://localhost:1/"]}).json()
    assert Agent(wakeiq.port, registered["registration_access_token"]).http("POST", "/mcp", ping)[0] == 401
    with closing(sqlite3.connect(wakeiq.data_dir / "wakeiq.sqlite3", isolation_level=None, timeout=20)) as database:
        for column, wrong in (("resource", '["https://elsewhere.example/mcp"]'), ("resource", "[]"), ("user_id", None)):
            row, right = database.execute(
                f"SELECT id, {column} FROM oauth2_provider_accesstoken WHERE scope LIKE '%write%'"
            ).fetchone()
            for value, status in ((wrong, 401), (right, 200)):
                database.execute(f"UPDATE oauth2_provider_accesstoken SET {column} = ? WHERE id = ?", [value, row])
                assert holder.http("POST", "/mcp", ping)[0] == status
    form = fields_of(browser.get("/settings").text) | {
        "action": "revoke_application",
        "client_id": storage.client.client_id,
    }
    browser.post("/settings", data=form)
    assert holder.http("POST", "/mcp", ping)[0] == 401
