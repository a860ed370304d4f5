import threading
from typing import Any

from wakeiq.jobs import background, schedule
from wakeiq.management import base


class Command(base.Command):
    help = "Put scheduled jobs on Redis, with Celery's scheduler. Start one."

    def handle(self, **options: Any) -> None:
        schedule.require_broker()
        background.start()
        schedule.start_schedule()
        threading.Event().wait()
