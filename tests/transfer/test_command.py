import json


def test_sessions_are_found_without_a_path(install):
    wakeiq = install()
    assert "no transcripts" in wakeiq.run("import", "--sessions")
    (folder := wakeiq.home / ".claude/projects/-shop").mkdir(parents=True)
    row = {
        "type": "user",
        "uuid": "a",
        "sessionId": "s",
        "cwd": str(wakeiq.folder),
        "timestamp": "2026-03-09T10:00:00Z",
    }
    row["message"] = {"role": "user", "content": "Why are the carts kept in PostgreSQL rather than in Redis?"}
    (folder / "s.jsonl").write_text(json.dumps(row) + "\n")
    assert "1 turn" in wakeiq.run("import", "--sessions", "--project", "shop")


def test_a_path_or_sessions_is_required(install):
    assert "--sessions" in install().run("import", succeeds=False)
