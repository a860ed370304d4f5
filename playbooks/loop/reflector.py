"""After a task: whether it failed, which bullets helped, and what was learned."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from playbooks.editor import Editor
from playbooks.loop import generator, proposals
from playbooks.matches import matching
from playbooks.models import Bullet, Playbook, Trajectory
from playbooks.schemas import Insight

_OUTCOME = re.compile(
    r"""\b(?P<denied> (?:no|not|never|without|zero|0|\w+n't) \s+ (?:(?:any|all)\s+)? )?
    (?:
        (?P<bad> fail | \w*error | false | wrong | incorrect | unsuccess | unresolved | broken?\b | crash
            | timeout$ | timed\ out )
        (?! \w*\ (?:\w+\ )? (?:fixed|resolved|now\ pass) )  # "failing test now passes"
        | succe | correct | fixed | resolved | true
        | (?<!\d\ )pass  # "9 passed" says nothing of the rest
        | work(?:s|ed)?\b (?!\ on|\ \w+ed)  # nor does "worked on it"
    )""",
    re.VERBOSE,
)
_INSTRUCTIONS = (
    "Review how a task went. List the ids of bullets that helped and of those that did harm; leave out the rest. "
    "Draw up to three lessons that would help on other tasks: each one specific, not in the playbook yet, and worded "
    "as advice that reads right alone. A lesson is helpful if it comes from what went well, and harmful if it comes "
    "from what went wrong. If there is an earlier reflection, correct and sharpen it."
)


class Lesson(BaseModel):
    content: str = Field(min_length=12, max_length=600)  # a small model will otherwise offer "1" as a lesson
    type: Literal["helpful", "harmful"] = "helpful"


class Reflection(BaseModel):
    helpful_ids: list[str] = []
    harmful_ids: list[str] = []
    lessons: list[Lesson] = Field(max_length=5)


def is_failure(outcome: str) -> bool:
    """The first telling word decides, so "success, no errors" and "failed after two passes" are both plain."""
    verdict = _OUTCOME.search(outcome.lower())
    return verdict is not None and bool(verdict["bad"]) != bool(verdict["denied"])


def as_votes(helpful_ids: list[str], harmful_ids: list[str]) -> dict[str, str]:
    return dict.fromkeys(helpful_ids, "helpful") | dict.fromkeys(harmful_ids, "harmful")


def ask_llm(playbook: Playbook | None, trajectory: Trajectory, rounds: int) -> tuple[dict[str, str], list[Insight]]:
    """The LLM's votes and lessons."""
    bullets = _bullets_used(playbook, trajectory) if playbook else []
    material = {name: getattr(trajectory, name) for name in ("query", "steps", "answer", "outcome", "feedback")}
    reflection = proposals.ask(_INSTRUCTIONS, material, bullets, Reflection, may_abridge=True)
    for _ in range(rounds - 1):
        earlier = reflection
        again = material | {"earlier_reflection": earlier.model_dump()}
        reflection = proposals.ask(_INSTRUCTIONS, again, bullets, Reflection, may_abridge=True)
        if reflection == earlier:
            break
    votes = as_votes(reflection.helpful_ids, reflection.harmful_ids)
    proposals.require_shown(votes, bullets)
    return votes, [proposals.checked(Insight, lesson.model_dump()) for lesson in reflection.lessons]


def _bullets_used(playbook: Playbook, trajectory: Trajectory) -> list[Bullet]:
    offered = list(playbook.bullets.live().filter(uid__in=trajectory.offered))
    return offered or matching(playbook, trajectory.answer[:2000], generator.MOST_BULLETS, "search")


def count_once(editor: Editor, trajectory: Trajectory, votes: dict[str, str]) -> None:
    """A second vote on a bullet replaces the first, also where a merge has changed its id."""
    for uid, vote in votes.items():
        bullet = editor.resolve(uid)
        earlier = [one for one in trajectory.votes if editor.line_of(one)[-1] is bullet]
        if [trajectory.votes[one] for one in earlier] == [vote]:
            continue
        for earlier_uid in earlier:
            editor.take_back_vote(earlier_uid, trajectory.votes.pop(earlier_uid))
        trajectory.votes[editor.vote(uid, vote).uid] = vote
