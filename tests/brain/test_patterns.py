import random
from datetime import UTC, datetime, time, timedelta

import pytest

from brain.models import Pattern


def planted_history():
    """Ten weeks in which edits are followed by tests, oauth brings tokens, and Mondays are for billing."""
    chance, rows = random.Random(1), []
    for days in range(70, 0, -1):
        day = datetime.combine(datetime.now(UTC) - timedelta(days), time(9), UTC)
        steps = [("conversation", ["billing"])] if day.weekday() == 0 else []
        for _ in range(4):
            topic = [chance.choice(["search", "cart", "mail", "admin"])]
            edit = [("file_edit", topic), ("tool_use", ["tests"])]
            steps += chance.choice(
                [edit, [("research", topic)], [("conversation", topic)], [("decision", ["oauth", "tokens"])]]
            )
        for number, (action, tags) in enumerate(steps):
            at = day + timedelta(minutes=10 * number)
            rows.append(
                {"content": f"entry {len(rows)}", "action_type": action, "tags": tags, "timestamp": at.isoformat()}
            )
    return rows


def described(agent):
    return {(pattern["type"], pattern["description"]) for pattern in agent.detect_patterns()["patterns"]}


def test_planted_patterns_are_found_feed_priming_and_can_be_dismissed(agent):
    agent.save_all(planted_history())
    follows = ("sequential", "A file edit is followed by work tagged “tests”")
    assert described(agent) >= {
        follows,
        ("conditional", "Work tagged “oauth” is also tagged “tokens”"),
        ("periodic", "On Mondays there is work tagged “billing”"),
    }
    agent.update_predictions()
    agent.save("Another change", action_type="file_edit", tags="cart")
    best = agent.prime_context()["contexts"][0]
    assert "fits_pattern" in best["reasons"]
    found = next(one for one in agent.detect_patterns()["patterns"] if one["description"] == follows[1])
    assert (found["confidence"], len(found["examples"])) == (1, 3)
    agent.rest("POST", "/patterns/dismiss", project="shop", pattern_id=found["id"])
    assert follows not in described(agent)


def test_weekdays_are_the_workspaces(team, agent):
    agent.save_all(planted_history())
    team.set(time_zone="Pacific/Pago_Pago")
    assert ("periodic", "On Sundays there is work tagged “billing”") in described(agent)


@pytest.mark.parametrize("seed", range(5))
def test_the_same_history_shuffled_has_none(agent, seed):
    rows, chance = planted_history(), random.Random(seed)
    actions, tags = [row["action_type"] for row in rows], [tag for row in rows for tag in row["tags"]]
    chance.shuffle(actions)
    chance.shuffle(tags)
    agent.save_all([row | {"action_type": actions.pop(), "tags": [tags.pop() for _ in row["tags"]]} for row in rows])
    assert described(agent) == set()


def test_detecting_stores_nothing(team, agent):
    agent.save_all(planted_history())
    assert described(agent)
    assert not Pattern.objects.within(team.caller).exists()
