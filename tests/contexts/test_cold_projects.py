"""A project whose index is still being built."""

import threading
from concurrent.futures import ThreadPoolExecutor

from contexts import queries
from tests.doors import eventually
from wakeiq.index import caches
from wakeiq.models import Project
from wakeiq.storage import threads

CALLS = 24  # more than the server has threads for reads


def test_calls_that_wait_for_a_cold_project_hold_up_no_other(team, agent, monkeypatch):
    agent.save("The ledger is sharded by tenant.", project="cold")
    agent.save("The cart is kept in Redis.", project="warm")
    cold = Project.objects.get(workspace=team.member.workspace, name="cold")
    caches.clear()
    disk_is_done, waited = threading.Event(), []
    changes, wait_for = queries.changes, threads.wait_for

    def slow_changes(project_id, revision):
        if project_id == cold.id:
            disk_is_done.wait()
        return changes(project_id, revision)

    monkeypatch.setattr(queries, "changes", slow_changes)
    monkeypatch.setattr(threads, "wait_for", lambda done: waited.append(done) or wait_for(done))

    def ask(number):
        if number % 2:
            return agent.text("search_context", project="cold", query="ledger")
        return str(agent.rest("GET", "/contexts/search", project="cold", query="ledger"))

    with ThreadPoolExecutor(CALLS) as pool:
        try:
            answers = pool.map(ask, range(CALLS))
            eventually(lambda: len(waited) >= CALLS // 2)
            assert "kept in Redis" in agent.text("search_context", project="warm", query="cart")
        finally:
            disk_is_done.set()
        assert all("sharded by tenant" in answer for answer in answers)
