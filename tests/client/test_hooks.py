import asyncio
import json
import socket
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.doors import WAKEIQ, Agent, commit, eventually, git
from wakeiq.client import manifests
from wakeiq.client.repository import Repository


@pytest.fixture
def repository(tmp_path):
    folder = commit(tmp_path / "checkout", "Start", {".nvmrc": "v18.20.4\n", "src/app.js": ""})
    git(folder, "remote", "add", "origin", "git@github.com:acme/api.git")
    return folder


def fire(wakeiq, folder, event, command="wakeiq hook", session="s1", **fields):
    """Runs a hook as Claude Code does, and returns what it adds."""
    told = {"session_id": session, "cwd": str(folder), "transcript_path": "", "hook_event_name": event, **fields}
    command = command.replace("wakeiq hook", f"{WAKEIQ} hook") if command == "wakeiq hook" else command
    done = subprocess.run(
        command,
        shell=True,
        input=json.dumps(told),
        env=wakeiq.environment,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=20,
    )
    assert (done.returncode, done.stderr) == (0, "")
    output = json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {"hookEventName": event}
    assert output["hookEventName"] == event
    return output.get("additionalContext", "")


def over_stdio(wakeiq, calls, mode="auto"):
    async def session():
        environment = wakeiq.environment | {"PYTHONIOENCODING": "cp1252"}
        async with Client(StdioServerParameters(command=WAKEIQ, args=["mcp"], env=environment), mode=mode) as client:
            return await calls(client)

    return asyncio.run(session())


def test_the_story(install, repository):
    wakeiq = install()
    wakeiq.start()
    wakeiq.stop()
    wakeiq.run("connect", "claude-code")
    settings = json.loads((wakeiq.home / ".claude/settings.json").read_text())
    hook = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]

    async def first_session(client):
        async def save(content, **arguments):
            reply = await client.call_tool("save_context", {"project": "api", "content": content, **arguments})
            return reply.content[0].text.split(" as ")[1].split()[0]

        decision = await save("Stay on Vite 5, because we are on Node 18", assumes=["node < 20"])
        await save("Pinned Vitest to 2", caused_by=await save("Patched the old plugin", caused_by=decision))
        await save("Renamed the docs folder")

    over_stdio(wakeiq, first_session)
    briefing = fire(wakeiq, repository, "SessionStart", hook, source="startup")
    assert ("project `api`" in briefing, "REVIEW" in briefing) == (True, False)

    git(repository, "checkout", "-b", "trial")
    commit(repository, "Try Node 22", {".nvmrc": "22.1.0\n"})
    assert "REVIEW" not in fire(wakeiq, repository, "SessionStart", hook, source="startup")
    git(repository, "branch", "-f", "main")
    assert wakeiq.run("stop") == "Stopped.\n"

    opening = fire(wakeiq, repository / "src", "SessionStart", hook, "s2", source="startup")
    assert "is starting" in opening
    assert "\n" not in opening
    eventually(wakeiq.is_up)
    briefing = eventually(lambda: fire(wakeiq, repository, "UserPromptSubmit", hook, "s2", prompt="hello"))
    review = briefing.split("Needs review:")[1].split("\n\n")[0]
    assert review.count("“node < 20”, but node became 22.1.0") == 3
    assert "Renamed" not in review
    assert fire(wakeiq, repository, "UserPromptSubmit", hook, "s2", prompt="hello") == ""
    assert f":{wakeiq.port}" in wakeiq.run("status")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_cyrillic_survives_the_bridge_under_cp1252(install, agent, mode):
    async def calls(client):
        await client.call_tool("save_context", {"project": "shop", "content": "Привет"})
        return (await client.call_tool("load_context", {"project": "shop"})).content[0].text

    assert "Привет" in over_stdio(
        install(WAKEIQ_URL=f"http://127.0.0.1:{agent.port}", WAKEIQ_TOKEN=agent.token), calls, mode
    )


@pytest.fixture
def hooked(install, agent):
    return install(WAKEIQ_URL=f"http://127.0.0.1:{agent.port}", WAKEIQ_TOKEN=agent.token)


def test_a_prompt_or_an_error_recalls_a_clear_match_once(hooked, agent, repository, needs_model):
    fix = "Fixed ECONNREFUSED 127.0.0.1:6379 in the tests by starting Redis first"
    agent.save_all(["Refunds go through the ledger, never straight to Stripe", fix], project="acme/api")
    agent.indexed("acme/api")
    prompt = {"prompt": "add partial refunds to the ledger"}
    assert ["Stripe" in fire(hooked, repository, "UserPromptSubmit", **prompt) for _ in range(2)] == [True, False]
    assert fire(hooked, repository, "UserPromptSubmit", prompt="make the logo bigger") == ""
    failure = {
        "tool_name": "Bash",
        "tool_input": {"command": "node x"},
        "error": "Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:6379",
    }
    assert fix in fire(hooked, repository, "PostToolUseFailure", **failure)


def test_only_known_commands_are_observed_and_capture_can_be_turned_off(hooked, agent, repository):
    def run(command, stdout):
        told = {
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_response": {"stdout": stdout, "stderr": ""},
        }
        assert fire(hooked, repository, "PostToolUse", **told) == ""

    fire(hooked, repository, "SessionStart")
    run("cat old.log", "== 7 passed in 1.00s ==")
    run("cd app && uv run pytest -q 2>&1 | tail", "== 9 passed in 1.00s ==")
    run("coverage \\\n report || true", "TOTAL 5 1 80%")
    run("node --version", "v22.0.0")
    run("npm --version && deno --version", "10.2.4\n2.1.0")
    run("df -i", "Filesystem Inodes IUsed IFree IUse% Mounted on\n/dev/sda1 1000 10 990 1% /")
    git(repository, "config", "wakeiq.capture", "false")
    run("pytest", "== 11 passed in 1.00s ==")
    seen = {one["name"]: one["value"] for one in agent.get_entity_history(project="acme/api")["matches"]}
    assert seen == {"node": "18.20.4", "coverage": "80", "tests passed": "9", "test time": "1"}
    assert agent.get_entity_history(project="acme/api", entity="tests passed")["summary"]["count"] == 1


EVENTS = {
    "SessionStart": {},
    "UserPromptSubmit": {"prompt": "why"},
    "PostToolUse": {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_response": {"stdout": "1 passed"}},
    "PostCompact": {"compact_summary": "We moved to redis://:swordfish77@cache"},
}


@pytest.mark.parametrize("fault", ["stopped", "hanging", "failing"])
def test_hooks_outlast_a_bad_server_and_send_their_saves_later(install, repository, receiver, fault):
    wakeiq = install()
    receiver.port, receiver.respond = wakeiq.port, lambda path, body: (500, {})
    token = wakeiq.run("token", "create", "hooks").strip()
    wakeiq.environment |= {"WAKEIQ_URL": f"http://127.0.0.1:{wakeiq.port}", "WAKEIQ_TOKEN": token}
    bad = {
        "stopped": socket.socket,
        "hanging": lambda: socket.create_server(("127.0.0.1", wakeiq.port)),
        "failing": receiver.start,
    }[fault]()
    said = {event: fire(wakeiq, repository, event, **fields) for event, fields in EVENTS.items()}
    assert [event for event, text in said.items() if text] == ["SessionStart"]
    assert "`acme/api`" in said["SessionStart"]
    assert wakeiq.run("hook", input="") == wakeiq.run("hook", input="[1") == ""
    assert b"swordfish77" not in wakeiq.stored_bytes()
    receiver.stop() if fault == "failing" else bad.close()
    agent = Agent(wakeiq.start().port, token)
    fire(wakeiq, repository, "PostCompact", compact_summary="Then we finished")
    eventually(lambda: fire(wakeiq, repository, "SessionStart") and agent.get_memory_stats(project="api")["total"] == 2)
    assert [card["summary"] for card in agent.load_context(project="api")["contexts"]] == ["Then we finished"]


def test_capture_can_be_off_for_a_user_and_on_for_one_repository(repository, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    (tmp_path / ".gitconfig").write_text("[wakeiq]\n\tcapture = false\n")
    assert not Repository(str(repository)).captures(by_default=True)
    git(repository, "config", "wakeiq.capture", "true")
    assert Repository(str(repository)).captures(by_default=False)


def test_a_server_that_a_hook_starts_takes_no_settings_from_the_users_project(install, repository):
    wakeiq = install()
    wakeiq.start()
    wakeiq.stop()
    wakeiq.run("connect", "claude-code")
    own = dict(wakeiq.environment)
    wakeiq.environment |= {"LLM_PROVIDER": "another", "DATABASE_URL": "mysql://shop"}
    fire(wakeiq, repository, "SessionStart")
    wakeiq.environment = own
    assert eventually(wakeiq.is_up)


def test_hooks_and_the_bridge_do_not_load_django():
    code = "import sys, wakeiq.client.hook, wakeiq.client.bridge; assert not {'django', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_one_repository_is_one_project(repository, tmp_path, agent):
    git(repository, "worktree", "add", tmp_path / "elsewhere")
    assert {Repository(str(folder)).project for folder in (repository, repository / "src", tmp_path / "elsewhere")} == {
        "acme/api"
    }
    for url, project in (
        ("https://me:hunter2@example.com/acme/api/", "acme/api"),
        ("ssh://git@host:22/other/api.git", "other/api"),
        ("/srv/x.git", "checkout"),
    ):
        git(repository, "remote", "set-url", "origin", url)
        assert Repository(str(tmp_path / "elsewhere")).project == project
    agent.save("Begun by an agent", project="api")
    names = [
        agent.rest("POST", "/projects/resolve", project=name)["project"]
        for name in ("acme/api", "other/api", "acme/api")
    ]
    assert names == ["api", "other/api", "api"]


def test_manifests_give_exact_direct_versions_only(tmp_path):
    lock = {
        "": {"dependencies": {"vite": "^5"}},
        "node_modules/vite": {"version": "5.4.11"},
        "node_modules/esbuild": {"version": "0.21.5"},
    }
    files = {
        ".nvmrc": "lts/*",
        ".tool-versions": "nodejs 20.11.1\r\nruby latest\r\n",
        "package.json": '{"packageManager": "pnpm@9.1.0+sha256.abc", "dependencies": {"zod": "^3"}}',
        "package-lock.json": json.dumps({"packages": lock}),
        "yarn.lock": '"zod@^3", zod@^3.1:\n  version "3.24.1"\n',
        "pnpm-lock.yaml": "    dependencies:\n      '@scope/ui':\n        specifier: ^1\n        version: 1.2.0(a@1)\n",
        "requirements.txt": "django==5.2.1\nnumpy>=2\nflask==3.*\n",
        "pyproject.toml": 'dependencies = ["httpx"]',
        "uv.lock": '[[package]]\nname = "httpx"\nversion = "0.28.1"\n\n[[package]]\nname = "h11"\nversion = "0.16.0"\n',
        "go.mod": "go 1.22\nrequire (\n\texample.com/a v1.2.3\n\texample.com/b v1.0.0 // indirect\n)\n",
    }
    assert manifests.versions(Repository(str(commit(tmp_path, "Start", files)))) == {
        "node": "20.11.1",
        "pnpm": "9.1.0",
        "vite": "5.4.11",
        "zod": "3.24.1",
        "@scope/ui": "1.2.0",
        "django": "5.2.1",
        "httpx": "0.28.1",
        "go": "1.22",
        "example.com/a": "1.2.3",
    }


def test_observe_passes_its_input_on(hooked, agent, repository):
    assert hooked.run("observe", input="CPU 75%\n", cwd=repository) == "CPU 75%\n"
    hooked.run("observe", "--manifests", cwd=repository)
    assert [one["name"] for one in agent.get_entity_history(project="acme/api")["matches"]] == ["cpu", "node"]
