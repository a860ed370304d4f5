"""Under a public address, behind a real proxy that ends TLS."""

import asyncio
import json
import ssl
import subprocess
import threading
from contextlib import suppress

import httpx2
import pytest
from websockets.sync.client import connect

from tests import forms
from tests.doors import Agent, Installation, eventually, unused_port


async def _pass_on(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()


class Proxy:
    def __init__(self, folder, target_port):
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
        subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(certificate, key)
        self.trust = ssl.create_default_context(cafile=certificate)
        self.port, self._target_port, self._stop = unused_port(), target_port, threading.Event()
        self.origin = f"https://localhost:{self.port}"
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve()])
        self._thread.start()

    async def _serve(self):
        async with await asyncio.start_server(self._relay, "127.0.0.1", self.port, ssl=self._tls):
            await asyncio.to_thread(self._stop.wait)

    async def _relay(self, from_browser, to_browser):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._target_port)
        await asyncio.gather(_pass_on(from_browser, to_server), _pass_on(from_server, to_browser))

    def browser(self):
        headers = {"Origin": self.origin}
        return httpx2.Client(base_url=self.origin, verify=self.trust, trust_env=False, headers=headers, timeout=60)

    def stop(self):
        self._stop.set()
        self._thread.join()


@pytest.fixture(scope="module")
def wakeiq(tmp_path_factory, migrated_database):
    made = Installation(tmp_path_factory.mktemp("proxied"), WAKEIQ_EMBEDDING_MODEL="none")
    made.begin_with(migrated_database)
    made.proxy = Proxy(made.folder, made.port)
    try:
        made.agent = made.start(
            WAKEIQ_PUBLIC_URL=made.proxy.origin,
            WAKEIQ_METRICS_TOKEN="watcher",
            WAKEIQ_LOG_FORMAT="json",
            LLM_PROVIDER="lmstudio",
            LMSTUDIO_BASE_URL=f"http://127.0.0.1:{made.port}/api/v1/none",
        )
        yield made
    finally:
        made.stop(kill=True)
        made.proxy.stop()


@pytest.fixture(scope="module")
def owner(wakeiq):
    with wakeiq.proxy.browser() as browser:
        assert browser.get(wakeiq.run("login").strip(), follow_redirects=True).url.path == "/"
        yield browser


def test_cookies_travel_over_tls_only(owner):
    assert {cookie.secure for cookie in owner.cookies.jar} == {True}


def test_an_invited_member_joins_and_signs_in_with_a_password(wakeiq, owner):
    invited = owner.post("/settings/members", data=forms.values(owner.get("/settings/members"), "invite"))
    link, account = forms.find(invited, "#invitation").text, {"username": "sam", "password": "a long way home"}
    assert link.startswith(wakeiq.proxy.origin)
    with wakeiq.proxy.browser() as browser:
        assert browser.post(link, data=forms.values(browser.get(link), "form") | account).status_code == 302
    with wakeiq.proxy.browser() as browser:
        form = forms.values(browser.get("/settings", follow_redirects=True), "form") | account
        assert browser.post("/login", data=form, headers={"Origin": "https://elsewhere.example"}).status_code == 403
        assert browser.post("/login", data=form, follow_redirects=True).url == f"{wakeiq.proxy.origin}/settings"


def test_pages_stay_live(wakeiq, owner):
    cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in owner.cookies.items())}
    proxy = wakeiq.proxy
    address = f"wss://localhost:{proxy.port}/live"
    with connect(address, ssl=proxy.trust, origin=proxy.origin, additional_headers=cookies, proxy=None) as page:
        wakeiq.agent.save("Something")
        eventually(lambda: json.loads(page.recv(30)) == {"project": "shop"})


def test_oauth_is_announced_under_the_public_address(wakeiq, owner):
    announced = owner.get("/.well-known/oauth-authorization-server").json()
    assert announced["token_endpoint"] == f"{wakeiq.proxy.origin}/oauth/token/"


def test_another_host_name_is_refused(wakeiq):
    assert wakeiq.agent.http("GET", "/login", Host="other.example.com")[0] == 421


def test_two_installations_on_one_host_keep_their_sign_ins(owner, install):
    other = install()
    other.start()
    link = other.run("login").strip().replace("127.0.0.1", "localhost")
    assert owner.get(link, follow_redirects=True).url.path == "/"
    assert owner.get("/").status_code == 200


def test_metrics_and_logs_hold_no_stored_text(wakeiq):
    wakeiq.agent.save("The xyzzy plan", project="vault")
    eventually(lambda: "enrich_contexts failed" in wakeiq.log.read_text())
    assert wakeiq.agent.http("GET", "/metrics")[0] == 401
    metrics, log = Agent(wakeiq.port, "watcher").http("GET", "/metrics")[1], wakeiq.log.read_text()
    assert 'wakeiq_operation_seconds_count{operation="save_context",outcome="ok"}' in metrics
    failure = next(line for line in log.splitlines() if "enrich_contexts failed" in line)
    assert json.loads(failure)["levelname"] == "ERROR"
    assert not [word for word in ("xyzzy", "vault") if word in metrics + log]
