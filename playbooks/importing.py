"""Take a file's bullets into a playbook, whole and without repeats."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from playbooks import books
from playbooks.editing import Editor
from playbooks.formats import Entry
from playbooks.inputs import Delta, NewBullet
from playbooks.jobs import review_bullets
from playbooks.models import DEFAULT_SECTION, Bullet
from wakeiq import db, limits, projects
from wakeiq.access import Caller
from wakeiq.errors import Refused


@dataclass
class Report:
    added: int = 0
    known: int = 0
    skipped: list[str] = field(default_factory=list)


def take(caller: Caller, name: str, entries: Iterable[Entry], *, dry_run: bool = False) -> Report:
    """Lookalikes are not merged here but suggested, so that a file survives a round trip as it was."""
    report, bullets = Report(), []
    for place, fields in entries:
        try:
            if isinstance(fields, str):
                raise Refused(fields)
            bullets.append(NewBullet.parse(fields, caller.zone))
        except Refused as error:
            report.skipped.append(f"{place}: {error}")
    fresh = _not_held(caller, name, bullets)
    report.added, report.known = len(fresh), len(bullets) - len(fresh)
    for batch in db.write_batches(() if dry_run else fresh, limits.BATCH):
        with db.writing():
            editor = Editor(books.lock(caller, name)[0])
            editor.apply([Delta(operation="ADD", bullet=bullet) for bullet in batch], merging=False)
            editor.commit(caller.name, "Imported")
        review_bullets.enqueue()
    return report


def _not_held(caller: Caller, name: str, bullets: list[NewBullet]) -> list[NewBullet]:
    """One that was deleted since an earlier import stays deleted."""
    try:
        held = list(
            Bullet.objects.filter(playbook__project=projects.find(caller, name)).values_list(
                "uid", "section", "content"
            )
        )
    except projects.UnknownProject:
        held = []
    uids, texts = {uid for uid, _, _ in held}, {(section, content) for _, section, content in held}
    fresh = []
    for bullet in bullets:
        text = (bullet.section or DEFAULT_SECTION, bullet.content)
        if text in texts:
            continue
        if bullet.id in uids:  # another playbook's numbering, or a bullet that was reworded here
            bullet.id = None
        uids.add(bullet.id or "")
        texts.update([] if bullet.id else [text])
        fresh.append(bullet)
    return fresh
