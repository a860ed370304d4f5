import shutil
import subprocess
import sys
from datetime import timedelta

from django.utils import timezone

from tests.doors import eventually, missing
from tests.services import Redis
from wakeiq.jobs import schedule
from wakeiq.models import JobRun


def note_runs(wakeiq, **offsets):
    for name, offset in offsets.items():
        wakeiq.sql(
            "INSERT INTO wakeiq_jobrun (name, succeeded_at, error) VALUES (?, datetime('now', ?), '')", name, offset
        )


def ran_lately(wakeiq):
    lately = "succeeded_at BETWEEN datetime('now', '-5 minutes') AND datetime('now', '+1 minutes')"
    return {name for (name,) in wakeiq.sql(f"SELECT name FROM wakeiq_jobrun WHERE {lately}")}


def test_jobs_that_were_missed_run_at_the_next_start(install):
    wakeiq = install()
    note_runs(wakeiq, decay_and_prune="-3 days", tidy_up="-10 minutes")
    wakeiq.start()
    eventually(lambda: {"decay_and_prune", "index_contexts"} <= ran_lately(wakeiq))
    assert "tidy_up" not in ran_lately(wakeiq)


def test_a_run_with_the_clock_ahead_stops_no_job(install):
    wakeiq = install()
    note_runs(wakeiq, decay_and_prune="+2 years")
    doctor = subprocess.run([wakeiq.program, "doctor"], env=wakeiq.environment, capture_output=True, text=True)
    assert "WRONG background jobs: decay_and_prune last ran at" in doctor.stdout
    wakeiq.start()
    eventually(lambda: "decay_and_prune" in ran_lately(wakeiq))


def test_a_failure_shows_after_a_success_dated_ahead(port):
    def fail():
        raise OSError("No space left on device")

    run = JobRun.objects.create(name="failing", succeeded_at=timezone.now() + timedelta(days=400))
    schedule.Job(run.name, "", timedelta(days=1), fail).run()
    assert JobRun.objects.get(name=run.name).is_failing
    JobRun.objects.filter(name=run.name).delete()


def stops_in_spite_of_the_job(wakeiq, script, *arguments):
    environment = wakeiq.environment | {"DJANGO_SETTINGS_MODULE": "wakeiq.settings"}
    with wakeiq.log.open("w") as log:
        wakeiq.process = subprocess.Popen([sys.executable, "-c", script, *arguments], env=environment, stdout=log)
    eventually(lambda: "the job runs" in wakeiq.log.read_text(), 90)
    wakeiq.process.terminate()
    eventually(lambda: wakeiq.process.poll() is not None)


def test_a_job_that_never_ends_does_not_keep_the_server_from_stopping(install):
    script = """
import threading, django
django.setup()
from wakeiq import cli
from wakeiq.jobs import background

def never_ends():
    print("the job runs", flush=True)
    threading.Event().wait()

background.GRACE_SECONDS = 0.1
background.soon(0, never_ends)
cli.main()
"""
    wakeiq = install()
    stops_in_spite_of_the_job(wakeiq, script, "serve", "--port", str(wakeiq.port))


def test_a_job_that_never_ends_does_not_keep_a_worker_from_stopping(install, postgres):
    script = """
import datetime, threading, django
django.setup()
from wakeiq import cli
from wakeiq.jobs import background, schedule

@schedule.job(every=datetime.timedelta(minutes=1))
def never_ends():
    print("the job runs", flush=True)
    threading.Event().wait()

background.GRACE_SECONDS = 0.1
cli.main()
"""
    redis = Redis().start() if shutil.which("redis-server") else missing("Redis is not installed")
    try:
        wakeiq = install(DATABASE_URL=postgres.migrated_database(), REDIS_URL=redis.url)
        stops_in_spite_of_the_job(wakeiq, script, "worker")
    finally:
        redis.stop()
