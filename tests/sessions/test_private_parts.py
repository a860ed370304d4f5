"""What the server keeps around a session holds nothing private, whichever client sent it."""

from brain.models import Briefing, Use
from brain.prediction import usage
from tests.doors import Agent, ago
from tests.sessions.conftest import capture, said
from wakeiq.accounts.access import caller_for_member
from wakeiq.team import members, tokens


def summarise(agent, summary):
    agent.rest("POST", "/sessions/summary", project="shop", session="monday", summary=summary, timestamp=ago(minutes=1))


def test_a_summary_loses_its_private_part(agent):
    summarise(agent, "Moved the carts <private>for Zanzibar</private>")
    assert said(agent) == ["Moved the carts"]


def test_a_summary_is_told_from_a_turn_whatever_the_client_is_called(agent, person):
    capture(agent, "Where do the carts go?", "The carts go to PostgreSQL.", client="compaction")
    summarise(agent, "Moved the carts")
    turns = agent.load_context(turns=True)["contexts"]
    is_labelled = {one["summary"]: "A session's summary" in person.get(f"/contexts/{one['id']}").text for one in turns}
    assert [summary for summary in is_labelled if is_labelled[summary]] == ["Moved the carts"]


def test_a_wholly_private_summary_is_not_kept(agent):
    agent.save("Carts live in Redis")
    summarise(agent, "<private>Zanzibar</private>")
    assert agent.rest("GET", "/sessions")["sessions"] == []


def test_a_briefings_task_loses_its_private_part(agent, team):
    agent.save("Carts live in Redis")
    agent.prime_context(task="Move the carts<private> for Zanzibar</private>")
    usage.flush()
    assert Briefing.objects.get(member_id=team.member.id).task == "Move the carts"


def test_a_use_does_not_follow_the_briefing_of_a_colleague_with_the_same_token_name(agent, team):
    note, name = agent.save("Carts live in Redis"), tokens.NewToken(name="claude-code")
    alice, bob = (
        Agent(team.port, tokens.create_token(caller_for_member(member), name))
        for member in (team.member, members.add(team.member.workspace, "namesake", "editor"))
    )
    alice.prime_context(project="shop", task="Move the carts", session="hers")
    bob.record_use(project="shop", snapshot_ids=[note])
    use = Use.objects.get(project__workspace=team.member.workspace)
    assert (use.session, use.task, use.briefing_id) == ("", "", None)
