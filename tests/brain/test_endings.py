"""A reply leads with what holds now."""

import pytest

from tests.doors import ago
from tests.sessions.conftest import capture

pytestmark = pytest.mark.usefixtures("needs_model")
VAT = "Added vat(amount: float) in src/money.py, which rounds to two places."


def searched(agent, query):
    agent.indexed()
    return agent.text("search_context", query=query)


@pytest.fixture
def dropped(agent):
    plan = "The nightly digest mail is sent by a cron job at two, with one digest for each customer."
    capture(agent, "Send customers a nightly digest mail", plan, session="built", at=ago(days=9))
    capture(agent, "Speed up the cart", "The cart's totals are cached now.", session="other", at=ago(days=5))
    end = "Removed the digest mail and its cron job, since nobody opened it."
    capture(agent, "Tidy up the jobs", end, session="tidied", at=ago(days=2))


def test_the_last_word_comes_before_the_plan(agent, dropped):
    lines = searched(agent, "move the nightly digest mail to four").splitlines()
    assert lines[1].startswith("- Latest: Removed the digest mail")
    assert any("cron job at two" in line for line in lines[2:])


def test_a_page_of_results_has_the_last_word_too(agent, person, dropped):
    agent.indexed()
    for path in ("/sessions", "/contexts"):
        page = person.get(path, {"project": "shop", "q": "move the nightly digest mail to four"}).text
        assert "Removed the digest mail" in page.partition("The latest on this")[2].partition("</section>")[0]


def test_the_last_word_is_never_from_a_colleagues_private_session(team, agent):
    capture(agent, "Send a digest mail", "The digest mail is sent by a cron job at two.", at=ago(days=9))
    capture(team.add_member().agent, "Tidy up", "Removed the digest mail and its cron job.", session="theirs")
    assert "Removed" not in searched(agent, "move the digest mail to four")


def test_a_question_that_matches_gives_its_answer(agent):
    asked = "We need background jobs for sending receipts. What should we use?"
    capture(agent, asked, "An outbox table in Postgres, polled each second, since it needs no broker.")
    assert "outbox table" in searched(agent, "What do we use for background jobs?")


@pytest.mark.parametrize("follows", ["", "rejection", "interruption"])
def test_a_statement_comes_with_its_correction(agent, follows):
    objection = {"role": "person", "text": "no, don't use floats for money. integer cents.", "follows": follows}
    capture(agent, turns=[{"role": "person", "text": "Add a VAT helper"}, {"role": "agent", "text": VAT}, objection])
    assert "Then corrected: no, don't use floats" in searched(agent, "how does src/money.py round")


def test_the_next_task_is_no_correction(agent):
    capture(agent, "Add a VAT helper", VAT, "Now write the release notes for March")
    assert "Then corrected" not in searched(agent, "how does src/money.py round")
