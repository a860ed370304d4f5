"""Keeping, rewording and dismissing a lesson."""

import pytest

from tests import forms
from tests.lessons.conftest import WRONG_SCRIPT, briefing, failed, lessons, passed, repeat, work
from tests.sessions.conftest import colleague as colleague

OWN_WORDS = "Run npm run verify. There is no check script."


@pytest.fixture
def lesson(agent):
    repeat(agent, *WRONG_SCRIPT)
    return lessons(agent)[0]


def settle(agent, lesson, verb, **more):
    return agent.rest("POST", f"/lessons/{lesson['id']}", project="shop", verb=verb, **more)["outcome"]


def status(agent, lesson, verb, **more):
    return agent.http("POST", f"/api/v1/lessons/{lesson['id']}", {"project": "shop", "verb": verb, **more})[0]


def bullets(agent):
    return [one["content"] for one in agent.ace_get_playbook(context_id="shop")["bullets"]]


def test_a_dismissal_outlasts_new_evidence_until_it_is_undone(agent, lesson):
    settle(agent, lesson, "dismiss")
    work(agent, "sidebar", *WRONG_SCRIPT)
    assert "npm run" not in briefing(agent)
    settle(agent, lesson, "undo")
    assert "failed in 3 sessions" in briefing(agent)


def test_a_rewording_is_what_agents_are_told(agent, lesson):
    settle(agent, lesson, "reword", text=OWN_WORDS)
    assert f"- {OWN_WORDS}" in briefing(agent)
    settle(agent, lesson, "undo")
    assert lesson["text"] in briefing(agent)
    assert (status(agent, lesson, "undo"), status(agent, lesson, "reword")) == (409, 422)


def test_keeping_makes_a_bullet_that_follows_the_wording(agent, lesson):
    settle(agent, lesson, "keep")
    assert bullets(agent) == [lesson["text"]]
    settle(agent, lesson, "reword", text=OWN_WORDS)
    assert bullets(agent) == [OWN_WORDS]
    assert agent.text("prime_context", project="shop", task="run npm run verify").count(OWN_WORDS) == 1
    settle(agent, lesson, "undo")
    assert bullets(agent) == []


def test_a_kept_lesson_does_not_grow_old(agent):
    repeat(agent, *WRONG_SCRIPT, days_ago=200)
    settle(agent, lessons(agent)[0], "keep")
    work(agent, "sidebar", passed("make"))
    assert "npm run verify" in briefing(agent)


def test_an_agents_token_cannot_show_a_lesson_to_colleagues(team, agent, colleague, lesson):
    limited = team.token("an agent", can_destroy=False)
    assert status(limited, lesson, "keep") == 403
    assert status(limited, lesson, "reword", text=OWN_WORDS) == 200
    assert "colleagues" in settle(agent, lesson, "keep")
    assert status(limited, lesson, "reword", text="Something private") == 403
    assert (bullets(colleague), lessons(colleague)) == ([OWN_WORDS], [])


def test_a_wording_goes_with_the_last_session_that_taught_it(agent, lesson):
    settle(agent, lesson, "reword", text=OWN_WORDS)
    for name in ("footer", "header"):
        agent.rest("DELETE", f"/sessions/{name}")
    repeat(agent, *WRONG_SCRIPT, sessions=("sidebar", "toolbar"))
    assert lessons(agent)[0]["text"] == lesson["text"]


def test_choices_and_votes_move_with_a_merge(agent, lesson):
    briefing(agent)
    assert lessons(agent)[0]["votes"]["told"] == 1
    settle(agent, lesson, "dismiss")
    agent.save("Another project", project="store")
    agent.rest("POST", "/projects/merge", project="shop", into="store")
    (moved,) = lessons(agent, project="store")
    assert (moved["state"], moved["votes"]["told"]) == ("dismissed", 1)


def test_the_page_shows_evidence_and_whether_the_mistake_stopped(agent, person, lesson):
    briefing(agent, "told")
    work(agent, "told", passed("npm run verify"))
    page = person.get("/playbooks?project=shop")
    assert forms.texts(page, "#learned .badge") == ["in the briefing", "✓ not met since"]
    assert all(f'href="/sessions/{one["session_id"]}"' in page.text for one in lesson["evidence"])
    work(agent, "told", *WRONG_SCRIPT)
    assert "not working: met again in 1" in person.get("/playbooks").text
    assert "told when its error comes" in person.get("/playbooks?learned=fix&page=x").text


def test_the_page_refuses_to_keep_what_it_did_not_show(agent, person, lesson):
    keeping = forms.values(person.get("/playbooks"), "keep")
    person.post("/playbooks", forms.values(person.get("/playbooks"), "reword") | {"text": OWN_WORDS})
    assert person.post("/playbooks", keeping).status_code == 409
    person.post("/playbooks", forms.values(person.get("/playbooks"), "keep"))
    assert bullets(agent) == [OWN_WORDS]
    person.post("/playbooks", forms.values(person.get("/playbooks"), "undo"))
    assert bullets(agent) == []


def test_an_error_stays_text_on_the_page(agent, person):
    repeat(agent, failed("make '<b>'", "Error: unknown target <script>alert(1)</script>"))
    page = person.get("/playbooks").text
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page
    assert "<b>" not in page
