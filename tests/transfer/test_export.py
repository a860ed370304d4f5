import csv
import json
import re
import signal
import subprocess
from datetime import UTC

import pytest
from django.apps import apps

from brain import demo
from brain.models import Proposal
from brain.sessions import sharing
from brain.tasks import lifecycle as tasks
from brain.transfer import exports, imports
from brain.transfer.archive import tables
from brain.transfer.items import Options, Report
from contexts.models import Context, LaterNote, Verdict
from tests.doors import eventually
from tests.sessions.conftest import capture
from timeline.jobs import perceive
from wakeiq import projects
from wakeiq.errors import Refused
from wakeiq.models import Erasure


def exported(team, path, project=""):
    exports.run(team.caller, path, project)
    return path.read_text()


def comparable(export):
    """A member has an id of their own in each workspace, beside those that they brought along."""
    header, *records = [json.loads(line) for line in export.split("\n")[:-1]]
    return [header | {"members": list(header["members"])}, *records]


def erase(agent, snapshot_id):
    agent.update_context(snapshot_id=snapshot_id, forget=True)
    agent.rest("DELETE", f"/contexts/{snapshot_id}")


@pytest.fixture
def full(team, agent):
    """The demo, and a row in each table that the demo leaves empty."""
    team.set(time_zone="Asia/Tokyo")
    demo.fill(team.caller)
    sample = {"project": demo.PROJECT}
    agent.observe("latency", "1 s", **sample)
    agent.rest("POST", "/entities/merge", entity="latency", into="p95 latency", **sample)
    agent.rest("POST", "/patterns/dismiss", pattern_id=agent.detect_patterns(**sample)["patterns"][0]["id"], **sample)
    pair = agent.edit("Prefer tabs to spaces", "Prefer spaces to tabs")["suggestions"][0]
    agent.rest("POST", "/playbook/suggestions/dismiss", context_id="shop", suggestion_id=pair["id"])
    agent.save("Привет\u2028from elsewhere", caused_by=agent.search("vite", **sample)[0], metadata={"a": [1.5]})
    agent.rest("POST", "/projects/rename", project="shop", name="store")
    earlier, later = (Context.objects.get(uid=agent.save(text)) for text in ("Ships on Monday", "Lunch is at noon"))
    LaterNote.objects.update_or_create({"likeness": 0.5, "verdict": Verdict.UNRELATED}, earlier=earlier, later=later)
    agent.create_task(objective="Move the carts", source_context_id=agent.save("Carts outgrew Redis"))
    capture(agent, "Never use tabs in this repository", "Understood: the formatter now writes spaces.")
    Proposal.objects.create(turn=Context.objects.turns().latest("id"), kind="lesson", text="The formatter sets indents")
    sharing.share(projects.find(team.caller, "store"), team.member.id, shared=True)
    lesson = agent.rest("GET", "/lessons", **sample)["lessons"][0]
    agent.rest("POST", f"/lessons/{lesson['id']}", verb="keep", text="The target is test-unit", **sample)
    erase(agent, agent.save("Erased before the export"))
    perceive.function()  # so that no alert changes its state between two exports
    return team


def test_every_table_is_exported_or_left_out_for_a_stated_reason():
    ours = {
        model
        for app in ("wakeiq", "contexts", "timeline", "playbooks", "brain")
        for model in apps.get_app_config(app).get_models()
    }
    left_out = {model for models in tables.NOT_EXPORTED.values() for model in models}
    assert ours == {table.model for table in tables.TABLES} | {*tables.SETTINGS, Erasure} | left_out


def test_export_import_export_gives_the_same(full, new_team, bring, tmp_path):
    first, other = exported(full, tmp_path / "first.jsonl"), new_team()
    assert {json.loads(line).get("table") for line in first.split("\n")[:-1]} >= {table.name for table in tables.TABLES}
    assert bring(tmp_path / "first.jsonl", into=other, project="", dry_run=True).added["context"] > 50
    for is_first in (True, False):
        report = bring(tmp_path / "first.jsonl", into=other, project="")
        assert (bool(report.added.total()), report.skips) == (is_first, [])
        assert comparable(exported(other, tmp_path / "second.jsonl")) == comparable(first)
    assert "node became 22.11.0" in other.agent.text("search_context", query="vite", project=None)
    assert other.agent.bullets("shop") == full.agent.bullets("shop")


def test_a_later_export_joins_what_is_there(team, agent, new_team, bring, tmp_path):
    other = new_team()
    other.agent.observe("cpu", "10%")
    other.agent.observe("disk", "5 GB")
    other.agent.add("Theirs")
    agent.observe("cpu", "30%")
    agent.observe("disk", "70%")
    agent.add("Ours")
    exported(team, tmp_path / "a.jsonl")
    bring(tmp_path / "a.jsonl", into=other)
    assert other.agent.get_entity_history(entity="cpu")["summary"]["mean"] == 20
    assert other.agent.detect_change(entity="cpu")["change"]["current_value"] == "30"
    assert other.agent.get_entity_history(entity="disk (imported)")["summary"]["high"] == 70
    assert other.agent.edit("A third")["version"] == len(other.agent.bullets()) == 3


def test_an_old_export_undoes_nothing_that_was_done_since(team, agent, new_team, bring, tmp_path):
    kept = agent.save("Use Postgres")
    later = agent.save("Use Vite 5", supersedes=[kept], assumes=["node < 20"])
    agent.observe("lat", "10 ms")
    exported(team, old := tmp_path / "a.jsonl")
    bring(old, into=(other := new_team()))
    other.agent.update_context(snapshot_id=later, supersedes=[], assumes=["node < 24"])
    other.agent.observe("latency", "0.5 s")
    other.agent.rest("POST", "/entities/merge", project="shop", entity="lat", into="latency")
    assert not bring(old, into=other).added.total()
    assert set(other.agent.load()) == {kept, later}
    assert [one["text"] for one in other.agent.get_context(snapshot_id=later)["premises"]] == ["node < 24"]


def test_a_newer_export_adds_only_what_is_new(team, agent, new_team, bring, tmp_path):
    saved, (bullet,), other = agent.save("First text"), agent.add("Deploy on Friday"), new_team()
    other.agent.observe("lat", "0.5 s")
    exported(team, path := tmp_path / "a.jsonl")
    bring(path, into=other)
    agent.update_context(snapshot_id=saved, content="Second text")
    agent.edit({"operation": "UPDATE", "bullet_id": bullet, "updates": "Never deploy on Friday"})
    agent.observe("lat", "30 ms")
    agent.rest("POST", "/projects/rename", project="shop", name="store")
    exported(team, path)
    assert "left 2 contexts or bullets as they are here" in bring(path, into=other, project="").notices[0]
    assert other.agent.rest("GET", "/projects")["projects"] == [{"name": "shop", "aliases": ["store"]}]
    assert other.agent.get_context(snapshot_id=saved)["versions"] == []
    assert other.agent.ace_get_playbook(context_id="shop")["metadata"]["version"] == 1
    assert other.agent.detect_change(entity="lat")["change"]["current_value"] == "0.03"


def test_an_old_export_brings_back_no_erased_context(team, agent, bring, tmp_path):
    secret = agent.save("The quokka launch")
    later = agent.save("Follows from it", caused_by=secret)
    agent.record_use(snapshot_ids=[secret], task="Announce quokka")
    exported(team, old := tmp_path / "old.jsonl")
    erase(agent, secret)
    for project in ("shop", "copy"):
        assert bring(old, project=project).erased == 1
    assert "quokka" not in exported(team, tmp_path / "new.jsonl")
    assert agent.load() == [later]


def test_erased_contexts_come_back_when_asked_for(team, agent, bring, tmp_path):
    mistake = agent.save("Erased by mistake")
    exported(team, old := tmp_path / "old.jsonl")
    erase(agent, mistake)
    bring(old, with_erased=True)
    assert agent.load() == [mistake]


def test_what_was_erased_stays_erased_after_a_move(team, agent, new_team, bring, tmp_path):
    secret, other = agent.save("The quokka launch"), new_team()
    exported(team, old := tmp_path / "old.jsonl")
    erase(agent, secret)
    exported(team, new := tmp_path / "new.jsonl")
    bring(new, into=other)
    bring(old, into=other)
    assert other.agent.load() == []


def test_an_old_export_brings_back_no_deleted_entity(team, agent, bring, tmp_path):
    agent.observe("salary", "90000 EUR")
    assert "90000.0" in exported(team, old := tmp_path / "old.jsonl")
    agent.rest("DELETE", "/entities", project="shop", entity="salary")
    agent.observe("salary", "1 EUR")
    assert bring(old).erased == 1
    assert not re.search(r"\b90000\b", exported(team, tmp_path / "new.jsonl"))  # a time may end in these digits


def test_an_old_export_brings_back_no_erased_project(team, agent, bring, tmp_path):
    agent.save("The quokka launch")
    agent.add("Keep quokka quiet")
    exported(team, old := tmp_path / "old.jsonl")
    projects.erase(team.caller, projects.delete(team.caller, "shop").id)
    assert bring(old, project="").notices == ["The project `shop` was erased here, and stays out"]
    assert agent.rest("GET", "/projects")["projects"] == []


def test_an_old_export_brings_back_no_erased_task(team, agent, bring, tmp_path):
    task = agent.create_task(objective="Announce quokka")["id"]
    exported(team, old := tmp_path / "old.jsonl")
    tasks.cancel(team.caller, task)
    tasks.erase(team.caller, task)
    bring(old)
    assert agent.get_tasks()["tasks"] == []


def test_a_task_is_exported_without_a_source_in_another_project(team, agent, new_team, bring, tmp_path):
    agent.create_task(objective="Move the carts", source_context_id=agent.save("Redis is going", project="platform"))
    exported(team, path := tmp_path / "shop.jsonl", "shop")
    bring(path, into=(other := new_team()))
    assert [task["objective"] for task in other.agent.get_tasks()["tasks"]] == ["Move the carts"]


def test_a_deleted_project_that_is_imported_and_brought_back_shares_no_id(team, agent, bring, tmp_path):
    saved = agent.save("Use Postgres")
    exported(team, old := tmp_path / "old.jsonl")
    resting = projects.delete(team.caller, "shop")
    bring(old, project="")
    (twin,) = agent.load(project=projects.restore(team.caller, resting.id).name)
    assert agent.load() == [saved] != [twin]


@pytest.mark.parametrize("merged", ["before the export", "since the export", "in the other workspace"])
def test_an_export_imports_whole_once_projects_with_playbooks_are_merged(
    team, agent, new_team, bring, tmp_path, merged
):
    def merge(where):
        where.agent.rest("POST", "/projects/merge", project="blog", into="shop")

    for name, latency in (("shop", "1 s"), ("blog", "3000 ms")):
        agent.add({"id": "shr-00001", "content": f"Lint the {name}"}, playbook=name)
        agent.add(f"Back up the {name}", playbook=name)
        agent.observe("latency", latency, project=name)
    target = team if merged == "since the export" else new_team()
    if merged == "before the export":
        merge(team)
    exported(team, path := tmp_path / "all.jsonl")
    if merged == "in the other workspace":
        for name in ("shop", "blog"):
            target.agent.save("Begun here", project=name)
    if merged != "before the export":
        merge(target)
    bring(path, into=target, project="")
    assert not bring(path, into=target, project="").added.total()
    assert set(target.agent.bullets()) == {"Lint the shop", "Lint the blog", "Back up the shop", "Back up the blog"}
    summary = target.agent.get_entity_history(entity="latency")["summary"]
    assert (summary["count"], summary["mean"]) == (2, 2)


def test_a_projects_export_under_a_new_name_is_a_copy(team, agent, bring, tmp_path):
    cause = agent.save("Redis lost the carts")
    decision = agent.save("Carts are stored in PostgreSQL", caused_by=cause)
    exported(team, path := tmp_path / "shop.jsonl", "shop")
    assert [bring(path, project="copy").added["context"] for _ in range(2)] == [2, 0]
    copies = agent.load(project="copy")
    assert [step["id"] for step in agent.build_causal_chain(snapshot_id=copies[0])["chain"]] == copies[::-1]
    assert agent.load() == [decision, cause]
    assert {decision, cause}.isdisjoint(copies)


def test_a_context_whose_successor_is_not_in_the_export_is_current(team, agent, new_team, bring, tmp_path):
    old = agent.save("Deploys go through Jenkins", action_type="decision")
    follower = agent.save("The runbook describes Jenkins", caused_by=old)
    agent.save("Deploys go through Actions", project="platform", supersedes=[old])
    exported(team, path := tmp_path / "shop.jsonl", "shop")
    bring(path, into=(other := new_team()))
    loaded = other.agent.load_context()["contexts"]
    assert [(one["id"], bool(one["needs_review"])) for one in loaded] == [(follower, False), (old, False)]


def test_running_an_interrupted_import_again_brings_an_edited_contexts_history(team, agent, new_team, bring, tmp_path):
    def interrupt(count):
        if report.added["context"]:
            raise KeyboardInterrupt

    saved, other = agent.save("First text"), new_team()
    agent.update_context(snapshot_id=saved, content="Second text")
    exported(team, path := tmp_path / "a.jsonl")
    with pytest.raises(KeyboardInterrupt):
        imports.run(other.caller, path, Options(UTC), report := Report(on_skip=print, on_progress=interrupt))
    bring(path, into=other)
    assert len(other.agent.get_context(snapshot_id=saved)["versions"]) == 1


def test_one_import_at_a_time(team, bring, tmp_path):
    def import_again(count):
        with pytest.raises(Refused, match="Another import"):
            bring(path)
        refused.append(count)

    (path := tmp_path / "a.md").write_text("A note")
    refused = []
    imports.run(team.caller, path, Options(team.caller.zone), Report(on_skip=print, on_progress=import_again))
    assert refused


def test_an_export_of_one_project_counts_the_links_that_it_leaves(team, agent):
    own = agent.save("Here")
    agent.save("Also here", caused_by=own)
    agent.save("Elsewhere", caused_by=own, project="other")
    (note,) = exports.left_out(team.caller, "shop")
    assert note.startswith("Left out 1 link with other projects")


def test_a_cut_export_is_refused_before_anything_is_stored(team, agent, new_team, bring, tmp_path):
    agent.save("Something")
    whole, other = exported(team, tmp_path / "a.jsonl"), new_team()
    for text, cause in (
        (whole[:-60], "damaged"),
        (whole.replace('"timestamp": "', '"timestamp": "never'), "`timestamp` cannot be read"),
        (whole.replace('"project": 1', '"project": 2'), "refers to a row that the file does not have"),
        (whole.replace('"files": []', '"files": 5'), "`files` is not a list"),
        (whole.rpartition("\n{")[0], "incomplete"),
        (whole.replace('"version": 3', '"version": 9'), "newer"),
    ):
        with pytest.raises(Refused, match=cause):
            bring("b.jsonl", text, into=other)
    assert other.agent.rest("GET", "/projects")["projects"] == []


def test_a_formula_stays_text_in_csv_and_comes_back(team, agent, new_team, bring, tmp_path):
    agent.observe("=1+1", "@cmd", "state", source="+x")
    agent.observe("temperature", -5)
    rows = list(csv.reader(exported(team, tmp_path / "a.csv").splitlines()))
    assert [(row[1], row[4]) for row in rows[1:]] == [("'=1+1", "'@cmd"), ("temperature", "-5")]
    bring(tmp_path / "a.csv", into=(other := new_team()))
    assert exported(other, tmp_path / "b.csv") == (tmp_path / "a.csv").read_text()


def test_the_dashboard_downloads_markdown(agent, person):
    agent.save("Use Go", rationale="One binary")
    download = person.post("/settings/data", {"action": "export", "format": "md"})
    assert b"## Use Go" in (text := b"".join(download.streaming_content))
    assert b"Why: One binary" in text


def test_ctrl_c_leaves_things_whole_and_a_rerun_finishes(install):
    wakeiq = install()
    agent = wakeiq.start()
    (wakeiq.folder / "shop.json").write_text(
        json.dumps([{"id": number, "memory": f"fact {number}"} for number in range(15_000)])
    )
    command = [wakeiq.program, "import", "shop.json"]
    # Tests that a shell runs in the background ignore the signal, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, env=wakeiq.environment, cwd=wakeiq.folder, stderr=subprocess.PIPE, text=True) as run:
        eventually(lambda: agent.load(limit=1))
        run.send_signal(signal.SIGINT)
        assert "Run it again to finish" in run.stderr.read()
    assert "there already" in wakeiq.run("import", "shop.json")
    assert agent.get_memory_stats()["total"] == 15_000
    assert agent.search_context(query="14999")["contexts"][0]["summary"] == "fact 14999"
