"""Walk an entity's values in order: which deserve an alert, and when each alert is over.

Each value is judged as of its own time, so a batch, values that come one by one and a corrected history agree.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from timeline import buckets, change, quantities
from timeline.alerts.novelty import SHORT_HISTORY
from timeline.models import DEFAULT_WINDOW_HOURS, Alert, Entity, Observation, Reason
from timeline.queries import Reading
from timeline.recorder import same_state
from wakeiq.api.replies import clip, one_line

WINDOW = timedelta(hours=DEFAULT_WINDOW_HOURS)
MOST_OPEN = 20
_PREMISES_QUOTED = 3
_OVER = 0.1  # a move is over once no more than this share of it is left


class Premise(NamedTuple):
    text: str
    stated_at: datetime
    is_broken_by: Callable[[Observation], bool]


class Walk:
    """`earlier` are the entity's newest alerts from before the walk, oldest first. Nothing is saved."""

    def __init__(
        self, entity: Entity, previous: Observation | None, earlier: Sequence[Alert], premises: Sequence[Premise]
    ) -> None:
        self.found: list[Alert] = []
        self._entity, self._previous, self._premises = entity, previous, premises
        self._open = [alert for alert in earlier if not alert.ended_at]
        self._last_alert = earlier[-1] if earlier else None
        self._baselines: dict[datetime, Reading] = {}
        self._unusual_at: datetime | None = None
        if previous and entity.is_numeric:
            unusual = entity.observations.filter(unusual=True, observed_at__lte=previous.observed_at)
            self._unusual_at = unusual.order_by("-observed_at").values_list("observed_at", flat=True).first()

    def step(self, point: Observation) -> None:
        for earlier in self._open:
            if self._is_ended_by(earlier, point):
                earlier.ended_at = point.observed_at
        self._open = [alert for alert in self._open if not alert.ended_at][-MOST_OPEN:]
        if point.unusual:
            self._unusual_at = point.observed_at
        is_news = not point.recorded_at or point.recorded_at - point.observed_at < WINDOW
        if is_news and (alert := self._alert_for(point)):
            alert.entity, alert.observed_at, alert.number = self._entity, point.observed_at, point.number
            alert.text, alert.rule = one_line(alert.text), self._rule_broken_by(point)
            self.found.append(alert)
            self._open.append(alert)
            self._last_alert = alert
        self._previous = point

    def _alert_for(self, point: Observation) -> Alert | None:
        """One at most, for the weightiest reason."""
        if self._entity.is_numeric:
            return self._broken_premise(point) or self._crossing(point) or self._notable_move(point)
        return self._broken_premise(point) or self._change_of_state(point)

    def _is_ended_by(self, alert: Alert, point: Observation) -> bool:
        if point.number is None:
            return self._is_another_state(point)
        if alert.reason == Reason.PREMISE:
            return not any(f"“{one_line(text)}”" in alert.text for text in self._premises_broken_by(point))
        if alert.reason == Reason.RULE:
            return not alert.rule or self._rule_broken_by(point) != alert.rule
        if alert.number is None or alert.baseline is None or alert.number == alert.baseline:
            return False
        return (point.number - alert.baseline) / (alert.number - alert.baseline) <= _OVER

    def _is_another_state(self, point: Observation) -> bool:
        return self._previous is not None and not same_state(point.value, self._previous.value)

    def _change_of_state(self, point: Observation) -> Alert | None:
        if self._entity.type != "state" or not self._previous or not self._is_another_state(point):
            return None
        before, after = clip(self._previous.value, 60), clip(point.value, 60)
        return Alert(reason=Reason.STATE, text=f"{self._entity.name}: {before} → {after}")

    def _premises_broken_by(self, point: Observation) -> list[str]:
        recorded_at = point.recorded_at or point.observed_at
        return [one.text for one in self._premises if one.stated_at <= recorded_at and one.is_broken_by(point)]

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

    def _rule_broken_by(self, point: Observation | None) -> str:
        entity, number = self._entity, point.number if point else None
        if number is not None and entity.alert_above is not None and number > entity.alert_above:
            return f"above {quantities.show(entity.alert_above, entity.unit)}"
        if number is not None and entity.alert_below is not None and number < entity.alert_below:
            return f"below {quantities.show(entity.alert_below, entity.unit)}"
        return ""

    def _crossing(self, point: Observation) -> Alert | None:
        """Only the crossing alerts, not every point beyond the line."""
        rule = self._rule_broken_by(point)
        is_known = rule == self._rule_broken_by(self._previous) and any(alert.rule == rule for alert in self._open)
        if not rule or is_known:
            return None
        value = quantities.show(point.number or 0, self._entity.unit)
        return Alert(reason=Reason.RULE, text=f"{self._entity.name} reached {value}, {rule}")

    def _notable_move(self, point: Observation) -> Alert | None:
        start = point.observed_at - WINDOW
        last_alert = self._last_alert if self._last_alert and self._last_alert.observed_at >= start else None
        is_short = point.id in self._first_ids
        # A slow shift can be unusual before it has come as far as the threshold.
        follows_unusual = self._unusual_at is not None and self._unusual_at >= start and not last_alert
        if not (is_short or point.unusual or follows_unusual):
            return None
        base = self._baseline(start)
        moved = change.of_numbers(base, (point.number or 0, point.observed_at), self._entity.unit)
        if not moved.passes(self._entity.threshold_pct) or (last_alert and _is_same_move(last_alert, base[0], point)):
            return None
        reason, remark = (Reason.MOVE, "") if is_short else (Reason.UNUSUAL, ", which is unusual for it")
        text = f"{self._entity.name}: {moved}{remark}"
        return Alert(reason=reason, text=text, change_pct=moved.change_pct, baseline=base[0])

    def _baseline(self, start: datetime) -> Reading:
        """Looked up once a minute, since many points may follow an unusual one."""
        minute = start.replace(second=0, microsecond=0)
        if minute not in self._baselines:
            self._baselines[minute] = change.baseline(self._entity, minute)
        return self._baselines[minute]

    @cached_property
    def _first_ids(self) -> set[int]:
        """The points that have too short a history to be called unusual."""
        if self._entity.buckets.filter(seconds=buckets.DAY, thinned=True).exists():
            return set()
        numbers = self._entity.observations.filter(retracted=False).exclude(number=None)
        return set(numbers.order_by("observed_at", "id").values_list("id", flat=True)[:SHORT_HISTORY])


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
