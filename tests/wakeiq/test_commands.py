import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from tests.doors import Agent, eventually, missing

ROOT = Path(__file__).parents[2]


def test_the_first_run_makes_a_private_folder_and_a_link_that_works_once(install):
    wakeiq = install()
    agent = wakeiq.start()
    assert wakeiq.data_dir.stat().st_mode & 0o777 == 0o700
    link = re.search(r"/login/\S+", wakeiq.log.read_text())[0]
    assert [agent.http("GET", link)[0] for _ in range(2)] == [302, 403]
    assert wakeiq.run("login").startswith(f"http://127.0.0.1:{wakeiq.port}/login/")
    assert "running already" in wakeiq.run("serve", "--port", wakeiq.port, succeeds=False)


def test_tokens_are_hashed_listed_and_revoked_at_once(install):
    wakeiq = install()
    secret = wakeiq.run("token", "create", "ci", "--read-only", "--project", "shop")
    assert re.fullmatch(r"wiq_\w+\n", secret)
    assert secret.strip().encode() not in wakeiq.stored_bytes()
    assert wakeiq.run("token", "list").startswith("ci\tread-only\tshop")
    assert "exists" in wakeiq.run("token", "create", "ci", succeeds=False)
    reader = Agent(wakeiq.start().port, secret.strip())
    assert reader.load() == []
    wakeiq.run("token", "revoke", "ci")
    reader.rest("GET", "/projects", 401)


def test_unsafe_or_wrong_settings_stop_with_their_name(install):
    assert "WAKEIQ_PUBLIC_URL" in install().run("serve", "--host", "0.0.0.0", succeeds=False)
    assert "WAKEIQ_INDEX_CACHE_MB" in install(WAKEIQ_INDEX_CACHE_MB="lots").run("login", succeeds=False)


def test_a_database_from_a_newer_release_is_refused(install):
    wakeiq = install()
    wakeiq.run("login")
    with closing(sqlite3.connect(wakeiq.data_dir / "wakeiq.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('contexts', '9999_next', '2030-01-01')"
        )
    assert "newer WakeIQ" in wakeiq.run("login", succeeds=False)


def test_jobs_that_were_missed_run_at_the_next_start(install):
    wakeiq = install()
    wakeiq.run("login")
    with closing(sqlite3.connect(wakeiq.data_dir / "wakeiq.sqlite3", isolation_level=None)) as database:
        add = "INSERT INTO wakeiq_jobrun (name, succeeded_at, error) VALUES (?, datetime('now', ?), '')"
        database.executemany(add, [("decay_and_prune", "-3 days"), ("tidy_up", "-10 minutes")])
        wakeiq.start()
        lately = "SELECT name FROM wakeiq_jobrun WHERE succeeded_at > datetime('now', '-5 minutes')"
        eventually(lambda: {("decay_and_prune",), ("index_contexts",)} <= set(database.execute(lately)))
        assert ("tidy_up",) not in set(database.execute(lately))


def test_the_built_wheel_serves_outside_the_checkout(install, tmp_path):
    uv = shutil.which("uv") or shutil.which("uv", path=ROOT / ".tools/bin") or missing("uv is not installed")
    subprocess.run([uv, "build", "-q", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    subprocess.run([uv, "venv", "-q", tmp_path / "venv"], check=True)
    subprocess.run([uv, "pip", "install", "-q", "-p", tmp_path / "venv", *tmp_path.glob("*.whl")], check=True)
    wakeiq = install()
    wakeiq.program = str(tmp_path / "venv/bin/wakeiq")
    agent = wakeiq.start()
    assert [agent.save("Wheels carry templates")] == agent.search("templates")
    assert [agent.http("GET", path)[0] for path in ("/login", "/static/app.css")] == [200, 200]
