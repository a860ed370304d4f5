import asyncio
import threading
from typing import Any

from wakeiq import background, jobs, live
from wakeiq.management import base
from wakeiq.text import embedding


class Command(base.Command):
    help = "Run jobs as a Celery worker on Redis. Start as many as you need."

    def handle(self, **options: Any) -> None:
        jobs.require_broker()
        loop = asyncio.new_event_loop()  # for telling open pages what a job has changed
        threading.Thread(target=loop.run_forever, daemon=True).start()
        live.attach(loop)
        background.start()
        embedding.start_loading(then=jobs.resume_pending)
        # Threads, so that the model and the indexes are held once.
        worker = jobs.app.Worker(pool="threads", concurrency=4, without_mingle=True, without_gossip=True, quiet=True)
        worker.start()
