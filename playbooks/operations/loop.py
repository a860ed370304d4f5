"""The loop's three tools. playbooks/loop/ does their thinking."""

import hashlib
import json
from typing import Annotated, Any, Self

from django.utils import timezone
from pydantic import BeforeValidator, Field, model_validator

from playbooks import books
from playbooks.editor import Editor
from playbooks.loop import curator, generator, reflector
from playbooks.models import Bullet, Playbook, Trajectory
from playbooks.operations.changes import Updated, finish, updated_text
from playbooks.operations.contents import BulletEntry, entries
from playbooks.schemas import AsList, InPlaybook, Insight, Text
from wakeiq import limits, llm
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Content, Name, Names, Paragraph, Query
from wakeiq.api.operations import Record, Result, operation
from wakeiq.api.replies import Layout, clip, counted, one_line
from wakeiq.errors import NotFound, Refused
from wakeiq.storage import db

# Agents send a trajectory, or an outcome, as text or as an object.
_AsText = BeforeValidator(lambda value: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _playbook_if_any(caller: Caller, name: str) -> Playbook | None:
    """Before the first task there is no playbook, and that is no error."""
    try:
        return books.find(caller, name)
    except NotFound:
        return None


def _trajectory(playbook: Playbook | None, uid: str) -> Trajectory:
    if playbook and (found := playbook.trajectories.filter(uid=uid).first()):
        return found
    raise NotFound(f"This playbook has no trajectory `{uid}`. Use the id that ace_generate gave.")


class Generate(InPlaybook):
    query: Query = Field(description="The task")


class Generated(Result):
    context_id: str
    trajectory_id: str
    bullets: list[BulletEntry]
    steps: list[generator.Step]
    answer: str | None


def _generated_text(result: Generated, layout: Layout) -> list[str]:
    blocks = [f"Trajectory {result.trajectory_id} in `{result.context_id}`."]
    if result.answer is not None:
        steps = [
            f"{number}. {one_line(step.thought)} {step.bullet_ids or ''}".rstrip()
            for number, step in enumerate(result.steps, 1)
        ]
        blocks += [f"Answer: {result.answer}", "\n".join(steps)]
    return blocks + ([bullet.line() for bullet in result.bullets] or ["No bullet fits this task yet."])


@operation("POST /playbook/generate", effect="adds", toolset="playbooks", text=_generated_text)
def ace_generate(caller: Caller, args: Generate) -> Generated:
    """Start a task with the strategies that fit it. Afterwards call ace_reflect with the trajectory id."""
    playbook = _playbook_if_any(caller, args.context_id)
    bullets = generator.choose_bullets(playbook, args.query) if playbook else []
    attempt = generator.attempt(args.query, bullets) if llm.is_configured() else None
    trajectory = Trajectory(query=args.query, offered=[bullet.uid for bullet in bullets])
    if attempt:
        trajectory.steps, trajectory.answer = attempt.model_dump()["steps"], attempt.answer
    with db.writing():
        trajectory.playbook, notes = books.lock(caller, args.context_id)
        trajectory.save()
        Bullet.objects.filter(id__in=[bullet.id for bullet in bullets]).update(last_used_at=timezone.now())
    if not attempt:
        notes.append("No LLM is configured: do the task yourself, then call ace_reflect with votes and lessons.")
    return Generated(
        context_id=trajectory.playbook.project.name,
        trajectory_id=trajectory.uid,
        bullets=entries(bullets),
        steps=attempt.steps if attempt else [],
        answer=attempt.answer if attempt else None,
        notes=notes,
    )


class Reflect(InPlaybook):
    lessons: Annotated[list[Text], Field(max_length=limits.LIST_ITEMS), AsList] = Field(default_factory=list)
    trajectory_id: Name = ""
    trajectory: Annotated[Content, _AsText] = Field("", description="What you did, if there is no id")
    outcome: Annotated[Paragraph, _AsText] = Field("", description="success or failure")
    feedback: Paragraph = ""
    helpful_ids: Names = Field(default_factory=list)
    harmful_ids: Names = Field(default_factory=list)
    max_iterations: Annotated[int, Field(ge=1, le=5)] = Field(1, description="Rounds for a configured LLM")
    apply: bool | None = Field(None, description="Put the lessons in the playbook now. Default: if no trajectory")

    @model_validator(mode="after")
    def _is_about_something(self) -> Self:
        if not self.has_trajectory and not self.lessons:
            raise ValueError("give `lessons`, `trajectory_id` from ace_generate, or describe the work in `trajectory`")
        if both := set(self.helpful_ids) & set(self.harmful_ids):
            raise ValueError(f"`{min(both)}` is in both `helpful_ids` and `harmful_ids`")
        return self

    @property
    def has_trajectory(self) -> bool:
        return bool(self.trajectory_id or self.trajectory)


class Reflected(Updated):
    trajectory_id: str
    votes: dict[str, str]
    insights: list[Insight]
    awaits_curation: bool


def _reflected_text(result: Reflected, layout: Layout) -> list[str]:
    tally = f"{counted(len(result.votes), 'vote')}, {counted(len(result.insights), 'lesson')}"
    opening = f"Trajectory {result.trajectory_id}: {tally}."
    if result.awaits_curation:
        opening += " Call ace_curate with this trajectory_id and apply=true to keep them."
    origins = {"helpful": "Learned", "harmful": "Learned from a failure"}
    blocks = [opening, *(f"- {origins[one.type]}: {one_line(one.content)}" for one in result.insights)]
    return blocks + updated_text(result, layout.less(blocks)) if result.applied else blocks


@operation("POST /playbook/reflect", effect="adds", toolset="playbooks", text=_reflected_text)
def ace_reflect(caller: Caller, args: Reflect) -> Reflected:
    """Record lessons that would help next time, and vote on the bullets that you used."""
    playbook = _playbook_if_any(caller, args.context_id)
    trajectory = _reported(playbook, args)
    votes, insights = _judge(playbook, trajectory, args)
    applies = not args.has_trajectory if args.apply is None else args.apply
    plan = curator.plan(playbook, insights if applies else [], trajectory.curated, {*trajectory.votes, *votes})
    with db.writing():
        playbook, notes = books.lock(caller, args.context_id)
        stored = playbook.trajectories.filter(uid=trajectory.uid).first() or trajectory
        stored.playbook = playbook
        _take_report(stored, args)
        editor = Editor(playbook)
        reflector.count_once(editor, stored, votes)
        applied = curator.carry_out(plan, editor, stored)
        editor.commit(caller.name, f"{'Lessons' if applied else 'Votes'} from {stored.uid}")
        for insight in insights:
            if (entry := insight.model_dump(exclude_none=True)) not in stored.insights:
                stored.insights.append(entry)
        stored.save()
    if not llm.is_configured() and not votes and not insights:
        notes.append("No LLM is configured, so the reflection is yours: send helpful_ids, harmful_ids or lessons.")
    if applies and insights and not plan.keys:
        notes.append("These lessons were recorded before, so the playbook stays as it is.")
    return Reflected(
        **dict(finish(editor, applied, notes + plan.notes)),
        trajectory_id=stored.uid,
        votes=stored.votes,
        insights=list(map(Insight.parse, stored.insights)),
        awaits_curation=bool(insights) and not applies,
    )


def _reported(playbook: Playbook | None, args: Reflect) -> Trajectory:
    if args.trajectory_id:
        trajectory = _trajectory(playbook, args.trajectory_id)
    else:
        # Named after its text, so that sending the same again does not vote again.
        text = args.trajectory or "\n".join(args.lessons)
        uid = f"t-{hashlib.sha256(text.encode()).hexdigest()[:16]}"
        known = playbook.trajectories.filter(uid=uid).first() if playbook else None
        trajectory = known or Trajectory(uid=uid)
    _take_report(trajectory, args)
    return trajectory


def _take_report(trajectory: Trajectory, args: Reflect) -> None:
    trajectory.answer = args.trajectory or trajectory.answer
    trajectory.outcome = args.outcome or trajectory.outcome
    trajectory.feedback = args.feedback or trajectory.feedback


def _judge(playbook: Playbook | None, trajectory: Trajectory, args: Reflect) -> tuple[dict[str, str], list[Insight]]:
    """The caller's votes and lessons, and the LLM's where there is one. The caller's vote wins."""
    failed = reflector.is_failure(trajectory.outcome)
    insights = [Insight(content=lesson, type="harmful" if failed else "helpful") for lesson in args.lessons]
    votes = reflector.as_votes(args.helpful_ids, args.harmful_ids)
    if not llm.is_configured() or not args.has_trajectory:
        return votes, insights
    its_votes, its_insights = reflector.ask_llm(playbook, trajectory, args.max_iterations)
    return its_votes | votes, insights + its_insights


class Curate(InPlaybook):
    insights: Annotated[list[Insight], Field(max_length=limits.LIST_ITEMS), AsList] = Field(default_factory=list)
    trajectory_id: Name = ""
    apply: bool = False


class Lookalike(Record):
    insight: str
    bullet: BulletEntry


class Curated(Updated):
    delta_operations: list[dict[str, Any]]
    lookalikes: list[Lookalike]


def _curated_text(result: Curated, layout: Layout) -> list[str]:
    if result.applied:
        return updated_text(result, layout)
    if not result.delta_operations:
        return ["Nothing to change: the playbook has these insights already."]
    alike = [f"“{clip(one_line(one.insight), 80)}” looks like {one.bullet.line()}" for one in result.lookalikes]
    deltas = json.dumps(result.delta_operations, ensure_ascii=False)
    return ["Not applied yet. Call again with apply=true, or edit these for ace_update_playbook:", deltas, *alike]


@operation("POST /playbook/curate", effect="adds", toolset="playbooks", text=_curated_text)
def ace_curate(caller: Caller, args: Curate) -> Curated:
    """Turn insights, or a trajectory's, into changes checked against the playbook. apply=true makes them."""
    playbook = _playbook_if_any(caller, args.context_id)
    if not args.trajectory_id and not args.insights:
        raise Refused("Give `insights`, or the `trajectory_id` that ace_reflect was called with.")
    trajectory = _trajectory(playbook, args.trajectory_id) if args.trajectory_id else Trajectory()
    insights = [*args.insights, *map(Insight.parse, trajectory.insights)]
    plan = curator.plan(playbook, insights, trajectory.curated, trajectory.votes)
    if args.apply and plan.deltas:
        updated = _apply(caller, args, plan)
    else:
        version = playbook.version if playbook else 0
        updated = Updated(context_id=args.context_id, version=version, applied=[], suggestions=[], notes=plan.notes)
    return Curated(
        **dict(updated),
        delta_operations=[delta.model_dump(exclude_defaults=True) for delta in plan.deltas],
        lookalikes=[Lookalike(insight=one.content, bullet=entries([bullet])[0]) for one, bullet in plan.lookalikes],
    )


def _apply(caller: Caller, args: Curate, plan: curator.Plan) -> Updated:
    with db.writing():
        playbook, notes = books.lock(caller, args.context_id)
        trajectory = _trajectory(playbook, args.trajectory_id) if args.trajectory_id else None
        editor = Editor(playbook)
        applied = curator.carry_out(plan, editor, trajectory)
        editor.commit(caller.name, "Curated")
        if trajectory:
            trajectory.save(update_fields=["curated"])
    return finish(editor, applied, notes + plan.notes)
