"""The Generator, Reflector and Curator as a configured LLM plays them. They only propose; nothing is stored here."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from playbooks.models import Bullet, Trajectory
from playbooks.schemas import Delta, Insight
from wakeiq import llm
from wakeiq.errors import Refused


class Step(BaseModel):
    thought: str
    bullet_ids: list[str] = []


class Attempt(BaseModel):
    steps: list[Step] = Field(max_length=12)
    answer: str


class Lesson(BaseModel):
    content: str = Field(min_length=12, max_length=600)  # a small model will otherwise offer "1" as a lesson
    type: Literal["helpful", "harmful"] = "helpful"


class Reflection(BaseModel):
    helpful_ids: list[str] = []
    harmful_ids: list[str] = []
    lessons: list[Lesson] = Field(max_length=5)


class Edit(BaseModel):
    operation: Literal["ADD", "UPDATE", "DELETE"]
    bullet_id: str = ""
    content: str = ""
    section: str = ""


class Curation(BaseModel):
    edits: list[Edit] = Field(max_length=20)


class Comparison(BaseModel):
    same_meaning: bool


def generate(query: str, bullets: Sequence[Bullet]) -> Attempt:
    instructions = (
        "Do the task step by step, using the playbook's bullets where they apply. "
        "In each step, list the ids of the bullets that you used."
    )
    attempt = llm.ask(instructions, {"task": query, "playbook": _shown(bullets)}, Attempt, _ids(bullets))
    _require_known((uid for step in attempt.steps for uid in step.bullet_ids), bullets)
    return attempt


def reflect(trajectory: Trajectory, bullets: Sequence[Bullet], rounds: int) -> tuple[Reflection, list[Insight]]:
    instructions = (
        "Review how a task went. List the ids of bullets that helped and of those that did harm; leave out the rest. "
        "Draw up to three lessons that would help on other tasks: each one specific, self-contained and not in the "
        "playbook yet. A lesson is helpful if it says what to do, and harmful if it says what to avoid. "
        "If there is an earlier reflection, correct and sharpen it."
    )
    material: dict[str, Any] = {
        name: getattr(trajectory, name) for name in ("query", "steps", "answer", "outcome", "feedback")
    }
    reflection = llm.ask(instructions, material := material | {"playbook": _shown(bullets)}, Reflection, _ids(bullets))
    for _ in range(rounds - 1):
        earlier = reflection
        reflection = llm.ask(
            instructions, material | {"earlier_reflection": earlier.model_dump()}, Reflection, _ids(bullets)
        )
        if reflection == earlier:
            break
    _require_known([*reflection.helpful_ids, *reflection.harmful_ids], bullets)
    return reflection, [_checked(Insight, lesson.model_dump()) for lesson in reflection.lessons]


def curate(insights: Sequence[Insight], bullets: Sequence[Bullet]) -> list[Delta]:
    instructions = (
        "Fit the insights into the playbook with as few edits as you can. ADD what is new, UPDATE a bullet that an "
        "insight sharpens, DELETE one only if an insight shows it to be wrong, and skip what is there already."
    )
    material = {
        "insights": [insight.model_dump(exclude_none=True) for insight in insights],
        "playbook": _shown(bullets),
    }
    edits = llm.ask(instructions, material, Curation, _ids(bullets)).edits
    _require_known((edit.bullet_id for edit in edits if edit.operation != "ADD"), bullets)
    contents = {bullet.uid: bullet.content for bullet in bullets}
    deltas = []
    for edit in edits:
        wording = {"content": edit.content, "section": edit.section}
        existing = {"bullet_id": edit.bullet_id, "expected_content": contents.get(edit.bullet_id)}
        parts = {"ADD": {"bullet": wording}, "UPDATE": existing | {"updates": wording}, "DELETE": existing}
        deltas.append(_checked(Delta, {"operation": edit.operation, **parts[edit.operation]}))  # type: ignore[dict-item]
    return deltas


def say_the_same(one: Bullet, other: Bullet) -> bool:
    instructions = "Do the two rules say exactly the same, so that dropping the second loses nothing? In doubt, no."
    return llm.ask(instructions, {"first": one.content, "second": other.content}, Comparison).same_meaning


def _ids(bullets: Sequence[Bullet]) -> list[str]:
    return [bullet.uid for bullet in bullets]


def _shown(bullets: Sequence[Bullet]) -> list[dict[str, Any]]:
    return [{"id": bullet.uid, "section": bullet.section, "content": bullet.content} for bullet in bullets]


def _require_known(uids: Iterable[str], bullets: Sequence[Bullet]) -> None:
    for uid in set(uids) - set(_ids(bullets)):
        raise llm.LlmError(f"named the bullet `{uid[:60]}`, which is not one that it was shown")


def _checked(schema: Any, raw: dict[str, Any]) -> Any:
    try:
        return schema.parse(raw)
    except Refused as error:
        raise llm.LlmError(f"proposed something invalid ({error})") from None
