"""What WakeIQ did for a member is counted, and only that."""

from tests import forms
from tests.doors import eventually
from tests.lessons.conftest import failed, work
from tests.sessions.conftest import capture


def contribution(agent, having):
    return eventually(lambda: (counts := agent.rest("GET", "/stats/contribution"))[having] and counts)


def test_what_hooks_added_and_what_was_used(team, agent, person):
    saved = agent.save("The staging database is reset every Sunday night")
    asked = [("a", "When is the staging database reset?"), ("b", "When is staging reset?"), ("c", "Draw a logo")]
    told = [agent.rest("POST", "/sessions/recall", project="shop", session=one, text=text) for one, text in asked]
    capture(agent, "When is it reset?", f"On Sundays, says {saved}.", session="a")
    counts = contribution(agent, "recalls_used")
    assert (counts["replies"], counts["chars"]) == (2, sum(len(reply["text"]) for reply in told))
    assert (counts["recalls"], counts["recalls_used"]) == (2, 1)
    assert forms.texts(person.get("/"), "#contribution li") == counts["lines"]
    assert team.add_member().agent.rest("GET", "/stats/contribution")["lines"] == []


def test_a_pitfall_that_is_told_and_met_again(agent):
    mistake = ("npm run check", 'npm error Missing script: "check"')
    for session in ("a", "b"):
        work(agent, session, failed(*mistake))
    for session in ("heeds", "repeats"):
        agent.rest("POST", "/sessions/start", project="shop", session=session)
    work(agent, "repeats", failed(*mistake))
    counts = contribution(agent, "pitfalls_told")
    assert (counts["pitfalls_told"], counts["pitfalls_met_again"]) == (2, 1)
