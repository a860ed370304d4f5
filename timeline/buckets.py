"""Running summaries by minute, hour and day, so that a long history reads as quickly as a short one."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import F

from timeline import queries
from timeline.models import Entity, Observation

MINUTE, HOUR, DAY = SPANS = (60, 3600, 86_400)
# Whole days, before and after any time that can be observed.
_EARLIEST = -120_000 * DAY
_LATEST = 2_700_000 * DAY


class Stretch(NamedTuple):
    """The numbers of some time. All times are in seconds."""

    start: int
    size: int
    total: float
    low: float
    high: float
    low_at: float | None
    high_at: float | None

    @property
    def mean(self) -> float:
        return self.total / self.size

    def joined(self, other: "Stretch") -> "Stretch":
        lower = other if other.low < self.low else self
        higher = other if other.high > self.high else self
        size, total = self.size + other.size, self.total + other.total
        return Stretch(self.start, size, total, lower.low, higher.high, lower.low_at, higher.high_at)


@dataclass(frozen=True, slots=True)
class Summary:
    count: int
    low: float | None = None
    mean: float | None = None
    high: float | None = None


def of_numbers(readings: Iterable[queries.Reading]) -> Iterator[Stretch]:
    for number, observed_at in readings:
        at = observed_at.timestamp()
        yield Stretch(math.floor(at), 1, number, number, number, at, at)


def rows_for(entity_id: int, stretches: Iterable[Stretch], spans: Iterable[int] = SPANS) -> Iterator[tuple]:
    """What `queries.add_to_buckets` takes."""
    for seconds in spans:
        stretches = coarsened(stretches, seconds)
        yield from ((entity_id, seconds, *stretch) for stretch in stretches)


def coarsened(stretches: Iterable[Stretch], seconds: int) -> list[Stretch]:
    joined: dict[int, Stretch] = {}
    for stretch in stretches:
        start = stretch.start - stretch.start % seconds
        joined[start] = joined[start].joined(stretch) if start in joined else Stretch(start, *stretch[1:])
    return list(joined.values())


def day_of(observed_at: datetime) -> int:
    return math.floor(observed_at.timestamp()) // DAY * DAY


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def rebuild_day(entity: Entity, start: int) -> None:
    """Inside a transaction. A day that has lost observations to expiry keeps its figures, as a summary."""
    kept = entity.observations.filter(observed_at__gte=moment(start), observed_at__lt=moment(start + DAY))
    readings = kept.filter(retracted=False).exclude(number=None).values_list("number", "observed_at")
    minutes = coarsened(of_numbers(readings.order_by("observed_at", "id")), MINUTE)  # type: ignore[arg-type]
    of_the_day = entity.buckets.filter(start__gte=start, start__lt=start + DAY)
    with_more = of_the_day.filter(seconds=DAY, count__gt=sum(minute.size for minute in minutes))
    is_thinned = with_more.update(thinned=True, low_at=None, high_at=None)
    spans = (MINUTE, HOUR) if is_thinned else SPANS
    of_the_day.filter(seconds__in=spans).delete()
    queries.add_to_buckets(list(rows_for(entity.id, minutes, spans)))


def take_out(observation: Observation) -> None:
    """Inside a transaction, once the observation is marked as retracted."""
    assert observation.number is not None
    start = day_of(observation.observed_at)
    day = observation.entity.buckets.filter(seconds=DAY, start=start)
    day.update(count=F("count") - 1, total=F("total") - observation.number)
    rebuild_day(observation.entity, start)
    # Where the rest was thinned out, the mean is all that is known of it.
    day.filter(thinned=True, low=observation.number).update(low=F("total") / F("count"))
    day.filter(thinned=True, high=observation.number).update(high=F("total") / F("count"))


def put_in(observation: Observation) -> None:
    """Inside a transaction."""
    assert observation.number is not None
    reading = (observation.number, observation.observed_at)
    queries.add_to_buckets(list(rows_for(observation.entity_id, of_numbers([reading]))))


def move(source: Entity, target: Entity, scale: float) -> None:
    """Inside a transaction: add one entity's buckets to another's, in that one's unit."""
    source.buckets.update(total=F("total") * scale, low=F("low") * scale, high=F("high") * scale)
    rows = source.buckets.values_list("seconds", "start", "count", "total", "low", "high", "low_at", "high_at")
    queries.add_to_buckets([(target.id, *row) for row in rows])
    source.buckets.all().delete()


def thinned_days(entity: Entity, since: datetime | None, until: datetime | None) -> list[Stretch]:
    """The days that begin within that time and are left as a summary, oldest first."""
    first = math.ceil(since.timestamp()) if since else _EARLIEST
    last = math.floor(until.timestamp()) + 1 if until else _LATEST
    return [Stretch(*row) for row in queries.summarised_buckets(entity.id, DAY, first, last)]


def covering(entity: Entity, since: datetime, until: datetime, longest: int) -> list[Stretch]:
    """Stretches of at most `longest` seconds that hold exactly the numbers of that time."""
    runs, ends = _cover(since, until, longest)
    stretches = [Stretch(*row) for row in queries.buckets_in(entity.id, runs)]
    for first, last in ends:
        readings = entity.observations.filter(retracted=False, observed_at__gte=first, observed_at__lt=last)
        stretches += of_numbers(readings.exclude(number=None).values_list("number", "observed_at"))  # type: ignore[arg-type]
    return sorted(stretches, key=lambda stretch: stretch.start)


def summarise(entity: Entity, since: datetime | None, until: datetime | None) -> Summary:
    runs, ends = _cover(since, until, DAY)
    if not runs and not ends:
        return Summary(0)
    count, total, low, high = queries.totals(entity.id, runs, ends)
    return Summary(int(count), low, total / int(count), high) if count else Summary(0)


def _cover(
    since: datetime | None, until: datetime | None, longest: int
) -> tuple[list[tuple[int, int, int]], list[tuple[datetime, datetime]]]:
    """Runs of whole buckets, ever finer towards both ends, and the parts of a minute that are left over."""
    runs = []
    uncovered = [(since.timestamp() if since else _EARLIEST, until.timestamp() + 1e-6 if until else _LATEST)]
    for seconds in (span for span in reversed(SPANS) if span <= longest):
        ragged: list[tuple[float, float]] = []
        for first, last in uncovered:
            whole_first, whole_last = math.ceil(first / seconds) * seconds, math.floor(last / seconds) * seconds
            if whole_first < whole_last:
                runs.append((seconds, whole_first, whole_last))
                ragged += [(first, whole_first), (whole_last, last)]
            else:
                ragged.append((first, last))
        uncovered = [(first, last) for first, last in ragged if first < last]
    return runs, [(moment(first), moment(last)) for first, last in uncovered]
