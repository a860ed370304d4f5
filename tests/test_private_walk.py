"""A member's private conversation through every operation, page, export and statistic, as the workspace's owner."""

import re
from collections import defaultdict
from datetime import timedelta
from difflib import unified_diff
from itertools import chain, product

import pytest
from bs4 import BeautifulSoup
from django.utils import timezone

from brain.transfer import exports
from contexts.models import Context
from tests.doors import Agent
from tests.test_access_walk import attempts, body, page_routes, victim  # noqa: F401
from timeline.jobs import perceive
from wakeiq.accounts.access import caller_for_member
from wakeiq.jobs import write_behind
from wakeiq.team import members, tokens

WORD = "plugh"
# What differs between two readings of the same data.
_MOVING = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+|\d+\.\d+(e-\d+)?|just now|\d+ ?(s|m|min)\b")


@pytest.fixture
def colleague(team):
    member = members.add(team.member.workspace, f"private-{team.member.id}", "editor")
    return Agent(team.port, tokens.create_token(caller_for_member(member), tokens.NewToken(name="theirs")))


def converse(colleague):
    """A session that touches all it can: the same subject, links, a premise, a pin, a briefing and a use."""
    here = {"project": "vault", "session": f"{WORD}-session"}
    said = [
        ("person", f"Is the plan ready, or does {WORD} still block it?"),
        ("agent", f"The plan is ready now, because {WORD} was mended in plan.py and the depth is small."),
        ("person", f"No, never start the plan without {WORD}."),
    ]
    turns = [{"role": role, "text": text, "key": text} for role, text in said]
    facts = {"client": "codex", "branch": f"{WORD}-branch", "files_changed": ["plan.py", f"{WORD}.py"]}
    colleague.rest("POST", "/sessions/capture", turns=turns, failing_tests=[f"test_{WORD}"], **here, **facts)
    colleague.rest("POST", "/sessions/summary", summary=f"The plan and {WORD}", timestamp="2026-01-01", **here)
    colleague.rest("POST", "/sessions/recall", text=f"Remember that the plan needs {WORD}.", is_typed=True, **here)
    turn = colleague.rest("GET", f"/sessions/{here['session']}")["contexts"][-2]["id"]
    colleague.update_context(snapshot_id=turn, tags=[WORD], pinned=True, assumes=["depth < 7"])
    colleague.indexed("vault")
    perceive.function()
    return here, turn


def cite_and_use(colleague, known, here, turn):
    """These leave traces on shared contexts, such as an access, but none may tell what was said."""
    colleague.update_context(snapshot_id=turn, caused_by=known["target_id"])
    follower = colleague.save("The plan goes ahead", project="vault", caused_by=turn)
    colleague.rest("POST", "/sessions/start", branch=f"{WORD}-branch", files=[f"{WORD}.py"], **here)
    colleague.prime_context(task=f"the plan with {WORD}", **here)
    colleague.record_use(snapshot_ids=[turn, known["target_id"]], task=f"the plan with {WORD}", **here)
    colleague.create_task(project="vault", objective="Follow up", source_context_id=turn)
    colleague.indexed("vault")
    write_behind.flush_all()
    return follower


def urls(team, *context_ids, session_id="s"):
    """Every page that shows what is stored, with each of these contexts where it takes one."""
    found = set()
    for route, context_id in product(page_routes(), context_ids):
        is_admin_list_or_form = re.fullmatch(r"admin/(\w+/\w+/(<path:object_id>/change/)?)?", route)
        if route.startswith(("log", "invite", "metrics", "api/", "settings", "admin")) and not is_admin_list_or_form:
            continue
        row_id = Context.objects.get(uid=context_id, project__workspace=team.member.workspace).id
        fills = {"snapshot_id": context_id, "object_id": row_id, "name": "vault", "session_id": session_id}
        path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route).format_map(defaultdict(lambda: 1, fills))
        found.add(path)
        if "<" not in route and not is_admin_list_or_form:
            found |= {f"{path}?project=vault&q=plan", f"{path}?project=vault&entity=depth"}
    return sorted(found)


def replies(reader, known):
    write_behind.flush_all()
    for name, _, reply in attempts(reader, known, only_reading=True):
        yield from (f"{name}: {line}" for line in re.split(r',"|\\n', reply))


def pages(person, addresses):
    for url in addresses:
        page = BeautifulSoup(body(person.get(url)).decode(), "html.parser")
        yield from (f"{url}: {line}" for line in page.get_text("\n", strip=True).splitlines())
        yield from (f"{url}: {link['href']}" for link in page.select("a[href]"))


def test_a_private_session_changes_nothing_that_another_member_reads(team, person, colleague, victim):  # noqa: F811
    """As long as it uses no shared note: a use counts for everyone, as an access does."""
    Context.objects.within(team.caller).update(timestamp=timezone.now() - timedelta(minutes=10))
    reader, known = team.token("reader", read_only=True), victim | {"snapshot_id": victim["target_id"]}
    addresses = urls(team, victim["target_id"])

    def read():
        return [_MOVING.sub("#", line) for line in chain(replies(reader, known), pages(person, addresses))]

    person.get("/contexts?project=vault")  # the pages that name no project then show this one
    before = read()
    converse(colleague)
    changed = [line for line in unified_diff(before, read(), n=0) if not line.startswith(("@@", "---", "+++"))]
    assert not changed, "\n".join(changed)


def test_nothing_that_was_said_reaches_another_member(team, person, colleague, victim, tmp_path):  # noqa: F811
    here, turn = converse(colleague)
    follower = cite_and_use(colleague, victim, here, turn)
    session = colleague.rest("GET", "/sessions")["sessions"][0]["id"]
    reader, leaks = team.token("reader", read_only=True), set()
    for context_id in (turn, follower, victim["target_id"]):
        known = victim | {"snapshot_id": context_id, "session_id": session}
        leaks |= {line for line in replies(reader, known) if WORD in line}
    addresses = urls(team, turn, follower, victim["target_id"], session_id=session)
    leaks |= {line for line in pages(person, addresses) if WORD in line}
    for name in ("all.jsonl", "all.md", "all.csv"):
        exports.run(team.caller, tmp_path / name, None)
        leaks |= {f"{name}: {line}" for line in (tmp_path / name).read_text().splitlines() if WORD in line}
    around = replies(reader, victim | {"snapshot_id": follower}), pages(person, urls(team, follower))
    leaks |= {line for line in chain(*around) if turn in line}
    assert not leaks, "\n".join(sorted(leaks))
    own = attempts(colleague, victim | {"snapshot_id": turn, "session_id": session}, only_reading=True)
    assert len({name for name, _, reply in own if WORD in reply}) > 8, "its member does see it"


def test_another_member_cannot_change_or_cite_it(agent, colleague, victim):  # noqa: F811
    _, turn = converse(colleague)
    session = colleague.rest("GET", "/sessions")["sessions"][0]["id"]
    before = colleague.rest("GET", f"/sessions/{session}")
    known = victim | {"snapshot_id": turn, "snapshot_ids": [turn], "session_id": session, "forget": True}
    known |= {"caused_by": turn, "source_context_id": turn, "result_context_ids": [turn], "into": "vault"}
    for name, _, reply in attempts(agent, known, leaving_out=("delete_project", "rename_project")):
        assert WORD not in reply, name
    after = colleague.rest("GET", f"/sessions/{session}")
    assert [(one["id"], one["content"]) for one in after["contexts"]] == [
        (one["id"], one["content"]) for one in before["contexts"]
    ]
