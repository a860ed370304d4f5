"""A sample project whose story touches every page: a shop that stayed on Vite 5 because it ran Node 18."""

import math
import random
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F
from django.utils import timezone

from brain.operations.briefing import prime_context
from brain.operations.context import update_context
from brain.operations.foresight import record_use, update_predictions
from brain.operations.saves import save_context, save_contexts
from contexts import backlog
from playbooks.operations.changes import ace_update_playbook
from playbooks.operations.loop import ace_curate, ace_generate, ace_reflect
from timeline.alerts import rules
from timeline.models import Alert, Delivery
from timeline.operations.observations import add_observations
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.storage import db

PROJECT = "demo (sample data)"

# A name, how many days ago, the text, and other arguments, in which links are by name.
_STORY: list[tuple[str, float, str, dict[str, Any]]] = [
    ("slow", 62, "Checkout is slow because every request opens a new database connection.", {"action_type": "research", "files": ["db/pool.py"], "tags": ["checkout", "database"]}),
    ("bouncer", 60, "Pool connections with PgBouncer.", {"action_type": "decision", "caused_by": "slow", "rationale": "No code has to change.", "tags": ["database"]}),
    ("pool", 41, "Pool connections in the app, ten for each worker.", {"action_type": "decision", "caused_by": "slow", "supersedes": "bouncer", "rationale": "PgBouncer broke prepared statements.", "assumes": ["p95 latency <= 400 ms"], "tags": ["database"]}),
    ("hosts", 36, "The build hosts run Node 18, and the platform team has no date for an upgrade.", {"action_type": "research", "tags": ["build", "node"]}),
    ("vite", 35, "Stay on Vite 5, because we are on Node 18.", {"action_type": "decision", "caused_by": "hosts", "rationale": "Vite 7 needs Node 20.19 or later.", "assumes": ["node < 20"], "tags": ["build", "vite"]}),
    ("patch", 26, "Patched the legacy image plugin to work with Vite 5.", {"action_type": "file_edit", "caused_by": "vite", "files": ["patches/image-plugin.patch"], "tags": ["build", "vite"]}),
    ("pin", 21, "Pinned Vitest to 2.x, the last line that runs on Vite 5.", {"action_type": "file_edit", "caused_by": "vite", "files": ["package.json"], "tags": ["tests", "vite"]}),
    ("money", 19, "Prices are whole cents. Never use floats for money.", {"action_type": "decision", "rationale": "Rounding lost a cent on one order in 300.", "author_type": "human", "tags": ["payments"]}),
    ("refunds", 12, "Refunds go through the ledger, never straight to the payment provider.", {"action_type": "decision", "caused_by": "money", "rationale": "The ledger is what the auditors read.", "tags": ["payments", "ledger"]}),
    ("redis", 3, "Fixed ECONNREFUSED 127.0.0.1:6379 in the tests: start Redis with `make services` first.", {"files": ["Makefile"], "tags": ["tests", "redis"]}),
    ("flaky", 0.2, "The checkout test was flaky because two workers shared one cart id.", {"action_type": "research", "tags": ["tests", "checkout"]}),
]  # fmt: skip
_TASKS = {
    "Add partial refunds": ["refunds", "money"],
    "Speed up the checkout": ["slow", "pool"],
    "Get the test suite running": ["redis", "pin"],
    "Prepare the quarterly audit": ["refunds"],
}
_BULLETS = {
    "Testing": ["Start the services before running the tests", "Give each test worker its own cart id"],
    "Deploying": ["Run migrations before switching traffic", "Run migrations after switching traffic", "Deploy on Friday evening, when traffic is low"],
}  # fmt: skip


def fill(caller: Caller) -> None:
    now = timezone.now()
    _observe(caller, now)
    _routine(caller, now)
    saved: dict[str, str] = {}
    for name, days, content, arguments in _STORY:
        linked = {link: saved[arguments[link]] for link in ("caused_by", "supersedes") if link in arguments}
        told = (
            {"author_type": "ai-agent", "source": "claude-code", "timestamp": now - timedelta(days)}
            | arguments
            | linked
        )
        saved[name] = save_context(caller, project=PROJECT, content=content, **told).id
    update_context(caller, snapshot_id=saved["money"], pinned=True)
    update_context(caller, snapshot_id=saved["pool"], content="Pool connections in the app, twenty for each worker.")
    backlog.work_through_pending()
    _work(caller, saved)
    _playbook(caller)
    add_observations(
        caller, project=PROJECT, observations=[_row("node", "state", "22.11.0", now - timedelta(hours=20))]
    )
    while rules.examine_all(now):
        pass
    with db.writing():  # sample alerts are for the dashboard, never for a real channel
        Alert.objects.filter(entity__project=projects.find(caller, PROJECT)).update(delivery=Delivery.SHOWN)


def _row(entity: str, kind: str, value: str, at: datetime) -> dict[str, Any]:
    return {"entity": entity, "observation_type": kind, "value": value, "observed_at": at, "source": "sample"}


def _observe(caller: Caller, now: datetime) -> None:
    chance = random.Random(7)
    rows = [
        _row(tool, "state", version, now - timedelta(29)) for tool, version in (("node", "18.20.4"), ("vite", "5.4.11"))
    ]
    rows += [
        _row("ci", "state", state, now - timedelta(days)) for days, state in ((29, "green"), (12, "red"), (10, "green"))
    ]
    for hours in range(29 * 24, -1, -1):
        latency = 210 + 25 * math.sin(hours / 24 * math.tau) + chance.gauss(0, 6) + 160 * (hours == 9)
        rows.append(_row("p95 latency", "metric", f"{latency:.0f} ms", now - timedelta(hours=hours)))
    for days in range(28, -1, -2):
        rows.append(_row("coverage", "metric", f"{86 - days / 4 + chance.gauss(0, 0.4):.1f}%", now - timedelta(days)))
        rows.append(_row("bundle size", "metric", f"{412 - days + 38 * (days == 0)} kB", now - timedelta(days)))
    add_observations(caller, project=PROJECT, observations=rows)


def _routine(caller: Caller, now: datetime) -> None:
    """Weeks of ordinary work, in which edits are followed by tests."""
    rows = []
    for days in range(50, 4, -2):
        area, at = ("cart", "search", "invoices", "emails")[days // 2 % 4], now - timedelta(days)
        steps = {
            "file_edit": f"Changed the {area} code, ticket {200 - days}.",
            "tool_use": f"Ran the tests for ticket {200 - days}: all passed.",
            "conversation": f"Ticket {200 - days} was reviewed.",
        }
        rows += [
            {"content": content, "action_type": action, "source": "codex", "timestamp": at + timedelta(minutes=minutes)}
            for minutes, (action, content) in enumerate(steps.items())
        ]
    save_contexts(caller, project=PROJECT, contexts=rows)


def _work(caller: Caller, saved: dict[str, str]) -> None:
    """Real briefings and uses, three a day, moved back in time afterwards."""
    project = projects.find(caller, PROJECT)
    for number, task in enumerate(list(_TASKS) * 4):
        told = {"project": PROJECT, "task": task, "session": f"sample-{number}"}
        prime_context.answer(caller, told | {"limit": 3})
        record_use(caller, **told, snapshot_ids=[saved[name] for name in _TASKS[task]])
    with db.writing():
        for number in range(len(_TASKS) * 4):
            for rows in (project.briefings, project.uses):
                rows.filter(session=f"sample-{number}").update(at=F("at") - timedelta(hours=8 * (16 - number)))
        projects.next_epoch(project)
    update_predictions(caller, project=PROJECT)


def _playbook(caller: Caller) -> None:
    deltas = [
        {"operation": "ADD", "bullet": {"section": section, "content": text}}
        for section in _BULLETS
        for text in _BULLETS[section]
    ]
    uids = [one.bullet_id for one in ace_update_playbook(caller, context_id=PROJECT, delta_operations=deltas).applied]
    for task in ("Deploy the refunds change", "Deploy the new search", "Deploy the invoice fix"):
        trajectory = {
            "context_id": PROJECT,
            "trajectory_id": ace_generate(caller, context_id=PROJECT, query=task).trajectory_id,
        }
        lessons = ["Warm the product cache before switching traffic"]
        ace_reflect(
            caller, **trajectory, outcome="success", helpful_ids=uids[2:3], harmful_ids=uids[4:], lessons=lessons
        )
        ace_curate(caller, **trajectory, apply=True)
