"""Put the alerts that a walk found in place of the stored ones, keeping what has been done about each.

An alert that is no longer found is withdrawn, not deleted. Should a later correction bring it back, it has the same
id, is still settled, and is not sent again.
"""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from timeline.alerts.findings import WINDOW
from timeline.models import UNSENT, Alert, Delivery, Entity, Observation
from wakeiq.storage import db, hot_rows

# What a walk finds. The rest of an alert is what has been done about it.
_FOUND_FIELDS = ("reason", "text", "change_pct", "value", "number", "baseline", "rule", "ended_at")


class Found(NamedTuple):
    alert: Alert
    # Worth a message and a person's attention. Any other is only history.
    is_news: bool


def state_of(alert: Alert) -> tuple:
    return tuple(getattr(alert, name) for name in (*_FOUND_FIELDS, "withdrawn", "delivery", "seen"))


def replace(entity: Entity, stored: list[Alert], found: list[Found], now: datetime) -> list[Alert]:
    """Returns the new alerts, which are saved. The stored ones are changed, and left to the caller to save."""
    twins = _twins([one.alert for one in found], stored)
    found_again = {twin.id for twin in twins if twin}
    leaving = [alert for alert in stored if alert.id not in found_again and not alert.withdrawn]
    displaced = _still_true(entity, leaving)
    added, successions = [], []
    for (finding, is_news), twin in zip(found, twins, strict=True):
        alert = twin or finding
        is_entering = not twin or twin.withdrawn
        if twin:
            _reword(twin, finding)
        else:
            alert.delivery, alert.seen = Delivery.PAST, True
            added.append(alert)
        if is_entering and (earlier := next((one for one in displaced if _is_one_incident(one, alert)), None)):
            _take_over(alert, earlier)
            successions.append((alert, earlier))
        if is_news and alert.delivery == Delivery.PAST and not entity.muted:
            alert.delivery, alert.seen, is_entering = Delivery.WAITING, False, True
        if is_entering and alert.delivery in UNSENT and alert.observed_at < now - WINDOW:
            alert.delivery = Delivery.SHOWN
    hot_rows.insert(added)
    for alert, earlier in successions:
        alert.messages.add(*earlier.messages.all())
    for alert in leaving:
        alert.withdrawn, alert.text = True, ""  # the text may quote a premise, which can be erased
    return added


def _reword(stored: Alert, finding: Alert) -> None:
    for name in _FOUND_FIELDS:
        setattr(stored, name, getattr(finding, name))
    stored.withdrawn = False


def _twins(found: list[Alert], stored: list[Alert]) -> list[Alert | None]:
    """For each alert that was found, the stored one of the same value, or else of the same moment and kind."""
    by_moment = defaultdict(list)
    for alert in sorted(stored, key=lambda alert: alert.withdrawn):
        by_moment[alert.observed_at].append(alert)
    twins: list[Alert | None] = [None] * len(found)
    for is_same in (_is_of_one_value, _is_of_one_kind):
        for place, alert in enumerate(found):
            candidates = by_moment[alert.observed_at]
            if not twins[place] and (twin := next((one for one in candidates if is_same(one, alert)), None)):
                twins[place] = twin
                candidates.remove(twin)
    return twins


def _is_of_one_value(stored: Alert, other: Alert | Observation) -> bool:
    if stored.number is not None:
        return stored.number == other.number
    return stored.value in (other.value, "")  # earlier releases did not keep it


def _is_of_one_kind(one: Alert, other: Alert) -> bool:
    if one.number is None:
        return one.value == other.value
    return (one.reason, one.side) == (other.reason, other.side)


def _still_true(entity: Entity, leaving: list[Alert]) -> list[Alert]:
    """Those whose value still stands. They were true, and have only lost their place to another value."""
    values: dict[datetime, list[Observation]] = defaultdict(list)
    for batch in db.batches({alert.observed_at for alert in leaving}):
        for point in entity.values().filter(observed_at__in=batch):
            values[point.observed_at].append(point)
    return [alert for alert in leaving if any(_is_of_one_value(alert, one) for one in values[alert.observed_at])]


def _is_one_incident(one: Alert, other: Alert) -> bool:
    first, second = sorted((one, other), key=lambda alert: alert.observed_at)
    overlap = not first.ended_at or first.ended_at > second.observed_at
    return overlap and _is_of_one_kind(one, other)


def _take_over(alert: Alert, earlier: Alert) -> None:
    """An incident that turns out to have begun at another value is neither sent nor settled a second time."""
    if earlier.delivery == Delivery.PAST:
        return
    alert.seen = earlier.seen or (alert.seen and alert.delivery != Delivery.PAST)
    if alert.delivery in (Delivery.PAST, *UNSENT):
        alert.delivery, alert.judgement = earlier.delivery, earlier.judgement
    if earlier.delivery in UNSENT:
        earlier.delivery = Delivery.SHOWN
