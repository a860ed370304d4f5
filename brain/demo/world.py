"""The sample's timeline: a month of readings, and the upgrade that breaks a premise."""

import math
import random
from datetime import datetime, timedelta
from typing import Any

from brain.demo.notes import PROJECT
from timeline.alerts import upkeep
from timeline.models import Alert, Delivery
from timeline.operations.observations import add_observations
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.storage import db


def observe(caller: Caller, now: datetime) -> None:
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


def upgrade_node(caller: Caller, now: datetime) -> None:
    upgrade = _row("node", "state", "22.11.0", now - timedelta(hours=20))
    add_observations(caller, project=PROJECT, observations=[upgrade])
    while upkeep.examine_all(now):
        pass
    with db.writing():  # sample alerts are for the dashboard, never for a real channel
        Alert.objects.filter(entity__project=projects.find(caller, PROJECT)).update(delivery=Delivery.SHOWN)


def _row(entity: str, kind: str, value: str, at: datetime) -> dict[str, Any]:
    return {"entity": entity, "observation_type": kind, "value": value, "observed_at": at, "source": "sample"}
