"""The bullets that match a text."""

from typing import Literal

from playbooks import selection
from playbooks.models import Bullet, Playbook
from wakeiq.index import embedding
from wakeiq.text.terms import term_ids


def matching(playbook: Playbook, query: str, count: int, purpose: Literal["task", "search"]) -> list[Bullet]:
    model, terms = embedding.current(wait=True), list(dict.fromkeys(term_ids(query, as_query=True)))
    meaning = embedding.embed_one(model, query) if model and terms else None
    return selection.pick(playbook.project, terms, meaning, count, purpose)
