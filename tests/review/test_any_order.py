"""Seeded sequences of events against the review queue.

An item leaves only by being settled, or with its cause. Undo puts back exactly what was there.
"""

import itertools
import random

import pytest

from tests.review.conftest import lookalikes, settle, settled, turns, undo, waiting
from timeline.jobs import perceive

STEPS = 45
SETTINGS = ("The worker timeout is {} seconds.", "Uploads are limited to {} megabytes.")
REMOVES_A_NOTE = ("replaces", "earlier_holds", "replace", "trash")


class Story:
    """Each event returns a test of whether an item's cause may have gone by it."""

    def __init__(self, agent, seed):
        self.agent, self.chance, self.numbers = agent, random.Random(seed), itertools.count(10)
        self.notes = []
        agent.observe("node", "18", "state")
        self.rest_on_node()
        lookalikes(agent)
        turns(agent, "No, always use pnpm in this repo.")
        self.after_jobs()

    def after_jobs(self):
        self.agent.indexed()
        perceive.function()
        return {item["id"]: item for item in waiting(self.agent)}

    def all_that_shows(self):
        fields = ("id", "pinned", "action_type", "review_reason")
        notes = [[one[name] for name in fields] for one in self.agent.load_context(limit=100, turns=True)["contexts"]]
        alerts = {one["id"]: one["seen"] for one in self.agent.rest("GET", "/alerts", limit=100)["alerts"]}
        return notes, alerts, self.agent.bullets(), waiting(self.agent), settled(self.agent, limit=100)

    def state_a_value(self):
        text = self.chance.choice(SETTINGS).format(next(self.numbers))
        self.notes.append(self.agent.save(text, pinned=self.chance.random() < 0.2))
        return nothing

    def rest_on_node(self):
        name = f"plugin{next(self.numbers)}"
        self.notes.append(self.agent.save(f"Held {name} back", assumes=["node < 20"], action_type="decision"))
        return lambda item: item["kind"] == "alert"  # a flag may tell of it now

    def follow(self):
        text = f"Followed up, ticket{next(self.numbers)}"
        self.notes.append(self.agent.save(text, caused_by=self.chance.choice(self.notes)))
        return nothing

    def observe(self):
        self.agent.observe("node", self.chance.choice(["18", "22", "24"]), "state")
        return lambda item: item["kind"] in ("flag", "alert")

    def trash_or_restore(self):
        self.agent.update_context(snapshot_id=self.chance.choice(self.notes), forget=self.chance.random() < 0.5)
        return lambda item: item["kind"] == "flag" or self.lost_an_end(item)

    def tag(self):
        self.agent.update_context(snapshot_id=self.chance.choice(self.notes), tags=[f"tag{next(self.numbers)}"])
        return nothing

    def reindex(self):
        self.agent.rest("POST", "/upkeep/reindex", project="shop")
        return nothing

    def review_one_note(self):
        note = self.chance.choice(self.notes)
        self.agent.update_context(snapshot_id=note, reviewed=True)
        return lambda item: item["kind"] == "flag" and note in about(item)

    def settle(self):
        """First with an undo at once, then for good."""
        if not (items := waiting(self.agent)):
            return nothing
        chosen = self.chance.choice(items)
        choice, text = self.chance.choice(chosen["choices"])["name"], f"Rewrote it, take{next(self.numbers)}"
        before = self.all_that_shows()
        settle(self.agent, chosen, choice, text=text)
        undo(self.agent, chosen)
        assert self.all_that_shows() == before, (chosen, choice)
        settle(self.agent, chosen, choice, text=text)
        assert chosen["id"] not in [item["id"] for item in waiting(self.agent)]
        changes_flags = chosen["kind"] == "flag" or choice in REMOVES_A_NOTE
        return lambda item: item == chosen or self.lost_an_end(item) or (item["kind"] == "flag" and changes_flags)

    def undo_an_old_one(self):
        if not (done := settled(self.agent, limit=100)):
            return nothing
        chosen = self.chance.choice(done)
        status, answer = self.agent.http("POST", f"/api/v1/review/{chosen['id']}/undo", {})
        assert status == 200 or "built on" in answer
        if status == 200 and chosen["id"].startswith(("bullets", "proposal")):
            assert chosen["id"] in [item["id"] for item in waiting(self.agent)]
        return lambda item: item["kind"] in ("flag", "alert") or self.lost_an_end(item)

    def lost_an_end(self, item):
        return item["kind"] == "pair" and not about(item) <= set(self.agent.load())


def nothing(item):
    return False


def about(item):
    return {item["context_id"], *(excerpt["context_id"] for excerpt in item["excerpts"])}


def without_news(item_id):
    """A flag's id ends in a mark of its news."""
    return tuple(item_id.split("-")[:2])


@pytest.mark.parametrize("seed", range(3))
def test_an_item_leaves_only_when_settled_or_with_its_cause(agent, seed):
    story = Story(agent, seed)
    rarer = [story.rest_on_node, story.follow, story.trash_or_restore, story.tag, story.reindex, story.review_one_note]
    events = [*rarer, *[story.observe, story.undo_an_old_one] * 2, *[story.state_a_value, story.settle] * 4]
    before, kinds = story.after_jobs(), set()
    for _ in range(STEPS):
        event = story.chance.choice(events)
        may_leave = event()
        after = story.after_jobs()
        still = set(map(without_news, after))
        gone = [item for item_id, item in before.items() if without_news(item_id) not in still]
        assert [item for item in gone if not may_leave(item)] == [], event.__name__
        in_doubt = agent.load(state="needs_review")
        assert bool(in_doubt) == any(item["kind"] == "flag" for item in after.values())
        before = after
        kinds |= {item["kind"] for item in after.values()}
    assert kinds >= {"flag", "pair", "bullets"}
