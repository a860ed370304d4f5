import pytest

from tests.client.hooks import Hooks, choose_port
from tests.doors import commit, git

# A busy machine must not make a hook miss its deadline, except in the tests of that.
PATIENT = {"WAKEIQ_HOOK_TIMEOUT": "60"}


@pytest.fixture
def repository(tmp_path):
    folder = commit(tmp_path / "checkout", "Start", {".nvmrc": "v18.20.4\n", "src/app.js": ""})
    git(folder, "remote", "add", "origin", "git@github.com:acme/api.git")
    return folder


@pytest.fixture
def connected(install, agent):
    """The `wakeiq` command, told by its environment to use the tests' own server."""
    return install(WAKEIQ_URL=f"http://127.0.0.1:{agent.port}", WAKEIQ_TOKEN=agent.token, **PATIENT)


@pytest.fixture
def hooks(connected, repository):
    return Hooks(connected, repository)


@pytest.fixture
def remote(agent):
    """The options of `wakeiq connect` for the tests' own server."""
    return ["--url", f"http://127.0.0.1:{agent.port}", "--token", agent.token]


@pytest.fixture
def rebooted(install):
    """An installation that Claude Code is connected to, whose server is down."""
    wakeiq = install(**PATIENT)
    choose_port(wakeiq)
    wakeiq.run("connect", "claude-code")
    return wakeiq
