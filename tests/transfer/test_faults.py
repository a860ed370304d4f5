import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks import kills
from tests.doors import ToolRefused


def contents(path):
    with closing(sqlite3.connect(path)) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name: database.execute(f"SELECT * FROM {name}").fetchall() for name in names}


def test_a_backup_has_every_table_and_a_damaged_one_replaces_nothing(install):
    wakeiq = install()
    wakeiq.run("demo")
    backup = Path(wakeiq.run("backup").strip())
    assert contents(backup) == contents(wakeiq.data_dir / "wakeiq.sqlite3")
    agent = wakeiq.start()
    later = agent.save("Saved after the backup")
    assert "running already" in wakeiq.run("restore", backup, succeeds=False)
    wakeiq.stop()
    whole = backup.read_bytes()
    for name, damaged in (
        (backup.name, whole.replace(b"Vite 5", b"Vite 6")),
        ("cut.sqlite3", whole[: len(whole) // 2]),
    ):
        (wakeiq.folder / name).write_bytes(damaged)
        assert "Nothing was replaced" in wakeiq.run("restore", name, succeeds=False)
    assert later in str(contents(wakeiq.data_dir / "wakeiq.sqlite3"))
    (wakeiq.data_dir / "wakeiq.sqlite3").write_bytes(b"garbage" * 1000)
    assert "wakeiq restore" in wakeiq.run("login", succeeds=False)
    wakeiq.run("restore", backup)
    assert "saved, found and erased" in wakeiq.run("doctor")
    assert contents(wakeiq.data_dir / "wakeiq.sqlite3")["contexts_context"] == contents(backup)["contexts_context"]


def test_a_migration_is_preceded_by_a_backup_and_backups_rotate(install):
    wakeiq = install()
    wakeiq.run("login")
    (folder := wakeiq.data_dir / "backups").mkdir()
    for day in range(10, 19):
        (folder / f"wakeiq-202001{day}T000000.0Z-before-migration-0.sqlite3").touch()
    wakeiq.run("migrate", "sessions", "zero")
    wakeiq.run("login")
    kept = sorted(folder.iterdir())
    assert (len(kept), "django_session" in contents(kept[-1])) == (7, False)


def test_no_acknowledged_write_is_lost_to_kill_9(tmp_path):
    acknowledged, faults = kills.run(tmp_path, rounds=3)
    assert (acknowledged > 0, faults) == (True, [])


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=6m,mode=700", "tmpfs", disk]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_and_a_read_only_folder_lose_nothing(small_disk, install):
    wakeiq = install(WAKEIQ_DATA_DIR=str(small_disk))
    agent, saved = wakeiq.start(), []
    with pytest.raises(ToolRefused, match="disk is full"):
        for number in range(100):
            saved.append(agent.save(f"note {number} " + "padding " * 20_000))
    assert set(agent.search("note", limit=100)) == set(saved)
    subprocess.run(["mount", "-o", "remount,size=64m", small_disk], check=True)
    saved.append(agent.save("There is room again"))
    wakeiq.stop()
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert "Read-only file system" in wakeiq.run("serve", "--port", wakeiq.port, succeeds=False)
    subprocess.run(["mount", "-o", "remount,rw", small_disk], check=True)
    assert wakeiq.start().load() == saved[::-1]
