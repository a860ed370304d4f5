"""Keep what was erased or made private from living on: in what was recorded about it, and in a restored backup."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any

from brain.models import Briefing, Pattern, Session, Sharing, Use
from brain.sessions import erasing as session_erasing
from brain.sessions import identity, sharing
from brain.sessions.identity import Speaker
from brain.tasks.lifecycle import ERASED_TASK
from contexts.lifecycle import erasing
from contexts.models import Context
from playbooks import erasing as bullet_erasing
from playbooks.models import Bullet
from timeline import corrections
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import counted
from wakeiq.models import Erasure, FormerMember, Member, Project
from wakeiq.projects import deletion, erasures
from wakeiq.storage import db

_WORD = re.compile(r"\w+")
# A task that has this many words in a row of an erased text quotes it.
_QUOTED_WORDS = 4


def erase_sample(caller: Caller, name: str) -> None:
    """A project that WakeIQ made up need not rest first."""
    projects.erase(caller, projects.delete(caller, name).id)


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


def after_restoring(since: datetime, before: dict[Any, list[dict]]) -> list[str]:
    """Erase again whatever the backup holds that was erased after it. Returns what that was, in words."""
    sharing.put_back(_choices_to_share(before))
    sharing.keep_private(_private_sessions(before))
    # By its first id. Format 2 knew an erased project by its name, which a live one may have too.
    alive = {row["lasting_ids"][0] for row in before.get(Project, ()) if "lasting_ids" in row}
    alive_rows = {row["id"] for row in before.get(Project, ()) if "lasting_ids" not in row}
    left_out, counts = [], Counter[str]()
    affected = Project.objects.filter(workspace__in=Erasure.objects.filter(at__gt=since).values("workspace"))
    for project in affected.exclude(deleted=True, deleted_at=None):
        was_erased = _lately(erasures.times(project.workspace_id, deletion.ERASED_PROJECT, project.lasting_ids), since)
        if was_erased and project.lasting_ids[0] not in alive and project.id not in alive_rows:
            deletion.erase_again(project)
            left_out.append(f"the project `{project.name}`")
        else:
            counts += _erase_again(project, since)
    erasures.scrub()
    return left_out + [counted(count, kind, "entities" if kind == "entity" else "") for kind, count in counts.items()]


def _choices_to_share(before: dict[Any, list[dict]]) -> list[tuple[int, str]]:
    """The database that was replaced may have been of format 2, which had no parts."""
    own_ids = {project.id: project.lasting_ids[0] for project in Project.objects.only("lasting_ids")}
    chosen = [
        (row["member_id"], row.get("part") or own_ids.get(row["project_id"], "")) for row in before.get(Sharing, ())
    ]
    # Nor did it keep the choices of those who had left.
    known = [row["id"] for model in (Member, FormerMember) for row in before.get(model, ())]
    return chosen + list(Sharing.objects.exclude(member__in=known).values_list("member_id", "part"))


def _private_sessions(before: dict[Any, list[dict]]) -> set[tuple[int, str]]:
    """A deleted project's copy of a session does not count."""
    deleted = {row["id"] for row in before.get(Project, ()) if row.get("deleted")}
    in_use = (row for row in before.get(Session, ()) if row["project_id"] not in deleted)
    return {(row["member_id"], row["label"]) for row in in_use if row["private"]}


def _lately(times: dict[str, datetime], since: datetime) -> set[str]:
    return {key for key, at in times.items() if at > since}


def _erase_again(project: Project, since: datetime) -> Counter[str]:
    workspace_id, counts, speaker_of = project.workspace_id, Counter[str](), cache(Speaker.of)
    for session in list(project.sessions.all()):
        erased_at = identity.session_erased_at(project, speaker_of(session.member_id), session.label, session.uid)
        if erased_at and erased_at > since:
            session_erasing.erase(session)
            counts["session"] += 1

    context_ids = dict(project.contexts.values_list("uid", "id"))
    erased_ids = {context_ids[uid] for uid in _lately(erasures.times(workspace_id, "context", context_ids), since)}
    turns = list(project.contexts.turns().only("member", "session", "fingerprint", "import_digest"))
    erased_ids |= {turn.id for turn, at in identity.erased_turns(project, turns) if at > since}
    counts["context"] = erasing.erase(project, erased_ids)

    task_uids = _lately(erasures.times(workspace_id, ERASED_TASK, project.tasks.values_list("uid", flat=True)), since)
    for batch in db.write_batches(task_uids):
        with db.writing():
            counts["task"] += project.tasks.filter(uid__in=batch).delete()[0]

    entities = {entity.key: entity for entity in project.entities.filter(merged_into=None)}
    for key in _lately(erasures.times_in(project, "entity", entities), since):
        corrections.delete(entities[key], project)
        counts["entity"] += 1

    if not project.deleted:
        counts["bullet"] = bullet_erasing.erase_again(Bullet.objects.filter(playbook__project=project))
    return counts
