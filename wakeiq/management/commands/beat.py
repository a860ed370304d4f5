import threading
from typing import Any

from wakeiq import background, jobs
from wakeiq.management import base


class Command(base.Command):
    help = "Put scheduled jobs on Redis, with Celery's scheduler. Start one."

    def handle(self, **options: Any) -> None:
        jobs.require_broker()
        background.start()
        jobs.start_schedule()
        threading.Event().wait()
