import re
import shutil
import subprocess
from pathlib import Path

from tests.doors import missing

ROOT = Path(__file__).parents[2]


def test_the_first_run_makes_a_private_folder(install):
    wakeiq = install(first_run=True)
    wakeiq.run("login")
    assert [path.stat().st_mode & 0o777 for path in (wakeiq.data_dir, wakeiq.database)] == [0o700, 0o600]


def test_the_link_that_serve_prints_works_once(install):
    wakeiq = install()
    agent = wakeiq.start()
    link = re.search(r"/login/\S+", wakeiq.log.read_text())[0]
    assert [agent.http("GET", link)[0] for _ in range(2)] == [302, 403]


def test_commands_know_of_a_running_server(install):
    wakeiq = install()
    wakeiq.start()
    assert wakeiq.run("login").startswith(f"http://127.0.0.1:{wakeiq.port}/login/")
    assert "running already" in wakeiq.run("serve", "--port", wakeiq.port, succeeds=False)
    assert "running already" in wakeiq.run("restore", wakeiq.run("backup").strip(), succeeds=False)


def test_a_token_is_stored_hashed(install):
    wakeiq = install()
    secret = wakeiq.run("token", "create", "ci")
    assert re.fullmatch(r"wiq_\w+\n", secret)
    assert secret.strip().encode() not in wakeiq.stored_bytes()


def test_a_token_is_listed_under_a_name_of_its_own(install):
    wakeiq = install()
    wakeiq.run("token", "create", "ci", "--read-only", "--project", "shop")
    assert wakeiq.run("token", "list").startswith("ci\tread-only\tshop")
    assert "exists" in wakeiq.run("token", "create", "ci", succeeds=False)


def test_revoking_a_token_works_at_once(install):
    wakeiq = install()
    agent = wakeiq.start()
    agent.rest("GET", "/projects")
    wakeiq.run("token", "revoke", f"tests-{wakeiq.port}")
    agent.rest("GET", "/projects", 401)


def test_unsafe_or_wrong_settings_stop_with_their_name(install):
    assert "WAKEIQ_PUBLIC_URL" in install().run("serve", "--host", "0.0.0.0", succeeds=False)
    assert "WAKEIQ_INDEX_CACHE_MB" in install(WAKEIQ_INDEX_CACHE_MB="lots").run("login", succeeds=False)


def test_a_database_from_a_newer_release_is_refused(install):
    wakeiq = install()
    wakeiq.sql("INSERT INTO django_migrations (app, name, applied) VALUES ('contexts', '9999_next', '2030-01-01')")
    assert "newer WakeIQ" in wakeiq.run("login", succeeds=False)


def test_the_built_wheel_serves_outside_the_checkout(install, tmp_path):
    uv = shutil.which("uv") or shutil.which("uv", path=ROOT / ".tools/bin") or missing("uv is not installed")
    subprocess.run([uv, "build", "-q", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    subprocess.run([uv, "venv", "-q", tmp_path / "venv"], check=True)
    options = ["-q", "--no-compile-bytecode", "-p", tmp_path / "venv"]
    subprocess.run([uv, "pip", "install", *options, *tmp_path.glob("*.whl")], check=True)
    wakeiq = install(first_run=True)
    wakeiq.program = str(tmp_path / "venv/bin/wakeiq")
    agent = wakeiq.start()
    assert [agent.save("Wheels carry templates")] == agent.search("templates")
    assert [agent.http("GET", path)[0] for path in ("/login", "/static/app.css")] == [200, 200]


def test_doctor_finds_the_index_sound_whatever_process_wrote_it(install):
    wakeiq = install(PYTHONHASHSEED="1")
    wakeiq.start().save("Split the billing module", files=[f"billing/part_{number}.py" for number in range(60)])
    wakeiq.environment["PYTHONHASHSEED"] = "2"
    assert "ok    index" in wakeiq.run("doctor")
