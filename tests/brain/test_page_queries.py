"""Each page's number of queries is capped. The demo has rows enough that one query a row would break the cap."""

from urllib.parse import quote

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from brain import demo
from brain.models import Session
from contexts.models import Context
from tests.conftest import Team

CAPS = {
    "/": 62,
    "/review": 28,
    "/sessions": 10,
    "/sessions?q=refunds": 21,
    "/sessions/{session}": 31,
    "/sessions?view=digest": 14,
    "/tasks": 20,
    "/recall?occasion=start&text=partial-refunds": 64,
    "/recall?occasion=search&text=checkout": 24,
    "/contexts": 14,
    "/contexts?q=checkout": 18,
    "/contexts?everywhere=on": 15,
    "/contexts/{context}": 48,
    "/contexts/{context}?link=node": 55,
    "/recall?text=checkout": 23,
    "/cognitive": 73,
    "/world-model": 40,
    "/world-model?entity=node": 29,
    "/world-model/alerts": 9,
    "/playbooks": 24,
    "/playbooks/{project}": 16,
    "/playbooks/{project}?view=review": 17,
    "/playbooks/{project}?view=revisions": 17,
    "/playbooks/{project}?view=trajectories": 17,
    "/playbooks/{project}?view=deleted": 15,
    "/settings": 18,
    "/settings/alerts": 12,
    "/settings/members": 13,
    "/settings/data": 10,
    "/admin/contexts/context/": 9,
    "/admin/contexts/version/": 9,
    "/admin/playbooks/bullet/": 10,
    "/admin/playbooks/revision/": 9,
}


@pytest.fixture(scope="module")
def busy_team(port):
    team = Team(port)
    demo.fill(team.caller)
    for number in range(12):
        report = {"trajectory": f"Task {number}", "lessons": f"Keep {number} replicas warm", "apply": True}
        team.agent.ace_reflect(context_id=demo.PROJECT, **report)
        team.agent.prime_context(project=demo.PROJECT, task=f"checkout {number}")
    team.agent.indexed(demo.PROJECT)  # later notes and inferred links take queries of their own
    return team


@pytest.mark.parametrize(("path", "cap"), CAPS.items())
def test_a_page_stays_within_its_queries(busy_team, path, cap):
    person, flagged = busy_team.signed_in(), Context.objects.within(busy_team.caller).needing_review().earliest("id")
    session = Session.objects.within(busy_team.caller).filter(label__startswith="sample-4-")[0]
    path = path.format(project=quote(demo.PROJECT), context=flagged.uid, session=session.label)
    person.get(path)  # loads the indexes
    with CaptureQueriesContext(connection) as queries:
        assert person.get(path).status_code == 200
    assert len(queries) <= cap
