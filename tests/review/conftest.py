import pytest

from brain.models import Proposal
from contexts.models import Context, LaterNote
from tests.doors import ago
from tests.sessions.conftest import capture
from timeline.jobs import perceive

OLD, NEW = "Sessions are stored in Redis", "Sessions now live in Postgres; Redis was removed"


def waiting(agent, **arguments):
    return agent.rest("GET", "/review", **{"limit": 100} | arguments)["items"]


def settled(agent, **arguments):
    return agent.rest("GET", "/review/settled", **arguments)["items"]


def settle(agent, item, choice, status=200, **arguments):
    return agent.rest("POST", f"/review/{item['id']}/settle", status, choice=choice, **arguments)


def undo(agent, item, status=200, **arguments):
    return agent.rest("POST", f"/review/{item['id']}/undo", status, **arguments)


def turns(agent, *said, session="monday", **facts):
    capture(agent, *said, session=session, **facts)
    return [one["id"] for one in agent.rest("GET", f"/sessions/{session}")["contexts"]]


def pair_up(agent, earlier, later, project="shop"):
    """As the background job does where it sees a contradiction, whatever the model makes of these texts."""
    agent.indexed(project)
    ends = {"earlier": Context.objects.get(uid=earlier), "later": Context.objects.get(uid=later)}
    found = {"likeness": 0.9, "conflict": "the later one tells of a change"}
    return {"id": f"pair-{LaterNote.objects.update_or_create(found, **ends)[0].id}"}


def contradiction(agent, **later_arguments):
    earlier = agent.save(OLD, timestamp=ago(days=9), action_type="decision", pinned=True)
    later = agent.save(NEW, **later_arguments)
    return pair_up(agent, earlier, later), earlier, later


def correction(agent):
    """The later one is something that the person typed."""
    earlier = agent.save(OLD, timestamp=ago(days=9))
    (later,) = turns(agent, NEW)
    return pair_up(agent, earlier, later), earlier, later


def proposed_decision(agent):
    cited = turns(agent, "Shall we drop Zanzibar support?", "Yes: nobody has used Zanzibar for a year.")
    first, second = (Context.objects.get(uid=uid) for uid in cited)
    said = {"kind": "decision", "text": "Zanzibar is no longer supported.", "rationale": "Nobody uses it."}
    return {"id": f"proposal-{Proposal.objects.create(turn=first, other_turns=[second.id], **said).id}"}, cited


def broken_premise(agent, followers=2):
    agent.observe("node", "18", "state")
    cause = agent.save("We stay on Vite 5", assumes=["node < 20"])
    following = [agent.save(f"Plugin {number} is held", caused_by=cause) for number in range(followers)]
    agent.observe("node", "22", "state")
    return waiting(agent, kind="flag")[0], cause, following


def alert(agent):
    agent.observe("api", "up", "state")
    agent.observe("api", "down", "state")
    perceive.function()
    return next(one for one in waiting(agent, kind="alert") if one["entity"] == "api")


def lookalikes(agent):
    agent.add("Run the linter before dawn", "Before dawn run the linter")
    return waiting(agent, kind="bullets")[0]


@pytest.fixture
def one_of_each(agent):
    broken_premise(agent)
    proposed_decision(agent)
    contradiction(agent)
    lookalikes(agent)
    alert(agent)
    return waiting(agent)
