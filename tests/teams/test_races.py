"""Calls that meet, each in its own web process on one PostgreSQL. Either order is right; a mix of the two is not."""

import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPException
from pathlib import Path

import psycopg
import pytest

from tests.doors import Agent, Installation, ago, ids
from tests.services import Postgres

ROUNDS = 15
TASKS = int(os.environ.get("TEST_TASKS", "120"))
_numbers = itertools.count()


@pytest.fixture(scope="module")
def webs(tmp_path_factory, postgres):
    shared = {
        "DATABASE_URL": postgres.migrated_database(),
        "WAKEIQ_SECRET_KEY": "k" * 50,
        "WAKEIQ_EMBEDDING_MODEL": "none",
    }
    made = [Installation(tmp_path_factory.mktemp("web"), **shared) for _ in range(2)]
    try:
        for web in made:
            web.environment["PATH"] = f"{Postgres.programs()}:{web.environment['PATH']}"
            web.token = made[0].token
            web.agent = web.start()
        yield made
    finally:
        for web in made:
            web.stop(kill=True)


@pytest.fixture
def one(webs):
    return webs[0].agent


@pytest.fixture
def other(webs):
    return webs[1].agent


def rounds():
    """Two unused project names for each."""
    return [(f"left-{number}", f"right-{number}") for number in itertools.islice(_numbers, ROUNDS)]


def at_once(*calls):
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def merge(agent, project, into):
    return agent.http("POST", "/api/v1/projects/merge", {"project": project, "into": into})[0]


def test_two_first_saves_make_one_project(one, other):
    for name, _ in rounds():
        saved = at_once(partial(one.save, "One", project=name), partial(other.save, "Two", project=name.upper()))
        assert set(one.load(project=name)) == set(saved)


def test_saves_that_cite_across_two_projects_both_succeed(one, other):
    for left, right in rounds():
        causes = [one.save("A cause", project=name) for name in (right, left)]
        saved = at_once(
            partial(one.save, "Follows", project=left, caused_by=causes[0]),
            partial(other.save, "Follows", project=right, caused_by=causes[1]),
        )
        assert [one.build_causal_chain(snapshot_id=each)["chain"][0]["id"] for each in saved] == causes


def test_of_two_opposite_merges_one_wins_and_nothing_is_lost(one, other):
    for left, right in rounds():
        saved = {one.save(f"In {name}", project=name) for name in (left, right)}
        assert sorted(at_once(partial(merge, one, left, right), partial(merge, other, right, left))) == [200, 404]
        assert set(one.load(project=left)) == set(other.load(project=right)) == saved


def test_a_descendant_saved_while_its_premise_breaks_needs_review(one, other):
    for name, _ in rounds():
        one.observe("depth", 1, project=name)
        decision = one.save("One worker is enough", project=name, assumes="depth < 5")
        descendant, _ = at_once(
            partial(one.save, "So no queue is needed", project=name, caused_by=decision),
            partial(other.observe, "depth", 9, project=name),
        )
        assert one.get_context(snapshot_id=descendant)["needs_review"]


def test_what_is_written_during_a_merge_ends_up_in_the_merged_project(one, other):
    for left, right in rounds():
        earlier = [one.save(f"In {name}", project=name) for name in (left, right)]
        status, saved, *_ = at_once(
            partial(merge, one, left, right),
            partial(other.save, "Meanwhile", project=left),
            partial(other.observe, "depth", 3, project=left),
            partial(other.update_context, snapshot_id=earlier[0], pinned=True),
            partial(other.record_use, project=left, snapshot_ids=earlier[:1]),
            partial(other.add, "Test first", playbook=left),
        )
        assert (status, set(one.load(project=right))) == (200, {*earlier, saved})
        assert len(one.rest("GET", "/observations", project=right, entity="depth")["observations"]) == 1
        assert one.get_propagation_stats(project=right)["uses"].get("reported") == 1


def test_a_save_during_a_deletion_is_never_lost(one, other):
    for name, _ in rounds():
        one.save("Earlier", project=name)
        _, saved = at_once(
            partial(one.rest, "DELETE", "/projects", project=name), partial(other.save, "Meanwhile", project=name)
        )
        restored = one.rest("POST", "/projects/restore", project=name)["project"]
        assert saved in one.load(project=name) + one.load(project=restored)


def test_of_two_summaries_of_a_session_the_later_stays_current(one, other):
    for name, _ in rounds():
        summarise = {"project": name, "session": "s"}
        at_once(
            partial(
                one.rest, "POST", "/sessions/summary", summary="Summary one", timestamp=ago(minutes=2), **summarise
            ),
            partial(
                other.rest, "POST", "/sessions/summary", summary="Summary two", timestamp=ago(minutes=1), **summarise
            ),
        )
        assert [context["summary"] for context in one.search_context(query="summary", project=name)["contexts"]] == [
            "Summary two"
        ]


def test_a_context_restored_while_the_trash_is_emptied_is_kept_or_refused(one, other):
    for name, _ in rounds():
        saved = one.save("Worth keeping", project=name)
        one.update_context(snapshot_id=saved, forget=True)
        _, (status, _) = at_once(
            partial(one.rest, "DELETE", "/trash", project=name),
            partial(other.http, "PATCH", f"/api/v1/contexts/{saved}", {"forget": False, "pinned": True}),
        )
        assert (status, one.load(project=name)) in ((200, [saved]), (404, []))


def test_two_folders_of_one_name_never_get_one_project(one, other):
    for name, _ in rounds():
        asked = [{"project": name, "repository": {"folder": f"{next(_numbers):x}".ljust(32, "f")}} for _ in range(2)]
        found = at_once(
            partial(one.rest, "POST", "/projects/resolve", **asked[0]),
            partial(other.rest, "POST", "/projects/resolve", **asked[1]),
        )
        assert found[0]["project"] != found[1]["project"]


class TaskWorker:
    """An agent with a token of its own, which turns to the other web process if its own dies."""

    def __init__(self, webs, name, token):
        self.name, self.doors, self.claimed = name, [Agent(web.port, token) for web in webs], []

    def work(self, after_claim):
        while True:
            try:
                if not (task := self.doors[0].claim_task(agent=self.name, project="fleet")["task"]):
                    return
                self.claimed.append(task["id"])
                if after_claim(self):
                    return
                self.doors[0].rest("POST", f"/tasks/{task['id']}/complete", agent=self.name)
            except (OSError, HTTPException):
                self.doors.pop(0)


def test_eight_agents_do_each_task_once_although_one_and_its_server_are_killed(webs, one, other):
    made = [one.rest("POST", "/tasks", project="fleet", objective=f"Port {number}")["id"] for number in range(TASKS)]
    with psycopg.connect(webs[0].environment["DATABASE_URL"], autocommit=True) as database:
        workers = []
        for number in range(8):
            name = f"agent-{number}"
            workers.append(
                TaskWorker(webs[::-1] if number % 2 else webs, name, webs[0].run("token", "create", name).strip())
            )

        def is_killed(worker):
            if dies := worker is workers[0] and len(worker.claimed) == 3:
                webs[0].stop(kill=True)
            return dies

        at_once(*(partial(worker.work, is_killed) for worker in workers))
        webs[0].start()
        claimed = [task for worker in workers for task in worker.claimed]
        assert len(claimed) == len(set(claimed))
        stranded = ids(other.get_tasks(project="fleet", status="claimed"), "tasks")
        assert workers[0].claimed[-1] in stranded
        assert other.claim_task(agent="relief", project="fleet")["task"] is None
        database.execute("UPDATE brain_task SET renewed_at = renewed_at - interval '1 hour'")
        relief = TaskWorker(webs, "relief", one.token)
        relief.work(lambda worker: False)
        assert sorted(relief.claimed) == sorted(stranded)
        done = database.execute("SELECT uid FROM brain_task WHERE ended_at IS NOT NULL AND NOT failed").fetchall()
    assert sorted(uid for (uid,) in done) == sorted(made)


def test_a_backup_made_during_merges_restores_each_one_whole(webs, one, other):
    merged, has_backup = {}, threading.Event()

    def keep_merging():
        while not has_backup.is_set() or not merged:
            left, right = rounds()[0]
            saved = other.save_all(["One", "Two"], project=left), other.save_all(["Three"], project=right)
            assert merge(one, left, right) == 200
            merged[left, right] = saved

    def back_up():
        try:
            return Path(webs[0].run("backup").strip())
        finally:
            has_backup.set()

    before = one.save("Before the backup", project="steady")
    _, backup = at_once(keep_merging, back_up)
    after = one.save("After the backup", project="steady")
    assert set(other.search("backup", project="steady")) == {before, after}
    for web in webs:
        web.stop()
    webs[0].run("restore", backup)
    for web in webs:
        web.start()
    assert one.search("backup", project="steady") == other.search("backup", project="steady") == [before]
    for (left, right), (in_left, in_right) in merged.items():
        found = sorted(one.load(project=left)), sorted(other.load(project=right))
        both = sorted(in_left + in_right)
        assert found in (([], []), (sorted(in_left), []), (sorted(in_left), in_right), (both, both))
