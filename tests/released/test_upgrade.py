"""What each release stored opens whole: its database, its backup and its export."""

import json
import lzma
from pathlib import Path

import pytest

from tests.released import record

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def unpack(release, name, folder):
    folder.mkdir(0o700, exist_ok=True)
    (folder / name).write_bytes(lzma.decompress((release / f"{name}.xz").read_bytes()))
    return folder / name


def test_there_is_a_release_to_upgrade_from():
    assert RELEASES


@pytest.mark.parametrize("way", ["database", "backup", "export"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_what_a_release_stored_opens_whole(install, release, way):
    expected, wakeiq = json.loads((release / "expected.json").read_text()), install(first_run=way == "database")
    if way == "database":
        unpack(release, "wakeiq.sqlite3", wakeiq.data_dir)
    elif way == "backup":
        wakeiq.run("restore", unpack(release, "backup.sqlite3", wakeiq.folder))
    else:
        wakeiq.run("import", unpack(release, "export.jsonl", wakeiq.folder))
    if way != "export":
        wakeiq.token = expected["token"]
    ids = expected["ids"]
    assert record.read(wakeiq.start(), ids) == expected["read"]

    origins = dict(wakeiq.sql("SELECT uid, origin FROM contexts_context"))
    assert [origins[ids[name]] for name in ("edited", "captured", "imported")] == ["saved", "captured", "imported"]
    expiring = "SELECT count(*) FROM timeline_observation WHERE value IN ('41', '38') AND expires_at IS NOT NULL"
    assert wakeiq.sql(expiring) == [(0,)]
    # The notes are known again, in another folder, and the edit to one of them stands.
    assert "added nothing; 2 there already" in wakeiq.run(
        "import", record.write_notes(wakeiq.folder), "--project", "shop"
    )
