"""Judge again which of an entity's numbers are unusual, once its past has changed."""

from datetime import datetime

from timeline.alerts.novelty import MEMORY, Detector
from timeline.models import Entity, Observation
from wakeiq.storage import db


def judge_again(entity: Entity, changed_from: datetime) -> None:
    """Inside a transaction. A point gets a new verdict only if all that it would be held against was read."""
    numbers = entity.values().exclude(number=None).reverse()
    newest = list(numbers.values_list("id", "number", "observed_at", "unusual")[: 2 * MEMORY])
    first_judged = MEMORY if len(newest) == 2 * MEMORY else 0
    detector = Detector({})
    turned: dict[bool, list[int]] = {True: [], False: []}
    for place, (row_id, number, at, was_unusual) in enumerate(reversed(newest)):
        is_unusual = detector.is_unusual(number or 0, at.timestamp())
        if is_unusual != was_unusual and place >= first_judged and at >= changed_from:
            turned[is_unusual].append(row_id)
    for is_unusual, row_ids in turned.items():
        for batch in db.batches(row_ids):
            Observation.objects.filter(id__in=batch).update(unusual=is_unusual)
    entity.detector = detector.state() if newest else {}
    entity.save(update_fields=["detector"])
