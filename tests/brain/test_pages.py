import pytest
from django.test import Client

from contexts.models import Context
from tests import forms
from wakeiq.jobs.schedule import Job


def test_pages_need_a_sign_in(port):
    for path in ("/", "/contexts", "/settings", "/api/docs"):
        assert Client().get(path).headers["Location"].startswith("/login")


def test_a_refused_form_keeps_what_was_typed(agent, person):
    saved = agent.save("Short")
    page = person.post(f"/contexts/{saved}", {"action": "edit", "content": "My long rewrite", "summary": "x" * 2000})
    assert page.status_code == 422
    assert "My long rewrite" in page.text
    assert "at most 1000" in page.text


def test_saving_an_untouched_form_changes_nothing(agent, person):
    saved = agent.save("Two\nlines", tags=["a, b"])
    form = {"action": "edit", "content": "Two\r\nlines", "summary": "Two lines", "tags": "a, b", "rationale": ""}
    person.post(f"/contexts/{saved}", form)
    assert agent.get_context(snapshot_id=saved)["versions"] == []


def admin_form(person, uid):
    url = f"/admin/contexts/context/{Context.objects.get(uid=uid).id}/change/"
    return url, forms.values(person.get(url), "#context_form")


def test_the_admin_sends_only_what_was_changed(agent, person):
    saved = agent.save("Limit is 100")
    url, form = admin_form(person, saved)
    agent.update_context(snapshot_id=saved, content="Limit is 500")
    person.post(url, form | {"pinned": "on"})
    context = agent.get_context(snapshot_id=saved)
    assert (context["content"], context["pinned"]) == ("Limit is 500", True)


@pytest.mark.parametrize("theirs", ["Limit is 500", "Limit  is 100"])
def test_the_admin_refuses_to_overwrite_a_colleagues_edit(agent, person, theirs):
    saved = agent.save("Limit is 100")
    url, form = admin_form(person, saved)
    agent.update_context(snapshot_id=saved, content=theirs)
    assert "Someone changed this" in person.post(url, form | {"content": "Limit is 200"}).text
    assert agent.get_context(snapshot_id=saved)["content"] == theirs


def test_the_admin_refuses_a_nul_in_a_filter(person):
    assert person.get("/admin/contexts/context/?project=%00").status_code == 422


def test_a_failing_job_is_shown_until_it_succeeds(person):
    def full_disk():
        raise OSError("No space left on device")

    Job("tidy_up", "", None, full_disk).run()
    assert all("No space left on device" in person.get(path).text for path in ("/", "/settings"))
    Job("tidy_up", "", None, lambda: None).run()
    assert "No space left" not in person.get("/").text


def test_the_admin_keeps_versions_masks_and_stays_in_its_workspace(agent, person, new_team):
    saved = agent.save("Before the edit")
    url = f"/admin/contexts/context/{Context.objects.get(uid=saved).id}/change/"
    form = {"content": "Now at redis://:swordfish77@cache", "summary": "Before the edit", "action_type": "decision"}
    assert person.post(url, form).status_code == 302
    context = agent.get_context(snapshot_id=saved)
    assert (context["content"], len(context["versions"])) == ("Now at redis://:[masked]@cache", 1)
    stranger = new_team().signed_in()
    assert stranger.get(url).status_code == 302
    for model, shown in (
        ("contexts/context", "Now at"),
        ("contexts/version", "Before the"),
        ("wakeiq/project", "shop"),
    ):
        assert shown in person.get(f"/admin/{model}/").text
        assert shown not in stranger.get(f"/admin/{model}/").text
