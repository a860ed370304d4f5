"""Celery tasks and their schedule: inside `wakeiq serve`, or with Redis in `wakeiq worker` and `wakeiq beat`.

A job is a sweep over pending rows: safe to repeat, and safe to kill.
"""

import logging
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib import import_module
from typing import Any

from celery import Celery, beat
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules
from kombu.exceptions import OperationalError as BrokerError

from wakeiq import memory
from wakeiq.config import config
from wakeiq.errors import Refused, Unavailable
from wakeiq.jobs import background
from wakeiq.models import JobRun
from wakeiq.storage import db, threads

logger = logging.getLogger(__name__)

_NEVER = datetime(2000, 1, 1, tzinfo=UTC)
# A job that runs less often is asked this often whether it is due, so a lost or failed run is soon made up.
_LONGEST_PAUSE = timedelta(minutes=10)
_RETRY_SECONDS = 3
# The clocks of a team's machines may differ by this much.
_CLOCK_SLACK = timedelta(minutes=5)
# A job returns this when there was nothing to do it on. That is no success, so it stays due.
NOT_YET = object()

_BROKER = config.redis_url if config.uses_redis else None

app = Celery("wakeiq", fixups=[])
app.conf.update(
    # Not `broker_url`, which another program's CELERY_BROKER_URL would overrule.
    broker_read_url=_BROKER,
    broker_write_url=_BROKER,
    # Celery checks no certificate unless it is told to.
    broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if config.redis_url.lower().startswith("rediss:") else None,
    task_default_queue="wakeiq",
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        "global_keyprefix": "wakeiq:",  # or workers of other programs on this Redis would answer for ours
        "socket_timeout": 15,
        "socket_connect_timeout": 2,
        "max_retries": 0,
    },
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_prefetch_multiplier=1,
)


@dataclass(frozen=True)
class Job:
    name: str
    purpose: str
    every: timedelta
    function: Callable[[], object]

    def enqueue(self, delay: float = 0) -> None:
        """Run ahead of the schedule, within `delay` seconds. This never waits, whatever state Redis is in."""
        background.soon(delay, _send, self.name)

    def run(self) -> None:
        outcome: dict[str, Any]
        try:
            with db.explained_errors(), db.exclusively(self.name) as is_ours:
                if not is_ours:  # another worker may be past the rows that this run was sent for
                    self.enqueue(_RETRY_SECONDS)
                    return
                if self.function() is NOT_YET:
                    return
            outcome = {"succeeded_at": timezone.now(), "failed_at": None, "error": ""}
        except Exception as error:
            logger.exception("The job %s failed", self.name)
            # Every workspace sees this line, and other messages may quote stored text.
            cause = str(error) if isinstance(error, Unavailable | OSError) else type(error).__name__
            outcome = {"failed_at": timezone.now(), "error": cause}
        background.soon(5, memory.release_freed)
        if not background.stopping.is_set():  # a job that ended early is still due
            with db.writing():
                dated_ahead().filter(name=self.name).delete()
                JobRun.objects.update_or_create(outcome, name=self.name)

    def is_due(self) -> bool:
        return self.every <= _LONGEST_PAUSE or last_success(self.name) + self.every <= timezone.now()


_jobs: dict[str, Job] = {}


def job(every: timedelta) -> Callable[[Callable[[], object]], Job]:
    """Declare a job in an app's `jobs` module. Its docstring says what it does in the settings page."""

    def declare(function: Callable[[], object]) -> Job:
        declared = _jobs[function.__name__] = Job(function.__name__, function.__doc__ or "", every, function)
        return declared

    return declare


@cache
def all_jobs() -> dict[str, Job]:
    import_module("wakeiq.upkeep.jobs")
    autodiscover_modules("jobs")
    return _jobs


def resume_pending() -> None:
    """The frequent jobs work off queues, in which the last process may have left rows."""
    for declared in all_jobs().values():
        if declared.every <= _LONGEST_PAUSE:
            declared.enqueue()


def dated_ahead() -> QuerySet[JobRun]:
    """Runs that were noted while the clock was ahead. They count for nothing, or their jobs would wait until then."""
    return JobRun.objects.filter(succeeded_at__gt=timezone.now() + _CLOCK_SLACK)


def last_success(name: str) -> datetime:
    run = JobRun.objects.filter(name=name).exclude(id__in=dated_ahead()).first()
    return run.succeeded_at if run and run.succeeded_at else _NEVER


def health() -> list[tuple[Job, JobRun | None]]:
    runs = JobRun.objects.in_bulk(field_name="name")
    return [(declared, runs.get(name)) for name, declared in all_jobs().items()]


def require_broker() -> None:
    if not config.uses_redis:
        raise Refused("This needs DATABASE_URL and REDIS_URL. Without them `wakeiq serve` runs the jobs itself.")


def check_broker() -> str:
    try:
        workers = app.control.ping(timeout=2)
    except (BrokerError, OSError) as error:
        raise Unavailable(f"Redis cannot be reached ({error}). Check REDIS_URL.") from None
    if not workers:
        raise Unavailable("No worker answers. Start `wakeiq worker`.")
    return f"{len(workers)} answering on Redis"


@app.task(name="wakeiq.run_job")
def run_job(name: str) -> None:
    _run(name)


def _run(name: str) -> None:
    try:
        threads.with_connection(all_jobs()[name].run)
    except Unavailable:  # the database is away, so not even the failure could be noted
        all_jobs()[name].enqueue(_RETRY_SECONDS)
    if db.IS_SQLITE:  # it keeps the statements that it has compiled, and a job's batches make megabytes of them
        connection.close()


# Celery binds a task at its first use, which two threads must not do at once.
app.finalize()


def _send(name: str) -> None:
    if background.stopping.is_set():
        return
    if not config.uses_redis:
        _run(name)
        return
    try:
        run_job.apply_async([name], expires=_LONGEST_PAUSE.total_seconds())
    except BrokerError as error:
        logger.warning("Redis cannot be reached, so the job %s waits: %s", name, error)
        background.soon(_RETRY_SECONDS, _send, name)


class Scheduler(beat.Scheduler):
    """Celery's scheduler. What is due is judged by each job's last success, so a machine that slept catches up."""

    def setup_schedule(self) -> None:
        for name, declared in all_jobs().items():
            self.add(name=name, task=run_job.name, schedule=min(declared.every, _LONGEST_PAUSE), last_run_at=_NEVER)

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        background.soon(0, _enqueue_if_due, entry.name)

    @property
    def producer(self) -> None:
        return None


def _enqueue_if_due(name: str) -> None:
    if _jobs[name].is_due():
        _jobs[name].enqueue()


def start_schedule() -> None:
    # Ticks are a minute apart at most, since a timer does not count the time that the machine slept.
    background.soon(0, _tick, Scheduler(app, max_interval=60), timezone.now())


def _tick(scheduler: Scheduler, last_tick: datetime) -> None:
    if background.stopping.is_set():
        return
    now = timezone.now()
    if now < last_tick:  # the clock was put back, and the scheduler would wait for it to catch up
        start_schedule()
    else:
        background.soon(scheduler.tick() or 0, _tick, scheduler, now)
