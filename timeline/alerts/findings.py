"""Walk an entity's values in order: which deserve an alert, and when each alert is over.

Each value is judged as of its own time, so a batch, values that come one by one and a corrected history agree.
"""

from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from django.db.models import Sum

from timeline import buckets, change, quantities
from timeline.alerts.novelty import SHORT_HISTORY
from timeline.alerts.swing import Swing
from timeline.models import DEFAULT_WINDOW_HOURS, Alert, Entity, Observation, Reason
from timeline.queries import Reading
from timeline.recorder import FROM_MANIFEST, same_state
from wakeiq.api.replies import clip, one_line

WINDOW = timedelta(hours=DEFAULT_WINDOW_HOURS)
_INSTANT = timedelta(microseconds=1)
_PREMISES_QUOTED = 3
_OVER = 0.1  # a move is over once no more than this share of it is left
# A fall in one of these counts is good news.
_FAULT_COUNTS = ("tests failed", "vulnerabilities")


class Premise(NamedTuple):
    text: str
    stated_at: datetime
    is_broken_by: Callable[[Observation], bool]
    replaced_at: datetime | None = None


class Walk:
    """`given` are the alerts that it need not find, oldest first. It may end those too. Nothing is saved."""

    def __init__(
        self, entity: Entity, previous: Observation | None, given: Sequence[Alert], premises: Sequence[Premise]
    ) -> None:
        self._entity, self._previous, self._premises = entity, previous, premises
        self._given = deque(given)
        self._open: list[Alert] = []
        self._last_alert: Alert | None = None
        self._baselines: dict[datetime, Reading] = {}
        self._swing: Swing | None = None
        self._unusual_at: datetime | None = None
        if previous and entity.is_numeric:
            unusual = entity.observations.filter(unusual=True, observed_at__lte=previous.observed_at)
            self._unusual_at = unusual.order_by("-observed_at").values_list("observed_at", flat=True).first()

    def step(self, point: Observation) -> Alert | None:
        """The alert that the next value raises, if any. A later step may end it."""
        while self._given and self._given[0].observed_at < point.observed_at:
            self._note(self._given.popleft())
        for earlier in self._open:
            if not earlier.ended_at and self.is_ended_by(earlier, point):
                earlier.ended_at = point.observed_at
        self._open = [alert for alert in self._open if not alert.ended_at or alert.ended_at > point.observed_at]
        if point.unusual:
            self._unusual_at = point.observed_at
        if alert := self._alert_for(point):
            alert.entity, alert.observed_at = self._entity, point.observed_at
            alert.value, alert.number = point.value, point.number
            alert.text, alert.rule = one_line(alert.text), self._rule_broken_by(point)
            self._note(alert)
            self._swing = Swing()
        if self._swing and point.number is not None:
            self._swing.add((point.number, point.observed_at))
        self._previous = point
        return alert

    def is_ended_by(self, alert: Alert, point: Observation) -> bool:
        if point.number is None:
            return not same_state(point.value, alert.value) if alert.value else self._is_another_state(point)
        if alert.reason == Reason.PREMISE:
            return not any(f"“{one_line(text)}”" in alert.text for text in self._premises_broken_by(point))
        if alert.reason == Reason.RULE:
            return not _is_same_side(alert.rule, self._rule_broken_by(point))
        if alert.number is None or alert.baseline is None or alert.number == alert.baseline:
            return False
        return (point.number - alert.baseline) / (alert.number - alert.baseline) <= _OVER

    def _note(self, alert: Alert) -> None:
        self._open.append(alert)
        self._last_alert, self._swing = alert, None

    def _alert_for(self, point: Observation) -> Alert | None:
        """One at most, for the weightiest reason."""
        is_history = point.recorded_at and point.recorded_at - point.observed_at >= WINDOW
        if is_history or self._entity.was_muted_at(point.observed_at):
            return None
        if not self._entity.is_numeric:
            return self._broken_premise(point) or self._change_of_state(point)
        move = self._any_move if self._entity.alerts_on_every_move else self._notable_move
        return self._broken_premise(point) or self._crossing(point) or move(point)

    def _is_another_state(self, point: Observation) -> bool:
        return self._previous is not None and not same_state(point.value, self._previous.value)

    def _change_of_state(self, point: Observation) -> Alert | None:
        if self._entity.type != "state" or not self._previous or not self._is_another_state(point):
            return None
        is_version = point.source == FROM_MANIFEST or quantities.is_version(point.value)
        if is_version and not self._premises_on(point):
            return None
        before, after = clip(self._previous.value, 60), clip(point.value, 60)
        return Alert(reason=Reason.STATE, text=f"{self._entity.name}: {before} → {after}")

    def _premises_on(self, point: Observation) -> list[Premise]:
        """Those that stood when it was recorded."""
        at = point.recorded_at or point.observed_at
        return [one for one in self._premises if one.stated_at <= at and not (one.replaced_at and one.replaced_at < at)]

    def _premises_broken_by(self, point: Observation) -> list[str]:
        return list(dict.fromkeys(one.text for one in self._premises_on(point) if one.is_broken_by(point)))

    def _broken_premise(self, point: Observation) -> Alert | None:
        broken = self._premises_broken_by(point)
        if broken and self._previous and not (self._entity.type == "state" and self._is_another_state(point)):
            already = {one.text for one in self._premises if one.is_broken_by(self._previous)}
            broken = [text for text in broken if text not in already]
        if not broken:
            return None
        value = clip(point.value, 60) if point.number is None else quantities.show(point.number, self._entity.unit)
        quoted = ", ".join(f"“{text}”" for text in broken[:_PREMISES_QUOTED])
        if more := len(broken[_PREMISES_QUOTED:]):
            quoted += f" and {more} more"
        return Alert(reason=Reason.PREMISE, text=f"{self._entity.name} became {value}, which broke {quoted}")

    def _rule_broken_by(self, point: Observation) -> str:
        entity = self._entity
        if point.number is None or (entity.alert_above is None and entity.alert_below is None):
            return ""
        number = _exact(point.number)
        if entity.alert_above is not None and number > _exact(entity.alert_above):
            return f"above {quantities.show(entity.alert_above, entity.unit)}"
        if entity.alert_below is not None and number < _exact(entity.alert_below):
            return f"below {quantities.show(entity.alert_below, entity.unit)}"
        return ""

    def _crossing(self, point: Observation) -> Alert | None:
        """Only the crossing alerts, not every point beyond the line."""
        if not (rule := self._rule_broken_by(point)):
            return None
        told = [alert for alert in self._open if _is_same_side(alert.rule, rule)]
        # An alert that is newer than the previous value has lost its own to expiry.
        if told and (not self._previous or told[-1].observed_at > self._previous.observed_at):
            return None
        if told and self._previous and rule == self._rule_broken_by(self._previous):
            return None
        value = quantities.show(point.number or 0, self._entity.unit)
        return Alert(reason=Reason.RULE, text=f"{self._entity.name} reached {value}, {rule}")

    def _any_move(self, point: Observation) -> Alert | None:
        """From the low or the high of the window, or of the time since the last alert."""
        start = _window_start(point)
        self._swing = self._swing or self._swing_before(point, start)
        origins = self._swing.extremes_since(start)
        held_at_the_start = self._baseline(start)
        if held_at_the_start[1] < start and not (self._last_alert and self._last_alert.observed_at >= start):
            origins.append(held_at_the_start)
        for origin in sorted(origins, key=lambda origin: -abs(origin[0] - (point.number or 0))):
            if alert := self._move(origin, point, Reason.MOVE):
                return alert
        return None

    def _swing_before(self, point: Observation, start: datetime) -> Swing:
        """Read from the summaries, where a walk begins."""
        readings: list[Reading] = []
        if (last := self._last_alert) and last.observed_at >= start and last.number is not None:
            readings.append((last.number, last.observed_at))
            start = last.observed_at + _INSTANT
        for minute in buckets.covering(self._entity, start, point.observed_at - _INSTANT, buckets.MINUTE):
            readings.append((minute.low, buckets.moment(minute.low_at or minute.start)))
            readings.append((minute.high, buckets.moment(minute.high_at or minute.start)))
        if (previous := self._previous) and previous.number is not None:
            readings.append((previous.number, previous.observed_at))
        swing = Swing()
        for reading in sorted(readings, key=lambda reading: reading[1]):
            swing.add(reading)
        return swing

    def _notable_move(self, point: Observation) -> Alert | None:
        start = _window_start(point)
        last_alert = self._last_alert if self._last_alert and self._last_alert.observed_at >= start else None
        is_short = point.id in self._first_ids
        # A slow shift can be unusual before it has come as far as the threshold.
        follows_unusual = self._unusual_at is not None and self._unusual_at >= start and not last_alert
        if not (is_short or point.unusual or follows_unusual):
            return None
        base = self._baseline(start)
        if self._entity.key in _FAULT_COUNTS:
            if self._previous and self._previous.number == 0:
                base, last_alert = (0, self._previous.observed_at), None
            if (point.number or 0) < base[0]:
                return None
        if last_alert and _is_same_move(last_alert, base[0], point):
            return None
        return self._move(base, point, Reason.MOVE if is_short else Reason.UNUSUAL)

    def _move(self, base: Reading, point: Observation, reason: Reason) -> Alert | None:
        moved = change.of_numbers(base, (point.number or 0, point.observed_at), self._entity.unit)
        if not moved.passes(self._entity.threshold_pct):
            return None
        remark = ", which is unusual for it" if reason == Reason.UNUSUAL else ""
        text = f"{self._entity.name}: {moved}{remark}"
        return Alert(reason=reason, text=text, change_pct=moved.change_pct, baseline=base[0])

    def _baseline(self, start: datetime) -> Reading:
        if start not in self._baselines:
            self._baselines[start] = change.baseline(self._entity, start)
        return self._baselines[start]

    @cached_property
    def _first_ids(self) -> set[int]:
        """The points that have too short a history to be called unusual."""
        thinned = self._entity.buckets.filter(seconds=buckets.DAY, thinned=True).aggregate(size=Sum("count"))["size"]
        return set(self._entity.values().values_list("id", flat=True)[: max(0, SHORT_HISTORY - (thinned or 0))])


def _window_start(point: Observation) -> datetime:
    """To the minute, so that many points share one baseline."""
    return (point.observed_at - WINDOW).replace(second=0, microsecond=0)


def _exact(number: float) -> float:
    """Converting units must not put 1.1 s above 1,100 ms."""
    return float(quantities.plain(number))


def _is_same_side(rule: str, other: str) -> bool:
    """Both above a bound, or both below one."""
    return bool(rule) and rule.partition(" ")[0] == other.partition(" ")[0]


def _is_same_move(alerted: Alert, base: float, point: Observation) -> bool:
    """It is another once it has turned the other way, gone twice as far, or been over in between."""
    step = 0 if alerted.number is None else alerted.number - base
    if not step or not 0 < ((point.number or 0) - base) / step < 2:
        return False
    since_then = Observation.objects.filter(entity_id=point.entity_id, retracted=False)
    between = since_then.filter(observed_at__gt=alerted.observed_at, observed_at__lt=point.observed_at)
    nearly_back = base + step * _OVER
    was_over = between.filter(number__lte=nearly_back) if step > 0 else between.filter(number__gte=nearly_back)
    return not was_over.exists()
