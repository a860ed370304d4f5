import json
import sqlite3
import unicodedata
from contextlib import closing

import pytest

from tests.transfer.reading import cards
from wakeiq.errors import Refused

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


NOTE = '{"content": "Deploys run on weekdays", "timestamp": "2026-03-14"}'


@pytest.mark.parametrize("first", ['{"timestamp": "2026-03-09"}', '{"content": "cut', '{"results": []}', "// notes"])
def test_the_first_line_does_not_decide(bring, first):
    report = bring("notes.jsonl", f"{first}\n{NOTE}\n")
    assert (report.added["context"], [skip[:6] for skip in report.skips]) == (1, ["line 1"])


def test_a_first_record_with_no_date_makes_no_playbook(bring):
    report = bring("notes.json", f'[{{"content": "Undated"}}, {NOTE}, {NOTE.replace("14", "15")}]')
    assert report.added == {"context": 3}


def test_composed_and_decomposed_letters_are_one_note(bring):
    text = NOTE.replace("Deploys", "Cafés")
    assert [bring("a.jsonl", unicodedata.normalize(form, text)).added["context"] for form in ("NFD", "NFC")] == [1, 0]


def test_a_long_line_is_utf8_wherever_its_characters_fall(agent, bring):
    padding = [{"content": "ab" + "缓" * 20_000, "timestamp": "2026-03-14"}] * 18
    bring("notes.json", json.dumps([*padding, {"content": "缓存", "date": "2026-03-15"}], ensure_ascii=False))
    assert "缓存" in cards(agent)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", f"```json\n[{NOTE}]\n```", "line 1 has a Markdown code fence"),
        ("a.json", f"// exported\n[{NOTE}]", "line 1 has a comment"),
        ("a.json", f"[\n{NOTE},\n{NOTE},\n]", "trailing comma"),
        ("a.json", f"[{NOTE}]\nDone.", "text outside the JSON"),
        ("a.json", "[{'content': 'x'}]", "quotation mark"),
        ("a.json", '{"results": [{"memory": "x"', "cut off"),
        ("a.json", '{"hello": 1}', "no memories"),
        ("a.png", "\x89PNG", "not in a format"),
        ("a.md", "", "empty"),
    ],
)
def test_a_refusal_names_its_cause(agent, bring, name, text, cause):
    with pytest.raises(Refused, match=cause):
        bring(name, text)
    assert agent.rest("GET", "/projects")["projects"] == []
