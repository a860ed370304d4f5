"""A session is one thing, whatever its project is called and however it arrives."""

import pytest

from brain.transfer import exports
from tests.sessions.conftest import capture, said, sessions
from wakeiq import projects

LABEL = "0b6f3c52-6f0e-4a43-9d0f-5d1c2a7e8b11"
TALK = ("Draft the Timbuktu contract", "Here is the Timbuktu contract, with three clauses.")


def names(agent):
    return [one["name"] for one in agent.rest("GET", "/projects")["projects"]]


def delete(team, name="shop"):
    return projects.delete(team.caller, name).id


def test_a_session_goes_on_in_the_project_where_it_began(agent):
    capture(agent, *TALK, session=LABEL)
    told = capture(agent, *TALK, "Add a fourth clause", session=LABEL, project="blog")
    assert (told["project"], told["added"], names(agent)) == ("shop", 1, ["shop"])


def test_sessions_that_are_only_named_alike_stay_two_through_a_merge(agent):
    capture(agent, *TALK)
    capture(agent, "Fix the footer", project="blog")
    agent.rest("POST", "/projects/merge", project="blog", into="shop")
    assert sorted(one["label"] for one in sessions(agent)) == ["monday", "monday (blog)"]


def test_an_erased_turn_does_not_return_with_a_deleted_project(team, agent):
    capture(agent, *TALK, session=LABEL)
    resting = delete(team)
    capture(agent, *TALK, session=LABEL, project="blog")
    first = agent.rest("GET", f"/sessions/{LABEL}")["contexts"][0]["id"]
    agent.update_context(snapshot_id=first, forget=True)
    agent.rest("DELETE", f"/contexts/{first}")
    projects.restore(team.caller, resting)
    assert said(agent, LABEL) == [TALK[1]]


def test_no_id_means_two_things_after_an_import_beside_the_deleted_original(team, agent, take_in, tmp_path):
    capture(agent, *TALK)
    agent.create_task(objective="Check the contract")
    exports.run(team.caller, tmp_path / "shop.jsonl", "shop")
    resting = delete(team)
    take_in(tmp_path / "shop.jsonl")
    projects.restore(team.caller, resting)
    tasks = [task["id"] for name in names(agent) for task in agent.get_tasks(project=name)["tasks"]]
    assert (len(set(tasks)), len({one["id"] for one in sessions(agent)})) == (2, 2)


def test_erasing_a_namesake_keeps_no_export_out(team, agent, take_in, tmp_path):
    agent.save("Carts are stored in PostgreSQL")
    exports.run(team.caller, tmp_path / "shop.jsonl", "shop")
    delete(team)
    agent.save("A stub")
    projects.erase(team.caller, delete(team))
    assert "added 1 context" in take_in(tmp_path / "shop.jsonl")


def test_a_project_of_private_sessions_is_named_to_their_member_alone(team, agent, colleague, tmp_path):
    capture(colleague, *TALK, project="layoffs")
    exports.run(team.caller, tmp_path / "all.jsonl")
    assert (names(agent), names(colleague)) == ([], ["layoffs"])
    assert "layoffs" not in (tmp_path / "all.jsonl").read_text()
    colleague.save("Everyone may read this", project="layoffs")
    assert names(agent) == ["layoffs"]


def test_a_rewound_turn_is_kept_but_marked(agent, person):
    capture(agent, *TALK)
    capture(agent, rewound=[f"monday {TALK[1]}"])
    assert [one["rewound"] for one in agent.rest("GET", "/sessions/monday")["contexts"]] == [False, True]
    assert sessions(agent)[0]["outcome"] == ""
    assert person.get("/sessions/monday").text.count("↶ rewound") == 1


def test_a_turn_that_is_dated_ahead_is_kept_as_of_now(agent):
    assert capture(agent, *TALK, at="2999-01-01T00:00:00Z")["added"] == 2
    assert not sessions(agent)[0]["ended_at"].startswith("2999")


@pytest.mark.parametrize("wording", [TALK[0], f"{TALK[0]}.", "A contract is being drafted"])
def test_an_agents_token_shows_colleagues_no_private_turn_in_any_wording(team, agent, colleague, wording):
    capture(agent, *TALK)
    turn = agent.rest("GET", "/sessions/monday")["contexts"][0]["id"]
    team.token("connected", can_destroy=False).rest("POST", f"/contexts/{turn}/keep", 403, content=wording)


def test_unsharing_is_recorded_as_such(agent, person):
    capture(agent, *TALK)
    agent.rest("POST", "/sessions/share", project="shop", shared=False)
    assert "make sessions private" in person.get("/settings/members").text
