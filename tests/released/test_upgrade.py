"""What each release stored opens whole: its database, its backup and its export."""

import json
import lzma
from pathlib import Path

import pytest

from tests.released import record, team

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
WITH_A_TEAM = [release for release in RELEASES if (release / "earlier-export.jsonl.xz").exists()]


def unpack(release, name, folder):
    folder.mkdir(0o700, exist_ok=True)
    (folder / name).write_bytes(lzma.decompress((release / f"{name}.xz").read_bytes()))
    return folder / name


def test_there_is_a_release_to_upgrade_from():
    assert RELEASES
    assert WITH_A_TEAM


@pytest.mark.parametrize("way", ["database", "backup", "export"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_what_a_release_stored_opens_whole(install, release, way):
    expected, wakeiq = json.loads((release / "expected.json").read_text()), install(first_run=way == "database")
    if way == "database":
        unpack(release, "wakeiq.sqlite3", wakeiq.data_dir)
    elif way == "backup":
        wakeiq.run("restore", unpack(release, "backup.sqlite3", wakeiq.folder))
    else:
        if release in WITH_A_TEAM:  # access does not move with an export
            expected["team"]["tokens"] = team.add_members(wakeiq)
        wakeiq.run("import", unpack(release, "export.jsonl", wakeiq.folder))
    if way != "export":
        wakeiq.token = expected["token"]
    ids = expected["ids"]
    assert record.read(wakeiq.start(), ids) == expected["read"]

    origins = dict(wakeiq.sql("SELECT uid, origin FROM contexts_context"))
    assert [origins[ids[name]] for name in ("edited", "captured", "imported")] == ["saved", "captured", "document"]
    assert wakeiq.sql("SELECT cue FROM contexts_context WHERE uid = ?", ids["captured"]) == [("summary",)]
    expiring = "SELECT count(*) FROM timeline_observation WHERE value IN ('41', '38') AND expires_at IS NOT NULL"
    assert wakeiq.sql(expiring) == [(0,)]
    # The notes are known again, in another folder, and the edit to one of them stands.
    assert "added nothing; 2 there already" in wakeiq.run(
        "import", record.write_notes(wakeiq.folder), "--project", "shop"
    )
    if release in WITH_A_TEAM:
        agents = team.agents_of(wakeiq, expected["team"]["tokens"])
        assert team.read(agents) == expected["team"]["read"]
        check_that_choices_hold(agents)
        assert "payroll" not in str(agents["viewer"].rest("GET", "/projects"))


def check_that_choices_hold(agents):
    sharer, keeper, viewer = agents["sharer"], agents["keeper"], agents["viewer"]
    _, _, *said = team.SESSIONS[team.ERASED_SESSION]
    for project in ("billing", "acme/billing", "elsewhere"):
        assert team.capture(sharer, team.ERASED_SESSION, project, *said)["added"] == 0
    assert team.capture(sharer, "refunds", "billing", team.ERASED_TURN)["added"] == 0
    _, _, *said = team.SESSIONS["refunds"]
    assert team.capture(sharer, "refunds", "elsewhere", *said)["added"] == 0

    before = team.read({"viewer": viewer})["viewer"]["sessions"]
    team.capture(sharer, "credit notes", "billing", "Do credit notes round the same way?")
    team.capture(sharer, "bonuses", "payroll", "Are bonuses paid with the salary?")
    team.capture(keeper, "reminders", "billing", "When does a reminder go out?")
    after = team.read({"viewer": viewer})["viewer"]["sessions"]
    new = [turns for session, turns in after.items() if session not in before]
    assert new == [["Do credit notes round the same way?"]]


@pytest.mark.parametrize(("command", "name"), [("import", "export.jsonl"), ("restore", "backup.sqlite3")])
@pytest.mark.parametrize("release", WITH_A_TEAM, ids=lambda path: path.name)
def test_what_a_release_erased_does_not_return_from_its_earlier_files(install, release, command, name):
    expected, wakeiq = json.loads((release / "expected.json").read_text()), install(first_run=True)
    unpack(release, "wakeiq.sqlite3", wakeiq.data_dir)
    earlier = unpack(release, f"earlier-{name}", wakeiq.folder)
    assert all(word.encode() in earlier.read_bytes() for word in team.ERASED_WORDS)
    wakeiq.run(command, earlier)
    wakeiq.token = expected["token"]
    wakeiq.start()
    assert team.read(team.agents_of(wakeiq, expected["team"]["tokens"])) == expected["team"]["read"]
    wakeiq.run("export", "now.jsonl", "--all-members")
    assert [word for word in team.ERASED_WORDS if word in (wakeiq.folder / "now.jsonl").read_text()] == []
