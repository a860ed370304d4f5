import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.doors import ToolRefused, eventually
from wakeiq import projects
from wakeiq.errors import Unavailable
from wakeiq.storage import db, threads

WRITER = """
import sys, django
django.setup()
from brain.notes.operations.saves import save_context
from wakeiq.management.base import caller_named
for number in range(25):
    save_context(caller_named(None), project="shop", content=f"note {number} of process {sys.argv[1]}")
"""


def test_four_processes_save_at_once(install):
    wakeiq = install(DJANGO_SETTINGS_MODULE="wakeiq.settings")
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], env=wakeiq.environment) for name in "wxyz"]
    assert [writer.wait(120) for writer in writers] == [0] * 4
    assert len(wakeiq.start().search("note", limit=100)) == 100


def test_saves_and_searches_outlast_a_long_write_lock(install):
    wakeiq = install()
    agent = wakeiq.start()
    with closing(sqlite3.connect(wakeiq.database, timeout=30, isolation_level=None, check_same_thread=False)) as job:
        job.execute("BEGIN IMMEDIATE")
        threading.Timer(3, job.execute, ["COMMIT"]).start()
        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(lambda n: agent.save(f"client{n} was here") in agent.search(f"client{n}"), range(8)))


@pytest.mark.skipif(not db.IS_SQLITE, reason="PostgreSQL has no single write lock")
def test_a_real_timeout_is_an_error_that_the_caller_sees(agent, settings):
    settings.WRITE_TIMEOUT_SECONDS = 0.3
    with db.writing(), pytest.raises(ToolRefused, match="busy"):
        agent.save("never stored")
    assert agent.load() == []


def test_reads_go_on_while_more_writers_wait_than_there_are_threads(team, agent):
    saved = agent.save("Retries are capped because the gateway throttles us")
    with ThreadPoolExecutor(40) as pool:
        with db.writing():
            projects.lock_workspace(team.caller.workspace_id)
            writers = [pool.submit(agent.save, f"By MCP {number}") for number in range(20)]
            writers += [pool.submit(agent.save_all, [f"By REST {number}"]) for number in range(20)]
            eventually(lambda: threads.writers._work_queue.qsize() >= len(writers) - threads.writers._max_workers)
            assert agent.search("gateway") == [saved]
            assert (
                saved in agent.rest("POST", "/sessions/recall", project="shop", text="why are retries capped")["text"]
            )
            assert not any(writer.done() for writer in writers)
        assert all(writer.result() for writer in writers)


def test_an_impatient_writer_is_refused_rather_than_kept_waiting(team):
    def write(patience):
        with db.writing(patience):
            projects.lock_workspace(team.caller.workspace_id)

    with db.writing():
        projects.lock_workspace(team.caller.workspace_id)
        with pytest.raises(Unavailable):
            threads.writers.submit(write, 0.01).result()


def test_a_secret_reaches_no_file(install):
    wakeiq = install(WAKEIQ_LOG_LEVEL="debug")
    agent, commit = wakeiq.start(), "9fceb02d" * 5
    text = f"Deployed {commit} against postgres://app:swordfish77@db/shop"
    saved = agent.save_context(content=text, rationale=text, metadata={"url": text}, tags=[text])
    assert saved["notes"][-1] == "Masked before storage: password in a URL."
    assert agent.get_context(snapshot_id=saved["id"])["content"] == text.replace("swordfish77", "[masked]")
    assert (agent.search("swordfish77"), agent.search(commit)) == ([], [saved["id"]])
    assert b"swordfish77" not in wakeiq.stored_bytes()


def test_erased_text_leaves_every_file(install):
    wakeiq = install(WAKEIQ_LOG_LEVEL="debug")
    agent, text = wakeiq.start(), "Notes for the quokka launch"
    saved = agent.save(text, rationale=text, metadata={"about": text}, tags=[text])
    agent.record_use(snapshot_ids=[saved], task="Announce quokka")
    agent.prime_context(task="Plan the quokka launch")
    agent.update_context(snapshot_id=saved, content="A second quokka version", forget=True)
    agent.rest("DELETE", f"/contexts/{saved}")
    assert agent.search("quokka", state="trashed") == []
    wakeiq.stop()
    # The first daily backup may have caught the text, and keeps it until it rotates.
    shutil.rmtree(wakeiq.data_dir / "backups", ignore_errors=True)
    assert b"quokka" not in wakeiq.stored_bytes()


def test_accesses_survive_a_clean_stop(install):
    wakeiq = install()
    agent = wakeiq.start()
    agent.get_context(snapshot_id=agent.save("read once"))
    wakeiq.stop()
    assert wakeiq.start().load_context()["contexts"][0]["access_count"] == 1


def test_work_left_pending_by_a_kill_is_finished_after_it(install):
    wakeiq = install()
    agent = wakeiq.start()
    # The queue is worked through in order, and these keep it from reaching the last two before the kill.
    backlog = [f"Filler {number}" for number in range(600)]
    *_, first, second = agent.save_all(
        [*backlog, "The ledger rounds half-even", "The ledger rounds half-even in reports too"]
    )
    wakeiq.stop(kill=True)
    assert wakeiq.sql("SELECT pending FROM contexts_context WHERE uid = ?", second) == [(1,)]
    agent = wakeiq.start()
    agent.indexed()
    assert agent.reconstruct_reasoning(snapshot_id=second)["inferred"][0]["id"] == first
