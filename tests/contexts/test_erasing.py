"""Erasing takes exactly what was named, and leaves no copy."""

import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.utils import timezone

from brain.models import Use
from contexts.models import Context
from tests.doors import eventually
from wakeiq import projects
from wakeiq.config import config
from wakeiq.storage import db


def trashed(agent, content, **arguments):
    saved = agent.save(content, **arguments)
    agent.update_context(snapshot_id=saved, forget=True)
    return saved


def left(team):
    return set(Context.objects.within(team.caller).values_list("uid", flat=True))


def test_emptying_the_trash_takes_only_the_ids_given(team, agent):
    shown, hidden = trashed(agent, "Shown"), trashed(agent, "Filtered out")
    elsewhere, live = trashed(agent, "Shown too", project="blog"), agent.save("Restored since")
    result = agent.rest("DELETE", "/trash", snapshot_ids=[shown, elsewhere, live])
    assert (result["erased"], result["notes"]) == (2, ["Left 1 context alone: not in the trash, or a colleague's."])
    assert left(team) == {hidden, live}


def test_emptying_a_projects_trash_leaves_other_projects(team, agent):
    trashed(agent, "Here")
    elsewhere = trashed(agent, "There", project="blog")
    assert agent.rest("DELETE", "/trash", project="shop")["erased"] == 1
    assert left(team) == {elsewhere}


@pytest.mark.parametrize("query", ["", "project=shop&snapshot_ids=", "project=shop&snapshot_ids=[]"])
def test_an_empty_choice_erases_nothing(team, agent, query):
    kept = trashed(agent, "Here")
    assert agent.http("DELETE", f"/api/v1/trash?{query}")[0] == 422
    assert left(team) == {kept}


@pytest.mark.parametrize("path", ["/trash?project=shop", "/contexts/{}"])
def test_a_context_restored_while_it_awaits_erasing_is_spared(team, agent, monkeypatch, path):
    saved, waiting, write_batches = trashed(agent, "Wanted after all"), [], db.write_batches

    def note_arrival(items, size=db.BATCH_ROWS):
        waiting.append(items)
        return write_batches(items, size)

    monkeypatch.setattr(db, "write_batches", note_arrival)
    row = Context.objects.filter(uid=saved)
    with ThreadPoolExecutor(1) as pool, db.writing():
        projects.lock_workspace(team.caller.workspace_id)
        pool.submit(agent.http, "DELETE", f"/api/v1{path.format(saved)}")
        eventually(lambda: [row.get().id] in waiting)
        row.update(trashed_at=None, edited_at=timezone.now())
    assert left(team) == {saved}


@pytest.mark.skipif(not db.IS_SQLITE, reason="only SQLite's files are scrubbed")
def test_text_erased_during_an_export_leaves_the_files_once_that_ends(agent):
    def is_on_disk():
        # In another process: closing one of these files here would drop the server's locks on it.
        return subprocess.run(["grep", "-q", "bandicoot", *files]).returncode == 0

    files = [config.data_dir / "wakeiq.sqlite3", config.data_dir / "wakeiq.sqlite3-wal"]
    saved = trashed(agent, "The bandicoot launch")
    with closing(sqlite3.connect(files[0], isolation_level=None)) as export:
        export.execute("BEGIN")
        export.execute("SELECT count(*) FROM contexts_context")
        agent.rest("DELETE", f"/contexts/{saved}")
        assert agent.save("Writers go on")
        assert is_on_disk()
    eventually(lambda: not is_on_disk())


def test_tasks_that_an_erased_context_served_or_that_quote_it_are_blanked(team, agent):
    other = agent.save("Carts are stored in PostgreSQL")
    agent.record_use(snapshot_ids=[other], task="Fix lost carts")
    agent.record_use(snapshot_ids=[other], task="Bear in mind that Dana leaves in March")
    erased = agent.save("Confidential: Dana leaves in March")
    agent.record_use(snapshot_ids=[erased], task="Plan the handover")
    agent.update_context(snapshot_id=erased, forget=True)
    agent.rest("DELETE", f"/contexts/{erased}")
    assert set(Use.objects.within(team.caller).values_list("task", flat=True)) == {"", "Fix lost carts"}
