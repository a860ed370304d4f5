"""Take a bullet's words out of every table and index, for good."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import Q, QuerySet

from playbooks.models import Bullet, BulletVector, Playbook, Suggestion
from wakeiq import projects
from wakeiq.language.sameness import meaning_key
from wakeiq.models import Project
from wakeiq.projects import erasures
from wakeiq.storage import db

ERASED = "[erased]"


def erase(playbook: Playbook, bullets: list[Bullet]) -> None:
    """Inside the transaction of `books.lock`. Call `erasures.scrub` after it."""
    projects.next_epoch(playbook.project)
    uids = {bullet.uid for bullet in bullets}
    for batch in db.batches(bullet.id for bullet in bullets):
        Bullet.objects.filter(id__in=batch).update(retired=True)
    wordings = {bullet.content for bullet in bullets} | _remove_from_revisions(playbook, uids)
    wordings.discard("")
    workspace_id = playbook.project.workspace_id
    # Words that another bullet still has are not this one's to take away.
    others = Bullet.objects.live()
    wordings -= _said_by(others.filter(playbook=playbook), wordings)
    said_elsewhere = _said_by(others.filter(playbook__project__workspace_id=workspace_id), wordings)
    _remove_from_trajectories(playbook, wordings)
    for batch in db.batches(bullet.id for bullet in bullets):
        forget_comparisons(batch)
        blank = {"content": "", "section": "", "extra": {}, "meaning_key": 0}
        Bullet.objects.filter(id__in=batch).update(**blank, pending=False, revision=playbook.project.revision)
    erasures.remember(workspace_id, "bullet", (_row_key(playbook, uid) for uid in uids))
    erasures.remember_in(playbook.project, "bullet", list(map(_key_in_its_project, bullets)))
    erasures.remember_in(playbook.project, "bullet wording", list(map(_wording_key, wordings)))
    erasures.remember(workspace_id, "bullet wording", map(_wording_key, wordings - said_elsewhere))


def with_copies(bullet: Bullet) -> list[Bullet]:
    """A deleted bullet, the deleted ones that say the same, and all that was merged into any of them."""
    deleted = bullet.playbook.bullets.deleted()
    found = {one.uid: one for one in [bullet, *deleted.filter(meaning_key=bullet.meaning_key)]}
    hosts = list(found)
    while hosts:
        merged = [one for batch in db.batches(hosts) for one in deleted.filter(merged_into__in=batch)]
        hosts = [one.uid for one in merged if one.uid not in found]
        found |= {one.uid: one for one in merged}
    return list(found.values())


def among(workspace_id: int, project: Project | None, texts: Iterable[str]) -> set[str]:
    """Those of the texts that an erased bullet ever said. An import of a file into the project leaves them out."""
    keys = {text: _wording_key(text) for text in texts}
    erased = erasures.among(workspace_id, "bullet wording", keys.values())
    if project:
        erased.update(erasures.times_in(project, "bullet wording", set(keys.values())))
    return {text for text, key in keys.items() if key in erased}


def erase_again(imported: QuerySet[Bullet]) -> int:
    """Erase those of the bullets that an older export or a backup has brought back. Returns how many."""
    count = 0
    imported = imported.exclude(content="")
    for playbook in Playbook.objects.filter(id__in=imported.values("playbook")).select_related("project"):
        if erased := _erased_before(playbook, list(imported.filter(playbook=playbook).defer("extra"))):
            with db.writing():
                erase(playbook, erased)
            count += len(erased)
    if count:
        erasures.scrub()
    return count


def forget_comparisons(bullet_ids: list[int]) -> None:
    BulletVector.objects.filter(bullet_id__in=bullet_ids).delete()
    Suggestion.objects.filter(Q(bullet_id__in=bullet_ids) | Q(earlier_id__in=bullet_ids)).delete()


def _said_by(bullets: QuerySet[Bullet], wordings: Collection[str]) -> set[str]:
    keys: set[int] = set()
    for batch in db.batches(map(meaning_key, wordings)):
        keys.update(bullets.filter(meaning_key__in=batch).values_list("meaning_key", flat=True))
    return {wording for wording in wordings if meaning_key(wording) in keys}


def _erased_before(playbook: Playbook, bullets: list[Bullet]) -> list[Bullet]:
    project = playbook.project
    keys = erasures.among(project.workspace_id, "bullet", (_row_key(playbook, one.uid) for one in bullets))
    keys.update(erasures.times_in(project, "bullet", list(map(_key_in_its_project, bullets))))
    return [one for one in bullets if _row_key(playbook, one.uid) in keys or _key_in_its_project(one) in keys]


def _key_in_its_project(bullet: Bullet) -> str:
    """For one that was erased after a merge had moved it to another playbook."""
    return f"{bullet.uid} of {bullet.created_at.timestamp():.3f}"


def _row_key(playbook: Playbook, uid: str) -> str:
    """Playbooks share ids such as shr-00001, and change their names. The time of their making stays."""
    return f"{playbook.created_at.timestamp():.3f} {uid}"


def _wording_key(text: str) -> str:
    return str(meaning_key(text))


def _remove_from_revisions(playbook: Playbook, uids: set[str]) -> set[str]:
    """Returns every wording that they recorded."""
    wordings, changed = set(), []
    for revision in playbook.revisions.only("changes", "playbook").iterator():
        if erased := uids & revision.changes.keys():
            for uid in erased:
                wordings.update(revision.changes.pop(uid).get("content", ()))
            changed.append(revision)
    for revision in changed:
        revision.save(update_fields=["changes"])
    return wordings


def _remove_from_trajectories(playbook: Playbook, wordings: set[str]) -> None:
    keys, changed = set(map(meaning_key, wordings)), []
    longest_first = sorted(wordings, key=len, reverse=True)
    for trajectory in playbook.trajectories.iterator():
        before = {name: getattr(trajectory, name) for name in ("query", "answer", "outcome", "feedback")}
        after: dict[str, Any] = {name: _without(text, longest_first) for name, text in before.items()}
        before |= {"steps": trajectory.steps, "insights": trajectory.insights}
        after["steps"] = [step | {"thought": _without(step["thought"], longest_first)} for step in trajectory.steps]
        after["insights"] = [
            insight | {"content": _without(insight["content"], longest_first)}
            for insight in trajectory.insights
            if meaning_key(insight["content"]) not in keys
        ]
        if after != before:
            changed.append((trajectory.id, after))
    for trajectory_id, values in changed:
        playbook.trajectories.filter(id=trajectory_id).update(**values)


def _without(text: str, wordings: list[str]) -> str:
    """As whole words, so that erasing "go" leaves "good" alone."""
    for wording in wordings:
        if wording in text:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(wording)}(?![A-Za-z0-9])", ERASED, text)
    return text
