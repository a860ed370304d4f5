import asyncio
import os
import threading
from typing import Any

from celery import signals

from wakeiq import live, memory
from wakeiq.index import embedding
from wakeiq.jobs import background, schedule
from wakeiq.management import base


class Command(base.Command):
    help = "Run jobs as a Celery worker on Redis. Start as many as you need."

    def handle(self, **options: Any) -> None:
        schedule.require_broker()
        memory.share_one_heap()
        loop = asyncio.new_event_loop()  # for telling open pages what a job has changed
        threading.Thread(target=loop.run_forever, daemon=True).start()
        live.attach(loop)
        background.start()
        embedding.start_loading(then=schedule.resume_pending)
        # Threads, so that the model and the indexes are held once.
        worker = schedule.app.Worker(
            pool="threads", concurrency=4, without_mingle=True, without_gossip=True, quiet=True
        )
        signals.worker_shutting_down.connect(_stop_jobs)
        worker.start()


def _stop_jobs(**_: Any) -> None:
    """Celery would wait for running jobs however long they take."""
    background.stopping.set()
    deadline = threading.Timer(background.GRACE_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()
