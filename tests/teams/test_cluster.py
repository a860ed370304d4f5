"""Two web processes, a worker and beat, on PostgreSQL and Redis."""

import json
import shutil
from pathlib import Path

import httpx2
import psycopg
import pytest
from websockets.sync.client import connect

from tests.doors import eventually, missing
from tests.services import Postgres, Redis


class Cluster:
    def __init__(self, install, postgres, receiver):
        self.redis = Redis().start() if shutil.which("redis-server") else missing("Redis is not installed")
        shared = {
            "DATABASE_URL": postgres.migrated_database(),
            "REDIS_URL": self.redis.url,
            "WAKEIQ_SECRET_KEY": "k" * 50,
        }
        self.webs = [install(**shared, WAKEIQ_ALERT_URLS=f"json://127.0.0.1:{receiver.port}") for _ in range(2)]
        self.one = self.webs[0].start()
        self.webs[1].token = self.one.token
        self.other = self.webs[1].start()
        self.worker, self.beat = self.spawn("worker"), self.spawn("beat")

    def spawn(self, command):
        return self.webs[0].spawn(command)


@pytest.fixture
def cluster(postgres, install, receiver):
    made = Cluster(install, postgres, receiver.start())
    yield made
    for process in (made.worker, made.beat):
        process.kill()
        process.wait(60)
    made.redis.stop()


def test_processes_agree_pages_stay_live_and_an_alert_goes_once(cluster, receiver):
    one, other, origin = cluster.one, cluster.other, f"http://127.0.0.1:{cluster.other.port}"
    signed_in = httpx2.get(cluster.webs[0].run("login").strip(), trust_env=False)
    cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in signed_in.cookies.items())}
    with connect(f"ws{origin[4:]}/live", origin=origin, additional_headers=cookies, proxy=None) as page:
        with pytest.raises(TimeoutError):  # idle for longer than a Redis client's default timeout
            page.recv(5.5)
        saved = one.save("The ledger rounds half-even")
        assert other.search("ledger") == one.search("ledger") == [saved]
        assert json.loads(page.recv(10)) == {"project": "shop"}
    one.indexed()
    other.update_context(snapshot_id=saved, forget=True)
    other.rest("DELETE", f"/contexts/{saved}")
    assert one.search("ledger", state="trashed") == other.search("ledger", state="trashed") == []
    one.observe("api", "up", "state")
    for agent in (other, one):
        agent.observe("api", "down", "state")
    eventually(lambda: receiver.bodies)
    assert "answering on Redis" in cluster.webs[0].run("doctor")
    assert [body["message"] for body in receiver.bodies] == ["[shop] api: up → down"]


def answers(agent):
    try:
        return agent.load(limit=1)
    except AssertionError:
        return False


def test_work_goes_on_or_catches_up_when_parts_die(cluster, postgres):
    one, other = cluster.one, cluster.other
    cluster.redis.stop()
    first = one.save("Saved without Redis")
    assert (other.search("Redis"), other.get_memory_stats()["pending_index"]) == ([first], 1)
    cluster.redis.start()
    other.indexed()

    postgres.stop()
    assert (
        "database did not take this call"
        in one.rest("POST", "/contexts", 503, project="shop", content="Lost?")["detail"]
    )
    assert (
        "database did not take this call"
        in other.http("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"})[1]
    )
    postgres.start()
    assert eventually(lambda: answers(one)) == eventually(lambda: answers(other)) == [first]

    for batch in range(3):
        one.save_all([f"Note {number} of batch {batch}" for number in range(1000)])
    eventually(lambda: other.get_memory_stats()["pending_index"] < 3000)
    cluster.worker.kill()
    cluster.worker.wait(60)
    assert other.get_memory_stats()["pending_index"] > 0
    cluster.worker = cluster.spawn("worker")
    other.indexed()
    assert one.get_memory_stats()["total"] == 3001


def test_moving_from_a_laptop_then_backup_and_restore(postgres, install):
    laptop, server = install(), install(DATABASE_URL=postgres.migrated_database())
    server.environment["PATH"] = f"{Postgres.programs()}:{server.environment['PATH']}"
    laptop.run("demo")
    laptop.run("export", "all.jsonl")
    server.run("import", laptop.folder / "all.jsonl")
    backup = Path(server.run("backup").strip())
    server.run("demo", "--remove")
    (server.folder / "cut.dump").write_bytes(backup.read_bytes()[:-5000])
    assert "Nothing was replaced" in server.run("restore", "cut.dump", succeeds=False)
    server.run("restore", backup, "--with-erased")
    server.run("export", "all.jsonl")
    # The first line says by which ids each installation has known the members.
    rows = [(one.folder / "all.jsonl").read_text().split("\n")[1:] for one in (server, laptop)]
    assert rows[0] == rows[1]


def test_another_programs_database_is_left_alone(postgres, install):
    with psycopg.connect(address := postgres.new_database()) as theirs:
        theirs.execute("CREATE TABLE orders (id int)")
    assert "another program's database" in install(DATABASE_URL=address).run("login", succeeds=False)
