"""Queries as people and agents type them."""

from datetime import UTC, datetime

import pytest

from tests.doors import ago, ids
from tests.sessions.conftest import capture
from wakeiq.language.dates import named_periods

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
HASH = "3f9a2c71be04d5586a1c9e7720fd4b13c8a6e0d2"
OTHERS = ["Invoices are numbered per country", "Deploys are frozen on Fridays", "Images are resized on upload"]


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        (f"Fixed in {HASH}", HASH[:7]),
        (f"Fixed in {HASH[:8]}", HASH),
        (f"Fixed in {HASH[:10]}", HASH[:12]),
        ("Authentication goes through the gateway", "auth"),
        ("The cluster runs Kubernetes", "kuberentes"),
        ("Call getUserProfile first", "get_user_profile"),
        ("Set MAX_RETRY_COUNT", "maxRetryCount"),
        ("Pinned to v2.14.1", "2.14.1"),
        ("Pinned to 2.14.1", "v2.14"),
    ],
)
def test_another_spelling_is_found(agent, stored, query):
    wanted = agent.save_all([stored, *OTHERS])[0]
    assert agent.search(query)[:1] == [wanted]


def test_an_id_finds_its_context(agent):
    wanted = agent.save_all(OTHERS)[1]
    assert agent.search(f"what is {wanted}?")[0] == wanted


def test_an_ordinary_word_names_no_source(agent):
    agent.save("Tidy the hooks of the router", source="git")
    wanted = agent.save("Git hooks are installed by lefthook")
    assert agent.search("git hooks")[0] == wanted


@pytest.mark.parametrize("text", ["Django 5 may break", "a window of 2048 tokens", "we may march on"])
def test_what_only_looks_like_a_date_is_none(text):
    assert named_periods(text, NOW)[0] == []


@pytest.mark.parametrize(
    "text", ["between 3 March 2026 and 9 April 2026", "from 2026-03-03 to 2026-04-09", "from March 3 to April 9, 2026"]
)
def test_a_range_reaches_from_its_first_day_to_its_last(text):
    assert named_periods(text, NOW)[0] == [(datetime(2026, 3, 3, tzinfo=UTC), datetime(2026, 4, 10, tzinfo=UTC))]


def test_a_query_about_a_time_lists_its_notes_and_sessions(agent):
    agent.save("Long ago", timestamp=ago(days=40))
    wanted = agent.save("Moved the cron jobs", timestamp=ago(days=1))
    capture(agent, "Speed up the invoice export", at=ago(days=1))
    found = agent.search_context(query="what did we do yesterday")
    assert (ids(found), [one["title"] for one in found["sessions"]]) == ([wanted], ["Speed up the invoice export"])


def test_a_bullet_is_found(agent):
    agent.add("Run migrations before seeding the database", "Water the plants")
    text = agent.text("search_context", query="seeding the database")
    assert ("Run migrations" in text, "plants" in text) == (True, False)


def test_a_poor_match_is_called_one(agent, needs_model):
    agent.save_all(OTHERS)
    agent.indexed()
    assert agent.text("search_context", query="which country makes the best violins").startswith("Nothing in `shop`")


def test_the_default_reply_says_each_thing_once(agent):
    saved = agent.save("Deploys are frozen on Fridays", timestamp=ago(days=90))
    expected = f"Found in `shop`:\n- Deploys are frozen on Fridays ({ago(days=90)[:10]}; id: {saved})"
    assert agent.text("search_context", query="deploys frozen") == expected


def test_a_long_turn_is_quoted_where_it_answers(agent, needs_model):
    filler = " ".join(f"Step {number} of the refactoring of the router went as planned." for number in range(40))
    capture(
        agent, "Go on", f"{filler} We dropped the websocket because the load balancer cuts idle connections. {filler}"
    )
    agent.indexed()
    text = agent.text("search_context", "max_chars=600", query="why did we drop the websocket?")
    assert "because the load balancer cuts idle connections" in text
