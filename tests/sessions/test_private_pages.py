from tests import forms
from tests.sessions.conftest import capture

PAGES = (
    "/",
    "/sessions",
    "/sessions?q=gateway",
    "/contexts",
    "/contexts?everywhere=on",
    "/recall?text=gateway",
    "/cognitive",
    "/admin/contexts/context/",
)


def test_no_page_shows_a_colleagues_private_session(agent, person, colleague):
    agent.save("The gateway throttles us")
    capture(colleague, "Why does the Zebulon gateway time out?", "The Zebulon gateway drops idle connections.")
    colleague.prime_context(task="Mend the Zebulon gateway", session="monday")
    for path in PAGES:
        assert "Zebulon" not in person.get(path).text, path


def test_recall_lists_the_briefings_of_ones_own_session(agent, person):
    agent.save("The gateway throttles us")
    capture(agent, "Why does the gateway time out?")
    agent.prime_context(task="Mend the gateway", session="monday")
    assert forms.texts(person.get("/recall"), ".entry summary")[0].startswith("Mend the gateway")


def test_recent_activity_has_notes_and_no_turns(agent, person):
    agent.save("The gateway throttles us")
    capture(agent, "Why does the gateway time out?")
    assert forms.texts(person.get("/"), "#recent a.title") == ["The gateway throttles us"]
