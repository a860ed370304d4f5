import shutil
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import httpx2
import pytest

from tests import forms
from tests.doors import Agent, eventually
from tests.sessions.conftest import capture
from wakeiq.upkeep import backups


def contents(path):
    with closing(sqlite3.connect(path)) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in names}


def back_up(wakeiq):
    return Path(wakeiq.run("backup").strip())


def read_by_bob_after_restoring(wakeiq, backup):
    wakeiq.stop()
    wakeiq.run("restore", backup)
    wakeiq.run("export", "bob.jsonl", "--user", "bob")
    return (wakeiq.folder / "bob.jsonl").read_text()


@contextmanager
def signed_in(wakeiq):
    with httpx2.Client(base_url=f"http://127.0.0.1:{wakeiq.port}", trust_env=False, timeout=60) as browser:
        browser.get(wakeiq.run("login").strip())
        yield browser


def test_a_backup_has_every_table(install):
    wakeiq = install()
    wakeiq.run("demo")
    assert contents(back_up(wakeiq)) == contents(wakeiq.database)


def test_a_damaged_backup_replaces_nothing(install):
    wakeiq = install()
    wakeiq.run("token", "create", "original")
    backup, before = back_up(wakeiq), contents(wakeiq.database)
    whole = backup.read_bytes()
    damaged = {backup.name: whole.replace(b"original", b"tampered"), "cut.sqlite3": whole[: len(whole) // 2]}
    for name, content in damaged.items():
        (wakeiq.folder / name).write_bytes(content)
        assert "Nothing was replaced" in wakeiq.run("restore", name, succeeds=False)
    assert contents(wakeiq.database) == before


def test_a_restore_mends_a_damaged_database_and_revives_no_token(install):
    wakeiq = install()
    wakeiq.run("token", "create", "leaked")
    backup = back_up(wakeiq)
    wakeiq.run("token", "revoke", "leaked")
    wakeiq.database.write_bytes(b"garbage" * 1000)
    assert "wakeiq restore" in wakeiq.run("login", succeeds=False)
    assert "could not be read" in wakeiq.run("restore", backup)
    assert wakeiq.sql("SELECT name FROM wakeiq_token") == []
    assert "saved, found and erased" in wakeiq.run("doctor")


def test_a_restore_is_refused_while_another_command_has_the_database_open(install):
    wakeiq = install()
    backup = back_up(wakeiq)
    with closing(sqlite3.connect(wakeiq.database)) as import_between_two_batches:
        import_between_two_batches.execute("SELECT 1 FROM wakeiq_project").fetchall()
        assert "Another command or server is using" in wakeiq.run("restore", backup, succeeds=False)
    assert not list(backup.parent.glob("replaced-*"))


def test_a_restore_leaves_access_as_it_is_now(anywhere):
    wakeiq, create = anywhere, ("token", "create")
    wakeiq.run("member", "add", "mallory")
    secrets = {"revoked": wakeiq.run(*create, "old"), "removed": wakeiq.run(*create, "hers", "--user", "mallory")}
    backup = back_up(wakeiq)
    wakeiq.run("token", "revoke", "old")
    wakeiq.run("member", "remove", "mallory")
    wakeiq.run("member", "add", "nina")
    secrets["new"] = wakeiq.run(*create, "new", "--user", "nina", "--project", "blog")
    assert "Members and tokens stay as they were" in wakeiq.run("restore", backup)
    wakeiq.start()
    agents = {name: Agent(wakeiq.port, secret.strip()) for name, secret in secrets.items()}
    assert [agents[name].http("GET", "/api/v1/projects")[0] for name in ("revoked", "removed")] == [401, 401]
    assert agents["new"].save("Still hers to write", project="blog")
    agents["new"].rest("POST", "/contexts", 403, project="shop", content="Out of her reach")


@pytest.mark.parametrize("is_repeated", [False, True])
def test_the_next_command_finishes_a_restore_that_was_cut_short(install, is_repeated):
    wakeiq = install()
    wakeiq.run("token", "create", "leaked")
    backup = back_up(wakeiq)
    wakeiq.run("token", "revoke", "leaked")
    wakeiq.run("shell", "-c", "from wakeiq.upkeep import carry_over; carry_over.save(with_erased=False)")
    shutil.copy(backup, wakeiq.database)
    if is_repeated:
        wakeiq.run("restore", backup)
    assert "leaked" not in wakeiq.run("token", "list")


def test_a_restore_shares_no_session_that_was_made_private_since(anywhere):
    wakeiq, agent = anywhere, anywhere.start()
    for project, animal in (("shop", "quokka"), ("blog", "wombat")):
        capture(agent, f"Why is the {animal} build so slow?", project=project)
        agent.rest("POST", "/sessions/share", project=project, shared=True)
    wakeiq.run("member", "add", "bob")
    backup = back_up(wakeiq)
    agent.rest("POST", "/sessions/share", project="shop", shared=False)
    seen = read_by_bob_after_restoring(wakeiq, backup)
    assert ("quokka" in seen, "wombat" in seen) == (False, True)


def test_a_restore_shares_no_private_session_that_has_left_a_project_since_shared(anywhere):
    wakeiq, agent = anywhere, anywhere.start()
    leaves = "5f262843-3c67-1b38-c705-cf5db9410c2e"
    capture(agent, "Why is the quokka build so slow?", session=leaves)
    capture(agent, "Why is the wombat build so slow?")
    wakeiq.run("member", "add", "bob")
    backup = back_up(wakeiq)
    agent.rest("DELETE", "/projects", project="shop")
    capture(agent, "And the quokka tests?", session=leaves, project="blog")
    agent.rest("POST", "/projects/restore", project="shop")
    agent.rest("POST", "/sessions/share", project="shop", shared=True)
    seen = read_by_bob_after_restoring(wakeiq, backup)
    assert ("quokka" in seen, "wombat" in seen) == (False, True)


def test_a_session_that_outlived_its_erased_project_outlives_two_restores(anywhere):
    wakeiq, agent = anywhere, anywhere.start()
    said = {"session": "5f262843-3c67-1b38-c705-cf5db9410c2e", "at": "2025-03-03T09:00:00Z"}
    capture(agent, "Why is the quokka build so slow?", **said)
    older = back_up(wakeiq)
    agent.rest("DELETE", "/projects", project="shop")
    capture(agent, "Why is the quokka build so slow?", project="blog", **said)
    with signed_in(wakeiq) as browser:
        browser.post("/settings", data=forms.values(browser.get("/settings"), "erase_project"))
    newer = back_up(wakeiq)
    wakeiq.stop()
    assert "the project `shop`" in wakeiq.run("restore", older)
    wakeiq.run("restore", newer)
    wakeiq.run("export", "all.jsonl")
    assert "quokka" in (wakeiq.folder / "all.jsonl").read_text()


def test_on_another_installation_the_backups_tokens_come_with_it(install):
    old, new = install(), install()
    old.run("token", "create", "laptop")
    new.run("token", "create", "placeholder")
    assert "its members and tokens came with it" in new.run("restore", back_up(old))
    assert [line.split()[0] for line in new.run("token", "list").splitlines()] == ["laptop"]


def test_a_restore_brings_back_what_was_erased_only_when_asked(anywhere):
    wakeiq, agent = anywhere, anywhere.start()
    kept, erased = agent.save_all(["Carts are stored in PostgreSQL", "The quokka launch"])
    agent.observe("salary", "90000 EUR")
    capture(agent, "Why is the wombat build so slow?")
    agent.save("The numbat merger", project="secret")
    agent.add("Keep carts small")
    (bullet,) = agent.add("Feed the echidna", playbook="blog")
    backup = back_up(wakeiq)
    agent.rest("POST", "/projects/merge", project="blog", into="shop")
    agent.edit({"operation": "DELETE", "bullet_id": bullet})
    agent.rest("DELETE", "/playbook/bullet", project="shop", bullet_id=bullet)
    agent.update_context(snapshot_id=erased, forget=True)
    agent.rest("DELETE", f"/contexts/{erased}")
    agent.rest("DELETE", "/entities", project="shop", entity="salary")
    agent.rest("DELETE", "/sessions/monday")
    agent.rest("DELETE", "/projects", project="secret")
    wakeiq.stop()
    thirty_days_on = "from wakeiq import models, projects; models.Project.REST *= 0; projects.purge_deleted()"
    wakeiq.run("shell", "-c", thirty_days_on)

    def held():
        wakeiq.run("export", "all.jsonl")
        text = (wakeiq.folder / "all.jsonl").read_text()
        return [part in text for part in (kept, "quokka", "salary", "wombat", "numbat", "echidna")]

    said = wakeiq.run("restore", backup)
    assert "the project `secret`, 1 session, 1 context, 1 entity, 1 bullet" in said
    assert held() == [True] + [False] * 5
    wakeiq.run("restore", backup, "--with-erased")
    assert held() == [True] * 6


def test_a_member_who_was_given_a_former_members_id_gets_none_of_their_sessions(install):
    wakeiq = install()
    before_both = back_up(wakeiq)
    wakeiq.run("member", "add", "alice")
    secret = wakeiq.run("token", "create", "hers", "--user", "alice").strip()
    capture(Agent(wakeiq.start().port, secret), "Why is the quokka build so slow?")
    wakeiq.stop()
    with_alice = back_up(wakeiq)
    wakeiq.run("member", "remove", "alice")
    wakeiq.run("restore", before_both)
    wakeiq.run("member", "add", "bob")
    wakeiq.run("restore", with_alice)
    wakeiq.run("export", "bob.jsonl", "--user", "bob")
    assert "quokka" not in (wakeiq.folder / "bob.jsonl").read_text()


def test_a_migration_is_preceded_by_a_backup(install):
    wakeiq = install()
    wakeiq.run("migrate", "sessions", "zero")
    wakeiq.run("login")
    (backup,) = (wakeiq.data_dir / "backups").iterdir()
    assert "before-migration" in backup.name
    assert "django_session" not in contents(backup)


def test_the_first_daily_backup_follows_the_first_save(install):
    def succeeded():
        return {name for (name,) in wakeiq.sql("SELECT name FROM wakeiq_jobrun WHERE succeeded_at IS NOT NULL")}

    wakeiq = install()
    agent = wakeiq.start()
    eventually(lambda: {"tidy_up", "decay_and_prune", "learn"} <= succeeded())
    agent.save("Worth keeping")
    wakeiq.stop()
    wakeiq.start()
    eventually(lambda: "back_up" in succeeded())
    (backup,) = (wakeiq.data_dir / "backups").iterdir()
    assert "Worth keeping" in str(contents(backup))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "FOLDER", tmp_path)
    return tmp_path


def copies(folder, kind, days, year=2020):
    made = [folder / f"wakeiq-{year}01{day}T000000.000000Z-{kind}-0{backups.SUFFIX}" for day in days]
    for path in made:
        path.touch()
    return made


def test_seven_of_each_kind_are_kept(folder):
    manual, daily = copies(folder, "manual", range(10, 19)), copies(folder, "daily", range(20, 29))
    (own := folder / "notes.txt").touch()
    backups.rotate()
    assert set(folder.iterdir()) == {own, *manual[2:], *daily[2:]}


def test_what_was_set_aside_goes_once_seven_daily_backups_are_newer(folder):
    (replaced := folder / "replaced-20200110T120000.000000Z").mkdir()
    (replaced / "wakeiq.sqlite3").touch()
    set_aside = {replaced, *copies(folder, "before-migration", [10]), *copies(folder, "before-restore", [10])}
    daily = copies(folder, "daily", range(11, 17))
    backups.rotate()
    assert set(folder.iterdir()) == {*set_aside, *daily}
    daily += copies(folder, "daily", [17])
    backups.rotate()
    assert set(folder.iterdir()) == set(daily)


def test_backups_dated_in_the_future_do_not_push_out_new_ones(folder):
    copies(folder, "daily", range(10, 17), year=datetime.now(UTC).year + 5)
    (latest,) = copies(folder, "daily", [10])
    backups.rotate()
    assert (backups.existing()[0], len(backups.existing())) == (latest, 7)


def test_a_backup_is_restored_by_the_name_that_the_page_lists(install):
    wakeiq = install()
    name = back_up(wakeiq).name
    assert f"Restored {name}" in wakeiq.run("restore", name)


def test_a_backup_that_fails_on_the_page_says_why(install):
    wakeiq = install()
    (wakeiq.data_dir / "backups").write_text("a file where the folder should be")
    wakeiq.start()
    with signed_in(wakeiq) as browser:
        page = browser.post("/settings/data", data=forms.values(browser.get("/settings/data"), "back_up"))
    assert page.status_code == 503
    assert "could not read or write a file (File exists)" in page.text
    assert "Back up now" in page.text
