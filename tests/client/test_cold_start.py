"""After a reboot nothing is running, and memory must be there all the same."""

import socket

from tests.client.hooks import Hooks, over_stdio


def test_the_first_session_gets_its_briefing_whatever_its_project_has_set(rebooted, repository):
    own_environment = dict(rebooted.environment)
    rebooted.environment |= {"LLM_PROVIDER": "another", "DATABASE_URL": "mysql://shop"}
    briefing = Hooks(rebooted, repository, "claude-code").start()
    rebooted.environment = own_environment
    assert "holds nothing for the project `acme/api`" in briefing


def test_the_bridge_starts_the_server(rebooted):
    listed = over_stdio(rebooted, lambda client: client.list_tools())
    assert "save_context" in [tool.name for tool in listed.tools]


def test_a_stop_holds_until_the_next_session(rebooted, repository):
    assert Hooks(rebooted, repository, "claude-code").prompt("why") == ""
    assert not (rebooted.data_dir / "server.log").exists()


def test_a_briefing_that_was_missed_comes_with_the_next_prompt(hooks, agent):
    url = hooks.wakeiq.environment["WAKEIQ_URL"]
    agent.save("Prices are integer cents", project="acme/api")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hooks.wakeiq.environment["WAKEIQ_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "cannot be reached" in hooks.start()
    hooks.wakeiq.environment["WAKEIQ_URL"] = url
    assert "integer cents" in hooks.prompt("hello")
    assert hooks.prompt("hello") == ""
