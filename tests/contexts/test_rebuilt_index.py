"""An index is a cache: whatever happened while it was held, a rebuilt one gives the same answers."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain import indexing
from brain.notes.operations.context import get_context, update_context
from brain.notes.operations.saves import save_context
from brain.prediction import usage
from brain.prediction.operations.foresight import record_use
from brain.recall.operations.briefing import prime_context
from brain.recall.operations.search import load_context, search_context
from contexts.lifecycle import accesses
from contexts.operations.trash import erase_context
from playbooks.operations.changes import ace_update_playbook
from playbooks.operations.contents import ace_get_playbook
from wakeiq.errors import Refused
from wakeiq.index import caches

WORDS = "cache replica deploy ledger refund queue timeout invoice".split()
QUERIES = ["cache timeout", "what did ana say about the ledger refund?", "deploy replica queue"]
START = datetime(2026, 3, 9, tzinfo=UTC)

texts = st.builds(
    lambda words, end, times: (" ".join(words) + end + " ") * times,
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=4),
    st.sampled_from(".?"),
    st.sampled_from([1, 1, 1, 60]),
)
kinds = "save save save read use edit supersede trash erase add_bullet reword_bullet delete_bullet".split()
steps = st.lists(st.tuples(st.sampled_from(kinds), texts, st.integers(0, 99)), min_size=8, max_size=20)


class Story:
    def __init__(self, caller):
        self.caller, self.saved, self.bullets = caller, [], []
        for number in range(4):
            self.save(f"{WORDS[number]} {WORDS[-number]}?", number)
            self.add_bullet(f"{WORDS[number]} first", number)

    def save(self, text, number, **links):
        labels = {"source": ["ana", "bo"][len(self.saved) % 2], "session": ["", "one", "one", "two"][number % 4]}
        at = START + timedelta(minutes=number)
        self.saved.append(save_context(self.caller, project="shop", content=text, timestamp=at, **labels, **links).id)

    def context(self, number):
        return self.saved[number % len(self.saved)]

    def read(self, text, number):
        get_context.answer(self.caller, {"snapshot_id": self.context(number)})

    def use(self, text, number):
        record_use(self.caller, project="shop", task=text, snapshot_ids=[self.context(number)])

    def edit(self, text, number):
        update_context(self.caller, snapshot_id=self.context(number), content=text)

    def supersede(self, text, number):
        self.save(text, number, supersedes=[self.context(number)])

    def trash(self, text, number):
        update_context(self.caller, snapshot_id=self.context(number), forget=True)

    def erase(self, text, number):
        self.trash(text, number)
        erase_context(self.caller, snapshot_id=self.context(number))

    def change_playbook(self, **delta):
        return ace_update_playbook(self.caller, context_id="shop", delta_operations=[delta]).applied[0].bullet_id

    def add_bullet(self, text, number):
        self.bullets.append(self.change_playbook(operation="ADD", bullet=text))

    def reword_bullet(self, text, number):
        self.change_playbook(operation="UPDATE", bullet_id=self.bullets[number % len(self.bullets)], updates=text)

    def delete_bullet(self, text, number):
        self.change_playbook(operation="DELETE", bullet_id=self.bullets[number % len(self.bullets)])

    def answers(self):
        """The ids in every answer, and their scores."""
        caller, found = self.caller, []
        for query in QUERIES:
            found += search_context(caller, project="shop", query=query).contexts
            found += prime_context(caller, project="shop", task=query).contexts
            found += ace_get_playbook(caller, context_id="shop", query=query).bullets
        found += load_context(caller, project="shop", since=START).contexts
        return [one.id for one in found], [getattr(one, "score", 0) or 0 for one in found]


@settings(max_examples=15)
@given(steps)
def test_a_live_index_answers_as_a_rebuilt_one(new_team, steps):
    team = new_team()
    story = Story(team.caller)
    for kind, text, number in steps:
        with suppress(Refused):  # it was erased or deleted by an earlier step
            getattr(story, kind)(text, number)
        accesses.flush()
        usage.flush()
        search_context(story.caller, project="shop", query="cache")  # each change arrives by itself
    indexing.work_through_pending()
    live_ids, live_scores = story.answers()
    caches.clear()
    rebuilt_ids, rebuilt_scores = story.answers()
    assert rebuilt_ids == live_ids
    assert rebuilt_scores == pytest.approx(live_scores, abs=0.005)
