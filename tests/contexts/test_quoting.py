"""The words in which a match reaches an agent."""

import pytest

from tests.doors import ago
from tests.sessions.conftest import capture
from wakeiq.text.markup import flowing

ASKED = "Find out why the ledger export is slow"
FOUND = "The ledger export is slow because it reads each invoice in a query of its own."


@pytest.mark.parametrize(
    ("written", "quoted"),
    [
        ("## Cause (likely)\n**No index** on `total`", "Cause (likely): No index on `total`"),
        ("Passed:\n\n| Test | Time |\n|---|--:|\n| cart | 2 s |", "Passed: | Test | Time | | cart | 2 s |"),
        ("Done.\n\n---\n\nNext is the cart", "Done. Next is the cart"),
        ("Match src/**/*.py, then call f(**a, **b)", "Match src/**/*.py, then call f(**a, **b)"),
        ("Use\n---force\nonly here", "Use ---force only here"),
    ],
)
def test_marks_for_the_eye_are_left_out(written, quoted):
    assert flowing(written) == quoted


@pytest.mark.parametrize(
    ("ending", "is_quoted"),
    [("Let me check the other exports too.", False), ("Let me join them instead.", True)],
)
def test_an_agents_next_step_is_quoted_only_if_it_explains(agent, ending, is_quoted):
    capture(agent, ASKED, f"{FOUND} {ending}")
    reply = agent.text("search_context", query="why is the ledger export slow")
    assert FOUND in reply
    assert (ending in reply) == is_quoted


def test_an_items_number_stays_with_the_item(agent):
    steps = [f"{number}. Warm the cache of region {number}, and wait until all is quiet." for number in range(1, 9)]
    steps[4] = "5. Rotate the signing key in the vault, which is the step that people forget when they are in a hurry."
    agent.save("\n".join(steps * 3))
    passage = agent.search_context(query="rotate the signing key")["contexts"][0]["passage"]
    assert steps[4] in passage
    assert not passage.rstrip(".")[-1].isdigit()


def test_a_turns_summary_does_not_end_on_an_items_number(agent):
    comments = "".join(f"\n{number}. {'The export reads each invoice by itself, ' * 5}" for number in (1, 2))
    capture(
        agent, ASKED, f"Done. I pushed the change to the branch, and replied to both of the new comments:{comments}"
    )
    assert not agent.load_context(turns=True)["contexts"][0]["summary"].endswith("1.")


def test_a_reason_for_review_is_not_repeated_beneath_its_note(agent, needs_model):
    agent.observe("node", "18.20.4", "state")
    decision = agent.save("Stay on Vite 5 for the storefront", assumes=["node < 20"], timestamp=ago(days=9))
    agent.save("The storefront's image plugin is patched to stay on Vite 5", caused_by=decision)
    agent.observe("node", "22.11.0", "state")
    agent.indexed()
    reply = agent.text("search_context", query="Stay on Vite 5 for the storefront", limit=1)
    assert (reply.count("NEEDS REVIEW"), reply.count("node became 22.11.0")) == (2, 1)


def test_an_announcement_is_found_after_the_finding(agent):
    announced = "Let me check why the ledger export is slow."
    capture(agent, "Have a look", announced)
    capture(agent, "And?", FOUND, session="wednesday")
    found = [one["summary"] for one in agent.search_context(query="why is the ledger export slow")["contexts"]]
    assert found.index(FOUND) < found.index(announced)
