"""Store imported readings as observations, leaving out those that an earlier import stored."""

from collections import Counter
from datetime import UTC, datetime

from django.db.models import Max

from brain.transfer.items import Options, Reading, Report
from timeline import entities, recorder
from timeline.buckets import DAY, day_of
from timeline.jobs import perceive
from timeline.models import Entity, Observation
from timeline.schemas import NewObservation
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.projects import erasures
from wakeiq.storage import db

Row = tuple[str, NewObservation]  # with its place in the source


class ReadingStore:
    def __init__(self, caller: Caller, options: Options, report: Report) -> None:
        self.caller, self.options, self.report = caller, options, report
        # Two rows of one file may be alike, so only what was stored before this run counts as a repeat.
        self._last_id_before = Observation.objects.aggregate(last=Max("id"))["last"] or 0
        self._thinned: dict[tuple[int, int], bool] = {}

    def take(self, project_name: str, readings: list[Reading]) -> None:
        parsed = []
        for reading in readings:
            try:
                parsed.append((reading.place, NewObservation.parse(reading.fields, self.caller.zone)))
            except Refused as error:
                self.report.skip(reading.place, error)
        project = projects.lookup(self.caller, project_name)
        fresh = self._not_erased(project, self._not_stored(project, parsed)) if project else parsed
        misfits: dict[int, str] = {}
        if fresh and not self.options.dry_run:
            with db.writing():
                project = projects.find_or_create(self.caller, project_name)[0]
                recorder.record(project, [new for _, new in fresh], recorder.FROM_IMPORT, misfits)
            perceive.enqueue(1)
        for row, why in misfits.items():
            self.report.skip(fresh[row][0], why)
        self.report.add("observation", len(fresh) - len(misfits), project.name if project else project_name)

    def _not_stored(self, project: Project, parsed: list[Row]) -> list[Row]:
        known = entities.by_keys(project, {projects.key_of(new.entity) for _, new in parsed})
        earlier = Observation.objects.filter(
            entity__in=known.values(), observed_at__in={new.observed_at for _, new in parsed if new.observed_at}
        )
        stored = Counter(earlier.filter(id__lte=self._last_id_before).values_list("entity_id", "observed_at", "value"))
        fresh, times_stored = [], {key[:2] for key in stored}
        for place, new in parsed:
            entity = known.get(projects.key_of(new.entity))
            if entity and new.observed_at and stored[key := (entity.id, new.observed_at, new.value)]:
                stored[key] -= 1
                self.report.known += 1
            elif entity and new.observed_at and self._is_thinned(entity, new.observed_at):
                self.report.skip(place, "its day is kept as a summary only, which may count this value already")
            else:
                if entity and (entity.id, new.observed_at) in times_stored:
                    self.report.notice(place, f"{entity.name} has another value at that time too; both are kept")
                fresh.append((place, new))
        return fresh

    def _not_erased(self, project: Project, rows: list[Row]) -> list[Row]:
        """An entity that was erased may start again, with what was observed since."""
        if self.options.with_erased:
            return rows
        erased_at = erasures.times_in(project, "entity", {projects.key_of(new.entity) for _, new in rows})
        kept = []
        for place, new in rows:
            moment = erased_at.get(projects.key_of(new.entity))
            if moment and new.observed_at and new.observed_at <= moment:
                self.report.erased += 1
            else:
                kept.append((place, new))
        return kept

    def _is_thinned(self, entity: Entity, moment: datetime) -> bool:
        start = day_of(moment)
        if (entity.id, start) not in self._thinned:
            day = entity.buckets.filter(seconds=DAY, start=start).first()
            begins, ends = (datetime.fromtimestamp(edge, UTC) for edge in (start, start + DAY))
            kept = entity.observations.filter(observed_at__gte=begins, observed_at__lt=ends)
            self._thinned[entity.id, start] = bool(day and day.count > kept.count())
        return self._thinned[entity.id, start]
