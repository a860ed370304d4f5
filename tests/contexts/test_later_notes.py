"""No reply gives a note without the later ones that may outdate it."""

import pytest

from contexts.models import Context, Origin
from tests.doors import ago, ids
from tests.sessions.conftest import capture

OLD = "Sessions are stored in Redis"
NEW = "Sessions now live in Postgres; Redis was removed"
QUESTION = "where are sessions stored?"
OTHERS = [
    "Invoices are numbered per country, with no gaps",
    "The logo must have eight pixels of clear space",
    "Deploys are frozen on Fridays",
    "Product images are resized on upload",
]


def hook(agent, text=QUESTION, **more):
    return agent.rest("POST", "/sessions/recall", project="shop", text=text, **more)["text"]


def later(agent, context_id):
    return ids(agent.get_context(snapshot_id=context_id), "later")


@pytest.fixture
def old(agent, needs_model):
    agent.save_all([{"content": text, "timestamp": ago(days=50)} for text in OTHERS])
    saved = agent.save(OLD, timestamp=ago(days=60))
    agent.indexed()
    return saved


@pytest.fixture
def new(agent, old):
    saved = agent.save(NEW, timestamp=ago(days=2))
    agent.indexed()
    return saved


def test_only_the_earlier_lists_the_later(agent, old, new):
    assert (later(agent, old), later(agent, new)) == ([new], [])


def test_unrelated_notes_are_not_paired(agent, old):
    assert [later(agent, one) for one in agent.load()] == [[]] * 5


@pytest.mark.parametrize("mode", [None, "historian", "prophet", "archaeologist", "minimalist", "auditor"])
def test_a_search_for_one_result_gives_both(agent, new, mode):
    text = agent.text("search_context", query=OLD, limit=1, personality_mode=mode)
    assert text.index(OLD) < text.index(NEW)


def test_the_hook_gives_both_with_dates_and_a_way_to_settle(agent, new):
    text = hook(agent)
    assert OLD in text
    assert f"{NEW} ({ago(days=2)[:10]}; id: {new})" in text
    assert "supersedes=" in text


def test_a_standing_note_comes_with_its_later_note(agent, old, new):
    agent.update_context(snapshot_id=old, pinned=True)
    assert NEW in agent.text("prime_context", task="tidy the logo").partition("Likely to matter")[0]


def test_a_note_that_arrives_late_is_paired_with_what_came_after_it(agent, needs_model):
    newer = agent.save_all([NEW, *OTHERS])[0]
    agent.indexed()
    older = agent.save(OLD, timestamp=ago(days=60))
    agent.indexed()
    assert later(agent, older) == [newer]


def test_a_pair_goes_when_an_edit_changes_the_subject(agent, old, new):
    agent.update_context(snapshot_id=new, content="The office plants are watered on Mondays")
    agent.indexed()
    assert later(agent, old) == []


def test_a_trashed_later_note_is_not_given(agent, old, new):
    agent.update_context(snapshot_id=new, forget=True)
    assert NEW not in hook(agent)


def test_a_typed_correction_comes_with_the_note(agent, old):
    capture(agent, "No, sessions are not stored in Redis any more, they are in Postgres")
    agent.indexed()
    assert "they are in Postgres" in agent.text("search_context", query=OLD, turns=False)


@pytest.mark.parametrize(
    "said",
    [
        ["Are sessions stored in Redis?"],
        ["Look into the login bug", "The sessions are stored in Redis, under the prefix that the login view sets."],
    ],
)
def test_a_question_or_an_echo_outdates_nothing(agent, old, said):
    capture(agent, *said)
    agent.indexed()
    assert later(agent, old) == []


def test_a_consequence_is_no_contradiction(agent, old):
    agent.save("Sessions are now stored in Redis for two weeks", caused_by=old)
    agent.indexed()
    assert later(agent, old)
    assert agent.rest("GET", "/review", project="shop")["total"] == 0


def test_a_series_is_no_contradiction(agent, needs_model):
    agent.save_all([f"Released build {number} of the app to the store" for number in range(100, 108)])
    agent.indexed()
    assert agent.rest("GET", "/review", project="shop")["total"] <= 1  # of 28 pairs


def test_superseded_words_lead_to_what_holds_now(agent):
    first = agent.save("We bundle with Webpack", timestamp=ago(days=9))
    second = agent.save("Rollup does the build", supersedes=[first], timestamp=ago(days=5))
    third = agent.save("Vite does the build", supersedes=[second])
    assert agent.search("webpack") == [third]
    assert "no longer holds: We bundle with Webpack" in agent.text("search_context", query="webpack")


def test_as_of_matches_the_wording_of_that_time(agent):
    saved = agent.save("The cache is memcached", timestamp=ago(days=9))
    agent.update_context(snapshot_id=saved, content="The cache is Valkey")
    assert "The cache is memcached" in agent.text("search_context", query="memcached", as_of=ago(days=1))
    assert "Valkey" not in agent.text("search_context", query="valkey cache", as_of=ago(days=1))


def test_as_of_shows_the_flags_of_that_time(agent):
    agent.observe("node", "18.1.0", "state", observed_at=ago(days=10))
    agent.save("Stay on Vite 5", assumes=["node < 20"], timestamp=ago(days=9))
    agent.observe("node", "22.0.0", "state")
    assert "NEEDS REVIEW" in agent.text("search_context", query="vite")
    assert "NEEDS REVIEW" not in agent.text("search_context", query="vite", as_of=ago(days=1))


def test_copies_take_one_place(agent):
    copies = [agent.save("We deploy blue-green", timestamp=ago(days=day), session=f"s{day}") for day in (3, 1, 2)]
    other = agent.save("We never deploy on Fridays")
    assert sorted(agent.search("deploy", limit=2)) == sorted([copies[1], other])


def test_asking_for_the_latest_favours_the_newer(agent):
    older = agent.save("The API rate limit is 100", timestamp=ago(days=200))
    newer = agent.save("We raised the API rate limit to 500 after the launch", timestamp=ago(days=2))
    assert agent.search("current API rate limit") == [newer, older]


@pytest.mark.parametrize("said", ["Add an export of the sessions that are stored in Redis", "All tests pass now."])
def test_a_request_or_a_report_casts_no_doubt(agent, old, said):
    capture(agent, said)
    agent.indexed()
    assert "Later" not in agent.text("search_context", query=OLD)


def test_a_standing_order_is_paired_with_the_one_that_it_reverses(agent, old):
    for text in ("From now on use npm for the frontend.", "From now on use pnpm for the frontend, not npm."):
        agent.rest("POST", "/sessions/recall", project="shop", text=text, session="today", is_typed=True)
    agent.indexed()
    assert agent.rest("GET", "/review", project="shop")["counts"]["pair"] == 1


def test_a_note_that_stands_everywhere_gets_its_later_note(agent, needs_model):
    personal = agent.save(OLD, everywhere=True, timestamp=ago(days=9))
    agent.indexed()
    newer = agent.save(NEW)
    agent.indexed()
    assert later(agent, personal) == [newer]


FINDING = "The sessions of the shop's customers are stored in Redis, under the key prefix `login`."


def test_turns_are_not_paired_but_a_search_gives_both(agent, old):
    capture(agent, "Look into the slow logins", FINDING, at=ago(days=2))
    finding = agent.load(turns=True)[0]
    capture(agent, "No, the sessions of customers are stored in Postgres instead", session="wednesday")
    agent.indexed()
    assert not later(agent, finding)
    assert "stored in Postgres" in agent.text("search_context", query="which key prefix do sessions have in Redis")


@pytest.mark.parametrize(
    ("subject", "is_paired"),
    [("Test the retries of the payment webhook", False), ("Removed the retries of the payment webhook", True)],
)
def test_a_commit_follows_another_only_if_it_tells_of_a_change(agent, old, subject, is_paired):
    first = agent.save("Add retries to the payment webhook", timestamp=ago(days=9))
    Context.objects.filter(uid__in=[first, agent.save(subject)]).update(origin=Origin.COMMIT)
    agent.indexed()
    assert bool(later(agent, first)) == is_paired


def test_a_note_is_no_commit_whatever_its_source_says(agent, old):
    first = agent.save("Add retries to the payment webhook", source="git", timestamp=ago(days=9))
    agent.save("Test the retries of the payment webhook", source="git")
    agent.indexed()
    assert later(agent, first)
