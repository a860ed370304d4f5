"""Record what a release stores: `python -m tests.released.record PATH/TO/bin/wakeiq tests/released/VERSION`.

It writes a database, a backup and an export, and what that release read from them. The files named `earlier` are from
before anything was erased.
"""

import json
import lzma
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.doors import Installation, ago
from tests.released import team

_CONTEXT = (
    *("id", "content", "summary", "tags", "rationale", "action_type", "timestamp"),
    *("source", "session", "files", "metadata", "pinned", "state"),
)
_BULLET = ("id", "section", "content", "helpful_count", "harmful_count")
_OBSERVATION = ("observed_at", "observation_type", "value", "unit", "source")
NOTES = {
    "queue.md": "---\ndate: 2025-03-01\n---\n# Queue\n\nMail goes out through a queue.\n",
    "retries.md": "---\ndate: 2025-03-02\n---\n# Retries\n\nFailed mail is retried five times.\n",
}
SIGNUPS = "date,signups\n2025-03-01,41\n2025-03-02,38\n"


def write_notes(folder):
    (folder / "notes").mkdir()
    for name, text in NOTES.items():
        (folder / "notes" / name).write_text(text)
    return folder / "notes"


def fill(wakeiq, agent):
    """Returns the ids of the contexts, by a name for each."""
    agent.observe("python", "3.11.9", "state", observed_at=ago(days=6))
    agent.observe_all("send time", ["180 ms", "0.2 s", "210 ms"], minutes_apart=90)
    ids = {"outage": agent.save("Mail was lost when the relay was down", timestamp=ago(days=5), tags=["störung"])}
    decision = {"action_type": "decision", "caused_by": ids["outage"]}
    ids["replaced"] = agent.save("Send mail inline, with one retry", timestamp=ago(days=4), **decision)
    ids["edited"] = agent.save(
        "Use an outbox", rationale="It outlasts a crash", supersedes=[ids["replaced"]], **decision
    )
    agent.update_context(snapshot_id=ids["edited"], content="Use an outbox table for mail", pinned=True)
    ids["flagged"] = agent.save("Keep imghdr → 图片", assumes=["python < 3.13"], files=["mail.py"], metadata={"pr": 12})
    agent.observe("python", "3.13.1", "state")
    ids["trashed"] = agent.save("Saved by mistake")
    agent.update_context(snapshot_id=ids["trashed"], forget=True)
    agent.rest(
        "POST", "/sessions/summary", project="shop", session="one", summary="Moved the mail", timestamp=ago(days=1)
    )
    wakeiq.run("import", write_notes(wakeiq.folder), "--project", "shop")
    (wakeiq.folder / "signups.csv").write_text(SIGNUPS)
    wakeiq.run("import", "signups.csv", "--project", "shop")
    for name, word in {"captured": "moved", "imported": "queue", "imported and edited": "retried"}.items():
        ids[name] = agent.search(word)[0]
    agent.update_context(snapshot_id=ids["imported and edited"], content="Failed mail is retried nine times.")
    (bullet,) = agent.add({"content": "Test mail against a local relay", "helpful_count": 2})
    agent.edit({"operation": "UPDATE", "bullet_id": bullet, "updates": "Test mail against a relay on loopback"})
    agent.record_use(snapshot_ids=[ids["edited"]], task="Stop losing mail")
    agent.rest("POST", "/projects/rename", project="shop", name="acme/shop")
    agent.indexed()
    return ids


def read(agent, ids):
    def picked(rows, names):
        return [{name: row[name] for name in names} for row in rows]

    contexts = [agent.get_context(snapshot_id=one) for one in ids.values()]
    playbook = agent.ace_get_playbook(context_id="shop")
    return {
        "projects": [one for one in agent.rest("GET", "/projects")["projects"] if one["name"] == "acme/shop"],
        "contexts": picked(contexts, _CONTEXT),
        "needing review": [one["id"] for one in contexts if one["needs_review"]],
        "first version": agent.rest("GET", f"/contexts/{ids['edited']}/versions/1")["content"],
        "chain": [step["id"] for step in agent.build_causal_chain(snapshot_id=ids["edited"])["chain"]],
        "found": agent.search("outbox")[:1],
        "bullets": picked(playbook["bullets"], _BULLET),
        "playbook version": playbook["metadata"]["version"],
        "observations": {
            entity: picked(agent.get_entity_history(entity=entity, since="2025-01-01")["observations"], _OBSERVATION)
            for entity in ("python", "send time", "signups")
        },
    }


def copies(wakeiq, prefix=""):
    wakeiq.run("export", "export.jsonl", "--all-members")
    paths = {"export.jsonl": wakeiq.folder / "export.jsonl", "backup.sqlite3": Path(wakeiq.run("backup").strip())}
    return {prefix + name: path.read_bytes() for name, path in paths.items()}


def record(program, target):
    with TemporaryDirectory() as folder:
        wakeiq = Installation(folder, WAKEIQ_EMBEDDING_MODEL="none", TZ="UTC")
        wakeiq.program = program
        try:
            ids = fill(wakeiq, agent := wakeiq.start())
            tokens = team.add_members(wakeiq)
            everyone = team.agents_of(wakeiq, tokens | team.add_members(wakeiq, {team.LEAVER: "editor"}))
            team.fill(everyone)
            files = copies(wakeiq, "earlier-")
            team.erase(wakeiq, everyone)
            expected = {"token": agent.token, "ids": ids, "read": read(agent, ids)}
            expected["team"] = {"tokens": tokens, "read": team.read(team.agents_of(wakeiq, tokens))}
        finally:
            wakeiq.stop()
        files |= copies(wakeiq)
        files["wakeiq.sqlite3"] = wakeiq.database.read_bytes()
    target.mkdir()
    for name, content in files.items():
        (target / f"{name}.xz").write_bytes(lzma.compress(content))
    (target / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    record(sys.argv[1], Path(sys.argv[2]))
