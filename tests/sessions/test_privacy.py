import pytest

from brain.sessions import privacy
from contexts.models import Context
from tests.doors import ToolRefused, ago
from tests.sessions.conftest import capture, said, sessions
from wakeiq.accounts import members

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
    assert len(colleague.search("Timbuktu", project=None)) == 2


def test_sharing_can_be_taken_back(agent, colleague):
    capture(agent, *SECRET)
    share(agent)
    assert colleague.search("Timbuktu")
    share(agent, False)
    assert seen_by(colleague) == ([], [], 0)


def test_an_agents_token_cannot_share(team, agent):
    capture(agent, *SECRET)
    team.token("connected", can_destroy=False).rest("POST", "/sessions/share", 403, project="shop")


def test_a_merge_shares_nothing_new(agent, colleague):
    capture(agent, *SECRET, project="blog")
    share(agent, project="blog")
    agent.save("Carts are stored in PostgreSQL")
    agent.rest("POST", "/projects/merge", project="blog", into="shop")
    assert (seen_by(colleague), len(sessions(agent))) == (([], [], 0), 1)


def test_a_summary_has_the_reach_of_its_session(agent, colleague):
    agent.rest("POST", "/sessions/summary", project="shop", session="monday", summary=SECRET[1], timestamp=ago(days=0))
    assert agent.search("Timbuktu")
    assert seen_by(colleague) == ([], [], 0)


def test_a_private_turn_cannot_take_a_note_from_colleagues(agent, colleague):
    note = agent.save("The contract has two clauses")
    capture(agent, *SECRET)
    with pytest.raises(ToolRefused, match="yours alone"):
        agent.update_context(snapshot_id=agent.load(turns=True)[0], supersedes=[note])
    assert colleague.load() == [note]


def test_an_erased_session_never_comes_back(agent):
    capture(agent, *SECRET)
    note = agent.save("Contracts need a lawyer", session="monday")
    assert agent.rest("DELETE", "/sessions/monday")["erased"] == 2
    capture(agent, *SECRET, "And one more thing")
    capture(agent, session="fork", turns=[{"role": "person", "text": SECRET[0], "key": f"monday {SECRET[0]}"}])
    agent.rest("POST", "/sessions/summary", project="shop", session="monday", summary=SECRET[1], timestamp=ago(days=0))
    assert agent.load(turns=True) == [note]


def test_a_title_goes_with_its_turn(agent):
    capture(agent, *SECRET)
    prompt = agent.load(turns=True)[1]
    agent.update_context(snapshot_id=prompt, forget=True)
    agent.rest("DELETE", f"/contexts/{prompt}")
    capture(agent, *SECRET)
    assert (sessions(agent)[0]["title"], said(agent)) == (SECRET[1], [SECRET[1]])


def test_a_colleague_cannot_erase_a_shared_session(agent, colleague):
    capture(agent, *SECRET)
    share(agent)
    colleague.rest("DELETE", "/sessions/monday", 403)


def test_what_a_former_member_kept_private_is_erased(team, colleague):
    capture(colleague, *SECRET)
    members.change(team.caller, sessions(colleague)[0]["member"], None)
    privacy.erase_what_former_members_kept_private()
    assert not Context.objects.filter(project__workspace=team.member.workspace).exists()
