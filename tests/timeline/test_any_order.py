"""Whatever is done to a series, in whatever order, its alerts are those of the final series taken in order of time."""

import random
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tests.doors import eventually
from timeline.alerts import upkeep
from timeline.jobs import perceive
from timeline.models import Alert, AlertSettings, Message
from timeline.operations.alerts import list_alerts, mark_alerts_seen
from timeline.operations.curation import correct_observation, merge_entities, retract_observation, watch_entity
from timeline.operations.observations import add_observation
from wakeiq.config import config

STEPS = 60
DAY = timedelta(days=1)
LEVELS = {"metric": [100, 100, 100, 103, 130, 200, 20], "state": ["up", "up", "down", "slow"]}
RULES = {"alert_above": ["", "120", "150"], "alert_below": ["", "50"], "threshold_pct": ["", 10, 60]}


@dataclass
class Value:
    id: int
    value: object
    at: datetime
    recorded_at: datetime


def alerts_of(caller, project):
    while upkeep.examine_all(datetime.now(UTC)):
        pass
    return list_alerts(caller, project=project, entity="x", limit=100).alerts[::-1]


class Story:
    """Does random things to the entity `x`, and keeps its final values, rules and mutes."""

    def __init__(self, caller, clock, kind, seed):
        self.caller, self.clock, self.kind, self.chance = caller, clock, kind, random.Random(seed)
        self.values, self.retracted, self.mutes, self.rules, self.settled = [], [], [], {}, set()
        self.first = self.add(datetime.now(UTC) - 2 * DAY)

    def any_value(self):
        level = self.chance.choice(LEVELS[self.kind])
        return round(level + self.chance.random(), 2) if self.kind == "metric" else level

    def any_past_time(self):
        return datetime.now(UTC) - timedelta(hours=self.chance.uniform(0, 30))

    def add(self, at, entity="x", value=None):
        value = value or self.any_value()
        row = {"entity": entity, "observation_type": self.kind, "value": value, "observed_at": at}
        return Value(add_observation(self.caller, project="shop", **row).id, value, at, datetime.now(UTC))

    def record(self):
        self.values.append(self.add(datetime.now(UTC)))

    def backfill(self):
        self.values.append(self.add(self.any_past_time()))

    def correct(self):
        if self.values:
            wrong = self.chance.choice(self.values)
            wrong.value = self.any_value()
            correct_observation(self.caller, observation_id=wrong.id, value=wrong.value)

    def retract(self):
        if self.values:
            self.retracted.append(self.values.pop(self.chance.randrange(len(self.values))))
            retract_observation(self.caller, observation_id=self.retracted[-1].id)

    def put_back(self):
        if self.retracted:
            gone = self.retracted.pop()
            self.values.append(self.add(gone.at, value=gone.value))

    def merge(self):
        other = f"y{self.chance.random()}"
        self.values += [self.add(self.any_past_time(), other) for _ in range(3)]
        merge_entities(self.caller, project="shop", entity=other, into="x")

    def mute(self):
        self.mutes.append(datetime.now(UTC))
        watch_entity(self.caller, project="shop", entity="x", muted=len(self.mutes) % 2 == 1)

    def set_a_rule(self):
        if self.kind == "metric":
            name = self.chance.choice(list(RULES))
            self.rules[name] = self.chance.choice(RULES[name])
            watch_entity(self.caller, project="shop", entity="x", **{name: self.rules[name]})

    def settle(self):
        if alerts := alerts_of(self.caller, "shop"):
            self.settled.add(chosen := self.chance.choice(alerts).id)
            mark_alerts_seen(self.caller, alert_ids=[chosen])

    def step(self):
        self.clock.shift(timedelta(minutes=self.chance.uniform(1, 90)))
        often = [self.record] * 5 + [self.backfill, self.correct, self.retract] * 2
        mutes = [self.mute] * (4 if len(self.mutes) % 2 else 1)
        self.chance.choice([*often, *mutes, self.put_back, self.merge, self.set_a_rule, self.settle])()

    def in_time_order(self, caller):
        """The same values, one by one, under the final rules. One that came a day late comes a day late again."""
        which = {"project": "plain", "entity": "x"}
        for place, one in enumerate([self.first, *sorted(self.values, key=lambda one: one.at)]):
            while self.mutes and self.mutes[0] < one.at:
                self.clock.move_to(self.mutes.pop(0))
                watch_entity(caller, **which, muted=not watch_entity(caller, **which).muted)
            self.clock.move_to(one.at if one.recorded_at - one.at < DAY else one.recorded_at)
            add_observation(caller, **which, observation_type=self.kind, value=one.value, observed_at=one.at)
            if place == 0:
                watch_entity(caller, **which, **self.rules)
            upkeep.examine_all(datetime.now(UTC))
        return alerts_of(caller, "plain")


def told(alerts):
    return [(one.observed_at, one.reason, one.text, one.ended_at) for one in alerts]


@pytest.mark.parametrize(("kind", "seed"), [*(("metric", seed) for seed in range(4)), ("state", 0), ("state", 1)])
def test_alerts_are_those_of_the_final_series_in_time_order(new_team, receiver, monkeypatch, kind, seed):
    team = new_team()
    caller, workspace = team.caller, team.member.workspace
    monkeypatch.setattr(config, "alert_urls", [f"{workspace.name}=json://127.0.0.1:{receiver.start().port}"])
    AlertSettings.objects.create(workspace=workspace, daily_cap=1000)
    messages, first_alerts = Message.objects.filter(workspace=workspace), {}
    with time_machine.travel(datetime(2026, 5, 4, tzinfo=UTC)) as clock:
        story = Story(caller, clock, kind, seed)
        with monkeypatch.context() as patch:
            patch.setattr(upkeep, "POINTS_AT_ONCE", 7 if seed % 2 else 2000)
            for _ in range(STEPS):
                story.step()
                got = alerts_of(caller, "shop")
                assert all(one.seen for one in got if one.id in story.settled)
                perceive.function()
                eventually(lambda: not messages.exclude(due_at=None).exists())
                for message in messages.exclude(id__in=first_alerts):
                    first_alerts[message.id] = alert = Alert.with_withdrawn.filter(messages=message).earliest("id")
                    assert message.sent_at - alert.observed_at <= DAY
        assert told(got) == told(story.in_time_order(new_team().caller)) != []
    assert set(Counter((one.observed_at, one.value) for one in first_alerts.values()).values()) == {1}
    assert len({body["title"] for body in receiver.bodies}) == len(receiver.bodies) == len(first_alerts)
