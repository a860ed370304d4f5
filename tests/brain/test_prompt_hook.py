"""When the prompt hook speaks, and what it leaves unsaid. The notes and prompts are model-written."""

import json
from pathlib import Path
from random import Random

import pytest

from benchmarks import rewording
from tests.sessions.conftest import capture

HELD_OUT = Path(rewording.__file__).with_name("labelled") / "prompts_held_out.json"
OTHERS = ["Invoices are numbered per country", "Deploys are frozen on Fridays", "Product images are resized on upload"]
FOUND = "The ledger export is slow because it reads each invoice in a query of its own."


def hook(agent, text, **more):
    return agent.rest("POST", "/sessions/recall", project="shop", text=text, **more)["text"]


def test_the_way_a_prompt_is_typed_seldom_changes_whether_the_hook_speaks(agent, needs_model):
    written, random = json.loads(HELD_OUT.read_text(encoding="utf-8")), Random(0)
    agent.save_all(written["contexts"][:60])
    agent.indexed()
    prompts = [one["prompt"] for one in written["related"] if one["context"] < 60][:40] + written["unrelated"][:20]
    speaks = {text: bool(hook(agent, text)) for text in prompts}
    assert 20 <= sum(speaks.values()) <= 42
    for way in rewording.WAYS:
        changed = [text for text in prompts if bool(hook(agent, way(text, random))) != speaks[text]]
        assert len(changed) <= len(prompts) * 0.15, (way.__name__, changed)


@pytest.mark.parametrize("is_error", [False, True])
def test_an_error_gets_the_note_that_names_it(agent, needs_model, is_error):
    saved = agent.save_all(["ECONNREFUSED on port 5432 means the database is not started", *OTHERS])[0]
    agent.indexed()
    assert saved in hook(agent, "Error: connect ECONNREFUSED 127.0.0.1:5432", is_error=is_error)
    assert hook(agent, "Error: ENOENT: no such file or directory, open 'a.txt'", is_error=is_error) == ""


def test_a_task_gets_what_was_found_and_no_old_approval(agent, needs_model):
    capture(agent, "Find out why the ledger export is slow", FOUND)
    capture(agent, "yes, merge the ledger export", "Merged. All reviewers approve the ledger export.", session="later")
    agent.indexed()
    told = hook(agent, "speed up the slow ledger export")
    assert FOUND in told
    assert "merge" not in told.lower()


def test_a_prompt_that_follows_on_from_its_session_gets_nothing(agent, needs_model):
    capture(agent, "Look at the exports", "The second export fails because its query has no index.")
    agent.indexed()
    assert hook(agent, "fix the second one too") == ""


def test_an_approval_is_left_out_of_what_the_person_said_with_it(agent, needs_model):
    rule = "No page of the docs should ever be longer than 300 lines, because agents load them whole."
    capture(agent, f"yes, make the changes. {rule}", "Done.")
    agent.indexed()
    told = hook(agent, "how long may a page of the docs be?")
    assert rule in told
    assert "make the changes" not in told
