import pytest
from django.test import Client

from contexts.models import Context
from tests import forms
from wakeiq.api.operations import all_operations
from wakeiq.errors import Refused
from wakeiq.jobs.schedule import Job
from wakeiq.pages.wording import for_people


def test_pages_need_a_sign_in(port):
    for path in ("/", "/contexts", "/settings", "/api/docs"):
        assert Client().get(path).headers["Location"].startswith("/login")


def test_a_refused_form_keeps_what_was_typed(agent, person):
    saved = agent.save("Short")
    typed = {"content": "My long rewrite", "summary": "x" * 2000, "action_type": "research"}
    page = forms.send(person, f"/contexts/{saved}", "edit", **typed)
    assert page.status_code == 422
    assert typed.items() <= forms.values(page, "edit").items()
    assert "at most 1000" in forms.errors(page, "edit")["summary"]


def test_saving_an_untouched_form_changes_nothing(agent, person):
    saved = agent.save("Two\nlines", tags=["a, b"])
    form = {"action": "edit", "content": "Two\r\nlines", "summary": "Two lines", "tags": "a, b", "rationale": ""}
    assert "Nothing was changed." in person.post(f"/contexts/{saved}", form, follow=True).text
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


def test_the_admin_says_what_it_moved_to_the_trash(agent, person):
    row = Context.objects.get(uid=agent.save("Obsolete")).id
    page = person.post("/admin/contexts/context/", {"action": "trash", "_selected_action": row}, follow=True)
    assert "Moved 1 context to the trash." in page.text


@pytest.mark.parametrize(
    ("operation", "arguments", "shown"),
    [
        ("get_context", {"snapshot_id": "b-1"}, "No context has the id “b-1”."),
        ("ace_get_playbook", {"context_id": "none"}, "No playbook is named “none”."),
        ("save_context", {"project": "shop"}, "Content is required."),
    ],
)
def test_a_refusal_is_worded_for_people(team, operation, arguments, shown):
    with pytest.raises(Refused) as refusal:
        all_operations()[operation](team.caller, **arguments)
    assert for_people(refusal.value) == shown


def test_a_message_that_names_a_tool_by_chance_is_shown_whole():
    message = shown = "Deleted the project. It was named save_context --all."
    assert for_people(message) == shown


def test_an_outdated_form_gets_a_page_of_ours(person):
    person.handler.enforce_csrf_checks = True
    page = person.post("/contexts", {"action": "add"})
    assert (page.status_code, forms.texts(page, "h1")) == (403, ["That did not work"])


def test_a_malformed_request_gets_a_page_of_ours(person):
    page = person.post("/contexts", b"x", content_type="multipart/form-data")
    assert (page.status_code, forms.texts(page, "h1")) == (400, ["That did not work"])


def test_a_fault_gets_a_page_of_ours(person, monkeypatch):
    monkeypatch.setattr("wakeiq.jobs.schedule.health", lambda: 1 / 0)
    person.raise_request_exception = False
    page = person.get("/")
    assert (page.status_code, forms.texts(page, "h1")) == (500, ["That did not work"])


def test_the_sidebar_says_who_is_signed_in(team, person):
    assert forms.texts(person.get("/"), ".who") == [f"{team.caller.name} owner"]
