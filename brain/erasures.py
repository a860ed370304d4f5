"""Keep what was erased or made private from living on: in what was recorded about it, and in a restored backup."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from brain.handoff.tasks import ERASED_TASK
from brain.models import Briefing, Pattern, Sharing, Use
from brain.sessions import privacy
from brain.sessions.capture import ERASED_SESSION, erasure_key
from contexts.lifecycle import erasing
from contexts.models import Context
from playbooks import erasing as bullet_erasing
from playbooks.models import Bullet
from timeline import corrections
from wakeiq import projects
from wakeiq.accounts.access import Caller, caller_for_member
from wakeiq.models import Erasure, Member, Project, Role
from wakeiq.storage import db, erasures

_WORD = re.compile(r"\w+")
# A task that has this many words in a row of an erased text quotes it.
_QUOTED_WORDS = 4


def erase_sample(caller: Caller, name: str) -> None:
    """A project that WakeIQ made up need not rest first, nor be kept from coming back."""
    projects.erase(caller, projects.delete(caller, name).id)
    with db.writing():
        erasures.forget(caller.workspace_id, "project", [projects.key_of(name)])


def on_erasing(context_ids: list[int], **_: Any) -> None:
    """Blank the tasks that these contexts were offered or used for, and those that quote them."""
    by_project = defaultdict(list)
    for context in Context.objects.filter(id__in=context_ids, project__deleted=False).defer("terms", "metadata"):
        by_project[context.project_id].append(context)
    for project_id, contexts in by_project.items():
        erased_ids = {context.id for context in contexts}
        briefings, uses = Briefing.objects.filter(project_id=project_id), Use.objects.filter(project_id=project_id)
        recorded = [
            *briefings.exclude(task="").values_list("task", "offered"),
            *uses.exclude(task="").values_list("task", "used"),
        ]
        tasks = {task for task, ids in recorded if not erased_ids.isdisjoint(ids)}
        tasks |= _quoting({task for task, _ in recorded}, contexts)
        for batch in db.batches(tasks):
            briefings.filter(task__in=batch).update(task="")
            uses.filter(task__in=batch).update(task="", embedded_with="", task_vector=b"")
        for pattern in Pattern.objects.filter(project_id=project_id, dismissed=False):
            if not erased_ids.isdisjoint(pattern.examples):  # it names their tags, and is found again if it holds
                pattern.delete()


def _quoting(tasks: set[str], contexts: list[Context]) -> set[str]:
    tasks_by_run = defaultdict(set)
    for task in tasks:
        for run in _runs(task):
            tasks_by_run[run].add(task)
    quoting: set[str] = set()
    for context in contexts:
        for run in _runs(f"{context.summary} {context.rationale} {context.content}"):
            quoting.update(tasks_by_run.pop(run, ()))
    return quoting


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = _WORD.findall(text.casefold())
    for start in range(len(words) - _QUOTED_WORDS + 1):
        yield tuple(words[start : start + _QUOTED_WORDS])


def on_restored(since: datetime, before: dict[Any, list[dict]], **_: Any) -> Counter[str]:
    """Erase again whatever the backup holds that was erased after it. Returns how many of each kind."""
    _make_private_again(before)
    counts = Counter[str]()
    affected = Project.objects.filter(workspace__in=Erasure.objects.filter(at__gt=since).values("workspace"))
    for project in affected.exclude(deleted=True, deleted_at=None):
        counts += _erase_again(project, since)
    erasures.scrub()
    return counts


def _make_private_again(before: dict[Any, list[dict]]) -> None:
    """Not for a member who has left since: what they kept private would be erased."""
    still_shared = {(row["project_id"], row["member_id"]) for row in before.get(Sharing, ())}
    member_ids = [row["id"] for row in before[Member]]
    shared = set(Sharing.objects.filter(member__in=member_ids).values_list("project_id", "member_id"))
    for project_id, member_id in shared - still_shared:
        privacy.share(Project.objects.get(id=project_id), member_id, shared=False)


def _erase_again(project: Project, since: datetime) -> Counter[str]:
    def lately(times: dict[str, datetime]) -> set[str]:
        return {key for key, at in times.items() if at > since}

    workspace_id = project.workspace_id
    if lately(erasures.times(workspace_id, "project", [projects.key_of(project.name)])):
        _erase_project(project)
        return Counter(project=1)

    counts = Counter[str]()
    sessions = {erasure_key(session.member_id, session.label): session for session in project.sessions.all()}
    if not project.deleted:
        for key in lately(erasures.times_in(project, ERASED_SESSION, sessions)):
            privacy.erase(sessions[key])
            counts["session"] += 1

    context_ids = dict(project.contexts.values_list("uid", "id"))
    erased_uids = lately(erasures.times(workspace_id, "context", context_ids))
    counts["context"] = erasing.erase(project, [context_ids[uid] for uid in erased_uids])

    task_uids = lately(erasures.times(workspace_id, ERASED_TASK, project.tasks.values_list("uid", flat=True)))
    for batch in db.write_batches(task_uids):
        with db.writing():
            counts["task"] += project.tasks.filter(uid__in=batch).delete()[0]

    entities = {entity.key: entity for entity in project.entities.filter(merged_into=None)}
    for key in lately(erasures.times_in(project, "entity", entities)):
        corrections.delete(entities[key], project)
        counts["entity"] += 1

    if not project.deleted:
        counts["bullet"] = bullet_erasing.erase_again(Bullet.objects.filter(playbook__project=project))
    return counts


def _erase_project(project: Project) -> None:
    owners = Member.objects.filter(workspace_id=project.workspace_id, role=Role.OWNER)
    caller = caller_for_member(owners.earliest("id"))
    if not project.deleted:
        projects.delete(caller, project.name)
    projects.erase(caller, project.id)
