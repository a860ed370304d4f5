import json

import pytest

from playbooks.jobs import review_bullets
from tests.doors import ToolRefused, eventually, ids

BOOK = {"context_id": "shop"}


def test_the_loop_improves_a_playbook_with_no_llm(agent):
    good, bad = agent.add("Deploy behind a feature flag", "Deploy on Friday evening to avoid traffic")
    agent.add("Deploy notes go in the wiki")
    orders = []
    for task in range(4):
        generated = agent.ace_generate(**BOOK, query="deploy the new checkout")
        orders.append(offered := ids(generated, "bullets"))
        trajectory = {"trajectory_id": generated["trajectory_id"], **BOOK}
        votes = {"helpful_ids": [good], "harmful_ids": [bad] if bad in offered else []}
        lessons = [["Warm the cache, then switch traffic"], ["warm the cache, then switch traffic."], [], []][task]
        for _ in range(2):  # an agent that retries must not count twice
            agent.ace_reflect(**trajectory, **votes, outcome="success", lessons=lessons)
            agent.ace_curate(**trajectory, apply=True)
    assert "No LLM" in generated["notes"][0]
    assert (orders[-1][0], bad in orders[-2], bad in orders[-1]) == (good, True, False)
    assert agent.bullets() == {
        "Deploy behind a feature flag": (4, 0),
        "Deploy on Friday evening to avoid traffic": (0, 3),
        "Deploy notes go in the wiki": (0, 0),
        "Warm the cache, then switch traffic": (1, 0),
    }


def test_a_described_trajectory_votes_once_and_can_change_its_mind(agent):
    (uid,) = agent.add("Retry on 429")
    told = {**BOOK, "trajectory": {"steps": ["called the API"]}}
    agent.ace_reflect(**told, helpful_ids=[uid])
    result = agent.ace_reflect(**told, harmful_ids=[uid], outcome="failure", lessons="Never retry a POST, ever")
    assert agent.bullets() == {"Retry on 429": (0, 1)}
    proposed = agent.ace_curate(**BOOK, insights=result["insights"])["delta_operations"]
    assert proposed == [{"operation": "ADD", "bullet": {"content": "Never retry a POST, ever", "section": "Pitfalls"}}]
    assert len(agent.bullets()) == 1
    agent.edit(*proposed)
    assert len(agent.bullets()) == 2


def test_the_loop_with_an_llm_that_stumbles_and_fences_its_json(agent, llm):
    (uid,) = agent.add("Page through all results")
    attempt = {"steps": [{"thought": "Fetch each page", "bullet_ids": [uid]}], "answer": "42 songs"}
    reflection = {"helpful_ids": [uid], "lessons": [{"content": "Stop at an empty page"}]}
    llm.replies = {
        "Attempt": [429, 500, f"Here you go:\n```json\n{json.dumps(attempt)}\n```"],
        "Reflection": [{"lessons": []}, reflection],
        "Curation": [{"edits": [{"operation": "ADD", "content": "Stop at the first empty page", "section": "APIs"}]}],
    }
    generated = agent.ace_generate(**BOOK, query="count my songs")
    assert generated["answer"] == "42 songs"
    agent.ace_reflect(**BOOK, trajectory_id=generated["trajectory_id"], outcome="success", max_iterations=5)
    agent.ace_curate(**BOOK, trajectory_id=generated["trajectory_id"], apply=True)
    assert agent.bullets() == {"Page through all results": (1, 0), "Stop at the first empty page": (0, 0)}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (429, "429"),
        (500, "500"),
        ("slow", "within 0.5 s"),
        ("cut", "cut off"),
        ("refusal", "refused"),
        ('{"edits": [', "not whole JSON"),
        ({"edits": "all"}, "wrong shape"),
        ({"edits": [{"operation": "ADD", "content": "fine"}, {"operation": "DELETE", "bullet_id": "b-9"}]}, "`b-9`"),
    ],
    ids=range(8),
)
def test_a_bad_reply_is_a_clear_error_and_changes_nothing(agent, llm, reply, cause):
    agent.add("Page through all results")
    llm.replies = {"Curation": [reply]}
    with pytest.raises(ToolRefused, match=cause):
        agent.ace_curate(**BOOK, insights=["Check the status code"], apply=True)
    assert len(agent.bullets()) == 1


def test_the_llm_settles_duplicates_but_not_conflicts(agent, llm, needs_model):
    llm.replies = {"Comparison": [{"same_meaning": True}]}
    agent.add(
        "Always run the tests before you push",
        "Run the test suite prior to pushing",
        "Prefer tabs to spaces",
        "Prefer spaces to tabs",
    )
    review_bullets.function()
    assert eventually(lambda: len(agent.bullets()) == 3)
    assert agent.rest("GET", "/playbook/revisions", **BOOK)["revisions"][0]["author"] == "LLM"


@pytest.mark.parametrize(
    ("outcome", "kind"),
    [
        *((outcome, "helpful") for outcome in ("success, no errors", "No errors", "Fixed the TypeError", "done")),
        *((outcome, "harmful") for outcome in ("did not succeed", "9 passed, 2 failed", "unsuccessful", "KeyError")),
        *((outcome, "helpful") for outcome in ("Broker set up successfully", "Failing test now passes")),
        *((outcome, "harmful") for outcome in ("worked on it but failed", "did not work", "tests are not all passing")),
    ],
)
def test_the_outcome_says_whether_a_lesson_is_a_pitfall(agent, outcome, kind):
    result = agent.ace_reflect(**BOOK, trajectory="Ran it", outcome=outcome, lessons="Read the log first")
    assert result["insights"][0]["type"] == kind


def test_a_harmful_insight_is_no_vote_for_the_bullet_it_repeats(agent):
    (uid,) = agent.add(rule := "Mock the database in unit tests")
    warned = agent.ace_curate(context_id="shop", insights=[{"content": rule, "type": "harmful"}], apply=True)
    assert (agent.bullets()[rule], uid in warned["notes"][0]) == ((0, 0), True)


def test_a_lesson_adds_no_second_vote_from_its_trajectory(agent):
    (uid,) = agent.add(rule := "Mock the database in unit tests")
    task = {"context_id": "shop", "trajectory_id": agent.ace_generate(context_id="shop", query="x")["trajectory_id"]}
    agent.ace_reflect(**task, helpful_ids=[uid], lessons=[rule])
    agent.ace_curate(**task, apply=True)
    assert agent.bullets()[rule] == (1, 0)


def test_one_call_puts_a_lesson_in_use(agent):
    for _ in range(2):
        agent.ace_reflect(project="shop", lessons="Pass --run to pnpm test")
    assert agent.bullets() == {"Pass --run to pnpm test": (0, 0)}
    assert "--run" in agent.text("prime_context", task="run pnpm test")


def test_one_call_ends_a_trajectory(agent):
    (uid,) = agent.add("Retry on 429")
    task = {**BOOK, "trajectory_id": agent.ace_generate(**BOOK, query="retry")["trajectory_id"]}
    agent.ace_reflect(**task, helpful_ids=[uid], lessons="Read the log first", apply=True)
    assert agent.ace_curate(**task, apply=True)["applied"] == []
    assert agent.bullets() == {"Retry on 429": (1, 0), "Read the log first": (0, 0)}


def test_a_lesson_from_a_failure_does_not_read_as_its_opposite(agent):
    reply = agent.text("ace_reflect", outcome="failure", lessons="Take a dump before a schema change")
    assert "- Learned from a failure: Take a dump before a schema change" in reply
