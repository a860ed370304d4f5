"""A context has one current line of successors."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.doors import ToolRefused, ago


@pytest.fixture
def line(agent):
    first = agent.save("Carts are in Redis", timestamp=ago(days=9))
    return first, agent.save("Carts are in Postgres", supersedes=[first], timestamp=ago(days=5))


def test_a_save_replaces_the_end_of_the_line(agent, line):
    first, second = line
    saved = agent.save_context(content="Carts are in DynamoDB", supersedes=[first])
    assert agent.load() == [saved["id"]]
    assert any(second in note and "Postgres" in note for note in saved["notes"])


def test_an_edit_replaces_the_end_of_the_line(agent, line):
    third = agent.save("Carts are in DynamoDB")
    assert line[1] in agent.update_context(snapshot_id=third, supersedes=[line[0]])["notes"][0]
    assert agent.load() == [third]


def test_the_same_edit_again_changes_nothing(agent, line):
    third = agent.save("Carts are in DynamoDB", supersedes=[line[0]])
    again = agent.update_context(snapshot_id=third, supersedes=[line[0]])
    assert ([one["id"] for one in again["supersedes"]], again["notes"]) == ([line[1]], [])


def test_an_older_context_does_not_displace_a_newer_successor(agent, line):
    older = agent.save("Carts are in files", timestamp=ago(days=7))
    with pytest.raises(ToolRefused, match=f"{line[1]}.*newer"):
        agent.update_context(snapshot_id=older, supersedes=[line[0]])
    with pytest.raises(ToolRefused, match="newer"):
        agent.save("Carts are in cookies", supersedes=[line[0]], timestamp=ago(days=7))
    assert agent.load() == [line[1], older]


def test_a_successor_out_of_reach_is_not_named(team, agent):
    first = agent.save("Carts are in Redis")
    elsewhere = agent.save("Carts are in Postgres", supersedes=[first], project="other")
    with pytest.raises(ToolRefused, match="out of your reach") as refusal:
        team.token("limited", project="shop").save("Carts are in files", supersedes=[first])
    assert elsewhere not in str(refusal.value)


def test_two_in_one_batch_form_a_line(agent, line):
    batch = [{"content": f"Carts are in store {number}", "supersedes": [line[1]]} for number in range(2)]
    assert agent.save_all(batch)[-1:] == agent.load()


def test_racing_saves_leave_one_current(agent, line):
    with ThreadPoolExecutor(6) as pool:
        saved = list(pool.map(lambda number: agent.save(f"Store {number}", supersedes=[line[1]]), range(6)))
    assert len(agent.load()) == 1
    assert agent.load()[0] in saved


def test_racing_edits_do_not_both_take_the_place(agent, line):
    rivals = agent.save_all(["Carts are in files", "Carts are in cookies"])

    def claim(rival):
        with suppress(ToolRefused):
            return agent.update_context(snapshot_id=rival, supersedes=[line[1]])["id"]

    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(claim, rivals)) & set(agent.load())) == 1


def test_one_restored_from_the_trash_falls_in_behind_a_newer_one(agent, line):
    agent.update_context(snapshot_id=line[1], forget=True)
    third = agent.save("Carts are in DynamoDB", supersedes=[line[0]])
    agent.update_context(snapshot_id=line[1], forget=False)
    assert agent.load() == [third]


@pytest.mark.parametrize("seed", range(4))
def test_saves_trashing_and_restoring_never_leave_two_current(agent, seed):
    chance, saved = random.Random(seed), [agent.save("Version 0")]
    for number in range(1, 25):
        if chance.random() < 0.4:
            saved.append(agent.save(f"Version {number}", supersedes=[chance.choice(saved)]))
        else:
            agent.update_context(snapshot_id=chance.choice(saved), forget=chance.random() < 0.55)
        assert len(agent.load()) <= 1


def test_what_replaces_a_successor_in_the_trash_is_named(agent):
    first = agent.save("Deploys go through Jenkins")
    second = agent.save("Deploys go through Buildkite", supersedes=[first])
    third = agent.save("Deploys go through Argo", supersedes=[second])
    agent.update_context(snapshot_id=second, forget=True)
    assert [one["id"] for one in agent.get_context(snapshot_id=first)["superseded_by"]] == [third]


def test_replacing_a_note_of_another_project_says_what_that_loses(agent):
    there, here = agent.save("Deploys go through Jenkins", project="blog"), agent.save("Tests run on Jenkins")
    notes = agent.save_context(content="Buildkite does it all", supersedes=[there, here])["notes"]
    assert [note.partition(",")[0] for note in notes] == ["“Deploys go through Jenkins” is in `blog`"]
