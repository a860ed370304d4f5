import pytest
from django.apps import apps

from playbooks import erasing
from playbooks.models import Bullet, BulletVector

SECRET = "Ask Zebulon Quarrystone for the door code"


def erase(agent, uid, status=200):
    return agent.rest("DELETE", "/playbook/bullet", status, context_id="shop", bullet_id=uid)


def delete(agent, uid):
    agent.edit({"operation": "DELETE", "bullet_id": uid})


def stored(team):
    models = apps.get_app_config("playbooks").get_models()
    return str([list(model.objects.within(team.caller).values()) for model in models])


@pytest.fixture
def deleted(agent):
    """It was learned in a task, repeated, compared and reworded."""
    task = {"trajectory": f"Found out: {SECRET}.", "lessons": [SECRET], "apply": True}
    uid = agent.ace_reflect(context_id="shop", **task)["applied"][0]["bullet_id"]
    agent.add(f"{SECRET}.", "Ask reception for the door code")
    agent.edit({"operation": "UPDATE", "bullet_id": uid, "updates": {"content": "Ask Zebulon", "section": "Zebulon"}})
    delete(agent, uid)
    return uid


def test_no_table_keeps_any_wording(agent, team, deleted):
    assert "Zebulon" in stored(team)
    erase(agent, deleted)
    assert "Zebulon" not in stored(team)
    assert not BulletVector.objects.filter(bullet__uid=deleted).exists()


def test_other_bullets_keep_their_history(agent, deleted):
    erase(agent, deleted)
    assert list(agent.bullets()) == ["Ask reception for the door code"]
    agent.rest("POST", "/playbook/undo", context_id="shop", number=2)
    assert agent.bullets() == {}


def test_no_undo_brings_it_back(agent, deleted):
    erase(agent, deleted)
    assert "erased" in agent.rest("POST", "/playbook/undo", 409, context_id="shop", number=4)["detail"]


def test_a_bullet_in_use_is_not_erased(agent, deleted):
    agent.rest("POST", "/playbook/undo", context_id="shop", number=4)
    erase(agent, deleted, 409)
    assert "Ask Zebulon" in agent.bullets()


def test_a_copy_that_is_in_use_stays_and_is_named(agent):
    gone, kept = agent.add({"content": SECRET, "section": "A"}, {"content": SECRET, "section": "B"})
    delete(agent, gone)
    assert kept in erase(agent, gone)["notes"][0]
    assert list(agent.bullets()) == [SECRET]


def test_an_import_can_tell_each_wording(agent, team, deleted):
    erase(agent, deleted)
    assert erasing.among(team.caller.workspace_id, None, [SECRET, "Ask Zebulon", "Ask"]) == {SECRET, "Ask Zebulon"}


def test_what_an_old_copy_brings_back_is_erased_again(agent, team, deleted):
    agent.add({"id": deleted, "content": SECRET}, playbook="other")
    erase(agent, deleted)
    bullets = Bullet.objects.within(team.caller)
    bullets.filter(playbook__project__name="shop", uid=deleted).update(content=SECRET, retired=False)
    assert erasing.erase_again(bullets) == 1
    assert (SECRET in agent.bullets(), SECRET in agent.bullets("other")) == (False, True)


def test_the_database_file_keeps_no_copy(install):
    wakeiq = install()
    agent = wakeiq.start()
    (uid,) = agent.add(SECRET)
    delete(agent, uid)
    assert b"Quarrystone" in wakeiq.stored_bytes()
    erase(agent, uid)
    assert not any(b"Quarrystone" in path.read_bytes() for path in wakeiq.data_dir.glob("wakeiq.sqlite3*"))


def exported(agent, form="json", playbook="shop"):
    return agent.ace_export_playbook(context_id=playbook, format=form)["text"]


def imported(agent, text, playbook):
    return agent.rest("POST", "/playbook/import", context_id=playbook, text=text)["added"]


@pytest.mark.parametrize("form", ["json", "markdown"])
def test_erasing_a_copy_spares_the_bullet_in_use(agent, form):
    kept, copy = agent.add({"content": SECRET, "section": "A"}, {"content": SECRET, "section": "B"})
    both = exported(agent)
    agent.edit({"operation": "MERGE", "bullet_id": copy, "into": kept})
    erase(agent, copy)
    assert imported(agent, exported(agent, form), "other") == 1
    assert imported(agent, both, "shop") == 0


def test_words_that_were_erased_and_then_written_again_can_be_moved(agent, deleted):
    erase(agent, deleted)
    agent.add(SECRET)
    imported(agent, exported(agent), "other")
    assert SECRET in agent.bullets("other")


def test_words_stay_out_of_the_project_that_erased_them_though_another_has_them(agent, deleted):
    agent.add(SECRET, playbook="other")
    erase(agent, deleted)
    assert [imported(agent, f"- {SECRET}", playbook) for playbook in ("shop", "third")] == [0, 1]
