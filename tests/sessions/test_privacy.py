import pytest

from brain.sessions import erasing
from contexts.models import Context
from tests.doors import ToolRefused, ago
from tests.sessions.conftest import capture, sessions
from wakeiq.accounts.access import caller_for_member
from wakeiq.team import members

SECRET = ("Draft the Timbuktu contract", "Here is the Timbuktu contract, with three clauses.")


def share(agent, shared=True, project="shop"):
    agent.rest("POST", "/sessions/share", project=project, shared=shared)


def seen_by(reader):
    return reader.search("Timbuktu contract"), sessions(reader), reader.get_memory_stats()["turns"]


def test_turns_are_their_members_alone(agent, colleague):
    capture(agent, *SECRET)
    assert seen_by(colleague) == ([], [], 0)
    with pytest.raises(ToolRefused, match="No context has the id"):
        colleague.get_context(snapshot_id=agent.search("Timbuktu")[0])


def test_sharing_covers_past_and_future_sessions_of_one_project(agent, colleague):
    capture(agent, *SECRET)
    capture(agent, *SECRET, project="blog")
    share(agent)
    capture(agent, "Now the invoice", session="tuesday")
    assert [(one["project"], one["label"]) for one in sessions(colleague)] == [("shop", "tuesday"), ("shop", "monday")]
    assert colleague.search("Timbuktu", project=None) == agent.search("Timbuktu") != []


def test_sharing_can_be_taken_back(agent, colleague):
    capture(agent, *SECRET)
    share(agent)
    assert colleague.search("Timbuktu")
    share(agent, False)
    assert seen_by(colleague) == ([], [], 0)


def test_an_agents_token_cannot_share(team, agent):
    capture(agent, *SECRET)
    team.token("connected", can_destroy=False).rest("POST", "/sessions/share", 403, project="shop")


def test_a_merge_changes_nobodys_reach(agent, colleague):
    capture(agent, *SECRET, project="hr")
    capture(agent, "Make the cart faster", "The cart loads in half the time now.", session="tuesday")
    share(agent)
    agent.rest("POST", "/projects/merge", project="hr", into="shop")
    capture(agent, "Draft the Timbuktu offer", project="hr", session="wednesday")
    capture(agent, "Make the search faster", session="thursday")
    assert {one["label"] for one in sessions(colleague)} == {"tuesday", "thursday"}


def test_a_colleague_cannot_erase_a_shared_session(agent, colleague):
    capture(agent, *SECRET)
    share(agent)
    colleague.rest("DELETE", "/sessions/monday", 403)


def test_a_former_member_comes_back_with_what_they_kept_private(team, colleague):
    capture(colleague, *SECRET)
    members.change(team.caller, sessions(colleague)[0]["member"], None)
    erasing.erase_what_former_members_kept_private()
    back = members.bring_back(team.caller, members.resting(team.caller)[0].id)
    assert (Context.objects.within(caller_for_member(back)).count(), sessions(team.agent)) == (2, [])


def test_what_a_former_member_kept_private_is_erased_after_30_days(team, colleague):
    capture(colleague, *SECRET)
    members.change(team.caller, sessions(colleague)[0]["member"], None)
    members.resting(team.caller).update(removed_at=ago(days=31))
    erasing.erase_what_former_members_kept_private()
    assert not Context.objects.filter(project__workspace=team.member.workspace).exists()
