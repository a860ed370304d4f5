import pytest
from hypothesis import given
from hypothesis import strategies as st

from playbooks.duplicates import closeness
from playbooks.jobs import review_bullets
from playbooks.models import Suggestion
from playbooks.operations import changes
from wakeiq.language import sameness

OPPOSITES = [
    ("Rebase feature branches, do not merge them", "Merge feature branches, do not rebase them"),
    ("Alert when timeout > 5", "Alert when timeout < 5"),
    ("Retry while status != 200", "Retry while status == 200"),
    ("Do not use npm; use pnpm", "Don't use pnpm; use npm"),
    ("Never push without running the tests", "Push without running the tests"),
    ("Copy data from staging to production", "Always copy the data from production to staging"),
    ("Make fields mutable by default", "Fields should be immutable by default"),
    ("Retry a request three times", "Retry a request 5 times"),
    ("Keep at least 3 replicas", "Keep at most 3 replicas"),
]


def settle(agent, pair, keep, other, status=200):
    arguments = {"context_id": "shop", "suggestion_id": pair["id"], "keep": keep, "other": other}
    return agent.rest("POST", "/playbook/suggestions/settle", status, **arguments)


@pytest.fixture
def conflict(agent):
    older = {"content": "Prefer rebase over merge", "helpful_count": 2}
    return agent.edit(older, {"content": "Prefer merge over rebase", "helpful_count": 1})["suggestions"][0]


@pytest.mark.parametrize(("one", "other"), OPPOSITES)
def test_opposites_are_a_conflict(one, other):
    assert sameness.difference(one, other)[0] == "conflict"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Lint on every commit", "Lint on each commit"),
        ("Run migrations before a deploy", "Before a deploy, run migrations"),
        ("Avoid global variables", "Do not use global variables"),
        ("Indent with two spaces", "Indent with 2 spaces"),
        ("Prefer composition over inheritance", "Favor composition rather than inheritance"),
    ],
)
def test_a_rewording_is_a_duplicate(one, other):
    assert sameness.difference(one, other)[0] == "duplicate"


TEXTS = st.lists(st.sampled_from("not use npm pnpm before , > < 5 -v Redis off on 不要 ` .".split())).map(" ".join)


@given(TEXTS, TEXTS)
def test_the_order_of_a_pair_does_not_matter(one, other):
    assert sameness.difference(one, other) == sameness.difference(other, one)


@given(TEXTS)
def test_no_text_conflicts_with_itself(text):
    assert sameness.difference(text, text) == ("duplicate", "the same words")


def test_a_loose_paraphrase_is_suggested(agent, needs_model):
    assert agent.edit("Store timestamps in UTC", "Save all dates and times as UTC", "Water the plants")["suggestions"]


def test_a_crowd_on_one_topic_is_not_suggested():
    assert closeness.close_ones({1: 0.68, 2: 0.65, 3: 0.6}) == {}
    assert closeness.close_ones({1: 0.68, 2: 0.45}) == {1: 0.68}


def test_a_reply_names_a_pair_that_the_background_job_found_first(agent, monkeypatch):
    finish = changes.finish

    def after_the_job(*arguments):
        review_bullets.function()
        return finish(*arguments)

    monkeypatch.setattr(changes, "finish", after_the_job)
    assert [one["kind"] for one in agent.edit(*OPPOSITES[0])["suggestions"]] == ["conflict"]


def test_an_llm_that_agrees_to_anything_merges_no_opposites(agent, team, llm, needs_model):
    llm.replies = {"Comparison": [{"same_meaning": True}]}
    for number, pair in enumerate(OPPOSITES):
        assert agent.edit(*pair, playbook=f"pair-{number}")["suggestions"]
    Suggestion.objects.within(team.caller).update(kind="duplicate")  # as an earlier release judged some of them
    review_bullets.function()
    assert [len(agent.bullets(f"pair-{number}")) for number in range(len(OPPOSITES))] == [2] * len(OPPOSITES)


def test_an_llm_cannot_reword_a_bullet_into_its_opposite(agent, llm, needs_model):
    rule, opposite = OPPOSITES[0]
    (uid,) = agent.add({"content": rule, "helpful_count": 5})
    llm.replies = {"Curation": [{"edits": [{"operation": "UPDATE", "bullet_id": uid, "content": opposite}]}]}
    agent.ace_curate(context_id="shop", insights=[opposite], apply=True)
    assert agent.bullets() == {rule: (5, 0), opposite: (0, 0)}


@pytest.mark.parametrize(("other", "votes"), [("merge", 3), ("drop", 1)])
def test_only_merging_hands_over_votes(agent, conflict, other, votes):
    settle(agent, conflict, "newer", other)
    assert agent.bullets() == {"Prefer merge over rebase": (votes, 0)}


def test_a_pair_is_settled_once(agent, conflict):
    settle(agent, conflict, "older", "drop")
    assert "settled meanwhile" in settle(agent, conflict, "newer", "drop", 404)["detail"]
    assert list(agent.bullets()) == ["Prefer rebase over merge"]


def test_a_pair_is_not_settled_once_a_bullet_is_reworded(agent, conflict):
    agent.edit({"operation": "UPDATE", "bullet_id": conflict["bullet"]["id"], "updates": "Water the plants"})
    settle(agent, conflict, "older", "drop", 404)
    assert len(agent.bullets()) == 2
