"""Every form of every page says which state it saw, and is refused with the news if that is no longer so."""

import json

import pytest
from bs4 import BeautifulSoup

from brain import demo
from playbooks.views.tabs import TABS
from tests import forms
from tests.review.conftest import settle, waiting
from wakeiq.models import Change

# By page and action, those that have no state to go by.
STATELESS = {
    # They only add something, or read.
    "/contexts": {"add"},
    "/sessions": {"keep"},
    "/tasks": {"create"},
    "/cognitive": {"refit"},
    "/world-model": {"add"},
    "/playbooks": {"add", "import"},
    "/settings": {"create_token", "invite", "set_password", "import", "export", "back_up", "test"},
}
# They name by its id something that never changes, and their operations say so if it has gone.
BY_ID = {"/contexts": {"empty_trash"}, "/cognitive": {"dismiss"}, "/settings": {"withdraw", "bring_back"}}
# Taking back what was shared is never refused.
ALWAYS = {"/sessions": {"unshare"}}


def needs_no_state(path, action):
    section = "/" + path.split("?")[0].split("/")[1]
    return any(action in listed.get(section, ()) for listed in (STATELESS, BY_ID, ALWAYS))


@pytest.fixture
def paths(team, agent):
    """Pages that between them offer every action."""
    demo.fill(team.caller)
    team.add_member()
    here = {"project": demo.PROJECT}
    trashed = agent.save("Thrown away", **here)
    agent.save("Soon deleted", project="other")
    agent.save("A third project", project="third")
    agent.update_context(snapshot_id=trashed, forget=True)
    agent.rest("DELETE", "/projects", project="other")
    flagged = waiting(agent, kind="flag")[0]["context_id"]
    agent.update_context(snapshot_id=flagged, rationale="Reworded, so that it has a version.")
    settle(agent, waiting(agent, kind="proposal")[0], "dismiss")
    task = agent.create_task(objective="Move the carts", **here)["id"]
    session = agent.rest("GET", "/sessions", **here)["sessions"][0]["id"]
    node = agent.get_entity_history(entity="node", **here)["observations"][0]["id"]
    in_project = [
        *("/contexts?", "/contexts?state=trashed&", "/sessions?", "/cognitive?"),
        *(
            "/world-model?",
            "/world-model?entity=node&",
            f"/world-model?entity=node&correct={node}&",
            "/world-model/alerts?",
        ),
    ]
    return [
        *(f"{path}project={demo.PROJECT}" for path in in_project),
        *("/", "/review", "/review?settled", f"/tasks?reassign={task}", f"/sessions/{session}", "/playbooks"),
        *(f"/contexts/{flagged}?link=node&version=1", f"/contexts/{trashed}"),
        *(f"/playbooks/{demo.PROJECT}?view={view}" for view in TABS),
        *("/settings", "/settings/members", "/settings/data", "/settings/alerts"),
    ]


def offered(person, path):
    """Each form as a browser would send it by its first button."""
    page = person.get(path)
    assert page.status_code == 200, path
    for form in BeautifulSoup(page.text, "html.parser").select("main form[method=post]"):
        pressed = {button["name"]: button["value"] for button in form.select("button[name]")[:1]}
        yield form.get("action", path), forms.values_of(form) | pressed


def filled_in(sent):
    """With each fact marked as another than it is, and with what must be typed."""
    typed = {name: f"{sent[name]}x" for name in ("content", "assumes", "text") if name in sent}
    if sent.get("action") == "merge" and "entity" in sent:
        typed["into"] = "vite"
    if "project" in sent and not sent["project"]:
        typed |= {"project": demo.PROJECT, "into": "third", "name": "renamed", "confirm": demo.PROJECT}
    return sent | typed | {"seen": json.dumps(dict.fromkeys(json.loads(sent["seen"]), "other"))}


def test_every_action_says_what_it_saw_and_is_refused_if_that_has_changed(team, person, paths):
    def record():
        changes = Change.objects.filter(workspace_id=team.caller.workspace_id).count()
        return changes, list(team.caller.projects().values_list("name", "revision"))

    found = [(path, target, sent) for path in paths for target, sent in offered(person, path)]
    guarded = {
        (target, sent.get("action")): sent
        for path, target, sent in found
        if not needs_no_state(path, sent.get("action"))
    }
    assert len({action for _, action in guarded}) > 20
    assert [where for where, sent in guarded.items() if sent.get("seen", "{}") == "{}"] == []
    before = record()
    for where, sent in guarded.items():
        answer = person.post(where[0], filled_in(sent))
        assert answer.status_code in (409, 422), where
        assert "is now “" in " ".join(forms.texts(answer, ".error")), where
        assert record() == before, where


def test_no_action_ends_in_a_server_error(person, paths):
    """Each with the state that it saw, so that it gets as far as it can."""
    person.raise_request_exception = False
    found = {(target, sent.get("action")): sent for path in paths for target, sent in offered(person, path)}
    failed = []
    for (target, action), sent in found.items():
        typed = sent.keys() - {"action", "seen", "csrfmiddlewaretoken"}
        for awkward in ("", "\0", "9" * 30):
            if person.post(target, sent | dict.fromkeys(typed, awkward)).status_code >= 500:
                failed.append((target, action, awkward))
    assert failed == []


def test_a_form_that_was_refused_with_the_news_can_be_sent_again(agent, person):
    note = agent.save("The limit is 100")
    sent = forms.values(person.get(f"/contexts/{note}"), "supersede") | {"content": "The limit is 300"}
    agent.update_context(snapshot_id=note, content="The limit is 200")
    refused = person.post(f"/contexts/{note}", sent)
    assert forms.texts(refused, ".error") == [
        "This has changed meanwhile, so nothing was done. Its text is now “The limit is 200”."
    ]
    assert agent.load() == [note]
    person.post(f"/contexts/{note}", forms.values(refused, "supersede"))
    assert [one["summary"] for one in agent.load_context()["contexts"]] == ["The limit is 300"]


def test_a_project_that_took_the_name_meanwhile_is_not_deleted(agent, person):
    agent.save("The first shop")
    sent = forms.values(person.get("/settings"), "delete") | {"project": "shop", "confirm": "shop"}
    agent.rest("DELETE", "/projects", project="shop")
    second = agent.save("The second shop")
    assert "another project of the same name" in person.post("/settings", sent).text
    assert agent.load() == [second]


@pytest.mark.parametrize("posted", ["[", "[]", "7"])
def test_a_state_that_cannot_be_read_is_refused(agent, person, posted):
    note = agent.save("The limit is 100")
    assert person.post(f"/contexts/{note}", {"action": "trash", "seen": posted}).status_code == 409
    assert agent.load() == [note]
