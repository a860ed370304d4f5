import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.doors import ToolRefused, eventually
from wakeiq.config import DEFAULT_EMBEDDING_MODEL


def test_no_acknowledged_write_is_lost_to_kill_9():
    command = [sys.executable, "-m", "benchmarks.kills", "--rounds", "3"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=300)
    assert re.match(r"3 kills, [1-3] with work pending, \d+ acknowledged writes, 0 faults", done.stdout), done


@pytest.fixture
def small_disk(tmp_path, first_database):
    (disk := tmp_path / "disk").mkdir()
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=6m,mode=700", "tmpfs", disk]).returncode:
        pytest.skip("mounting a small disk needs root")
    shutil.copy(first_database, disk)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk, agent):
    """Returns the saves that were acknowledged before the disk was full."""
    saved = []
    with pytest.raises(ToolRefused, match="disk is full"):
        for number in range(100):
            saved.append(agent.save(f"note {number} " + "padding " * 20_000))
    with pytest.raises(ToolRefused, match="disk is full"):
        for number in range(1000):
            saved.append(agent.save(f"small {number}"))
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(2**20))
    return saved


def test_a_full_disk_loses_nothing(small_disk, install):
    wakeiq = install(WAKEIQ_DATA_DIR=str(small_disk))
    saved = fill(small_disk, agent := wakeiq.start())
    subprocess.run(["mount", "-o", "remount,size=64m", small_disk], check=True)
    saved.append(agent.save("There is room again"))
    wakeiq.stop()
    assert wakeiq.start().load() == saved[::-1]


def test_reads_go_on_when_the_disk_is_full(small_disk, install):
    agent = install(WAKEIQ_DATA_DIR=str(small_disk)).start()
    lesson = agent.save("Retries are capped because the gateway throttles us", action_type="decision")
    agent.rest("POST", "/sessions/start", project="shop")
    fill(small_disk, agent)
    assert agent.search("gateway") == [lesson]
    assert agent.get_context(snapshot_id=lesson)["id"] == lesson
    assert lesson in agent.text("prime_context", task="why are retries capped")
    assert agent.rest("POST", "/sessions/start", project="shop", versions={"node": "22.1.0"})["text"]
    for tool in ("load_context", "get_memory_stats", "get_context_with_relevance", "get_learning_stats"):
        assert agent.text(tool)


def test_with_no_room_for_the_model_a_search_goes_by_words_and_says_why(small_disk, install, needs_model):
    agent = install(WAKEIQ_DATA_DIR=str(small_disk), WAKEIQ_EMBEDDING_MODEL=DEFAULT_EMBEDDING_MODEL).start()
    eventually(lambda: "No space left" in agent.text("search_context", query="gateway", project=None), 60)
    assert list((small_disk / "graphs").iterdir()) == []
    saved = agent.save("Retries are capped because the gateway throttles us")
    assert agent.search("gateway") == [saved]


def test_a_read_only_folder_is_named_as_the_cause(small_disk, install):
    wakeiq = install(WAKEIQ_DATA_DIR=str(small_disk))
    wakeiq.run("login")
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert "Read-only file system" in wakeiq.run("serve", "--port", wakeiq.port, succeeds=False)
