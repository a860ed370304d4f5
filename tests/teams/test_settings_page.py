import pytest

from tests import forms
from tests.doors import Agent
from wakeiq.models import Project
from wakeiq.team import tokens


def send(person, action, **typed):
    return person.post("/settings", forms.values(person.get("/settings"), action) | typed)


def token_in(response):
    return forms.find(response, "#new-token").text


def test_a_refused_token_form_keeps_its_rights_and_its_project(team, agent, person):
    agent.save("One", project="my_shop"), agent.save("Two", project="blog")
    refused = send(person, "create_token", name="agent", read_only="on", project="my_shop")
    assert "exists" in forms.errors(refused, "create_token")["name"]
    made = person.post("/settings", forms.values(refused, "create_token") | {"name": "reader"})
    reader = Agent(team.port, token_in(made))
    assert [one["name"] for one in reader.rest("GET", "/projects")["projects"]] == ["my_shop"]
    reader.rest("POST", "/contexts", 403, project="my_shop", content="no")


@pytest.mark.parametrize(("chosen", "status"), [({}, 403), ({"can_destroy": "on"}, 200)])
def test_a_token_from_the_page_erases_only_if_that_was_chosen(team, agent, person, chosen, status):
    made = Agent(team.port, token_in(send(person, "create_token", name="laptop", **chosen)))
    made.save("One")
    made.rest("DELETE", "/projects", status, project="shop")


def test_a_double_click_shows_the_same_token(team, person):
    form = forms.values(person.get("/settings"), "create_token") | {"name": "laptop"}
    first, second = person.post("/settings", form), person.post("/settings", form)
    assert (second.status_code, token_in(second)) == (200, token_in(first))
    assert forms.values(second, "create_token")["name"] == ""
    assert [token.name for token in tokens.tokens(team.caller)] == ["agent", "laptop"]


def test_a_reload_does_not_revive_a_revoked_token(team, person):
    form = forms.values(person.get("/settings"), "create_token") | {"name": "laptop"}
    revoked = token_in(person.post("/settings", form))
    tokens.revoke_token(team.caller, "laptop")
    refused = person.post("/settings", form)
    assert refused.status_code == 409
    assert token_in(person.post("/settings", forms.values(refused, "create_token"))) != revoked
    Agent(team.port, revoked).rest("GET", "/projects", 401)


def test_a_page_opened_before_a_merge_deletes_nothing(agent, person):
    kept = [agent.save("Posts are Markdown", project="blog"), agent.save("Carts expire", project="Store")]
    form = forms.values(person.get("/settings"), "delete") | {"project": "blog", "confirm": "blog"}
    agent.rest("POST", "/projects/merge", project="blog", into="Store")
    assert "any more" in forms.errors(person.post("/settings", form), "delete")["project"]
    assert set(agent.load(project="Store")) == set(kept)


def test_deleting_needs_the_name_typed(agent, person):
    agent.save("One")
    refused = send(person, "delete", project="shop", confirm="shpo")
    assert list(forms.errors(refused, "delete")) == ["confirm"]
    assert forms.values(refused, "delete")["project"] == "shop"


def test_a_refused_merge_keeps_both_choices(agent, person):
    agent.save("One"), agent.save("Two", project="blog")
    refused = send(person, "merge", project="shop", into="shop")
    assert list(forms.errors(refused, "merge")) == ["into"]
    assert forms.values(refused, "merge").items() >= {"project": "shop", "into": "shop"}.items()


def test_a_deleted_project_is_brought_back_from_the_page(agent, person):
    saved = agent.save("One")
    send(person, "delete", project="shop", confirm="Shop")
    assert agent.load() == []
    send(person, "restore_project")
    assert agent.load() == [saved]


def test_erasing_takes_the_deleted_project_and_not_its_namesake(team, agent, person):
    agent.save("Old")
    agent.rest("DELETE", "/projects", project="shop")
    newer = agent.save("New")
    assert send(person, "erase_project").status_code == 302
    assert agent.load() == [newer]
    assert Project.objects.filter(workspace=team.member.workspace).count() == 1


def test_a_page_opened_before_a_restore_erases_nothing(agent, person):
    saved = agent.save("One")
    agent.rest("DELETE", "/projects", project="shop")
    form = forms.values(person.get("/settings"), "erase_project")
    agent.rest("POST", "/projects/restore", project="shop")
    assert person.post("/settings", form).status_code == 404
    assert agent.load() == [saved]


def test_another_workspace_cannot_restore_or_erase_it(agent, person, new_team):
    agent.save("One")
    agent.rest("DELETE", "/projects", project="shop")
    page, outsider = person.get("/settings"), new_team().signed_in()
    for action in ("restore_project", "erase_project"):
        assert outsider.post("/settings", forms.values(page, action)).status_code == 404
    agent.rest("POST", "/projects/restore", project="shop")


def test_a_refused_time_zone_keeps_the_retention(person):
    refused = send(person, "save_workspace", time_zone="Europe/Berln", retention_days="90")
    assert "Europe/Berlin" in forms.errors(refused, "save_workspace")["time_zone"]
    assert forms.values(refused, "save_workspace")["retention_days"] == "90"
