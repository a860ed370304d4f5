import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.recall.operations.search import search_context
from tests.doors import ago, ids
from wakeiq.index.columns import top

NOTES = [
    "Deploys go through Buildkite, and a rollback takes one click",
    "The ledger rounds half-even in money_utils.py",
    "Customers sign in with a one-time link sent by mail",
    "The nightly backup is copied to a second region",
    "getUserProfile is cached for five minutes",
    "Café menus are served from src/auth.py behind pre-commit checks",
    "修复login页面的缓存问题",
    "배포가 실패했다",
    "CI uploads coverage to S3",
    "The parser is written in C++ and won't be ported",
]


@pytest.mark.parametrize("embedded", [False, True])
def test_words_in_any_script_or_shape(agent, embedded, request):
    saved = agent.save_all(NOTES)
    if embedded:
        request.getfixturevalue("needs_model")
        agent.indexed()
    queries = {
        "缓存": 6,
        "login": 6,
        "배포": 7,
        "CI": 8,
        "s3": 8,
        "C++": 9,
        "CAFE": 5,
        "src/auth.py": 5,
        "pre-commit": 5,
        "money utils": 1,
        "user profile": 4,
        "get_user_profile": 4,
        "rounding": 1,
        "deploy": 0,
    }
    assert {query: saved.index(agent.search(query)[0]) for query in queries} == queries


def test_meaning_finds_what_words_miss_and_nonsense_finds_nothing(agent, needs_model):
    saved = agent.save_all(NOTES)
    agent.indexed()
    assert agent.search("passwordless authentication")[0] in (saved[2], saved[5], saved[6])  # all about signing in
    assert agent.search("currency precision")[0] == saved[1]
    for nonsense in ("xqzvw plorfk", "asdfghjkl", "giraffe ballet", "*", "鲸鱼", "zzzz 0x7f3a9"):
        assert agent.search(nonsense) == [], nonsense


@given(
    st.text(max_size=40) | st.sampled_from(["won't", 'say "hi', "(draft", "cache AND", "*", "", "in İ 2024", "31 june"])
)
def test_no_query_is_an_error(team, query):
    saved = team.agent.save("the cache draft")
    assert team.agent.search(query) in ([], [saved])


def test_the_end_of_a_long_text_is_found_and_quoted(agent, needs_model):
    long = agent.save("Notes on the importer and its queue. " * 800 + "The vault key rotates every ninety days.")
    agent.save_all([*NOTES, "The office key is under the mat", "Logs rotate weekly"])
    agent.indexed()
    best = agent.search_context(query="how often does the vault key rotate")["contexts"][0]
    assert best["id"] == long
    assert "ninety days" in best["passage"]
    assert len(best["passage"]) < 500


def test_filters_apply_before_the_cut(agent):
    agent.save_all([f"cache cache tuning {number}" for number in range(300)])
    wanted = agent.save(
        "An aside that mentions the cache among many other words", tags="rare, x", timestamp=ago(days=90)
    )
    assert agent.search("cache", tags=["x", "RARE"], limit=1) == [wanted]
    assert agent.search("cache", until=ago(days=30), limit=1) == [wanted]
    assert agent.search("cache", tags="rare", since=ago(days=30)) == []


def test_a_date_or_a_source_in_the_query_counts(agent):
    old, yesterday, new = (agent.save(f"Deployed build {days}", timestamp=ago(days=days)) for days in (40, 1, 0))
    assert agent.search("what was deployed yesterday")[0] == yesterday
    assert agent.search("deployed 40 days ago")[0] == old
    assert agent.search("deployed today")[0] == new
    by_codex = agent.save("Deployed by hand after the freeze ended", source="codex", timestamp=ago(days=9))
    assert agent.search("what has codex deployed")[0] == by_codex


def test_a_day_is_the_workspaces_day_at_every_door(team, agent, person):
    team.set(time_zone="Pacific/Auckland")
    wanted = agent.save("Standup notes, early", timestamp="2026-03-09T00:20+13:00")
    agent.save("Standup notes", timestamp="2026-03-08T23:40+13:00")
    day = {"since": "2026-03-09", "until": "2026-03-09"}
    assert agent.search("standup", **day) == ids(agent.rest("GET", "/contexts", project="shop", **day)) == [wanted]
    assert agent.search("standup on 9 March 2026")[0] == wanted
    assert "2026-03-09T00:20:00+13:00" in agent.text("load_context")
    page = person.get("/contexts", day).text
    assert "2026-03-09 00:20 NZDT" in page
    assert "2026-03-08 23:40" not in page


def test_a_reply_is_found_by_its_question_but_notes_do_not_lift_each_other(team, agent):
    turns = [("ana", "Which region hosts the replica?"), ("bo", "Frankfurt, since spring.")]
    reply = agent.save_all([{"content": text, "source": who, "session": "chat"} for who, text in turns])[1]
    assert reply in agent.search("replica")
    notes = agent.save_all([{"content": text, "session": "work"} for _, text in turns], project="notes")
    assert agent.search("replica", project="notes") == notes[:1]
    found = search_context(team.caller, query="replica", project="shop")
    assert all(card.score == pytest.approx(sum(found.parts[card.id].values()), abs=1e-3) for card in found.contexts)


def test_searching_every_project_ranks_across_them(agent):
    agent.save("The gateway has a new logo", project="brand")
    wanted = agent.save_all(["The gateway throttles retries", "Retries are logged"], project="api")[0]
    assert agent.search("gateway throttles retries", project=None)[0] == wanted


@given(st.lists(st.sampled_from([-np.inf, 0.0, 1.0, 2.5]) | st.floats(-9, 9), max_size=900), st.integers(1, 4))
def test_top_agrees_with_sorting(scores, count):
    ordered = sorted((place for place, score in enumerate(scores) if score > -np.inf), key=lambda p: (scores[p], p))
    assert top(np.array(scores), count).tolist() == ordered[::-1][:count]
