import json
import math
import random

import pytest

from timeline.alerts.novelty import Detector

HOUR, DAY = 3600, 86_400


def unusual_days(curve, days, spacing=1800, seed=0):
    """When, in days, a noisy curve over days was called unusual, after its first week."""
    chance, detector = random.Random(seed), Detector({})
    times = range(0, days * DAY, spacing)
    raised = [at / DAY for at in times if detector.is_unusual(curve(at / DAY) + chance.gauss(0, 1.5), at)]
    return [day for day in raised if day > 7]


def daily(day):
    return 100 - 40 * math.cos(2 * math.pi * day)


def weekly(day):
    return daily(day) if day % 7 < 5 else 60


def test_a_spike_is_unusual_the_first_time_only():
    raised = unusual_days(lambda day: 90 if day in (20, 30) else 50, 40)
    assert 20 in raised
    assert 30 not in raised


def test_a_shift_of_level_is_unusual():
    assert any(30 <= day < 30.5 for day in unusual_days(lambda day: 65 if day >= 30 else 50, 40))


def test_a_daily_peak_that_stays_away_is_unusual():
    raised = unusual_days(lambda day: 60 if 10 <= day < 11 else daily(day), 13, spacing=300)
    assert any(10 <= day < 10.5 for day in raised)


def test_a_weekdays_load_on_a_sunday_is_unusual():
    raised = unusual_days(lambda day: daily(day) if 55 <= day < 56 else weekly(day), 60)
    assert any(55 <= day < 55.5 for day in raised)


def test_a_slide_with_no_large_step_is_unusual():
    raised = unusual_days(lambda day: 50 + 10 * math.sin(day / 1.7) - 6 * max(0, day - 50), 60)
    assert any(50 <= day < 57 for day in raised)


@pytest.mark.parametrize("curve", [daily, weekly, lambda day: 3 * day, lambda day: daily(day) + 2 * day])
@pytest.mark.parametrize("seed", range(2))
def test_rhythms_and_steady_drifts_are_usual(curve, seed):
    assert len(unusual_days(curve, 80, seed=seed)) <= 3


def test_a_stored_state_gives_the_same_verdicts_and_stays_small():
    chance, running, stored = random.Random(1), Detector({}), Detector({})
    for place in range(9000):
        number = daily(place / 48) + chance.gauss(0, 2) + 200 * (chance.random() < 0.001)
        if place % 97 == 0:
            stored = Detector(json.loads(json.dumps(stored.state())))
        assert stored.is_unusual(number, place * 1800) == running.is_unusual(number, place * 1800)
    assert len(json.dumps(stored.state())) < 30_000


def test_a_state_of_the_first_release_raises_nothing_by_itself():
    chance, detector = random.Random(1), Detector({})
    for place in range(3000):
        detector.is_unusual(chance.gauss(50, 2), place * 60)
    upgraded = Detector(
        {name: detector.state()[name] for name in ("count", "average", "incident", "values", "averages")}
    )
    assert not any(upgraded.is_unusual(chance.gauss(50, 2), place * 60) for place in range(3000, 3300))
