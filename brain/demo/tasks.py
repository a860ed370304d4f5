"""The sample's tasks, one in each state."""

from datetime import datetime, timedelta

from brain.demo.notes import PROJECT, as_agent
from brain.notes.operations.saves import save_context
from brain.tasks import lifecycle
from brain.tasks.models import Task
from brain.tasks.operations import complete_task, create_task, fail_task
from wakeiq.accounts.access import Caller
from wakeiq.storage import db

# Every task is assigned to one of these, so that no real agent is ever handed sample work.
_BUILDER = "sample builder"
_CHECKER = "sample checker"


def hand_on(caller: Caller, saved: dict[str, str], now: datetime) -> None:
    def create(objective: str, source: str, agent: str, hours_ago: float) -> str:
        asked = {"objective": objective, "source_context_id": saved[source], "assigned_to": agent}
        uid = create_task(as_agent(caller, "claude-code"), project=PROJECT, **asked).id
        with db.writing():
            Task.objects.within(caller).filter(uid=uid).update(created_at=now - timedelta(hours=hours_ago))
        return uid

    builder, checker = as_agent(caller, _BUILDER), as_agent(caller, _CHECKER)
    done = create("Measure whether twenty connections for each worker are enough for the sale.", "pool", _CHECKER, 30)
    found = "At three times the usual traffic, a worker uses at most 14 of its 20 database connections."
    result = save_context(checker, project=PROJECT, content=found, action_type="research", tags=["database"])
    complete_task(checker, task_id=done, result_context_ids=[result.id])

    failed = create("Reconcile last quarter's refunds with the payment provider's report.", "refunds", _CHECKER, 25)
    fail_task(checker, task_id=failed, reason="The report needs a finance login, which agents do not have.")

    create("Try Vite 7 on Node 22. It is done when the build passes without the image patch.", "vite", _BUILDER, 19)
    held = create("Send a gift card's share of a partial refund back to the card.", "refunds", _BUILDER, 1)
    lifecycle.claim(builder, _BUILDER, held, PROJECT)
