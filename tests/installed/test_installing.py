import re
import subprocess
import sys
import urllib.request

import pytest

from tests.client.hooks import Hooks
from tests.doors import commit
from tests.sessions.conftest import Transcript

DECISION = "Refunds go through the ledger, never straight to Stripe"
PROMPT = "Where should the job queue live?"


def installed(uv, folder, *what):
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, *what)
    return folder


def wheel(uv, project, folder):
    """By way of the source archive, so that what that lacks shows too."""
    uv("build", "--python", sys.executable, "--out-dir", folder, project)
    return next(folder.glob("*.whl"))


def past_session(wakeiq, repository):
    (folder := wakeiq.home / ".claude/projects/shop").mkdir(parents=True)
    Transcript(folder / "monday.jsonl", repository).row("user", PROMPT)


@pytest.fixture(scope="module", params=["wheel", "git"])
def client(request, uv, source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    if request.param == "wheel":
        return installed(uv, folder / "venv", wheel(uv, source / "wakeiq_client", folder))
    return installed(uv, folder / "venv", "--compile-bytecode", f"git+{source.as_uri()}#subdirectory=wakeiq_client")


@pytest.fixture
def member(install, client):
    wakeiq = install(first_run=True)
    wakeiq.program = str(client / "bin/wakeiq")
    return wakeiq


@pytest.fixture
def repository(tmp_path):
    return commit(tmp_path / "shop", "Start", {".nvmrc": "18.20.4\n"})


def test_the_client_is_small(client):
    assert sum(path.lstat().st_size for path in client.rglob("*")) < 15_000_000
    assert not [name for name in ("django", "numpy", "wakeiq") if any(client.glob(f"lib/*/site-packages/{name}"))]


def test_every_module_of_the_client_loads(client):
    walk = (
        "import pkgutil, wakeiq_client as ours, yaml, packaging\n"
        "for one in pkgutil.walk_packages(ours.__path__, 'wakeiq_client.'):\n"
        "    if not one.name.endswith('__main__'): print(__import__(one.name) and one.name)"
    )
    assert "wakeiq_client.setup.connect" in subprocess.check_output([client / "bin/python", "-Ic", walk], text=True)


def test_the_client_alone_says_what_it_needs(member):
    for command in (
        ["connect", "codex"],
        ["search", "refunds"],
        ["status"],
        ["review", "list"],
        ["import", "--sessions"],
    ):
        assert "wakeiq connect --url" in member.run(*command, succeeds=False)
    assert "server's machine" in member.run("serve", succeeds=False)
    assert not any(member.home.iterdir())


def test_the_client_works_with_a_server_elsewhere(member, agent, repository):
    url = f"http://127.0.0.1:{agent.port}"
    for name in ("claude-code", "claude-code", "opencode"):
        member.run("connect", name, "--url", url, "--token", agent.token)
    member.run("save", "--pin", DECISION, cwd=repository)
    assert DECISION in member.run("search", "refunds", cwd=repository)
    hooks = Hooks(member, repository, "claude-code")
    assert DECISION in hooks.start()
    assert f"running at {url}" in member.run("status")
    settings = member.home / ".claude/settings.json"
    assert settings.read_text().count('"SessionStart"') == 1
    member.run("connect", "--remove", "--yes")
    assert not settings.exists() or "wakeiq" not in settings.read_text()


def test_the_client_sends_past_sessions_to_another_machine_only_with_consent(member, receiver, repository):
    past_session(member, repository)
    receiver.respond = lambda path, body: (200, {"project": "shop", "added": 1})
    url = f"http://127.1:{receiver.start().port}"  # the receiver, by a name that is not known to be this machine's
    member.run("connect", "claude-code", "--url", url, "--token", "wiq_token")
    assert "add --capture-conversations" in member.run("import", "--sessions", "--yes", succeeds=False)
    sending = ("import", "--sessions", "--capture-conversations")
    assert "Nothing was sent" in member.run(*sending, input="n\n", succeeds=False)
    assert not any("turns" in body for body in receiver.bodies)
    assert "shop: 1" in member.run(*sending, input="y\n")
    assert [turn["text"] for body in receiver.bodies for turn in body.get("turns", [])] == [PROMPT]


def test_the_client_imports_reads_and_reviews_there(member, agent, repository):
    past_session(member, repository)
    member.run("connect", "claude-code", "--url", f"http://127.0.0.1:{agent.port}", "--token", agent.token)
    assert "1 in `shop`" in member.run("import", "--sessions")
    assert PROMPT in member.run("sessions", "show", "monday")
    assert "0 lessons in `shop`" in member.run("lessons", "list", cwd=repository)
    assert "/settings/data" in member.run("import", repository, succeeds=False)

    agent.save("We stay on Vite 5", assumes=["node < 20"])
    agent.observe("node", "22.11.0", "state")
    waiting = member.run("review", "list")
    assert "We stay on Vite 5" in waiting
    undoing = member.run("review", "settle", waiting.split()[0], "stands").split()[-3:]
    assert member.run("review", "list") == "Nothing is waiting.\n"
    assert "waits again" in member.run(*undoing)


def test_the_product_runs_from_its_wheel(uv, source, install, repository, tmp_path):
    environment = installed(uv, tmp_path / "venv", wheel(uv, source, tmp_path))
    assert "wakeiq-client" not in uv("pip", "list", "--python", environment)
    wakeiq = install(first_run=True)
    wakeiq.program = str(environment / "bin/wakeiq")
    past_session(wakeiq, repository)
    assert "1 session to `shop`" in wakeiq.run("import", "--sessions")
    wakeiq.start()
    wakeiq.run("connect", "claude-code")
    wakeiq.run("save", DECISION, cwd=repository)
    hooks = Hooks(wakeiq, repository, "claude-code")
    assert DECISION in hooks.start()
    hooks.prompt("Why do refunds go through the ledger?")
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor)
    with browser.open(re.search(r"http://\S+", wakeiq.log.read_text().partition("ign in")[2])[0]) as page:
        overview = page.read().decode()
    assert "shop" in overview
    with browser.open(f"http://127.0.0.1:{wakeiq.port}/static/app.css") as styles:
        assert styles.status == 200


@pytest.mark.parametrize("system", ["unknown-linux-gnu", "apple-darwin", "pc-windows-msvc"])
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_every_dependency_has_a_wheel(uv, source, processor, system):
    target = ("--python-version", "3.13", "--python-platform", f"{processor}-{system}", "--only-binary", ":all:")
    assert "onnxruntime==" in uv("pip", "compile", source / "pyproject.toml", *target)
