import asyncio
import sqlite3
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider, PKCEParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from tests import forms
from tests.doors import Agent, Installation, ToolRefused

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture(scope="module")
def wakeiq(tmp_path_factory, migrated_database):
    made = Installation(tmp_path_factory.mktemp("oauth"), WAKEIQ_EMBEDDING_MODEL="none")
    made.begin_with(migrated_database)
    made.origin = f"http://127.0.0.1:{made.port}"
    made.start(WAKEIQ_PUBLIC_URL=made.origin)
    yield made
    made.stop(kill=True)


@pytest.fixture(scope="module")
def owner(wakeiq):
    with httpx2.Client(base_url=wakeiq.origin, trust_env=False, timeout=60) as browser:
        browser.get(wakeiq.run("login").strip())
        yield browser


@pytest.fixture(scope="module")
def viewer(wakeiq, owner):
    form = forms.values(owner.get("/settings/members"), "invite") | {"role": "viewer"}
    link = forms.find(owner.post("/settings/members", data=form), "#invitation").text
    with httpx2.Client(base_url=wakeiq.origin, trust_env=False, timeout=60) as browser:
        account = {"username": "vera", "password": "a long way home"}
        browser.post(link, data=forms.values(browser.get(link), "form") | account)
        yield browser


def allow(browser, page):
    """What the application is sent back. The address is only read, since its scheme may be any."""
    return dict(
        parse_qsl(
            urlsplit(
                browser.post(page.url, data=forms.values(page, "form") | {"allow": "yes"}).headers["location"]
            ).query
        )
    )


class Application:
    def __init__(self, browser, name, redirect_uri="http://localhost:1/back"):
        self.browser, self.pkce = browser, PKCEParameters.generate()
        about = {"client_name": name, "redirect_uris": [redirect_uri], "token_endpoint_auth_method": "none"}
        about["grant_types"] = ["authorization_code", "refresh_token"]
        self.registered = browser.post("/oauth/register/", json=about).json()
        self.identity = {"client_id": self.registered["client_id"], "redirect_uri": redirect_uri}

    def ask(self, **options):
        challenge = {"code_challenge": self.pkce.code_challenge, "code_challenge_method": "S256"}
        return self.browser.get(
            "/oauth/authorize/", params=self.identity | challenge | {"response_type": "code"} | options
        )

    def agent(self, **options):
        code = {"code": allow(self.browser, self.ask(**options))["code"], "code_verifier": self.pkce.code_verifier}
        self.tokens = self.browser.post(
            "/oauth/token/", data=self.identity | code | {"grant_type": "authorization_code"}
        ).json()
        return Agent(self.browser.base_url.port, self.tokens["access_token"])

    def refresh(self):
        form = {"grant_type": "refresh_token", "refresh_token": self.tokens["refresh_token"]}
        return self.browser.post("/oauth/token/", data=self.identity | form)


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


def test_the_official_client_completes_oauth(wakeiq, owner):
    storage, returned = Memory(), {}

    async def consent(url):
        page = owner.get(url)
        assert "into the workspace default?" in page.text
        returned.update(allow(owner, page))

    async def callback():
        return AuthorizationCodeResult(**returned)

    async def session():
        about = OAuthClientMetadata(
            client_name="Desk", redirect_uris=["http://localhost:1/back"], token_endpoint_auth_method="none"
        )
        auth = OAuthClientProvider(f"{wakeiq.origin}/mcp", about, storage, consent, callback)
        async with (
            httpx2.AsyncClient(auth=auth, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{wakeiq.origin}/mcp", http_client=http)) as client,
        ):
            return await client.call_tool("save_context", {"project": "shop", "content": "Through OAuth"})

    assert "Saved" in asyncio.run(session()).content[0].text
    assert storage.tokens.access_token.encode() not in wakeiq.stored_bytes()


def test_a_client_that_names_no_resource_gets_a_token_for_mcp_alone(wakeiq, owner):
    application = Application(owner, "Terse")
    agent = application.agent()
    assert agent.save("No resource was named")
    agent.rest("GET", "/projects", 401)
    assert Agent(wakeiq.port, application.refresh().json()["access_token"]).load()


def test_a_client_that_names_another_resource_is_told_so(owner):
    page = Application(owner, "Lost").ask(resource="https://elsewhere.example/mcp")
    assert (page.status_code, "another address" in page.text) == (422, True)


def test_cursor_is_sent_back_to_its_own_scheme(owner):
    application = Application(owner, "Cursor", "cursor://anysphere.cursor-mcp/oauth/callback")
    page = application.ask()
    sent_to = owner.post(page.url, data=forms.values(page, "form") | {"allow": "yes"}).headers["location"]
    assert sent_to.startswith("cursor://anysphere.cursor-mcp/oauth/callback?code=")


def test_a_viewer_is_asked_for_reading_only(viewer):
    application = Application(viewer, "Reader")
    assert "Save and change" not in application.ask(scope="read write").text
    with pytest.raises(ToolRefused, match="may only read"):
        application.agent(scope="read write").save("No")
    assert application.tokens["scope"] == "read"


def test_an_owner_sees_and_revokes_a_members_grant(owner, viewer):
    application, row = Application(viewer, "Notebook"), "#tokens li:-soup-contains(Notebook)"
    agent = application.agent()
    listed = forms.find(owner.get("/settings"), row).text
    assert ("reads only" in listed, "allowed by vera" in listed) == (True, True)
    owner.post("/settings", data=forms.values(owner.get("/settings"), row))
    assert (agent.http("POST", "/mcp", PING)[0], application.refresh().status_code) == (401, 400)


def test_a_member_neither_sees_nor_revokes_anothers_grant(owner, viewer):
    agent = Application(owner, "Planner").agent()
    form = forms.values(owner.get("/settings"), "#tokens li:-soup-contains(Planner)")
    page = viewer.get("/settings")
    form["csrfmiddlewaretoken"] = forms.values(page, "create_token")["csrfmiddlewaretoken"]
    assert ("Planner" in page.text, viewer.post("/settings", data=form).status_code) == (False, 404)
    assert agent.http("POST", "/mcp", PING)[0] == 200


def test_a_registration_token_opens_nothing(wakeiq, owner):
    token = Application(owner, "New").registered["registration_access_token"]
    assert Agent(wakeiq.port, token).http("POST", "/mcp", PING)[0] == 401


@pytest.mark.parametrize(
    ("column", "wrong"), [("resource", '["https://elsewhere.example/mcp"]'), ("resource", "[]"), ("user_id", None)]
)
def test_a_token_needs_this_resource_and_a_member(wakeiq, owner, column, wrong):
    agent = Application(owner, "Altered").agent()
    assert agent.http("POST", "/mcp", PING)[0] == 200
    with closing(sqlite3.connect(wakeiq.data_dir / "wakeiq.sqlite3", isolation_level=None, timeout=20)) as database:
        table = "oauth2_provider_accesstoken"
        database.execute(f"UPDATE {table} SET {column} = ? WHERE id = (SELECT MAX(id) FROM {table})", [wrong])
    assert agent.http("POST", "/mcp", PING)[0] == 401


@pytest.mark.parametrize("way", ["link", "password", "password after a used link"])
def test_signing_in_leads_back_to_the_consent_page(wakeiq, viewer, way):
    with httpx2.Client(base_url=wakeiq.origin, trust_env=False, timeout=60, follow_redirects=True) as browser:
        page = Application(browser, "An editor").ask()
        assert page.url.path == "/login"
        if way == "password after a used link":
            page = browser.get("/login/used")
        if way == "link":
            page = browser.get(wakeiq.run("login", "--user", "Vera").strip())
        else:
            page = browser.post(
                "/login", data=forms.values(page, "form") | {"username": "Vera", "password": "a long way home"}
            )
        assert (page.url.path, "An editor" in page.text) == ("/oauth/authorize/", True)
        assert browser.get(wakeiq.run("login").strip()).url.path == "/"
