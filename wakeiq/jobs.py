"""Celery tasks and their schedule, run inside `wakeiq serve` with no broker.

A job is a sweep over pending rows: safe to repeat, and safe to kill.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from celery import Celery, beat
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from wakeiq import background, db
from wakeiq.errors import Refused
from wakeiq.models import JobRun

logger = logging.getLogger(__name__)

RETRY_SECONDS = 300
_NEVER = datetime(2000, 1, 1, tzinfo=UTC)
app = Celery("wakeiq", set_as_current=False, fixups=[])
app.conf.update(task_ignore_result=True)


@dataclass(frozen=True)
class Job:
    name: str
    purpose: str
    every: timedelta
    function: Callable[[], object]

    def enqueue(self, delay: float = 0) -> None:
        """Run ahead of the schedule, within `delay` seconds."""
        background.soon(delay, _send, self.name)

    def run(self) -> None:
        outcome: dict[str, Any]
        try:
            db.with_connection(self.function)
            outcome = {"succeeded_at": timezone.now()}
        except Exception as error:
            logger.exception("The job %s failed", self.name)
            # Every workspace sees this line, and other messages may quote stored text.
            cause = str(error) if isinstance(error, Refused | OSError) else type(error).__name__
            outcome = {"failed_at": timezone.now(), "error": cause}
            self.enqueue(RETRY_SECONDS)
        if not background.stopping.is_set():  # a job that ended early is still due
            with db.writing():
                JobRun.objects.update_or_create(outcome, name=self.name)


_jobs: dict[str, Job] = {}


def job(every: timedelta) -> Callable[[Callable[[], object]], Job]:
    """Declare a job in an app's `jobs` module. Its docstring says what it does in the settings page."""

    def declare(function: Callable[[], object]) -> Job:
        declared = _jobs[function.__name__] = Job(function.__name__, function.__doc__ or "", every, function)
        return declared

    return declare


@cache
def all_jobs() -> dict[str, Job]:
    autodiscover_modules("upkeep", "jobs")
    return _jobs


def resume_pending() -> None:
    """The frequent jobs work off queues, in which the last process may have left rows."""
    for declared in all_jobs().values():
        if declared.every < timedelta(hours=1):
            declared.enqueue()


def last_success(name: str) -> datetime:
    return JobRun.objects.filter(name=name).values_list("succeeded_at", flat=True).first() or _NEVER


def health() -> list[tuple[Job, JobRun | None]]:
    runs = JobRun.objects.in_bulk(field_name="name")
    return [(declared, runs.get(name)) for name, declared in all_jobs().items()]


@app.task(name="wakeiq.run_job")
def run_job(name: str) -> None:
    all_jobs()[name].run()


def _send(name: str) -> None:
    if not background.stopping.is_set():
        run_job.apply([name])


class Scheduler(beat.Scheduler):
    """Celery's scheduler, starting from each job's last success so that missed runs are made up."""

    def setup_schedule(self) -> None:
        for name, declared in all_jobs().items():
            self.add(name=name, task=run_job.name, schedule=declared.every, last_run_at=last_success(name))

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        _jobs[entry.name].enqueue()

    @property
    def producer(self) -> None:
        return None


def start_schedule() -> None:
    # Ticks are a minute apart at most, since a timer does not count the time that the machine slept.
    background.soon(0, _tick, Scheduler(app, max_interval=60))


def _tick(scheduler: Scheduler) -> None:
    if not background.stopping.is_set():
        background.soon(scheduler.tick() or 0, _tick, scheduler)
