"""Turn insights into changes, checked against what the playbook has."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from playbooks.duplicates import finder
from playbooks.editor import Applied, Editor
from playbooks.loop import proposals
from playbooks.models import Bullet, Playbook, Trajectory
from playbooks.schemas import Delta, Insight, NewBullet
from wakeiq import llm
from wakeiq.language import sameness

_PITFALLS = "Pitfalls"
_INSTRUCTIONS = (
    "Fit the insights into the playbook with as few edits as you can. ADD what is new, UPDATE a bullet that an "
    "insight sharpens, DELETE one only if an insight shows it to be wrong, and skip what is there already. "
    "A harmful insight is one that was learned from a failure: do not turn its advice around."
)


class Edit(BaseModel):
    operation: Literal["ADD", "UPDATE", "DELETE"]
    bullet_id: str = ""
    content: str = ""
    section: str = ""


class Curation(BaseModel):
    edits: list[Edit] = Field(max_length=20)


@dataclass
class Plan:
    keys: list[int]  # the meaning keys of the insights that it covers
    deltas: list[Delta] = field(default_factory=list)
    lookalikes: list[tuple[Insight, Bullet]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan(playbook: Playbook | None, insights: Iterable[Insight], curated: list[int], voted: Collection[str]) -> Plan:
    """Call outside any transaction. What the trajectory has `curated`, or `voted` on, counts no second time."""
    by_key = {sameness.meaning_key(insight.content): insight for insight in insights}
    by_key = {key: insight for key, insight in by_key.items() if key not in curated}
    made = Plan(list(by_key))
    repeated = list(playbook.bullets.live().filter(meaning_key__in=by_key)) if playbook else []
    for bullet in repeated:
        if bullet.uid in voted:
            continue
        if by_key[bullet.meaning_key].type == "harmful" and bullet.section != _PITFALLS:
            made.notes.append(
                f"{bullet.uid} says that already. VOTE it helpful if it would have prevented the failure, "
                "or harmful if it caused it."
            )
        else:
            made.deltas.append(Delta(operation="VOTE", bullet_id=bullet.uid, vote="helpful"))
    known = {bullet.meaning_key for bullet in repeated}
    new = [insight for key, insight in by_key.items() if key not in known]
    if playbook:
        made.lookalikes = [(one, bullet) for one in new for bullet in finder.bullets_like(playbook, one.content)]
    if new and llm.is_configured():
        made.deltas += _ask_llm(new, {bullet.uid: bullet for _, bullet in made.lookalikes})
    else:
        made.deltas += map(_addition, new)
    return made


def carry_out(made: Plan, editor: Editor, trajectory: Trajectory | None) -> list[Applied]:
    """Inside the transaction, with the trajectory as it is now. The caller saves that."""
    if trajectory:
        if set(made.keys) & set(trajectory.curated):  # a repeat of this call got there first
            return []
        trajectory.curated += made.keys
    return editor.apply(made.deltas)


def _addition(insight: Insight) -> Delta:
    section = insight.section or (_PITFALLS if insight.type == "harmful" else None)
    return Delta(operation="ADD", bullet=NewBullet(content=insight.content, section=section))


def _ask_llm(insights: list[Insight], bullets: dict[str, Bullet]) -> list[Delta]:
    material = {"insights": [insight.model_dump(exclude_none=True) for insight in insights]}
    shown = list(bullets.values())
    edits = proposals.ask(_INSTRUCTIONS, material, shown, Curation).edits
    proposals.require_shown((edit.bullet_id for edit in edits if edit.operation != "ADD"), shown)
    return [proposals.checked(Delta, _as_delta(edit, bullets)) for edit in edits]


def _as_delta(edit: Edit, bullets: dict[str, Bullet]) -> dict[str, Any]:
    wording = {"content": edit.content, "section": edit.section or None}
    if edit.operation == "ADD":
        return {"operation": "ADD", "bullet": wording}
    bullet = bullets[edit.bullet_id]
    delta = {"operation": edit.operation, "bullet_id": bullet.uid, "expected_content": bullet.content}
    if edit.operation == "DELETE":
        return delta
    if edit.content and not sameness.cannot_be_opposites(bullet.content, edit.content):
        # Reworded in place it would keep the votes of what may be its opposite. As a pair, a person settles it.
        return {"operation": "ADD", "bullet": wording | {"section": edit.section or bullet.section}}
    return delta | {"updates": wording}
