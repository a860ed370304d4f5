"""Join two playbooks when their projects are merged, keeping every bullet, revision and trajectory."""

from django.db import transaction

from playbooks import books
from playbooks.jobs import review_bullets
from playbooks.models import Playbook, new_bullet_id
from wakeiq.models import Project


def move_all(source: Project, target: Project) -> None:
    old, kept = books.of_project(source), books.of_project(target)
    if not old:
        return
    if not kept:
        Playbook.objects.filter(id=old.id).update(project=target)
        return
    clashing = old.bullets.filter(uid__in=kept.bullets.values("uid")).values_list("uid", flat=True)
    renamed = {uid: new_bullet_id() for uid in clashing}
    for uid, new_uid in renamed.items():
        old.bullets.filter(uid=uid).update(uid=new_uid)
        old.bullets.filter(merged_into=uid).update(merged_into=new_uid)
    old.bullets.update(playbook=kept, revision=target.revision, pending=True)
    for revision in old.revisions.all():
        revision.playbook, revision.number = kept, revision.number + kept.version
        revision.undoes = revision.undoes and revision.undoes + kept.version
        revision.changes = {renamed.get(uid, uid): fields for uid, fields in revision.changes.items()}
        for fields in revision.changes.values():
            if "merged_into" in fields:
                fields["merged_into"] = [renamed.get(uid, uid) for uid in fields["merged_into"]]
        revision.save()
    for trajectory in old.trajectories.all():
        trajectory.playbook, trajectory.offered = kept, [renamed.get(uid, uid) for uid in trajectory.offered]
        trajectory.votes = {renamed.get(uid, uid): vote for uid, vote in trajectory.votes.items()}
        trajectory.save()
    kept.version, kept.total_operations = kept.version + old.version, kept.total_operations + old.total_operations
    kept.save()
    transaction.on_commit(review_bullets.enqueue)
