import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.doors import ago, commit, git, ids
from timeline import expiry
from timeline.models import Entity
from wakeiq.errors import Refused

FIRST = "# 1. Use MySQL\n\nDate: 2023-02-01\n\n## Status\n\nSuperseded by [2. Use Postgres](0002-use-postgres.md)\n"
SECOND = (
    "# 2. Use Postgres\n\nDate: 14 March 2024\n\n## Status\n\nAccepted\n\n## Context\n\nWe need\ntransactional DDL.\n"
)
THIRD = "---\nstatus: proposed\ndate: 2024-05-01\n---\n# Add replicas\n\n"
THIRD += "This builds on [the choice](./0002-use-postgres.md).\n"


def cards(agent, **arguments):
    return {card["summary"]: card for card in agent.load_context(limit=100, **arguments)["contexts"]}


def test_a_repository_becomes_memory_with_dates_and_links(agent, bring, tmp_path):
    files = {
        "docs/adr/0001-use-mysql.md": FIRST,
        "docs/adr/0002-use-postgres.md": SECOND,
        "docs/adr/0003-replicas.md": THIRD,
    }
    root = commit(tmp_path / "checkout", "Record the decisions", files | {"README.md": "Not memory"})
    commit(
        root,
        "Add rules\n\nAgents kept using npm.",
        {"AGENTS.md": "# Tools\n\n- Use pnpm,\n  never npm\n- Run the linter\n"},
    )
    git(root, "remote", "add", "origin", "https://example.com/acme/shop.git")
    assert (bring(root, project="", dry_run=True).added["context"], agent.load()) == (6, [])
    assert bring(root, project="").summary(False) == "Repository: added 6 contexts, 2 links, 2 bullets to `acme/shop`."
    held = cards(agent)
    postgres = held["2. Use Postgres"]
    assert "1. Use MySQL (superseded)" not in held
    assert (postgres["timestamp"], postgres["rationale"]) == ("2024-03-14T00:00:00Z", "We need transactional DDL.")
    assert ids(agent.get_context(snapshot_id=held["Add replicas (proposed)"]["id"]), "causes") == [postgres["id"]]
    assert held["Add rules"]["id"] in agent.search("why not npm")
    assert list(agent.bullets()) == ["Use pnpm, never npm", "Run the linter"]
    assert not bring(root / "docs/adr", project="").added.total()
    commit(root, "Reword", {"docs/adr/0002-use-postgres.md": SECOND.replace("DDL", "migrations")})
    again = bring(root, project="")
    assert (again.added.total(), again.updated, len(agent.get_context(snapshot_id=postgres["id"])["versions"])) == (
        1,
        1,
        1,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_old_note_keeps_its_date_and_accents_and_is_not_fresh(agent, bring, encoding):
    fresh = agent.save("Today's note")
    text = f"---\nTitle: Café résumé\ntags: Food, Paris\ncreated: {ago(days=730)[:10]}\n---\nCrème brûlée à la carte\n"
    bring("note.md", text.replace("\n", "\r\n").encode(encoding))
    assert ids(agent.get_context_with_relevance()) == [fresh]
    card = cards(agent)["Café résumé: Crème brûlée à la carte"]
    assert (card["timestamp"][:10], card["tier"], card["tags"]) == (ago(days=730)[:10], "expired", ["food", "paris"])


def test_a_folder_of_notes_reports_what_it_leaves(agent, bring, tmp_path):
    (folder := tmp_path / "memory").mkdir()
    notes = {
        "MEMORY.md": "# Index\n- [First](a.md) - a note",
        "a.md": "See [[B|the other]]",
        "b.md": "---\ntype: feedback\n---\nBe brief",
        "c.md": "---\ndate: 03/04/2026\n---\nx",
    }
    for name, text in notes.items():
        (folder / name).write_text(text)
    report = bring(folder)
    assert (report.source, report.added) == ("Claude Code memory", {"context": 2, "link": 1})
    assert report.skips == [
        "c.md: the date `03/04/2026` may have its day or its month first; give --date-order dmy or mdy"
    ]
    assert bring(folder.rename(tmp_path / "moved"), date_order="dmy").added["context"] == 1
    assert cards(agent)["c x"]["timestamp"].startswith("2026-04-03")


MEMORIES = {
    "mem0": {"results": [{"id": "1", "memory": "Likes tea", "created_at": "2024-07-01T01:00:00-07:00"}, {"id": "2"}]},
    "mem0 list": [{"ID": "1", "Memory": "Likes tea", "created_at": "2024-07-01 08:00:00"}, None],
    "service": {
        "export_metadata": {},
        "memories": [{"content": "Likes tea", "content_hash": "a", "created_at": 1719820800.0}, 7],
    },
    "plain": [{"content": "Likes tea", "timestamp": "2024-07-01T08:00:00Z"}, {"content": "x", "date": "soon"}],
}


@pytest.mark.parametrize("form", MEMORIES)
def test_other_tools_json(agent, bring, form):
    for added in (1, 0):
        report = bring("memories.json", json.dumps(MEMORIES[form], indent=1).encode("utf-8-sig"))
        assert (report.added["context"], len(report.skips)) == (added, 1)
    assert cards(agent)["Likes tea"]["timestamp"] == "2024-07-01T08:00:00Z"


def test_the_same_words_on_two_days_are_two_notes(bring):
    lines = "\n".join(json.dumps({"content": "Deployed", "timestamp": day}) for day in ("2026-03-09", "2026-03-10"))
    assert [bring("log.jsonl", lines).added["context"] for _ in range(2)] == [2, 0]


def test_the_reference_servers_graph(agent, bring):
    entity = {
        "type": "entity",
        "name": "Ledger",
        "entityType": "service",
        "observations": ["Written in Go", "Owns refunds"],
    }
    relation = {"type": "relation", "from": "Shop", "to": "Ledger", "relationType": "depends_on"}
    assert bring("memory.json", f"{json.dumps(entity)}\r\n\r\n{{cut\n{json.dumps(relation)}").skips == [
        "line 3: it is not JSON: it has a fault at column 2 (expecting property name enclosed in double quotes)"
    ]
    assert set(cards(agent)) == {"Ledger: Written in Go", "Ledger: Owns refunds", "Shop depends on Ledger"}


def test_wake_intelligence_with_its_oddities(agent, bring, tmp_path):
    with closing(sqlite3.connect(tmp_path / "wake.db")) as database, database:
        database.execute(
            "CREATE TABLE context_snapshots (id, project, summary, source, metadata, tags, "
            "timestamp, action_type, dependencies, access_count)"
        )
        rows = [
            ("a", "api", "Root", "mcp", "{broken", "x,y", "2025-10-17 16:00:00", "musing", '["b"]', 4),
            (
                "b",
                "api",
                "Child",
                None,
                '{"causedBy": "a", "actionType": "refactor"}',
                "",
                "2025-10-18T09:00:00Z",
                None,
                '["gone"]',
                0,
            ),
        ]
        database.executemany("INSERT INTO context_snapshots VALUES (?,?,?,?,?,?,?,?,?,?)", rows)
    skips = bring(tmp_path / "wake.db", project="").skips
    held = cards(agent, project="api")
    assert (held["Root"]["access_count"], held["Root"]["tags"], held["Child"]["action_type"]) == (
        4,
        ["x", "y"],
        "file_edit",
    )
    assert skips == [
        "snapshot b: one of its links would make a cycle",
        "snapshot b: its link to wake:gone leads nowhere",
    ]


CLEAN = "observed_at,entity,value,unit\n2026-03-09 14:00,Café,1234.5,ms\n2026-03-19 15:00,Café,-2.125,ms\n"
TABLES = {
    "clean": CLEAN,
    "german": "Bericht März;;;\r\n\r\nObserved At;Entity;VALUE;Unit\r\n"
    "09.03.2026 14:00;Café;1.234,5;ms\r\n;;;\r\n19.03.2026 15:00;Café;-2,125;ms\r\n",
    "american": 'Date,Time,Name,Value\n3/9/2026,2:00 PM,Café,"1,234.5 ms"\n3/19/2026,3:00 PM,Café,(2.125)\n',
    "zones": CLEAN.replace("14:00", "16:00:00 GMT+2").replace("15:00", "10:00 UTC-05:00"),
    "full width": CLEAN.replace("1234.5", "１２３４．５").replace("-2.125", "－２．１２５"),
    "wide": "sep=\t\ntimestamp\tCafé (ms)\t\n9 Mar 2026 14:00\t1 234.5\t\n1773932400\t−2.125\t\n",
}


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_as_people_save_it_reads_as_a_clean_one(agent, bring, form, encoding):
    assert bring("values.csv", TABLES[form].encode(encoding)).skips == []
    assert bring("values.csv", CLEAN).known == 2
    held = [
        (one["observed_at"], one["value"], one["unit"])
        for one in agent.get_entity_history(entity="café")["observations"]
    ]
    assert held == [("2026-03-19T15:00:00Z", "-2.125", "ms"), ("2026-03-09T14:00:00Z", "1234.5", "ms")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "date,value\n03/04/2026,1\n", "line 2.*--date-order"),
        ("a.csv", "date;value\n2026-01-01;1.234\n", "line 2.*--decimal"),
        ("a.csv", "date,shop,sales\n2026-01-01,North,1\n2026-01-01,South,9\n", "differ in `shop`"),
        ("a.csv", "entity,value\ncpu,1\n", "time column"),
        ("a.json", '{"results": [{"memory": "x"', "not valid JSON"),
        ("a.json", '{"hello": 1}', "no memories"),
        ("a.png", "\x89PNG", "not in a format"),
        ("a.md", "", "empty"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused(agent, bring, name, text, cause):
    with pytest.raises(Refused, match=cause):
        bring(name, text)
    assert agent.rest("GET", "/projects")["projects"] == []


def test_labels_versions_and_durations_in_a_table(agent, bring):
    rows = ["web1,cpu,10", "web2,cpu,90", "web1,python,3.10", "web1,python,3.11.2"]
    report = bring("a.csv", "date,host,metric,value,id\n" + "".join(f"2026-03-09,{row},1\n" for row in rows))
    assert (report.skips, report.notices) == ([], ["a.csv: observations have no place for the columns id"])
    held = {one["name"]: one["value"] for one in agent.get_entity_history()["matches"]}
    assert held == {"web1 cpu": "10", "web2 cpu": "90", "web1 python": "3.11.2"}
    assert bring("d.csv", "date,sensor\n2026-03-09,21.5").added["observation"] == 1
    assert "another value" in bring("b.csv", "date,entity,value\n2026-03-09,web1 cpu,11").notices[0]


def test_an_upload_reports_each_row_it_left(agent, person):
    upload = SimpleUploadedFile("cpu.csv", b"time,value\n2026-01-01,5\n2026-01-02,n/a\n46023,7\n2026-01-04,1,5\n")
    page = person.post("/settings/data", {"action": "import", "project": "shop", "files": upload}).text
    for part in (
        "added 1 observation",
        "line 3: cpu has no value",
        "line 4: `46023` is not a whole date",
        "line 5: it has more cells",
    ):
        assert part in page


def test_importing_again_after_thinning_counts_nothing_twice(team, bring, tmp_path):
    (table := tmp_path / "readings.csv").write_text(CLEAN)
    bring(table)
    entity = Entity.objects.get(project__workspace=team.member.workspace)
    expiry.thin(entity, datetime.now(UTC) + timedelta(days=999))
    report = bring(table)
    assert (report.added.total(), report.known, len(report.skips)) == (0, 1, 1)
