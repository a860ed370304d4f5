"""Generate, reflect and curate: played by the calling agent, or by the configured LLM."""

import hashlib
import json
import re
from typing import Annotated, Any, Self

from django.utils import timezone
from pydantic import BeforeValidator, Field, model_validator

from playbooks import books, index, roles
from playbooks.duplicates import finder
from playbooks.editor import Editor
from playbooks.models import Bullet, Playbook, Trajectory
from playbooks.operations.changes import Updated, finish, updated_text
from playbooks.operations.contents import BulletEntry, entries, matching
from playbooks.schemas import AsList, Delta, InPlaybook, Insight, NewBullet, Text
from wakeiq import limits, llm
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Content, Name, Names, Paragraph, Query
from wakeiq.api.operations import Record, Result, operation
from wakeiq.api.replies import Layout, clip, counted
from wakeiq.errors import NotFound, Refused
from wakeiq.index import embedding
from wakeiq.storage import db, hot_rows
from wakeiq.text import sameness

_MOST_BULLETS, _BULLET_BUDGET = 20, 6000
# The first of these in an outcome decides: "success, no errors" and "failed after two passes" are both plain.
_OUTCOME = re.compile(
    r"\b(?:(?P<denied>no|not|never|without|zero|0|\w+n't)\s+(?:(?:any|all)\s+)?)?"
    r"(?:(?P<bad>fail|\w*error|false|wrong|incorrect|unsuccess|unresolved|broken?\b|timeout$|timed out|crash)"
    r"(?!\w* (?:\w+ )?(?:fixed|resolved|now pass))"
    r"|succe|correct|(?<!\d )pass|fixed|resolved|true|work(?:s|ed)?\b(?! on| \w+ed))"
)
_PITFALLS = "Pitfalls"
# Agents send a trajectory, or an outcome, as text or as an object.
_AsText = BeforeValidator(lambda value: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _opened(caller: Caller, name: str) -> Playbook | None:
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
    steps: list[roles.Step]
    answer: str | None


def _generated_text(result: Generated, layout: Layout) -> list[str]:
    opening = f"Trajectory {result.trajectory_id} in `{result.context_id}`."
    steps = [
        f"{number}. {step.thought} {step.bullet_ids or ''}".rstrip() for number, step in enumerate(result.steps, 1)
    ]
    answer = [f"Answer: {result.answer}", "\n".join(steps)] if result.answer is not None else []
    return [opening, *answer, *([bullet.line() for bullet in result.bullets] or ["No bullet fits this task yet."])]


@operation("POST /playbook/generate", effect="adds", toolset="playbooks", text=_generated_text)
def ace_generate(caller: Caller, args: Generate) -> Generated:
    """Start a task with the strategies that fit it. Afterwards call ace_reflect with the trajectory id."""
    playbook, room = _opened(caller, args.context_id), _BULLET_BUDGET
    bullets: list[Bullet] = []
    for bullet in matching(playbook, args.query, _MOST_BULLETS, "task") if playbook else ():
        if (cost := len(bullet.content) + 50) <= room or not bullets:
            bullets.append(bullet)
            room -= cost
    attempt = roles.generate(args.query, bullets) if llm.is_configured() else None
    trajectory = Trajectory(query=args.query, offered=[bullet.uid for bullet in bullets])
    if attempt:
        trajectory.steps, trajectory.answer = attempt.model_dump()["steps"], attempt.answer
    with db.writing():
        trajectory.playbook, notes = books.lock(caller, args.context_id)
        hot_rows.insert([trajectory])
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
    trajectory_id: Name = ""
    trajectory: Annotated[Content, _AsText] = Field("", description="What you did, if there is no id")
    outcome: Annotated[Paragraph, _AsText] = Field("", description="success or failure")
    feedback: Paragraph = ""
    helpful_ids: Names = Field(default_factory=list)
    harmful_ids: Names = Field(default_factory=list)
    lessons: Annotated[list[Text], Field(max_length=limits.LIST_ITEMS), AsList] = Field(default_factory=list)
    max_iterations: Annotated[int, Field(ge=1, le=5)] = 1

    @model_validator(mode="after")
    def _is_about_something(self) -> Self:
        if not self.trajectory_id and not self.trajectory:
            raise ValueError("give `trajectory_id` from ace_generate, or describe the work in `trajectory`")
        for uid in set(self.helpful_ids) & set(self.harmful_ids):
            raise ValueError(f"`{uid}` is in both `helpful_ids` and `harmful_ids`")
        return self


class Reflected(Result):
    trajectory_id: str
    votes: dict[str, str]
    insights: list[Insight]


def _reflected_text(result: Reflected, layout: Layout) -> list[str]:
    tally = f"{counted(len(result.votes), 'vote')}, {counted(len(result.insights), 'insight')}"
    opening = f"Trajectory {result.trajectory_id}: {tally}."
    then = " Call ace_curate with this trajectory_id and apply=true to keep them." * bool(result.insights)
    return [opening + then, *(f"- {insight.type}: {insight.content}" for insight in result.insights)]


@operation("POST /playbook/reflect", effect="adds", toolset="playbooks", text=_reflected_text)
def ace_reflect(caller: Caller, args: Reflect) -> Reflected:
    """After a task: vote on the bullets used, and state lessons that would help next time."""
    playbook = _opened(caller, args.context_id)
    # Named after its text, so that sending the same trajectory again does not vote again.
    described = Trajectory(uid=f"t-{hashlib.sha256(args.trajectory.encode()).hexdigest()[:16]}", answer=args.trajectory)
    trajectory = _trajectory(playbook, args.trajectory_id) if args.trajectory_id else described
    told = {name: value for name in ("outcome", "feedback") if (value := getattr(args, name))}
    vars(trajectory).update(told | ({"answer": args.trajectory} if args.trajectory else {}))
    votes, insights = _judge(playbook, trajectory, args)
    with db.writing():
        playbook, notes = books.lock(caller, args.context_id)
        stored = playbook.trajectories.filter(uid=trajectory.uid).first() or trajectory
        vars(stored).update(told, playbook_id=playbook.id, answer=trajectory.answer)
        editor = Editor(playbook)
        _count_once(editor, stored, votes)
        editor.commit(caller.name, f"Votes from {stored.uid}")
        stored.insights += [
            new for insight in insights if (new := insight.model_dump(exclude_none=True)) not in stored.insights
        ]
        stored.save()
    if not llm.is_configured() and not votes and not insights:
        notes.append("No LLM is configured, so the reflection is yours: send helpful_ids, harmful_ids or lessons.")
    return Reflected(
        trajectory_id=stored.uid, votes=stored.votes, insights=list(map(Insight.parse, stored.insights)), notes=notes
    )


def _judge(playbook: Playbook | None, trajectory: Trajectory, args: Reflect) -> tuple[dict[str, str], list[Insight]]:
    """The caller's votes and lessons, and the LLM's where there is one. The caller's vote wins."""
    verdict = _OUTCOME.search(trajectory.outcome.lower())
    failed = verdict and bool(verdict["bad"]) != bool(verdict["denied"])
    insights = [Insight(content=lesson, type="harmful" if failed else "helpful") for lesson in args.lessons]
    judges: list[Any] = [args]
    if llm.is_configured():
        shown = [] if not playbook else list(playbook.bullets.filter(uid__in=trajectory.offered, retired=False))
        shown = shown or (matching(playbook, trajectory.answer[:2000], _MOST_BULLETS, "search") if playbook else [])
        reflection, drawn = roles.reflect(trajectory, shown, args.max_iterations)
        judges, insights = [reflection, args], insights + drawn
    votes = {uid: vote for judge in judges for vote in ("helpful", "harmful") for uid in getattr(judge, f"{vote}_ids")}
    return votes, insights


def _count_once(editor: Editor, trajectory: Trajectory, votes: dict[str, str]) -> None:
    """A second vote on a bullet replaces the first, also where a merge has changed its id."""
    for uid, vote in votes.items():
        bullet = editor.resolve(uid)
        for earlier_uid in [one for one in trajectory.votes if editor.line_of(one)[-1] is bullet]:
            editor.vote(bullet.uid, trajectory.votes.pop(earlier_uid), -1)
        trajectory.votes[editor.vote(uid, vote).uid] = vote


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
    alike = [f"“{clip(one.insight, 80)}” looks like {one.bullet.line()}" for one in result.lookalikes]
    deltas = json.dumps(result.delta_operations, ensure_ascii=False)
    return ["Not applied yet. Call again with apply=true, or edit these for ace_update_playbook:", deltas, *alike]


@operation("POST /playbook/curate", effect="adds", toolset="playbooks", text=_curated_text)
def ace_curate(caller: Caller, args: Curate) -> Curated:
    """Turn insights, or a trajectory's, into changes checked against the playbook. apply=true makes them."""
    playbook = _opened(caller, args.context_id)
    trajectory = _trajectory(playbook, args.trajectory_id) if args.trajectory_id else None
    if not trajectory and not args.insights:
        raise Refused("Give `insights`, or the `trajectory_id` that ace_reflect was called with.")
    drawn = args.insights + list(map(Insight.parse, trajectory.insights if trajectory else ()))
    insights = {sameness.meaning_key(insight.content): insight for insight in drawn}
    insights = {key: insight for key, insight in insights.items() if not trajectory or key not in trajectory.curated}
    held = list(playbook.bullets.filter(meaning_key__in=insights, retired=False)) if playbook else []
    votes, notes = _votes_for(held, insights, trajectory)
    known = {bullet.meaning_key for bullet in held}
    additions, lookalikes = _additions(playbook, [insight for key, insight in insights.items() if key not in known])
    deltas = votes + additions
    proposed = {"delta_operations": [one.model_dump(exclude_defaults=True) for one in deltas], "lookalikes": lookalikes}
    if not args.apply or not deltas:
        version = playbook.version if playbook else 0
        return Curated(context_id=args.context_id, version=version, applied=[], suggestions=[], notes=notes, **proposed)
    with db.writing():
        playbook, news = books.lock(caller, args.context_id)
        editor = Editor(playbook)
        applied = editor.apply(deltas)
        editor.commit(caller.name, "Curated")
        if trajectory:
            Trajectory.objects.filter(id=trajectory.id).update(curated=[*trajectory.curated, *insights])
    return Curated(**dict(finish(editor, applied, news + notes)), **proposed)


def _votes_for(
    held: list[Bullet], insights: dict[int, Insight], trajectory: Trajectory | None
) -> tuple[list[Delta], list[str]]:
    """A lesson that the playbook has already is a vote for it, unless that may be the opposite of what was meant."""
    votes, notes = [], []
    for bullet in held:
        if trajectory and bullet.uid in trajectory.votes:
            continue
        if insights[bullet.meaning_key].type == "harmful" and bullet.section != _PITFALLS:
            notes.append(f"A harmful insight repeats {bullet.uid}. If that bullet does harm, VOTE it harmful.")
        else:
            votes.append(Delta(operation="VOTE", bullet_id=bullet.uid, vote="helpful"))
    return votes, notes


def _additions(playbook: Playbook | None, new: list[Insight]) -> tuple[list[Delta], list[Lookalike]]:
    """New lessons are added as they are, or worked in by the LLM."""
    alike = [
        (insight, bullet) for insight in new for bullet in (_lookalikes(playbook, insight.content) if playbook else ())
    ]
    if new and llm.is_configured():
        deltas = roles.curate(new, list({bullet.id: bullet for _, bullet in alike}.values()))
    else:
        sections = [insight.section or (_PITFALLS if insight.type == "harmful" else None) for insight in new]
        deltas = [
            Delta(operation="ADD", bullet=NewBullet(content=insight.content, section=section))
            for insight, section in zip(new, sections, strict=True)
        ]
    return deltas, [Lookalike(insight=insight.content, bullet=entries([bullet])[0]) for insight, bullet in alike]


def _lookalikes(playbook: Playbook, text: str) -> list[Bullet]:
    model = embedding.current(wait=True)
    meaning = embedding.embed_one(model, text) if model else None
    with index.opened(playbook) as held:
        found = finder.lookalikes(held, text, meaning.vector if meaning else None)
    return list(Bullet.objects.filter(id__in=found))
