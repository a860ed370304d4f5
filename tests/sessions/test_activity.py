"""What the pages make of sessions alone."""

import json

import pytest
from bs4 import BeautifulSoup

from tests import forms
from tests.doors import ago
from tests.sessions.conftest import Transcript, capture, sessions
from timeline.models import Entity


def charts(response, section):
    """Each trace's name, with its points."""
    drawn = BeautifulSoup(response.text, "html.parser").select(f"{section} .chart script")
    specs = [json.loads(script.text)["data"] for script in drawn]
    return [{trace["name"]: list(zip(trace["x"], trace["y"], strict=True)) for trace in spec} for spec in specs]


@pytest.fixture
def imported(take_in, tmp_path):
    past = Transcript(tmp_path / "past.jsonl").row("user", "Mend the totals", timestamp="2025-03-03T09:00:00Z")
    runs = [("10", "pytest", "2 failed, 38 passed in 3.00s"), ("11", "pytest -k total", "2 passed in 0.10s")]
    for hour, command, output in [*runs, ("12", "pytest", "40 passed in 2.50s")]:
        at = {"timestamp": f"2025-03-03T{hour}:00:00Z"}
        past.row("assistant", [{"type": "tool_use", "id": hour, "name": "Bash", "input": {"command": command}}], **at)
        past.row("user", [{"type": "tool_result", "tool_use_id": hour, "content": output}], **at)
    take_in(past.path)
    return past


def test_test_runs_are_charted_at_their_own_times_and_once(team, person, imported, take_in):
    take_in(imported.row("assistant", "They add up now.", timestamp="2025-03-03T13:00:00Z").path)
    by_day, passed, seconds = charts(person.get("/world-model"), ".test-runs")
    assert by_day == {"failed": [("2025-03-03", 1)], "passed": [("2025-03-03", 2)]}
    assert passed == {"pytest": [("2025-03-03 12:00", 40)], "failed": [("2025-03-03 10:00", 38)]}
    assert seconds["pytest"] == [("2025-03-03 12:00", 2.5)]
    assert not Entity.objects.within(team.caller).exists()


def test_the_empty_list_of_notes_leads_to_the_sessions(person, imported):
    link = BeautifulSoup(person.get("/contexts?project=shop").text, "html.parser").select_one(".empty a")
    assert "Mend the totals" in person.get(link["href"]).text
    assert link["href"] == "/sessions?project=shop"


def test_figures_have_their_sessions_reach_and_go_with_it(team, agent, person, imported):
    agent.save("We sell tea")
    colleague = team.add_member().signed_in()

    def sees(reader):
        pages = (("/world-model", ".test-runs"), ("/cognitive", "#activity"), ("/", "#activity"))
        return {bool(charts(reader.get(path), section)) for path, section in pages}

    assert (sees(person), sees(colleague)) == ({True}, {False})
    agent.rest("POST", "/sessions/share", project="shop")
    assert sees(colleague) == {True}
    agent.rest("DELETE", f"/sessions/{sessions(agent)[0]['id']}")
    assert sees(person) == {False}


def test_files_chains_and_tiers_come_from_sessions(agent, person):
    for number in range(20):
        files = ["api.py", "schema.json"] if number < 8 else [f"page{number}.html"]
        made = [{"hash": f"{number:07}", "subject": f"Step {number}"}]
        said = (f"Add field number {number} to the order form", "It is there.")
        capture(agent, *said, session=str(number), at=ago(days=40 + number), files_changed=files, commits=made)
    world, mind = person.get("/world-model"), person.get("/cognitive")
    assert forms.texts(world, "#files .aside")[:3] == ["8 sessions", "8 sessions", "1 session"]
    assert forms.texts(world, "#pairs code") == ["api.py", "schema.json"]
    assert forms.texts(mind, "#patterns code") == ["api.py", "schema.json"]
    assert forms.texts(mind, "#chains .passage")[0] == "Add field number 0 to the order form"
    assert agent.get_memory_stats()["tiers_of_turns"]["expired"] == 40
