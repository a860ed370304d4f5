import pytest

from playbooks.models import Bullet
from tests import forms

EDITOR, ADMIN = "/playbooks/shop", "/admin/playbooks/bullet/"


def rows_of(team):
    return list(Bullet.objects.within(team.caller).order_by("id").values_list("id", flat=True))


def open_editor(person, uid):
    return forms.values(person.get(f"{EDITOR}?edit={uid}"), "edit")


def test_an_edit_does_not_overwrite_a_colleagues(agent, person):
    (uid,) = agent.add("Original")
    form = open_editor(person, uid)
    person.post(EDITOR, form | {"content": "First person's"})
    late = person.post(EDITOR, form | {"content": "Second person's"})
    assert "First person's" in forms.errors(late, "edit")["content"]
    assert forms.values(late, "edit")["content"] == "Second person's"
    assert list(agent.bullets()) == ["First person's"]


def test_moving_a_bullet_keeps_a_colleagues_rewording(agent, person):
    (uid,) = agent.add("Original")
    form = open_editor(person, uid)
    agent.edit({"operation": "UPDATE", "bullet_id": uid, "updates": "Reworded"})
    person.post(EDITOR, form | {"section": "Docker"})
    assert agent.ace_get_playbook(context_id="shop", section="Docker")["bullets"][0]["content"] == "Reworded"


def test_an_edit_of_a_bullet_that_was_merged_away_keeps_what_was_typed(agent, person):
    uid, other = agent.add("Original", "Another")
    form = open_editor(person, uid)
    agent.edit({"operation": "MERGE", "bullet_id": uid, "into": other})
    late = person.post(EDITOR, form | {"content": "My rewrite"})
    assert (late.status_code, forms.values(late, "edit")["content"]) == (409, "My rewrite")
    assert list(agent.bullets()) == ["Another"]


def test_delete_does_not_follow_a_merge_made_meanwhile(agent, person):
    uid, other = agent.add("Original", "Another")
    form = forms.values(person.get(f"{EDITOR}?edit={uid}"), "delete")
    agent.edit({"operation": "MERGE", "bullet_id": uid, "into": other})
    assert person.post(EDITOR, form).status_code == 409
    assert list(agent.bullets()) == ["Another"]


def test_clearing_a_section_moves_the_bullet(agent, person):
    (uid,) = agent.add({"content": "Pin the image", "section": "Docker"})
    assert forms.texts(forms.send(person, f"{EDITOR}?edit={uid}", "edit", section=""), "h2.group") == ["General"]


def test_one_conflict_in_two_tabs_leaves_one_bullet(agent, person):
    agent.add("Prefer rebase over merge", "Prefer merge over rebase")
    form = forms.values(person.get(f"{EDITOR}?view=review"), "drop")
    person.post(EDITOR, form | {"keep": "older"})
    assert "settled meanwhile" in person.post(EDITOR, form | {"keep": "newer"}).text
    assert list(agent.bullets()) == ["Prefer rebase over merge"]


def test_a_refused_bullet_keeps_what_was_typed(person):
    page = forms.send(person, "/playbooks", "add", context_id="shop", content="Be brief", section="x" * 300)
    assert list(forms.errors(page, "add")) == ["section"]
    assert forms.values(page, "add")["content"] == "Be brief"


@pytest.mark.parametrize("name", ["..", ".", "~..", "a/../b", "a?b#c"])
def test_a_playbook_of_any_name_opens(agent, person, name):
    agent.add("Be brief", playbook=name)
    path = forms.link(person.get("/playbooks"), name)
    assert not {".", ".."} & set(path.split("/"))
    assert forms.texts(person.get(path), "h1") == [f"Playbooks {name}"]


def test_a_large_revision_can_be_read_whole(agent, person):
    agent.add(*(f"Rule {number}" for number in range(9)))
    rest = forms.link(person.get(f"{EDITOR}?view=revisions"), "All 9 changes")
    assert len(forms.texts(person.get(EDITOR + rest), "ins")) == 9


def test_an_erased_bullet_is_on_no_tab(agent, person):
    (uid,) = agent.add("Ask Zebulon")
    agent.ace_reflect(context_id="shop", trajectory="Asked", helpful_ids=[uid])
    forms.send(person, f"{EDITOR}?edit={uid}", "delete")
    assert "Erased 1 bullet." in forms.send(person, f"{EDITOR}?view=deleted", "erase").text
    for view in ("bullets", "revisions", "trajectories", "deleted"):
        assert "Zebulon" not in person.get(f"{EDITOR}?view={view}").text


def test_the_admin_says_what_it_merged(agent, team, person):
    agent.add({"content": "one", "helpful_count": 1}, {"content": "two", "helpful_count": 2})
    page = person.post(ADMIN, {"action": "merge", "_selected_action": rows_of(team)}, follow=True)
    assert "Merged 1 bullet into “one”" in page.text
    assert agent.bullets() == {"one": (3, 0)}


def test_the_admin_shows_a_bullets_history(agent, team, person):
    uid, _ = agent.add("Deploy on Monday", "Another rule")
    path = f"{ADMIN}{rows_of(team)[0]}"
    forms.send(person, f"{path}/change/", "#bullet_form", content="Deploy on Tuesday")
    agent.edit({"operation": "VOTE", "bullet_id": uid, "vote": "helpful"})
    page = person.get(f"{path}/history/")
    assert (forms.texts(page, "del"), forms.texts(page, ".tag")) == (["Monday"], ["helpful +1"])
    assert "Another rule" not in page.text


def test_the_admin_asks_before_it_erases(agent, team, person):
    agent.add("Ask Zebulon")
    question = person.post(ADMIN, {"action": "erase", "_selected_action": rows_of(team)})
    assert list(agent.bullets()) == ["Ask Zebulon"]
    person.post(ADMIN, forms.values(question, "erase"))
    assert Bullet.objects.within(team.caller).get().is_erased
