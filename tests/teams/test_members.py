import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client as Browser

from tests import forms
from tests.doors import Agent
from tests.sessions.conftest import capture
from wakeiq.accounts import sign_in_links
from wakeiq.config import config
from wakeiq.team import members

PASSWORD = "a long way home"
PAGE = "/settings/members"


@pytest.fixture(autouse=True)
def _quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def link_in(response):
    return re.search(r"/invite/[\w-]+", response.text)[0]


def invited(person, role="editor"):
    return link_in(person.post(PAGE, {"action": "invite", "role": role}))


class Colleague:
    def __init__(self, team, person, role):
        self.name, self.browser = f"{role}{team.member.id}", Browser()
        self.browser.post(invited(person, role), {"username": self.name, "password": PASSWORD})
        made = self.browser.post("/settings", {"action": "create_token", "name": "agent", "can_destroy": "on"})
        self.agent = Agent(team.port, re.search(r"wiq_\w+", made.text)[0])

    def signs_in_with(self, password):
        return Browser().post("/login", {"username": self.name, "password": password}).status_code


@pytest.fixture
def editor(team, person):
    return Colleague(team, person, "editor")


def test_a_refused_join_keeps_the_name_and_the_invitation(team, person):
    link, name = invited(person), f"sam{team.member.id}"
    refused = Browser().post(link, {"username": name, "password": "short"})
    assert "too short" in forms.errors(refused, "form")["password"]
    assert forms.values(refused, "form")["username"] == name
    taken = Browser().post(link, {"username": team.caller.name.upper(), "password": PASSWORD})
    assert "is taken" in forms.errors(taken, "form")["username"]
    assert Browser().post(link, {"username": name, "password": PASSWORD}).status_code == 302


def test_a_double_click_on_join_signs_in_and_the_link_serves_nobody_else(team, person):
    link, form = invited(person), {"username": f"sam{team.member.id}", "password": PASSWORD}

    def click(_):
        try:
            return Browser().post(link, form, follow=True).request["PATH_INFO"]
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as clicks:
        assert list(clicks.map(click, range(2))) == ["/", "/"]
    for other in ({"username": "someone-else"}, {"password": "another long one"}):
        assert Browser().post(link, form | other).status_code == 404
    assert members.of(team.caller).count() == 2


def test_a_reload_makes_no_second_invitation_but_another_click_does(team, person):
    form = forms.values(person.get(PAGE), "invite")
    first, reloaded = person.post(PAGE, form), person.post(PAGE, form)
    assert link_in(first) == link_in(reloaded)
    again = person.post(PAGE, forms.values(reloaded, "invite"))
    assert link_in(again) != link_in(first)
    assert again.text.count("An open invitation") == 2


def test_one_invitation_is_withdrawn_and_a_reload_does_not_revive_it(person):
    form = forms.values(person.get(PAGE), "invite")
    first, second = link_in(person.post(PAGE, form)), invited(person)
    person.post(PAGE, forms.values(person.get(PAGE), "withdraw"))
    assert person.post(PAGE, form).status_code == 409
    assert [Browser().get(link).status_code for link in (first, second)] == [404, 200]


def test_an_editor_is_neither_shown_nor_allowed_an_owners_actions(agent, person, editor):
    agent.save_all(["One"]), agent.save_all(["Two"], project="blog"), invited(person)
    shown = editor.browser.get("/settings").text + editor.browser.get(PAGE).text
    actions = set(re.findall(r'name="action" value="(\w+)"', shown))
    assert actions == {"create_token", "revoke_token", "rename", "set_password"}
    editor.agent.rest("DELETE", "/projects", 403, project="shop")
    assert editor.browser.post(PAGE, {"action": "invite", "role": "owner"}).status_code == 403


def test_a_change_is_recorded_with_its_member_and_token(agent, person, editor):
    saved = agent.save("Ours")
    editor.agent.update_context(snapshot_id=saved, pinned=True)
    assert f"{editor.name}, through agent</span>: update context {saved}" in person.get(PAGE).text


def test_a_demoted_members_token_only_reads_and_says_so(person, editor):
    assert "reads, writes and erases" in editor.browser.get("/settings").text
    person.post(PAGE, {"action": "set_role", "name": editor.name, "role": "viewer"})
    editor.agent.rest("POST", "/contexts", 403, project="shop", content="no")
    assert "reads only" in forms.find(editor.browser.get("/settings"), "#tokens li").text


def test_a_removed_member_loses_access_and_leaves_their_work(agent, person, editor):
    saved = editor.agent.save("Theirs")
    person.post(PAGE, {"action": "remove", "name": editor.name})
    editor.agent.rest("GET", "/projects", 401)
    assert editor.browser.get("/").status_code == 302
    assert agent.load() == [saved]


def test_a_deactivated_member_has_no_way_in(team, person):
    owner = Colleague(team, person, "owner")
    user = User.objects.get(username=owner.name)
    invitation, link = invited(owner.browser), sign_in_links.create(user)
    User.objects.filter(id=user.id).update(is_active=False)
    owner.agent.rest("GET", "/projects", 401)
    assert owner.agent.http("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"})[0] == 401
    assert owner.browser.get("/").status_code == 302
    assert [Browser().get(path).status_code for path in (invitation, link)] == [404, 403]
    assert "needs an owner" in person.post(PAGE, {"action": "remove", "name": team.caller.name}).text


def test_signing_in_by_password_is_throttled(editor):
    assert editor.signs_in_with(PASSWORD) == 302
    assert [editor.signs_in_with("wrong") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert editor.signs_in_with(PASSWORD) == 429


def test_a_forgotten_password_is_reset_after_a_sign_in_link(editor):
    form = {"action": "set_password", "current": "a guess", "password": "the new long one"}
    assert "not your current" in forms.errors(editor.browser.post(PAGE, form), "set_password")["current"]
    by_link = Browser()
    by_link.get(sign_in_links.create(User.objects.get(username=editor.name)))
    assert by_link.post(PAGE, form).status_code == 302
    assert editor.signs_in_with("the new long one") == 302
    assert editor.browser.get("/").status_code == 302
    assert "current" in forms.values(by_link.get(PAGE), "set_password")


def test_a_runaway_token_is_slowed_and_others_are_not(team, agent, monkeypatch):
    monkeypatch.setattr(config, "rate_limit", 3)
    assert 429 in [agent.http("GET", "/api/v1/projects")[0] for _ in range(8)]
    team.token("other").rest("GET", "/projects")


def test_a_member_who_is_made_a_viewer_can_still_make_their_sessions_private(team, agent):
    colleague = team.add_member()
    capture(colleague.agent, "Why is the quokka build so slow?")
    colleague.agent.rest("POST", "/sessions/share", project="shop", shared=True)
    members.change(team.caller, colleague.caller.name, "viewer")
    colleague.signed_in().post("/sessions?project=shop", {"action": "unshare"})
    assert agent.rest("GET", "/sessions")["sessions"] == []
