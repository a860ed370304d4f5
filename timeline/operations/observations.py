"""Add observations: one, a batch, or whatever a text states."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated

from django.utils import timezone
from pydantic import BeforeValidator, Field

from timeline import recorder
from timeline.context_block import HEADING
from timeline.extraction import continuity, extract, suites
from timeline.extraction.found import Found
from timeline.jobs import PERCEPTION_DELAY_SECONDS, perceive
from timeline.models import Observation
from timeline.recorder import FROM_COMMAND, Point
from timeline.schemas import NewObservation
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Content, Line, Name, from_json
from wakeiq.api.operations import UNLISTED, Record, Result, operation
from wakeiq.api.replies import Layout, clip
from wakeiq.errors import Conflict
from wakeiq.language import times
from wakeiq.projects.operations import InProject
from wakeiq.seen import State
from wakeiq.storage import db

_EARLIEST_LOG = datetime(1970, 1, 1, tzinfo=UTC)
_A_DAY = timedelta(days=1)
_NO_VERDICT = "This run of tests was partial, or did not end normally, so the whole suite's values stay as they were."


class Observed(Record):
    id: int
    entity: str
    observation_type: str
    value: str
    unit: str
    observed_at: datetime
    source: str
    confidence: float
    chat_id: str
    expires_at: datetime | None
    unusual: bool

    @property
    def seen(self) -> State:
        return {"the value": f"{self.value} {self.unit}".strip()}

    def reading(self) -> str:
        reading = f"{clip(' '.join(self.value.split()), 200)} {self.unit}".strip()
        return f"{reading} (unusual)" if self.unusual else reading


def observed(observation: Observation) -> Observed:
    fields = {name: getattr(observation, name) for name in Observed.model_fields}
    return Observed(**fields | {"entity": observation.entity.name})


def _store(
    caller: Caller, project_name: str, news: Sequence[NewObservation], skipped: dict[int, str] | None = None
) -> tuple[str, list[Point], list[str]]:
    with db.writing():
        project, is_new = projects.find_or_create(caller, project_name)
        points = recorder.record(project, news, caller.name, skipped)
    perceive.enqueue(PERCEPTION_DELAY_SECONDS)
    return project.name, points, projects.news(project, is_new)


def _observed(caller: Caller, point: Point) -> Observed:
    filled_in = {
        "entity": point.entity.name,
        "unit": point.new.unit or (point.entity.unit if point.number is not None else ""),
        "observed_at": point.at,
        "source": point.new.source or caller.name,
        "expires_at": point.expires_at,
    }
    return Observed(**dict(point.new) | filled_in, id=point.id, unusual=point.unusual)


class AddObservation(NewObservation, InProject):
    pass


class Added(Observed, Result):
    project: str


def _added_text(result: Added, layout: Layout) -> list[str]:
    return [f"{HEADING} Recorded in `{result.project}`:\n- {result.entity}: {result.reading()} #{result.id}"]


@operation("POST /observations/single", effect="adds", toolset="timeline", text=_added_text)
def add_observation(caller: Caller, args: AddObservation) -> Added:
    """Record a value of something to watch: a metric, price, state, version or event."""
    project, points, notes = _store(caller, args.project, [args])
    if not points:
        raise Conflict(
            f"The repository's manifests already give `{args.entity}`. Use another `source` to overrule them."
        )
    return Added(**dict(_observed(caller, points[0])), project=project, notes=notes)


class AddObservations(InProject):
    observations: Annotated[
        list[NewObservation], Field(min_length=1, max_length=limits.BATCH), BeforeValidator(from_json)
    ]
    skip_misfits: bool = Field(False, description="Leave out rows of the wrong type or unit, and say so in `notes`.")


class AddedBatch(Result):
    project: str
    recorded: int
    unusual: int


@operation("POST /observations", effect="adds")
def add_observations(caller: Caller, args: AddObservations) -> AddedBatch:
    """Record up to 10,000 observations: all of them, or none."""
    skipped: dict[int, str] = {}
    project, points, notes = _store(caller, args.project, args.observations, skipped if args.skip_misfits else None)
    unusual = sum(point.unusual for point in points)
    return AddedBatch(project=project, recorded=len(points), unusual=unusual, notes=notes + list(skipped.values())[:20])


class Extract(InProject):
    text: Content
    source: Name = ""
    chat_id: Name = ""
    command: Line = Field("", json_schema_extra=UNLISTED, description="The command that printed the text, if one did.")
    exit_status: int | None = Field(None, json_schema_extra=UNLISTED, description="That command's exit status.")


class Extracted(Result):
    project: str
    observations: list[Observed]


def _extracted_text(result: Extracted, layout: Layout) -> list[str]:
    lines = [f"- {one.entity}: {one.reading()}" for one in result.observations]
    if not lines:
        return ["The text states no current value that the rules know. add_observation takes any."]
    return ["\n".join([f"{HEADING} Recorded in `{result.project}`:", *lines])]


@operation("POST /observations/extract", effect="adds", toolset="timeline", text=_extracted_text)
def extract_observations(caller: Caller, args: Extract) -> Extracted:
    """Find and record the prices, metrics, states, versions and test results in a text or a tool's output."""
    found, run = extract(args.text, args.command, args.exit_status)
    existing = projects.lookup(caller, args.project) if found or run else None
    if existing and found:
        found = continuity.fitted(existing, found, args.text)
    if run and args.source == FROM_COMMAND:  # the names are as private as the session, whose record has them
        run = run._replace(failing=())
    of_the_suite = suites.observations(existing, run, has_command=bool(args.command)) if run else []
    run_notes = [_NO_VERDICT] if run and not of_the_suite else []
    found += of_the_suite
    if not found:
        return Extracted(project=args.project, observations=[], notes=run_notes)
    news = [_as_observation(caller, one, args) for one in found]
    skipped: dict[int, str] = {}
    project, points, notes = _store(caller, args.project, news, skipped)
    observations = [_observed(caller, point) for point in points]
    return Extracted(
        project=project,
        observations=observations,
        notes=notes + run_notes + [f"Left out: {why}" for why in list(skipped.values())[:5]],
    )


def _as_observation(caller: Caller, one: Found, args: Extract) -> NewObservation:
    fields = one._asdict() | {"source": args.source, "chat_id": args.chat_id}
    # An old log's line is history. A recent one counts as now, since its zone may be unknown.
    if logged_at := fields.pop("logged_at"):
        with suppress(ValueError):
            logged = times.read(logged_at, caller.zone)
            if _EARLIEST_LOG < logged < timezone.now() - _A_DAY:
                fields["observed_at"] = logged
    return NewObservation(**fields)
