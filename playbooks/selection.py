"""Choose the bullets for a task, by how well they match and how useful they have been."""

from typing import Literal

import numpy as np

from playbooks import index
from playbooks.models import Bullet, Playbook
from wakeiq.index.columns import top
from wakeiq.index.embedding import Embedding
from wakeiq.storage import db, hot_rows

_ENOUGH_WORDS, _ENOUGH_MEANING = 0.25, 0.35
_USEFULNESS = 0.6  # its weight beside a match, which runs to about 1.5
_PROVEN = 0.75


def pick(
    playbook: Playbook,
    terms: list[int],
    meaning: Embedding | None,
    count: int,
    purpose: Literal["task", "briefing", "search"],
) -> list[Bullet]:
    """A search finds any match. A briefing takes clear matches, or proven bullets if there is no task.

    A task also gets proven bullets that do not match, and all of a playbook that is small enough.
    """
    with index.opened(playbook) as held:
        slots = held.slots
        allowed = slots.live if purpose == "search" else held.offerable()
        # Smoothed, so that one vote does not outrank a long record.
        usefulness = (slots.helpful + 1) / (slots.helpful + slots.harmful + 2)
        listed, words, cosines = held.shortlist(terms, meaning.vector if meaning else None, allowed, max(60, count))
        match, fits = np.zeros(len(slots)), np.zeros(len(slots), bool)
        match[listed] = words + np.maximum(cosines, 0)
        fits[listed] = (words >= (_ENOUGH_WORDS if purpose == "briefing" else 1e-9)) | (cosines >= _ENOUGH_MEANING)
        if purpose == "task" or (purpose == "briefing" and not terms):
            fits |= (usefulness >= _PROVEN) | (np.count_nonzero(allowed) <= count)
        scores = match + _USEFULNESS * usefulness * (purpose != "search")
        ids = slots.id[top(np.where(allowed & fits, scores, -np.inf), count)].tolist()
    found = {bullet.id: bullet for bullet in hot_rows.select(Bullet, f"id IN {db.numbers(ids)}")} if ids else {}
    return [found[bullet_id] for bullet_id in ids if bullet_id in found]
