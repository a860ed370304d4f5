import pytest

from brain.models import Briefing
from brain.recall import reasons
from contexts import cards
from contexts.models import Context
from tests import forms
from tests.sessions.conftest import capture
from wakeiq.jobs import write_behind

QUESTION = "Why do refunds go through the ledger?"
MODES = ["", "historian", "prophet", "archaeologist", "minimalist", "auditor"]


@pytest.fixture
def reader(team, agent):
    """An agent whose reading changes nothing, in a project with notes and turns."""
    agent.save("Refunds go through the ledger, since the auditors read it", files=["refunds.py"])
    agent.save("Prices are whole cents", pinned=True)
    agent.save("The ledger is closed at midnight")
    capture(agent, "Add partial refunds to the ledger", "The ledger books each refund line.", branch="refunds")
    agent.indexed()
    return team.token("reader", read_only=True)


def tried(person, occasion, **asked):
    return person.get("/recall", {"occasion": occasion, **asked})


def reply(page):
    return forms.find(page, "#reply").text


@pytest.mark.parametrize("mode", MODES)
def test_a_search_shows_the_agents_text(reader, person, mode):
    asked = {"personality_mode": mode} if mode else {}
    expected = reader.text("search_context", project="shop", query=QUESTION, **asked)
    assert reply(tried(person, "search", text=QUESTION, mode=mode)) == expected


@pytest.mark.parametrize("mode", MODES[1:])
def test_a_list_shows_the_agents_text(reader, person, mode):
    expected = reader.text("load_context", project="shop", personality_mode=mode)
    assert reply(tried(person, "list", mode=mode)) == expected


def test_a_task_shows_the_agents_text(reader, person):
    assert reply(tried(person, "task", text=QUESTION)) == reader.text("prime_context", project="shop", task=QUESTION)


@pytest.mark.parametrize(
    ("occasion", "text", "route", "told"),
    [
        ("prompt", QUESTION, "recall", {"text": QUESTION}),
        ("start", "refunds", "start", {"branch": "refunds"}),
        ("file", "refunds.py", "files", {"files": ["refunds.py"]}),
    ],
)
def test_a_hook_shows_the_agents_text(reader, person, occasion, text, route, told):
    expected = reader.rest("POST", f"/sessions/{route}", project="shop", client="claude-code", **told)["text"]
    assert reply(tried(person, occasion, text=text)) == expected


@pytest.mark.parametrize(
    ("prompt", "why"),
    [("commit this", "The prompt names no subject."), ("Translate the poem into Welsh", "Nothing matches it clearly.")],
)
def test_a_silent_hook_says_why(reader, person, prompt, why):
    assert forms.texts(tried(person, "prompt", text=prompt), "#silence") == [f"The hook stays silent. {why}"]


def test_a_briefings_reason_is_the_one_in_its_text(reader, person):
    page = tried(person, "start", text="main", changed="refunds.py")
    assert "about refunds.py" in forms.texts(page, "#given .reason")
    assert "about refunds.py" in reply(page)


def test_the_shares_add_up_to_the_agents_score(reader, person):
    scores = [one["score"] for one in reader.search_context(project="shop", query=QUESTION)["contexts"]]
    sums = forms.find(tried(person, "search", text=QUESTION, mode="historian"), "#given").select(".sum")
    totals = [float(one.select_one(".total").text) for one in sums]
    assert [round(sum(float(share.text) for share in one.select("dd")), 1) for one in sums] == totals
    assert totals == pytest.approx(scores, abs=0.051)


def test_a_lone_note_is_not_said_to_have_a_conversation(team, agent):
    agent.save("Refunds go through the ledger")
    (note,) = cards.of(Context.objects.within(team.caller))
    shares = reasons.shares_of_match(note, {"with_neighbours": 5, "session": 3, "words": 1, "brand_new": -2})
    assert shares == {"is close in meaning": 8, "has the words": 1, "other signs, such as length": -2}


def test_trying_counts_as_no_use(team, reader, person):
    for occasion in ("prompt", "start", "file", "task", "search", "list"):
        assert reply(tried(person, occasion, text="refunds.py" if occasion == "file" else QUESTION))
    write_behind.flush_all()
    assert not Briefing.objects.within(team.caller).exists()
    assert not Context.objects.within(team.caller).filter(access_count__gt=0).exists()


@pytest.mark.parametrize("asked", [{"text": "a\0b"}, {"text": "a " * 9000}, {"text": "a", "mode": "x", "client": "x"}])
@pytest.mark.parametrize("occasion", ["prompt", "start", "file", "task", "search", "nonsense"])
def test_bad_input_is_no_fault(agent, person, occasion, asked):
    agent.save("Prices are whole cents")
    assert tried(person, occasion, **asked).status_code in (200, 422)
