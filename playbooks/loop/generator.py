"""Before a task: the bullets that fit it, and the LLM's attempt at it."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from playbooks.loop import proposals
from playbooks.matches import matching
from playbooks.models import Bullet, Playbook

MOST_BULLETS = 20
_BUDGET_CHARS = 6000
_CHARS_BESIDE_CONTENT = 50
_INSTRUCTIONS = (
    "Do the task step by step, using the playbook's bullets where they apply. "
    "In each step, list the ids of the bullets that you used."
)


class Step(BaseModel):
    thought: str
    bullet_ids: list[str] = []


class Attempt(BaseModel):
    steps: list[Step] = Field(max_length=12)
    answer: str


def choose_bullets(playbook: Playbook, task: str) -> list[Bullet]:
    """The best, as many as the budget allows, and at least one."""
    chosen: list[Bullet] = []
    room = _BUDGET_CHARS
    for bullet in matching(playbook, task, MOST_BULLETS, "task"):
        cost = len(bullet.content) + _CHARS_BESIDE_CONTENT
        if cost <= room or not chosen:
            chosen.append(bullet)
            room -= cost
    return chosen


def attempt(task: str, bullets: Sequence[Bullet]) -> Attempt:
    made = proposals.ask(_INSTRUCTIONS, {"task": task}, bullets, Attempt, may_abridge=True)
    proposals.require_shown((uid for step in made.steps for uid in step.bullet_ids), bullets)
    return made
