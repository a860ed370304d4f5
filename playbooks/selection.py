"""Choose the bullets for a task, by how well they match and how useful they have been."""

from typing import Literal

import numpy as np

from playbooks import queries
from playbooks.index import BulletIndex
from playbooks.models import Bullet
from wakeiq.index.columns import top
from wakeiq.index.embedding import Embedding
from wakeiq.models import Project

# For each purpose: the share of the terms, or the cosine, that makes a match.
_ENOUGH = {"task": (1e-9, 0.35), "search": (1e-9, 0.35), "briefing": (0.25, 0.35), "prompt": (0.6, 0.55)}
_USEFULNESS = 0.6  # its weight beside a match, which runs to about 1.5
_PROVEN = 0.75
_SHORTLIST = 60


def pick(
    project: Project,
    terms: list[int],
    meaning: Embedding | None,
    count: int,
    purpose: Literal["task", "briefing", "prompt", "search"],
) -> list[Bullet]:
    """A search finds any match. A briefing takes clear matches, or proven bullets if there is no task.
    A prompt takes only very clear ones.

    A task also gets proven bullets that do not match, and all of a playbook that is small enough.
    """
    vector = meaning.vector if meaning else None
    with BulletIndex.opened(project) as bullets:
        if not len(bullets.slots):
            return []
        near = bullets.nearest(terms, vector, max(_SHORTLIST, count), offered_only=purpose != "search")
        is_small = bullets.offered_count <= count
    enough_words, enough_meaning = _ENOUGH[purpose]
    fits = (near.words >= enough_words) | (near.cosines >= enough_meaning)
    if purpose == "task" or (purpose == "briefing" and not terms):
        fits |= (near.usefulness >= _PROVEN) | is_small
    scores = near.words + np.maximum(near.cosines, 0)
    if purpose != "search":
        scores += _USEFULNESS * near.usefulness
    ids = near.ids[top(np.where(fits, scores, -np.inf), count)].tolist()
    found = queries.bullets(ids) if ids else {}
    return [found[bullet_id] for bullet_id in ids if bullet_id in found]
