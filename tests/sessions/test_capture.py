from hypothesis import given
from hypothesis import strategies as st

from tests.doors import ago, ids
from tests.sessions.conftest import capture, said, sessions
from wakeiq_client.private import without_private

QUEUE = ("Where should the job queue live?", "In SQLite, because the hosting plan has no room for a second service.")


def test_what_was_said_is_found_with_its_speaker(agent):
    capture(agent, *QUEUE)
    best = agent.search_context(query="room for a second service")["contexts"][0]
    assert (best["summary"], best["origin"], best["source"]) == (QUEUE[1], "captured", "claude-code")


def test_lists_and_totals_count_turns_only_when_asked(agent):
    note = agent.save("Carts are stored in PostgreSQL")
    capture(agent, *QUEUE)
    stats = agent.get_memory_stats()
    assert (agent.load(), len(agent.load(turns=True)), stats["total"], stats["turns"]) == ([note], 3, 1, 2)


def test_turns_do_not_push_notes_out_of_the_twenty_that_pruning_spares(agent):
    note = agent.save("Carts are stored in PostgreSQL", timestamp=ago(days=90))
    capture(agent, *(f"Remark number {number}" for number in range(30)))
    agent.prune_expired_contexts()
    assert agent.load() == [note]


def test_the_record_gathers_what_each_stretch_says(agent):
    commit = {"hash": "abc1234", "subject": "Add the queue"}
    capture(agent, "yes", "Done, as you asked.", branch="main", files_changed=["a.py"], failing_tests=["test_a"])
    capture(agent, *QUEUE, branch="queue", files_changed=["b.py", "a.py"], commits=[commit])
    (session,) = sessions(agent)
    outcome = f"{QUEUE[1]} Committed “Add the queue”."
    assert (session["title"], session["outcome"], session["branch"]) == (QUEUE[0], outcome, "queue")
    assert (session["files_changed"], session["commits"]) == (["b.py", "a.py"], [commit])
    assert session["failing_tests"] == ["test_a"]


def test_the_same_stretch_again_adds_nothing(agent):
    assert [capture(agent, *QUEUE)["added"] for _ in range(2)] == [2, 0]


@given(st.permutations([[""], ["row-1"], ["", "row-1"]]))
def test_a_turn_is_kept_once_whether_it_comes_with_its_key_or_without(new_team, arrivals):
    agent = new_team().agent
    for keys in arrivals:
        capture(agent, turns=[{"role": "agent", "text": QUEUE[1], "key": key} for key in keys])
    capture(agent, session="fork", turns=[{"role": "agent", "text": QUEUE[1], "key": "row-1"}])
    assert len(agent.load(turns=True)) == 1


def test_the_same_words_said_twice_are_two_turns(agent):
    capture(agent, turns=[{"role": "person", "text": "continue", "key": key} for key in "ab"])
    assert said(agent) == ["continue", "continue"]


def test_the_server_drops_private_parts_and_masks_credentials_too(agent):
    capture(agent, "Fix the footer <private>for Zanzibar</private>with redis://:swordfish77@cache")
    assert said(agent) == ["Fix the footer with redis://:[masked]@cache"]


@given(st.lists(st.sampled_from(["<private>", "</private>", "<PRIVATE>", "a", "\n"]), max_size=8))
def test_nothing_after_an_opening_tag_is_kept_until_it_is_closed(before):
    assert "secret" not in without_private("".join(before) + "<private>secret")
    assert "secret" not in without_private("".join(before) + "<private>a<private>b</private>secret</private>")


def test_a_note_can_cite_a_turn(agent):
    capture(agent, *QUEUE)
    turn = agent.load(turns=True)[0]
    assert ids(agent.build_causal_chain(snapshot_id=agent.save("Keep SQLite", caused_by=turn)), "chain")[0] == turn


def test_the_label_of_a_note_leads_to_a_session(agent):
    agent.save("Carts are stored in PostgreSQL", session="sprint-7")
    agent.indexed()
    assert [one["label"] for one in sessions(agent)] == ["sprint-7"]
    assert said(agent, "sprint-7") == ["Carts are stored in PostgreSQL"]


def test_a_note_saved_in_a_captured_session_makes_no_second_one(agent):
    capture(agent, *QUEUE)
    agent.save("Keep SQLite", session="monday")
    agent.indexed()
    assert (len(sessions(agent)), said(agent)) == (1, [*QUEUE, "Keep SQLite"])


def test_sessions_come_in_pages(agent):
    for day in range(3):
        capture(agent, "Go on", session=f"day-{day}", at=ago(days=day))
    first = agent.rest("GET", "/sessions", limit=2)
    rest = agent.rest("GET", "/sessions", limit=2, cursor=first["next_cursor"])
    assert [one["label"] for one in first["sessions"] + rest["sessions"]] == ["day-0", "day-1", "day-2"]
    assert rest["next_cursor"] is None


def test_a_session_that_ends_on_main_stays_with_its_feature_branch(agent):
    for branch in ("main", "carts", "main"):
        capture(agent, f"Check out {branch}", branch=branch)
    assert sessions(agent)[0]["branch"] == "carts"
