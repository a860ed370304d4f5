"""Every operation, page and socket, as everyone who must not get in. A new route fails here until it is covered."""

import json
import re
from urllib.parse import quote, urlencode

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from brain.indexing import index_contexts
from brain.transfer import exports
from playbooks.jobs import review_bullets
from tests.doors import Agent, eventually
from tests.lessons.conftest import failed, work
from timeline.jobs import perceive
from wakeiq.accounts import sign_in_links
from wakeiq.api.operations import all_operations
from wakeiq.team import members

SECRET = "xyzzy"
PUBLIC = {"login", "login/<secret>", "invite/<secret>", "admin/login/", "metrics"}


@pytest.fixture
def victim(team, agent):
    """Arguments that would work on the project `vault`, by name. Every operation's required ones must be here."""
    vault = {"project": "vault"}
    first = agent.save(f"The {SECRET} plan is ready", tags=SECRET, assumes="depth < 5", **vault)
    second = agent.save(f"The {SECRET} plan is ready now", **vault)
    agent.update_context(snapshot_id=second, rationale=SECRET, forget=True)
    agent.observe("depth", 1, source=SECRET, **vault)
    observation = agent.observe("depth", 9, source=SECRET, **vault)["id"]
    changed = agent.edit(f"{SECRET} plan before dawn", f"dawn before {SECRET} plan", playbook="vault")
    trajectory = agent.ace_generate(context_id="vault", query=SECRET)["trajectory_id"]
    task = agent.create_task(objective=f"Hide the {SECRET}", source_context_id=first, **vault)["id"]
    said = [
        {"role": "person", "text": text} for text in (f"Is the {SECRET} plan ready?", f"Always say {SECRET} first.")
    ]
    agent.rest("POST", "/sessions/capture", session="s", client="codex", turns=said, **vault)
    for session in ("t", "u"):
        work(agent, session, failed(f"make {SECRET}", f"Error: unknown target {SECRET}"), **vault)
    agent.save("Harmless", project="own")
    agent.indexed("vault")
    perceive.function()
    return {
        "project": "vault",
        "context_id": "vault",
        "snapshot_id": second,
        "target_id": first,
        "snapshot_ids": [first],
        "entity": "depth",
        "observation_id": observation,
        "suggestion_id": changed["suggestions"][0]["id"],
        "bullet_id": changed["applied"][0]["bullet_id"],
        "task_id": task,
        "objective": "mine",
        "agent": "me",
        "reason": "mine",
        "files": ["plan.py"],
        "session_id": "s",
        "client": "codex",
        "commit": "a" * 40,
        "committed_at": 1,
        "number": 1,
        "keep": "older",
        "other": "drop",
        "trajectory_id": trajectory,
        "pattern_id": "x",
        "lesson_id": agent.rest("GET", "/lessons", **vault)["lessons"][0]["id"],
        "verb": "dismiss",
        "file": "AGENTS.md",
        "item_id": agent.rest("GET", "/review", kind="flag", **vault)["items"][0]["id"],
        "choice": "trash",
        "verdict": "confirm",
        "name": "taken",
        "into": "own",
        "query": "plan",
        "text": "CPU 5%",
        "content": "mine",
        "contexts": [{"content": "mine"}],
        "insights": ["mine"],
        "observation_type": "metric",
        "value": "7",
        "delta_operations": [{"operation": "ADD", "bullet": "mine"}],
        "observations": [{"entity": "depth", "observation_type": "metric", "value": "7"}],
        "forget": False,
        "session": "s",
        "summary": "mine",
        "timestamp": "2026-01-01",
        "command": "df",
        "output": "1 passed in 1s",
        "fates": [],
        "changes": [{"file": "plan.py", "commit": "a" * 40}],
        "versions": {"node": "1.0"},
    }


def snapshot(team, tmp_path):
    """What is stored, but for the accesses that any read leaves."""
    exports.run(team.caller, tmp_path / "now.jsonl", "vault")
    return re.sub(r'"(access_count|last_accessed_at)": [^,]+', "", (tmp_path / "now.jsonl").read_text())


def attempts(caller, victim, *, only_reading=False, leaving_out=()):
    """Each operation's name, status and reply through REST, and again through MCP if it is a tool."""
    for name, operation in all_operations().items():
        if name in leaving_out or (only_reading and operation.effect != "reads"):
            continue
        fields = operation.arguments.model_fields
        assert {one for one in fields if fields[one].is_required()} <= victim.keys(), f"{name} needs arguments here"
        for scope in ({}, {"project": None}):
            arguments = {one: value for one, value in (victim | scope).items() if one in fields and value is not None}
            path = f"/api/v1{operation.path.format(**victim)}"
            in_url = operation.method in ("GET", "DELETE")
            yield (
                name,
                *caller.http(
                    operation.method,
                    f"{path}?{urlencode(arguments, True)}" if in_url else path,
                    None if in_url else arguments,
                ),
            )
            if operation.toolset:
                call = {
                    "jsonrpc": "2.0",
                    "id": 1,
                    "method": "tools/call",
                    "params": {"name": name, "arguments": arguments},
                }
                yield name, *caller.http("POST", "/mcp", call)
    for method, params in (
        ("prompts/get", {"name": "briefing", "arguments": {"project": "vault"}}),
        ("resources/read", {"uri": "wakeiq://briefing/vault"}),
    ):
        yield method, *caller.http("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def test_operations(team, new_team, victim, tmp_path):
    before = snapshot(team, tmp_path)
    assert {status for _, status, _ in attempts(Agent(team.port, "wiq_none"), victim)} == {401}
    for outsider in (new_team().agent, team.token("limited", project="own")):
        for name, status, reply in attempts(outsider, victim):
            assert status < 500, name
            assert SECRET not in reply, name
            assert "depth <" not in reply, name
    read = list(attempts(team.token("reader", read_only=True), victim))
    assert len({name for name, _, reply in read if SECRET in reply}) > 15, "the arguments do reach the data"
    for name, status, reply in read:
        if name in all_operations() and all_operations()[name].effect != "reads":
            assert status == 403 or "may only read" in reply, name
    assert snapshot(team, tmp_path) == before


def test_a_deleted_project_is_out_of_even_its_owners_reach(team, agent, victim, person):
    own = agent.save("Cites the vault", project="own", caused_by=victim["target_id"])
    agent.indexed("vault")
    agent.save(f"The {SECRET} that still waits for its index", project="vault")
    agent.observe("depth", 12, source=SECRET, project="vault")
    agent.add(f"A new {SECRET} bullet", playbook="vault")
    agent.rest("DELETE", "/projects", project="vault")
    for job in (index_contexts, perceive, review_bullets):
        job.function()
    lists = ("/", "/review", "/sessions", "/sessions?q=plan", "/tasks", "/cognitive", "/world-model", "/playbooks")
    for path in (*lists, "/contexts?q=plan&everywhere=on", f"/contexts/{own}"):
        assert SECRET not in person.get(path).text, path
    for name, status, reply in attempts(team.token("reader", read_only=True), victim | {"snapshot_id": own}):
        assert status < 500, name
        assert SECRET not in reply, name
    agent.rest("POST", "/projects/restore", project="vault")
    assert SECRET in agent.text("build_causal_chain", snapshot_id=own)


def page_routes(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from page_routes(entry, route)
        elif not route.startswith("api/v1") and "(?P" not in route:
            yield route


def body(response):
    """Reading a download to its end also closes its file."""
    assert response.status_code < 500
    return response.getvalue()


def test_pages(team, new_team, victim, person, tmp_path):
    before, own = snapshot(team, tmp_path), {}
    viewer = Client()
    viewer.get(sign_in_links.create(members.add(team.member.workspace, f"viewer-{team.member.id}", "viewer").user))
    outsider = new_team().signed_in()
    form = {name: value for name, value in victim.items() if isinstance(value, str | int)} | {
        "confirm": "vault",
        "format": "md",
    }
    for route in page_routes():
        fills = {"snapshot_id": victim["snapshot_id"], "name": "vault", "session_id": "s"}
        path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda found, fills=fills: quote(fills.get(found[1], "1")), route)
        if route not in PUBLIC:
            assert "login" in Client().get(path).headers.get("Location", ""), route
        for url in (path, f"{path}?project=vault", f"{path}?project=vault&entity=depth") if route != "logout" else ():
            own[url] = person.get(url).text
            assert SECRET not in outsider.get(url).text, url
            for action in set(re.findall(r'name="action" value="(\w+)"', own[url])) - {"create_token", "revoke_token"}:
                assert SECRET.encode() not in body(outsider.post(url, form | {"action": action})), (url, action)
                body(viewer.post(url, form | {"action": action}))
    assert sum(SECRET in text for text in own.values()) > 15, "the owner does see it on these pages"
    assert snapshot(team, tmp_path) == before


def test_the_socket(team, new_team, agent, person):
    def socket_of(client, origin=f"http://127.0.0.1:{team.port}"):
        cookie = {"Cookie": client.cookies.output(attrs=[], header="", sep=";").strip()} if client else {}
        return connect(
            f"ws://127.0.0.1:{team.port}/live",
            origin=origin,
            additional_headers=cookie | {"Authorization": f"Bearer {agent.token}"},
            proxy=None,
        )

    for refused in ((None,), (person, "http://127.0.0.1:1")):
        with pytest.raises(InvalidStatus):
            socket_of(*refused)
    other = new_team()
    with socket_of(person) as own, socket_of(other.signed_in()) as others:
        agent.save("Something", project="vault")
        assert json.loads(own.recv(10)) == {"project": "vault"}
        other.agent.save("Something", project="theirs")
        assert eventually(lambda: json.loads(others.recv(10))) == {"project": "theirs"}
